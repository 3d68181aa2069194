# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing small .grc files, and converting them."""

import re
from typing import NamedTuple

import yaml
from command_runner import gpufft

# A block's name, less any digits at its end, gives its id and its parameters.
KINDS = {
    "file": ("blocks_file_source", {"file": "in.cf32", "repeat": "False"}),
    "radio": ("uhd_usrp_source", {}),
    "tone": ("analog_sig_source_x", {}),
    "throttle": ("blocks_throttle", {}),
    "blocker": ("dc_blocker_xx", {}),
    "lowpass": ("low_pass_filter", {"decim": "20", "interp": "1"}),
    "fir": ("fft_filter_xxx", {"decim": "1", "taps": "[1, 2]"}),
    "gain": ("blocks_multiply_const_xx", {"const": "2"}),
    "delay": ("blocks_delay", {}),
    "add": ("blocks_add_xx", {}),
    "real": ("blocks_complex_to_real", {}),
    "frames": ("blocks_stream_to_vector", {"num_items": "64"}),
    "keep": ("blocks_keep_one_in_n", {"n": "100"}),
    "dft": ("fft_vxx", {"fft_size": "64", "window": "window.hann(64)"}),
    "power": ("blocks_complex_to_mag_squared", {"vlen": "64"}),
    "smooth": ("single_pole_iir_filter_xx", {"type": "float", "alpha": "0.1", "vlen": "64"}),
    "total": ("blocks_integrate_xx", {"type": "float", "decim": "4", "vlen": "64"}),
    "log": ("blocks_nlog10_ff", {"vlen": "64"}),
    "out": ("blocks_file_sink", {"type": "float", "vlen": "64", "file": "out.f32"}),
    "plot": ("qtgui_time_sink_x", {}),
    "send": ("virtual_sink", {"stream_id": "a"}),
    "receive": ("virtual_source", {"stream_id": "a"}),
    "inlet": ("pad_source", {}),
    "outlet": ("pad_sink", {"type": "float", "vlen": "64"}),
    "monitor": ("gpufft_spectrum_monitor", {"average": "64"}),
}
SPECTROMETER = "file frames dft power total log out"


def flowgraph(chains, options=(), **changes):
    """`chains` is as in "a b c; d c:1". A change gives a block's parameters, `id` or `state`."""
    paths = [[word.partition(":") for word in chain.split()] for chain in chains.split(";")]
    blocks = []
    for name in dict.fromkeys([*(name for path in paths for name, _, _ in path), *changes]):
        key, usual = KINDS.get(name.rstrip("0123456789"), (name, {}))
        parameters = {"id": key, "state": "enabled", **usual, **changes.get(name, {})}
        key, states = parameters.pop("id"), {"state": parameters.pop("state")}
        blocks.append({"name": name, "id": key, "parameters": parameters, "states": states})
    options = {"id": "graph", "generate_options": "no_gui", **dict(options)}
    data = {
        "options": {"parameters": options, "states": {}},
        "blocks": blocks,
        "connections": [
            [source, "0", sink, port or "0"]
            for path in paths
            for (source, _, _), (sink, _, port) in zip(path, path[1:])
        ],
        "metadata": {"file_format": 1},
    }
    return yaml.safe_dump(data, sort_keys=False)


class Converted(NamedTuple):
    content: bytes
    swapped: dict
    limits: dict
    slow: dict
    report: str


def convert(folder, content):
    """Converts in.grc to out.grc, and checks that a second conversion changes nothing more."""
    (folder / "in.grc").write_bytes(content.encode() if isinstance(content, str) else content)
    reports = []
    for source, target in (("in.grc", "out.grc"), ("out.grc", "again.grc")):
        status, out, err = gpufft("convert", folder / source, "-o", folder / target)
        assert (status, err) == (0, "")
        reports.append(out)
    result = (folder / "out.grc").read_bytes()
    assert (folder / "again.grc").read_bytes() == result
    assert reports[1].startswith("Nothing to swap")

    def section(title):
        lines = re.search(f"^{title}.*\n((  .*\n)*)", reports[0], re.M)
        return dict(line.split(None, 1) for line in lines[1].splitlines()) if lines else {}

    titles = ("Swapped", "Left on the full-rate path", "Left on slow branches")
    return Converted(result, *map(section, titles), reports[0])
