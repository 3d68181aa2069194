# SPDX-License-Identifier: GPL-3.0-or-later
import threading

import numpy as np
import pytest
from bus import has_bus
from gnuradio import blocks, filter, gpufft, gr
from graphs import Capture, Pipe, feed, finish, run, stop, tag, through, until
from scipy.signal import fftconvolve
from signals import error, noise

KINDS = {
    "ccc": (np.complex64, np.complex64),
    "ccf": (np.complex64, np.float32),
    "fff": (np.float32, np.float32),
}


def reference(x, taps, decimation=1):
    return fftconvolve(
        x.astype(np.result_type(x, float)), np.asarray(taps, np.result_type(taps, float))
    )[: len(x) : decimation]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("tap_count", "decimation", "count", "call_items"),
    [
        (1, 1, 5000, None),
        (100, 1, 1000, None),
        (257, 3, 50001, 997),
        (1025, 1, 700001, None),
        (4095, 7, 100000, 30011),
        (5, 5000, 700001, None),
        (9000, 2, 3, None),
    ],
)
def test_matches_numpy_however_cut(device, kind, tap_count, decimation, count, call_items):
    x, taps = noise(count, KINDS[kind][0]), noise(tap_count, KINDS[kind][1], 1)
    block = getattr(gpufft, f"fft_filter_{kind}")(
        decimation, taps, 2, device=device, ring_bytes=5 << 20, max_wait_s=0
    )
    assert (
        error(through(block, x, x.dtype, call_items).ravel(), reference(x, taps, decimation)) < 5e-6
    )
    assert np.array_equal(block.taps(), taps)


def test_a_million_taps(device):
    x, taps = noise(5 * 10**6), noise(2**20, np.float32, 1)
    assert (
        error(through(gpufft.fft_filter_ccf(1, taps, device=device), x).ravel(), reference(x, taps))
        < 5e-6
    )


def test_decimation_longer_than_the_taps(device):
    result = through(
        gpufft.fft_filter_fff(32, [1] * 5, device=device),
        np.full(3200, 0.5, np.float32),
        np.float32,
    )
    assert result.ravel() == pytest.approx([0.5] + [2.5] * 99, abs=1e-5)


def test_only_kept_samples_come_down(gpu):
    block = gpufft.fft_filter_ccf(10, np.ones(31), device=gpu)
    through(block, noise(100000))
    assert block.bytes_downloaded() == 10000 * 8 * has_bus(gpu)


@pytest.mark.parametrize("kind", ["ccf", "fff"])
@pytest.mark.parametrize("decimation", [1, 3])
def test_nan_spoils_only_what_depends_on_it(device, kind, decimation):
    x, taps = noise(20000, KINDS[kind][0]), noise(100, np.float32, 1)
    expected, spoiled = reference(x, taps, decimation), np.zeros(20000, bool)
    for sample, value in [
        (0, np.nan),
        (1790, np.inf),
        (5000, np.nan),
        (5030, np.nan),
        (5300, np.nan),
        (19999, np.nan),
    ]:
        x[sample], spoiled[sample : sample + 100] = value, True
    result = through(
        getattr(gpufft, f"fft_filter_{kind}")(decimation, taps, device=device), x, x.dtype, 5010
    ).ravel()
    assert np.array_equal(~np.isfinite(result), spoiled[::decimation])
    assert error(result[~spoiled[::decimation]], expected[~spoiled[::decimation]]) < 5e-6


def test_nan_reaches_through_more_taps_than_one_thread_follows(lazy):
    x, taps = noise(2_600_000, np.float32), np.full(1_100_000, 1e-6, np.float32)
    spoiled = np.zeros(len(x), bool)
    for sample in (7, 5000, 1_300_000):
        x[sample], spoiled[sample : sample + len(taps)] = np.nan, True
    result = through(gpufft.fft_filter_fff(1, taps, device="lazy"), x, x.dtype).ravel()
    assert np.array_equal(np.isnan(result), spoiled)


def test_a_slow_stream_is_not_held_back_and_taps_change_with_no_gap(device):
    graph, x = gr.top_block(), noise(3000)
    taps = [noise(count, seed=count) for count in (200, 50, 257, 3000, 11)]
    block = gpufft.fft_filter_ccc(1, taps[0], device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    edges = [0, 100, 200, 256, 2000, 3000]
    for each, start, end in zip(taps, edges, edges[1:]):
        block.set_taps(each)
        block.set_taps([])
        pipe.write(x[start:end])
        until(lambda end=end: capture.count() == end)
    pipe.close()
    finish(graph)
    expected = [reference(x, each)[start:end] for each, start, end in zip(taps, edges, edges[1:])]
    assert error(capture.items().ravel(), np.concatenate(expected)) < 5e-6


def test_taps_grow_from_another_thread_at_full_speed(device):
    graph, block, probe = (
        gr.top_block(),
        gpufft.fft_filter_fff(1, [1] * 11, device=device, ring_bytes=1 << 20),
        blocks.probe_signal_f(),
    )
    graph.connect(blocks.vector_source_f([0.5] * 1000, True), block, probe)
    graph.start()
    until(lambda: probe.level() == pytest.approx(5.5))
    threading.Thread(target=block.set_taps, args=([1] * 20001,)).start()
    until(lambda: probe.level() == pytest.approx(10000.5, rel=5e-6))
    stop(graph)
    assert block.error() == ""


@pytest.mark.parametrize("decimation", [1, 4, 7])
def test_tags_and_declared_delay_as_in_stock(device, decimation):
    found = []
    for block in (
        filter.fft_filter_ccf(decimation, [1.0] * 21),
        gpufft.fft_filter_ccf(decimation, [1.0] * 21, device=device, max_wait_s=0),
    ):
        graph = gr.top_block()
        block.declare_sample_delay(10)
        feed(
            graph, noise(3000), block, [tag(n, "mark", n) for n in range(0, 2000, 37)], call_items=5
        )
        capture = Capture(graph, block, tags=True)
        run(graph)
        found.append(capture.tags("mark"))
    assert found[1] == found[0] == {int((n + 10) / decimation + 0.5): n for n in range(0, 2000, 37)}
