# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures how many rows a second the display takes while it draws; --band adds band power."""

import sys
import time

import pmt
from gnuradio import blocks, gpufft, gr
from PyQt5 import QtCore, QtWidgets

from . import _native, jobs

BINS = 4096
SECONDS = 5
# The rows of a monitor at its defaults, behind 20 GS/s.
ROW = {
    "trace": "mean",
    "unit": "dBFS",
    "sample_rate_hz": 20e9,
    "center_freq_hz": 0.0,
    "first_bin_hz": -10e9,
    "bin_hz": 20e9 / BINS,
    "rbw_hz": 1.5 * 20e9 / BINS,
    "fft_size": BINS,
    "frames": 64,
    "sample_start": 0,
    "sample_step": 64 * BINS // 2,
}


def main() -> None:
    application = QtWidgets.QApplication([])
    tag = gr.python_to_tag((0, pmt.intern("gpufft_row"), pmt.to_pmt(ROW), pmt.PMT_F))
    rows = blocks.stream_mux(4 * BINS, [1, 2**31 - 1])
    display = gpufft.spectrum_display(BINS)
    flowgraph = gr.top_block()
    flowgraph.connect(blocks.vector_source_f([-100] * BINS, True, BINS, [tag]), rows, display)
    noise = _native.Source(4 * BINS, jobs.noise("cf32", 8 * BINS).tobytes(), 0)
    noise.set_min_output_buffer(2048)
    flowgraph.connect(noise, (rows, 1))
    display.widget().resize(1280, 800)
    display.widget().show()

    if "--band" in sys.argv:
        display._total_every_row(True)

    flowgraph.start()
    start_s = time.perf_counter()
    QtCore.QTimer.singleShot(1000 * SECONDS, application.quit)
    application.exec()
    rate = display.nitems_read(0) / (time.perf_counter() - start_s)
    flowgraph.stop()
    flowgraph.wait()
    print(f"{rate:.0f} rows/s of {BINS} bins, from {rate * 64 * BINS / 2e9:.1f} GS/s")


if __name__ == "__main__":
    main()
