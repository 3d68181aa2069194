# SPDX-License-Identifier: GPL-3.0-or-later
"""Companion's own model of blocks and flowgraphs, in this process."""

import functools
import inspect

import pytest
from gnuradio import gr
from gui_support import load, require_companion

SAMPLES = 1 << 15
# A port's type as a stock source gives it.
STOCK_TYPES = {"sc16": ("short", 2), "sc8": ("byte", 2)}


@functools.cache
def load_platform():
    core = require_companion()
    known = {
        "version": gr.version(),
        "version_parts": (gr.major_version(), gr.api_version(), gr.minor_version()),
        "prefs": gr.prefs(),
        "install_prefix": gr.prefix(),
    }
    # Only later releases take the prefix.
    taken = inspect.signature(core.Platform.Config).parameters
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
        inputs = [port for port in block.active_sinks if port.domain == "stream"]
        if "bins" in block.params:
            traces = values.get("traces", "[]") + ' or ["mean"]'
            monitor = self.add("gpufft_spectrum_monitor", traces=traces, threshold=-50, average=8)
            self.feed(monitor.sinks[0])
            for source, sink in zip(monitor.sources[:-1], inputs):
                self.graph.connect(source, sink)
        elif inputs:
            for port in inputs:
                self.feed(port)
        elif "bursts" in [port.key for port in block.sinks]:
            extractor = self.add_wired("gpufft_burst_extractor")
            self.graph.connect(extractor.get_source("bursts"), block.get_sink("bursts"))
        if block.sinks and block.sinks[-1].key == "events" and "bins" not in block.params:
            detector = self.add_wired("gpufft_burst_detector")
            self.graph.connect(detector.get_source("events"), block.get_sink("events"))
        for port in (port for port in block.active_sources if port.domain == "stream"):
            self.sinks.append(self.drain(port if inputs else self.cut_short(port)))
        return block

    def cut_short(self, port):
        """The output of a new Head on the port of a source that may never end."""
        kind, vlen = STOCK_TYPES.get(port.dtype, (port.dtype, port.vlen))
        head = self.add("blocks_head", type=kind, vlen=vlen, num_items=SAMPLES)
        self.graph.connect(port, head.sinks[0])
        return head.sources[0]

    def drain(self, port):
        """The name of a new Vector Sink on the port."""
        sink = self.add("blocks_vector_sink_x", type=port.dtype, vlen=port.vlen, reserve_items=1)
        self.graph.connect(port, sink.sinks[0])
        return sink.name

    def feed(self, port, data=""):
        kind, vlen = STOCK_TYPES.get(port.dtype, (port.dtype, port.vlen))
        data = data or f"[1] * {SAMPLES // vlen * vlen}"
        source = self.add("blocks_vector_source_x", type=kind, vlen=vlen, vector=data, repeat=False)
        self.graph.connect(source.sources[0], port)

    def errors(self):
        self.graph.rewrite()
        self.graph.validate()
        return self.graph.get_error_messages()

    def save(self, folder):
        path = folder / f"{self.name}.grc"
        self.platform.save_flow_graph(str(path), self.graph)
        return path

    def generate(self, folder):
        assert self.errors() == [], self.errors()
        self.platform.Generator(self.graph, str(folder)).write()

    def build(self, folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(folder)
            return getattr(load(folder / f"{self.name}.py"), self.name)()
