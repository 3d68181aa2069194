# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block as Companion sees it, compiled by grcc and run."""

import inspect

import numpy as np
import pytest
from gnuradio import gr
from graphs import run
from gui_support import BLOCKS_PATH, ROOT, application, grcc, load, require_companion

BLOCKS = sorted(path.name.split(".")[0] for path in (ROOT / "grc").glob("*.block.yml"))
SAMPLES = 1 << 15

# What a user must type before a block is valid.
REQUIRED = {
    "gpufft_fft_filter_xxx": {"taps": "firdes.low_pass(1, 1, 0.2, 0.1)"},
    "gpufft_spectrum_monitor": {"threshold": "-50", "average": "8"},
}
# What users type, beyond the options that a block lists.
TYPED = {
    "gpufft_fft_vxx": [{"window": ""}, {"fft_size": "gpufft.optimal_size(1009)", "window": "[]"}],
    "gpufft_fft_filter_xxx": [{"decim": "3", "samp_delay": "12"}, {"taps": "0.5"}],
    "gpufft_stream_fft": [
        {"window": ""},
        {"window": "window.kaiser(1024, 7)", "overlap": "3/4"},
        {"format": "s16", "fft_size": "35", "output": "db"},
    ],
    "gpufft_spectrum_monitor": [
        {"window": "", "threshold": "", "settle": "100", "center_freq": "433.92e6"},
        {"traces": '"max", "min"', "calibration_db": "-13.5", "ignore_tags": '"rx_rate"'},
        {"calibration_db": "[0.5] * 1024", "threshold": "[-50] * 1024", "display_bins": "100"},
        {"format": "f32", "display_bins": "1000", "ignore_tags": ""},
        {"persistence_rate_hz": "100", "persistence_levels": "64", "persistence_bins": "256"},
    ],
    "gpufft_fft_nd": [{"shape": "8, 6, 5"}, {"shape": "[4, gpufft.optimal_size(11)]"}],
    "gpufft_channelizer": [
        {"channel_map": "3"},
        {"channel_map": "7, 2", "oversample_rate": "2"},
        {"channels": "2 + 3", "taps": "firdes.low_pass(1, 5, 0.4, 0.1)"},
    ],
    "gpufft_burst_detector": [{"mask": "-40"}, {"channels": "[(0, 25e3), (100e3, 50e3)]"}],
    "gpufft_annotation_sink": [{"description": 'The "north" mast'}],
    "gpufft_spectrum_display": [
        {"title": "Roof's <b>antenna", "min_db": "-100", "max_db": "0", "gui_hint": "0,0,1,2"}
    ],
}
# A port's type as a stock source gives it.
STOCK_TYPES = {"sc16": ("short", 2), "sc8": ("byte", 2)}


@pytest.fixture(scope="module")
def platform():
    core = require_companion()
    known = {
        "version": gr.version(),
        "version_parts": (gr.major_version(), gr.api_version(), gr.minor_version()),
        "prefs": gr.prefs(),
        "install_prefix": gr.prefix(),
    }
    # Only later releases take the prefix.
    taken = inspect.signature(core.Platform.Config).parameters
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRC_BLOCKS_PATH", BLOCKS_PATH)
        result = core.Platform(**{name: known[name] for name in known if name in taken})
        result.build_library()
    return result


class Canvas:
    """A flowgraph, built as a user builds one in Companion."""

    def __init__(self, platform, name="graph", qt=False):
        self.platform, self.name = platform, name
        self.graph = platform.make_flow_graph()
        options = self.graph.options_block.params
        options["id"].set_value(name)
        options["generate_options"].set_value("qt_gui" if qt else "no_gui")
        self.add("variable", id="samp_rate", value="1e6")
        self.tested, self.sinks = [], []

    def add(self, key, **values):
        block = self.graph.new_block(key)
        for name, value in {"id": f"block{len(self.graph.blocks)}", **values}.items():
            block.params[name].set_value(value)
        # Our blocks bring imports and use variables. For the rest, the short way does.
        (self.graph if key.startswith("gpufft") else block).rewrite()
        return block

    def add_wired(self, key, **values):
        """Adds one of our blocks, with something that fits on every stream port."""
        block = self.add(key, **values)
        self.tested.append(block.name)
        inputs = [port for port in block.sinks if port.domain == "stream"]
        if "bins" in block.params:
            traces = values.get("traces", '["mean"]')
            monitor = self.add("gpufft_spectrum_monitor", traces=traces, threshold=-50, average=8)
            self.feed(monitor.sinks[0])
            for source, sink in zip(monitor.sources, inputs):
                self.graph.connect(source, sink)
        elif inputs:
            self.feed(inputs[0])
        else:
            detector = self.add_wired("gpufft_burst_detector")
            self.graph.connect(detector.get_source("events"), block.get_sink("events"))
        for port in (port for port in block.sources if port.domain == "stream"):
            sink = self.add(
                "blocks_vector_sink_x", type=port.dtype, vlen=port.vlen, reserve_items=1
            )
            self.graph.connect(port, sink.sinks[0])
            self.sinks.append(sink.name)
        return block

    def feed(self, port):
        kind, vlen = STOCK_TYPES.get(port.dtype, (port.dtype, port.vlen))
        ones = f"[1] * {SAMPLES // vlen * vlen}"
        source = self.add("blocks_vector_source_x", type=kind, vlen=vlen, vector=ones, repeat=False)
        self.graph.connect(source.sources[0], port)

    def errors(self):
        self.graph.rewrite()
        self.graph.validate()
        return self.graph.get_error_messages()

    def save(self, folder):
        path = folder / f"{self.name}.grc"
        self.platform.save_flow_graph(str(path), self.graph)
        return path

    def build(self, folder):
        return getattr(load(folder / f"{self.name}.py"), self.name)()


def variants(platform, key, folder):
    parameters = platform.blocks[key].parameters_data
    listed = [{p["id"]: option} for p in parameters for option in p.get("options", [])[1:]]
    for index, values in enumerate([{}, *listed, *TYPED.get(key, [])]):
        path = {"path": folder / f"{key}{index}"} if "path" in [p["id"] for p in parameters] else {}
        yield {**REQUIRED.get(key, {}), **path, **values}


@pytest.fixture(scope="module")
def compiled(platform, tmp_path_factory):
    """For each block a flowgraph of its options, and one for all that ask for the GPU by name."""
    folder = tmp_path_factory.mktemp("grc")
    canvases = {"on_gpu": Canvas(platform, "on_gpu")}
    for key in BLOCKS:
        canvases[key] = Canvas(platform, key, qt=key == "gpufft_spectrum_display")
        for values in variants(platform, key, folder):
            canvases["on_gpu" if "cuda" in values.get("device", "") else key].add_wired(
                key, **values
            )
    grcc([canvas.save(folder) for canvas in canvases.values()], folder)
    return canvases, folder


@pytest.mark.parametrize("name", [*BLOCKS, "on_gpu"])
def test_every_option_compiles_and_runs(compiled, name, request):
    canvases, folder = compiled
    if name == "on_gpu":
        request.getfixturevalue("cuda")
    if name == "gpufft_spectrum_display":
        application()
    flowgraph = canvases[name].build(folder)
    run(flowgraph)
    assert {getattr(flowgraph, block).error() for block in canvases[name].tested} == {""}
    assert all(getattr(flowgraph, sink).data() for sink in canvases[name].sinks)


def test_variables_reach_running_blocks_and_a_blank_window_is_none(platform, tmp_path):
    canvas = Canvas(platform)
    canvas.add("variable", id="k", value=1)
    canvas.add_wired("gpufft_fft_vxx", fft_size=8, window="", shift=False)
    canvas.add_wired("gpufft_fft_vxx", fft_size=8, window="[k] * 8", shift=False)
    canvas.add_wired("gpufft_stream_fft", fft_size=8, window="[k] * 8", shift=False)
    canvas.add_wired("gpufft_fft_filter_xxx", taps="[k]")
    canvas.add_wired(
        "gpufft_spectrum_monitor",
        id="monitor",
        traces='["occupancy"]',
        center_freq="k * 1e6",
        average="k",
        threshold="50 - 30 * k",
    )
    grcc([canvas.save(tmp_path)], tmp_path)
    flowgraph = canvas.build(tmp_path)
    flowgraph.set_k(3)
    flowgraph.set_samp_rate(2e6)
    run(flowgraph)

    peaks = [np.abs(getattr(flowgraph, sink).data()).max() for sink in canvas.sinks]
    np.testing.assert_allclose(peaks, [8, 24, 24, 3, 1], rtol=1e-5)
    monitor = flowgraph.monitor
    assert (monitor.center_freq(), monitor.sample_rate(), monitor.average()) == (3e6, 2e6, 3)


@pytest.mark.parametrize("key", BLOCKS)
def test_every_block_is_in_the_category_with_help(platform, key):
    block = platform.blocks[key]
    assert list(block.category) == ["GPU FFT"]
    assert len(block.documentation[""]) > 100


@pytest.mark.parametrize("key", ["fft_vxx", "fft_filter_xxx"])
def test_changing_the_id_of_a_stock_block_is_enough(platform, key):
    canvas = Canvas(platform)
    stock, ours = canvas.add(key), canvas.add(f"gpufft_{key}")
    for name in set(stock.params) - {"id"}:
        assert ours.params[name].value == stock.params[name].value
        assert list(ours.params[name].options) == list(stock.params[name].options)
    for callback in stock.templates["callbacks"]:
        assert callback.rstrip(")}") in "".join(ours.templates["callbacks"])
    assert set(stock.templates["imports"].split("\n")) <= set(ours.templates["imports"].split("\n"))


@pytest.mark.parametrize("key", ["stream_fft", "spectrum_monitor", "channelizer"])
@pytest.mark.parametrize(
    ("sample_format", "source", "values"),
    [
        ("cs16", "uhd_usrp_source", {"type": "sc16"}),
        ("cs16", "soapy_custom_source", {"type": "sc16"}),
        ("cs8", "soapy_custom_source", {"type": "sc8"}),
        ("cs16", "blocks_file_source", {"type": "short", "vlen": 2}),
        ("cs8", "blocks_file_source", {"type": "byte", "vlen": 2}),
        ("cu8", "blocks_file_source", {"type": "byte", "vlen": 2}),
    ],
)
def test_integer_ports_connect_to_radios_and_files(platform, key, sample_format, source, values):
    if source not in platform.blocks:
        pytest.skip(f"{source} is not installed")
    canvas = Canvas(platform)
    block = canvas.add(f"gpufft_{key}", format=sample_format)
    connection = canvas.graph.connect(canvas.add(source, **values).sources[0], block.sinks[0])
    connection.validate()
    assert connection.get_error_messages() == []


@pytest.mark.parametrize(
    ("key", "values", "named"),
    [
        ("gpufft_fft_vxx", {"fft_size": 512}, "window"),
        ("gpufft_fft_filter_xxx", {}, "taps"),
        ("gpufft_stream_fft", {"overlap": 50}, "overlap"),
        ("gpufft_spectrum_monitor", {"traces": '["occupancy"]'}, "threshold"),
        ("gpufft_spectrum_monitor", {"traces": '["peak"]'}, "traces"),
        ("gpufft_channelizer", {"channel_map": "[16]"}, "channel_map"),
    ],
)
def test_companion_names_a_mistake_before_anything_runs(platform, key, values, named):
    canvas = Canvas(platform)
    canvas.add_wired(key, **values)
    (error,) = canvas.errors()
    assert named in error
