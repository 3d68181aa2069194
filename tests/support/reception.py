# SPDX-License-Identifier: GPL-3.0-or-later
"""What radio_source gives, judged by fitting the carriers that its tags imply."""

import numpy as np
from gnuradio import blocks, gpufft, gr
from graphs import Capture, run
from radios import NOISE_RMS, simulated

RATE = 1e6
# Each tuning of a sweep sees other ones, and so shows any sample of the tuning before.
CARRIERS = {99.53e6 + 0.41e6 * k: -14 for k in range(9)}
SWEEP = (100e6, 102e6)
FORMATS = {"cs8": (np.int8, 128), "cs16": (np.int16, 32768), "cf32": (np.float32, 1)}


class Received:
    def __init__(self, habits=None, head=None, rate=RATE, **options):
        args = simulated(CARRIERS, **habits or {})
        self.source = last = gpufft.radio_source(args, rate, **{"device": "cpu", **options})
        self.graph = gr.top_block()
        if head:
            last = blocks.head(self.source.output_signature().sizeof_stream_item(0), head)
            self.graph.connect(self.source, last)
        kind, self.full_scale = FORMATS[self.source.format()]
        self.capture = Capture(self.graph, last, kind, tags=True)

    def run(self):
        run(self.graph)
        return self

    def count(self):
        """The samples that have reached both sinks."""
        return min(self.capture.count(), self.capture.tag_sink.nitems_read(0))

    def stretches(self):
        """The first sample, the centre, the time and the samples of each."""
        samples = self.capture.items()[: self.count()] @ [1, 1j] / self.full_scale
        centers, times = self.capture.tags("rx_freq"), self.capture.tags("rx_time")
        assert self.capture.tags("rx_rate") == dict.fromkeys(centers, self.source.sample_rate())
        starts = sorted(times)
        assert starts == sorted(centers) and starts[0] == 0
        parts = np.split(samples, starts[1:])
        return [(at, centers[at], times[at], part) for at, part in zip(starts, parts)]

    def fit(self, center_hz, samples):
        """Each carrier's amplitude, and the most that they leave unexplained, over the noise."""
        turns = {hz: (hz - center_hz) / self.source.sample_rate() for hz in CARRIERS}
        turns = {hz: each for hz, each in turns.items() if abs(each) < 0.63}
        tones = np.exp(2j * np.pi * np.outer(np.arange(len(samples)), [0, *turns.values()]))
        amplitudes = np.linalg.solve(tones.conj().T @ tones, tones.conj().T @ samples)
        left = np.convolve(abs(samples - tones @ amplitudes) ** 2, np.ones(16) / 16, "valid")
        return dict(zip(turns, amplitudes[1:])), left.max() ** 0.5 / NOISE_RMS

    def assert_clean(self):
        for _, center_hz, _, samples in self.stretches():
            assert len(samples) < 64 or self.fit(center_hz, samples)[1] < 2.2


def seconds_between(first, second):
    return (second[0] - first[0]) + (second[1] - first[1])
