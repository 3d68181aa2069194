# SPDX-License-Identifier: GPL-3.0-or-later
"""The glance, whose items are their own numbers here, so that each shows where it came from."""

import threading

import numpy as np
from bus import has_bus
from gnuradio import blocks, gr
from graphs import Capture, finish, run, source, stop, tag, through, until
from twins import F, Twins

STRETCH = 1000


def stretch_starts(capture):
    stretches = capture.items().reshape(-1, STRETCH)
    assert np.array_equal(stretches, stretches[:, :1] + np.arange(STRETCH))
    assert not (stretches[:, 0] % STRETCH).any()
    return stretches[:, 0].astype(int).tolist()


def test_a_short_stream_passes_whole(device):
    x = np.arange(500_123, dtype=F)
    assert np.array_equal(through(Twins(device).glance(4, STRETCH), x, F).ravel(), x)


def test_of_a_fast_stream_only_stretches_come_down_in_step_and_with_their_tags(device):
    graph, kit, x = gr.top_block(), Twins(device, ring_bytes=1 << 18), np.arange(400_000, dtype=F)
    glance = kit.glance(4, STRETCH, 0, slow_bytes_per_s=0)
    gains = [kit.multiply_const_ff(1) for _ in range(2)]
    tags = [tag(offset, "at", offset) for offset in range(3, len(x), 500)]
    for port, gain in enumerate(gains):
        graph.connect(source(x, gain, tags if port else ()), gain, (glance, port))
    captures = [Capture(graph, glance, F, port, tags=True) for port in range(2)]
    run(graph)
    starts = stretch_starts(captures[0])
    assert starts == stretch_starts(captures[1]) == sorted(set(starts))
    assert 0 < len(starts) < len(x) // STRETCH / 2
    assert captures[0].tags("at") == {}
    assert captures[1].tags("at") == dict(
        zip(range(3, len(x), 500), (start + at for start in starts for at in (3, 503)))
    )
    assert sum(gain.bytes_downloaded() for gain in gains) == 0
    assert glance.bytes_downloaded() == 2 * captures[0].items().nbytes * has_bus(device)


def test_a_stream_that_turns_out_fast_is_cut_between_stretches(device):
    graph, x = gr.top_block(), np.arange(3_000_000, dtype=F)
    glance = Twins(device).glance(4, STRETCH, 1e6, slow_bytes_per_s=1e5)
    graph.connect(source(x, glance), glance)
    capture = Capture(graph, glance, F)
    run(graph)
    starts = stretch_starts(capture)
    assert starts[:7] == list(range(0, 7000, STRETCH))
    assert len(starts) < 1000
    assert glance.bytes_uploaded() == 0


def test_a_stream_that_runs_free_is_not_slowed_to_the_rate_that_passes_whole(device):
    graph, glance = gr.top_block(), Twins(device).glance(4, STRETCH, slow_bytes_per_s=4e6)
    graph.connect(blocks.null_source(4), glance, blocks.null_sink(4))
    graph.start()
    until(lambda: glance.nitems_read(0) > 10**7)
    passed, read = glance.nitems_written(0), glance.nitems_read(0)
    stop(graph)
    assert 250_000 <= passed < read / 2


def test_a_stuck_display_does_not_hold_a_fast_stream_back(device):
    class Stuck(gr.sync_block):
        def __init__(self):
            super().__init__("stuck", [F], None)

        def work(self, inputs, _):
            released.wait()
            return len(inputs[0])

    graph, released, display = gr.top_block(), threading.Event(), Stuck()
    glance = Twins(device).glance(4, 20000, 0, slow_bytes_per_s=0)
    graph.connect(blocks.null_source(4), glance, display)
    graph.start()
    try:
        until(lambda: glance.nitems_written(0) > 20000)
        read = glance.nitems_read(0)
        until(lambda: glance.nitems_read(0) > read + 10**8)
    finally:
        graph.stop()
        released.set()
        finish(graph)
    assert glance.nitems_written(0) < 10**6
