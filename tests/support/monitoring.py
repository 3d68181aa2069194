# SPDX-License-Identifier: GPL-3.0-or-later
"""A monitor in a flowgraph, and what it should give."""

import numpy as np
import pmt
from gnuradio import gpufft, gr
from graphs import Capture, feed, run
from scipy.signal import spectrogram


class Monitored:
    """A monitor with a capture on each trace."""

    def __init__(self, *arguments, traces=("mean",), **keywords):
        self.graph = gr.top_block()
        self.block = gpufft.spectrum_monitor(*arguments, traces=traces, **keywords)
        self.captures = {
            trace: Capture(self.graph, self.block, np.float32, port, tags=True)
            for port, trace in enumerate(traces)
        }

    def run(self, raw, tags=(), call_items=None):
        feed(self.graph, raw, self.block, tags, call_items)
        run(self.graph)
        assert self.block.error() == ""
        return self

    def __getitem__(self, trace):
        return self.captures[trace].items()

    def tags(self, key):
        """The same on every port."""
        first, *others = (capture.tags(key) for capture in self.captures.values())
        assert all(other == first for other in others)
        return first

    def starts(self):
        """The first sample and the centre of each stretch between breaks."""
        rows = self.tags("gpufft_row").values()
        return {row["sample_start"]: row["center_freq_hz"] for row in rows if row["after_break"]}

    def lateness_s(self, start_s):
        """For each stretch, how much later it is dated than `start_s` and the count make it."""
        times = self.tags("rx_time")
        return [
            sum(row.get("host_time") or times[offset], -start_s)
            - row["sample_start"] / row["sample_rate_hz"]
            for offset, row in self.tags("gpufft_row").items()
            if row["after_break"]
        ]


def send(block, message):
    block.to_basic_block()._post(pmt.intern("cmd"), message)


def frame_powers(values, size, overlap=0.5, window="hann", rate=1.0, scaling="spectrum"):
    """SciPy's periodogram of each frame, lowest frequency first."""
    real = not np.iscomplexobj(values)
    _, _, powers = spectrogram(
        values,
        rate,
        window,
        size,
        int(overlap * size),
        detrend=False,
        return_onesided=real,
        scaling=scaling,
    )
    return powers.T if real else np.fft.fftshift(powers.T, -1)


def rows_of(powers, average, reduce=np.mean):
    return np.array(
        [
            reduce(powers[start : start + average], axis=0)
            for start in range(0, len(powers), average)
        ]
    )


def linear(levels_db):
    return 10 ** (levels_db.astype(float) / 10)
