# SPDX-License-Identifier: GPL-3.0-or-later
"""Building one flowgraph twice: of stock blocks, and of their twins."""

from functools import partial

import numpy as np
import pmt
from gnuradio import blocks, fft, filter, gpufft, gr
from graphs import Capture, run, source


class Stock:
    def __getattr__(self, name):
        return getattr(next(each for each in (blocks, filter, fft) if hasattr(each, name)), name)


class Twins:
    def __init__(self, device, **options):
        self._options = {"device": device, **options}

    def __getattr__(self, name):
        return partial(getattr(gpufft, name), **self._options)


def tags_of(capture):
    found = capture.tag_sink.tags()
    return sorted((t.offset, pmt.write_string(t.key), pmt.write_string(t.value)) for t in found)


def outcome(block, arrays, dtype, tags=(), outputs=1):
    """The items and the tags of each output. The first input carries `tags`."""
    graph = gr.top_block()
    for port, array in enumerate(arrays):
        graph.connect(source(array, block, () if port else tags), (block, port))
    captures = [Capture(graph, block, dtype, port, tags=True) for port in range(outputs)]
    run(graph)
    assert not hasattr(block, "error") or block.error() == ""
    return [(capture.items(), tags_of(capture)) for capture in captures]


def assert_same(ours, theirs, tolerance=1e-5):
    assert ours.shape == theirs.shape
    if ours.dtype.kind in "iu":
        assert np.array_equal(ours, theirs)
    elif ours.size:
        assert abs(ours - theirs).max() <= tolerance * abs(theirs).max()
