# SPDX-License-Identifier: GPL-3.0-or-later
"""A display behind a real monitor, in a window."""

import numpy as np
import pmt
from gnuradio import blocks, gpufft, gr
from graphs import run
from gui_support import application, draw_until

RATE = 1.024e6
CENTER = 433e6


def scene(count=1 << 17, tone_hz=100e3):
    """Noise at -60 dBFS, and a tone at -20."""
    noise = np.random.default_rng(0).normal(0, 1e-3 / 2**0.5, (count, 2)) @ [1, 1j]
    return noise + 0.1 * np.exp(2j * np.pi * tone_hz / RATE * np.arange(count))


class Bench:
    def __init__(self, samples, tags=(), size=1024, traces=("mean",), display=None, **options):
        real = options.get("format") == "f32"
        source = blocks.vector_source_f if real else blocks.vector_source_c
        self.source = source(samples, tags=list(tags))
        self.monitor = gpufft.spectrum_monitor(
            size, RATE, **{"center_freq": CENTER, "average": 4, "traces": traces, **options}
        )
        self.display = gpufft.spectrum_display(
            self.monitor.bins(), **{"traces": traces, "waterfall_s": 0.2, **(display or {})}
        )
        self.flowgraph = gr.top_block()
        self.flowgraph.connect(self.source, self.monitor)
        for port in range(len(traces)):
            self.flowgraph.connect((self.monitor, port), (self.display, port))
        self.flowgraph.msg_connect(self.monitor, "persistence", self.display, "persistence")

    def post(self, port, message):
        self.display._post(pmt.intern(port), message)

    def draw(self):
        self.widget._refresh()
        self.widget.grab()
        return self.widget

    def show(self):
        application()
        run(self.flowgraph)
        self.widget = self.display.widget()
        self.widget.resize(900, 700)
        self.widget.show()
        draw_until(lambda: self.widget._drawn)
        return self.draw()
