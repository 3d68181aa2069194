# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks behind a monitor take its size and its traces from their connections."""

import re

import pytest
from companion import Canvas, load_platform
from gnuradio import gpufft, gr
from graphs import run
from gui_support import application, load

READERS = {
    "burst_detector": (),
    "spectrum_csv_sink": ("log.csv",),
    "spectrum_stitcher": (-1e5, 1e5),
    "spectrum_display": (),
    "store_sink": ("sensor.db",),
}
TYPED = {"spectrum_stitcher": {"low_hz": "-1e5", "high_hz": "1e5"}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Scene(Canvas):
    """Companion holds the readers before the monitor, as it does by their default ids."""

    def __init__(self, readers, **monitor):
        super().__init__(load_platform(), qt="spectrum_display" in readers)
        if "spectrum_display" in readers:
            application()
        self.size = self.add("parameter", id="size", type="intx", value=256)
        self.readers = [
            self.add(f"gpufft_{name}", id=f"a_{name}", **TYPED.get(name, {})) for name in readers
        ]
        values = {"id": "monitor", "fft_size": "size", "average": 4, **monitor}
        self.monitor = self.add("gpufft_spectrum_monitor", **values)
        self.feed(self.monitor.sinks[0])
        for reader in self.readers:
            if reader.key == "gpufft_spectrum_stitcher":
                self.drain(reader.sources[0])

    def chain(self, *blocks):
        for source, sink in zip(blocks, blocks[1:]):
            self.graph.connect(source.sources[0], sink.sinks[0])

    def run_saved(self, folder, **parameters):
        self.graph = self.platform.make_flow_graph(str(self.save(folder)))
        self.generate(folder)
        flowgraph = load(folder / "graph.py").graph(**parameters)
        run(flowgraph)
        assert {getattr(flowgraph, reader.name).error() for reader in self.readers} == {""}
        return flowgraph


def bins_of(block):
    return block.input_signature().sizeof_stream_item(0) // 4


@pytest.mark.parametrize(
    ("monitor", "bins"),
    [
        ({}, 500),
        ({"fft_size": "size - 100", "format": "f32"}, 201),
        ({"display_bins": "size // 5"}, 100),
    ],
)
def test_the_size_follows_a_parameter_that_is_given_at_the_start(monitor, bins, tmp_path):
    # The stitcher takes no real format.
    scene = Scene(["burst_detector"] if "format" in monitor else READERS, **monitor)
    for reader in scene.readers:
        scene.chain(scene.monitor, reader)
    flowgraph = scene.run_saved(tmp_path, size=500)
    assert {bins_of(getattr(flowgraph, reader.name)) for reader in scene.readers} == {bins}


def test_one_edit_of_the_size_leaves_no_error():
    scene = Scene(READERS)
    for reader in scene.readers:
        scene.chain(scene.monitor, reader)
    assert scene.errors() == []
    scene.size.params["value"].set_value(300)
    assert scene.errors() == []
    assert {reader.sinks[0].vlen for reader in scene.readers} == {300}


@pytest.mark.parametrize(("state", "bins"), [("enabled", 8192), ("bypassed", 256)])
def test_the_size_passes_virtual_connections_and_a_stitcher(state, bins, tmp_path):
    scene = Scene(["spectrum_csv_sink"])
    stitcher = scene.add("gpufft_spectrum_stitcher", **TYPED["spectrum_stitcher"])
    stitcher.state = state
    scene.chain(scene.monitor, stitcher, scene.add("virtual_sink", stream_id="rows"))
    scene.chain(scene.add("virtual_source", stream_id="rows"), scene.readers[0])
    assert bins_of(scene.run_saved(tmp_path).a_spectrum_csv_sink) == bins


def test_the_size_comes_from_a_stock_block_too(tmp_path):
    scene = Scene(["burst_detector"])
    scene.chain(scene.monitor, scene.add("blocks_copy", type="float", vlen="size"), *scene.readers)
    assert bins_of(scene.run_saved(tmp_path, size=64).a_burst_detector) == 64


@pytest.mark.parametrize("traces", [["max"], ["min", "mean"], ["occupancy", "min", "max", "mean"]])
def test_the_display_takes_the_traces_that_are_connected(traces, tmp_path):
    scene = Scene(["spectrum_display"], traces=traces, threshold=-50)
    for port in range(len(traces)):
        scene.graph.connect(scene.monitor.sources[port], scene.readers[0].sinks[port])
    display = scene.run_saved(tmp_path).a_spectrum_display
    assert list(display._history.take().live) == traces


def test_every_input_of_the_store_sink_connects(tmp_path):
    scene = Scene(["store_sink"], traces=["mean", "max", "occupancy"], threshold=-50)
    (store,) = scene.readers
    for port in range(3):
        scene.graph.connect(scene.monitor.sources[port], store.sinks[port])
    detector = scene.add("gpufft_burst_detector")
    scene.chain(scene.monitor, detector)
    recorder = scene.add_wired("gpufft_burst_sigmf_sink")
    for source, port in ((detector, "events"), (detector, "channels"), (recorder, "recordings")):
        scene.graph.connect(source.get_source(port), store.get_sink(port))
    assert scene.run_saved(tmp_path).a_store_sink.nitems_read(2) > 0


@pytest.mark.parametrize("name", READERS)
def test_companion_names_both_blocks_if_a_typed_size_is_wrong(name):
    scene = Scene([name])
    scene.readers[0].params["bins"].set_value(128)
    scene.chain(scene.monitor, *scene.readers)
    (error,) = scene.errors()
    assert re.search(f"(?s)Block - monitor .*Block - a_{name} .*1024.*512", error)


@pytest.mark.parametrize("name", READERS)
def test_a_reader_with_no_connection_says_so_and_still_shows_its_code(name):
    scene = Scene([name])
    scene.drain(scene.monitor.sources[0])
    (error,) = scene.errors()
    assert "not connected" in error
    assert scene.readers[0].templates.render("make").startswith(f"gpufft.{name}(")


@pytest.mark.parametrize("name", READERS)
def test_python_names_both_blocks_if_the_sizes_differ(name):
    reader = getattr(gpufft, name)(128, *READERS[name])
    with pytest.raises(ValueError, match=f"spectrum_monitor.* 1024, .*{name}.* 512"):
        gr.top_block().connect(gpufft.spectrum_monitor(256, 1e6), reader)
