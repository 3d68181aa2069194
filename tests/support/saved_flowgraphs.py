# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing small .grc files, and converting them."""

import json
from typing import NamedTuple

import yaml
from command_runner import gpufft

# A block's name, less any digits at its end, gives its id and its parameters.
KINDS = {
    "file": ("blocks_file_source", {"file": "in.cf32", "repeat": "False"}),
    "radio": ("uhd_usrp_source", {"samp_rate": "50e6"}),
    "tone": ("analog_sig_source_x", {}),
    "throttle": ("blocks_throttle", {"samples_per_second": "2e6"}),
    "speaker": ("audio_sink", {"samp_rate": "48000"}),
    "socket": ("zeromq_sub_source", {}),
    "loop": ("digital_costas_loop_cc", {}),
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
    report: dict
    """As --json gives it."""

    def rows(self, key):
        return {row["name"]: row for row in self.report[key]}

    @property
    def on_cpu(self):
        return {name for name, row in self.rows("swapped").items() if row["device"] == "cpu"}


def convert(folder, content):
    """Converts in.grc to out.grc, and checks that a second conversion changes nothing more."""
    (folder / "in.grc").write_bytes(content.encode() if isinstance(content, str) else content)
    reports = []
    for source, target in (("in.grc", "out.grc"), ("out.grc", "again.grc")):
        status, out, err = gpufft("convert", folder / source, "-o", folder / target, "--json")
        assert (status, err) == (0, "")
        reports.append(json.loads(out))
    result = (folder / "out.grc").read_bytes()
    assert (folder / "again.grc").read_bytes() == result
    for key in ("verdict", "held_back_by", "sample_rate", "gpu_matters"):
        assert reports[1][key] == reports[0][key]
    return Converted(result, reports[0])


def said(folder, content):
    """The lines of the report in words."""
    (folder / "in.grc").write_text(content)
    status, out, err = gpufft("convert", folder / "in.grc", "-o", folder / "out.grc")
    assert (status, err) == (0, "")
    return out.splitlines()
