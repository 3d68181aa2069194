# SPDX-License-Identifier: GPL-3.0-or-later
"""Neighbours on one GPU pass their samples on there."""

import ctypes
import gc
import random

import numpy as np
import pytest
from bus import has_bus
from gnuradio import blocks, gpufft, gr
from graphs import Capture, feed, finish, run, source, stop, until
from signals import error, noise

SIZE, RING = 250, 1 << 19


def fft(device, forward=True):
    return gpufft.fft_vcc(SIZE, forward, [], device=device, ring_bytes=RING)


def traffic(*chain):
    return [(block.bytes_uploaded(), block.bytes_downloaded()) for block in chain]


def test_four_blocks_cross_the_bus_once_each_way_run_after_run(gpu):
    graph, x = gr.top_block(), noise((3001, SIZE))
    chain = [fft(gpu, forward) for forward in (True, False, True, False)]
    feeder = source(x, chain[0])
    graph.connect(feeder, *chain)
    capture = Capture(graph, chain[-1])
    for runs in (1, 2):
        feeder.seek(0, 0)
        run(graph)
        assert error(capture.items(), np.tile(x, (runs, 1)) * SIZE**2) < 5e-6
        crossed = runs * x.nbytes * has_bus(gpu)
        assert traffic(*chain) == [(crossed, 0), (0, 0), (0, 0), (0, crossed)]


def test_one_output_feeds_ours_stock_and_other_devices(gpu):
    graph, x, first = gr.top_block(), noise((3001, SIZE)), fft(gpu)
    readers = [fft(name, False) for name in (gpu, gpu, "cpu", "lazy:1" if gpu == "lazy" else "cpu")]
    feed(graph, x, first)
    for reader in readers:
        graph.connect(first, reader)
    stock, *captures = (Capture(graph, block) for block in (first, *readers))
    run(graph)
    assert error(stock.items(), np.fft.fft(x.astype(complex))) < 2e-6
    assert all(error(capture.items(), x * SIZE) < 5e-6 for capture in captures)
    assert [reader.bytes_uploaded() for reader in readers] == [0, 0, 0, x.nbytes * (gpu == "lazy")]


def test_history_and_overlap_across_the_wrap_inside_hier_blocks(gpu):
    x, results = noise(500009), []
    for device in ("cpu", gpu):
        chain = [
            gpufft.fft_filter_ccc(1, noise(301), device=device, ring_bytes=RING),
            gpufft.fft_filter_ccf(3, np.hanning(33), device=device, ring_bytes=RING),
            gpufft.spectrum_monitor(
                1000, 1.0, overlap=0.75, average=5, unit="power", device=device, ring_bytes=RING
            ),
        ]
        graph, hier = (
            gr.top_block(),
            gr.hier_block2("inner", gr.io_signature(1, 1, 8), gr.io_signature(1, 1, 8)),
        )
        hier.connect(hier, chain[1], hier)
        graph.connect(source(x, chain[0]), chain[0], hier, chain[2])
        capture = Capture(graph, chain[2], np.float32)
        run(graph)
        results.append(capture.items())
    assert error(results[1], results[0]) < 1e-5
    assert (chain[0].bytes_downloaded(), *traffic(chain[1]), chain[2].bytes_uploaded()) == (
        0,
        (0, 0),
        0,
    )


def test_whole_calls_across_the_wraps_of_unequal_rings(gpu):
    graph, x = gr.top_block(), noise((3001, 16, 16))
    chain = [
        gpufft.fft_nd([16, 16], forward, device=gpu, ring_bytes=ring_bytes)
        for forward, ring_bytes in [(True, RING // 4 * 3), (False, RING // 4), (True, RING)]
    ]
    chain[1].set_max_noutput_items(37)
    graph.connect(source(x, chain[0]), *chain)
    capture = Capture(graph, chain[-1])
    run(graph)
    assert error(capture.items().reshape(x.shape), np.fft.fft2(x.astype(complex)) * 256) < 5e-6
    assert traffic(chain[1]) == [(0, 0)]


def test_lock_adds_and_removes_readers(gpu):
    graph, x = gr.top_block(), noise((1, SIZE))
    first, second, third = fft(gpu), fft(gpu, False), fft(gpu, False)
    probes = [blocks.probe_signal_vc(SIZE) for _ in range(3)]
    graph.connect(source(np.tile(x, (100, 1)), first, repeat=True), first, second, probes[0])
    graph.start()

    def change(action, *path):
        graph.lock()
        action(first, *path)
        graph.unlock()
        before = first.bytes_downloaded()
        until(lambda: probes[0].nitems_read(0) > 1000)
        assert error(np.array([probes[0].level()]), x * SIZE) < 5e-6
        return first.bytes_downloaded() > before

    assert change(graph.connect, probes[1]) == has_bus(gpu)
    assert error(np.array([probes[1].level()]), np.fft.fft(x)) < 5e-6
    assert not change(graph.disconnect, probes[1])
    assert not change(graph.connect, third, probes[2])
    assert error(np.array([probes[2].level()]), x * SIZE) < 5e-6
    assert not change(graph.disconnect, third, probes[2])
    stop(graph)
    assert second.bytes_uploaded() == third.bytes_uploaded() == 0


def random_stage(choose, device, width):
    """A block that takes vectors of `width` complex values."""
    ours = {
        "device": choose.choice([device, device, device, "cpu"]),
        "ring_bytes": choose.choice([1 << 16, RING]),
    }
    size, seed = choose.choice([6, 16, 35]), choose.randrange(1000)
    if width > 1:
        makers = [
            lambda: gpufft.fft_vcc(
                width, bool(seed % 2), noise(width, np.float32, seed), bool(seed % 3), **ours
            ),
            lambda: gpufft.fft_nd([width], bool(seed % 2), shift=True, **ours),
            lambda: blocks.multiply_const_vcc([0.5j] * width),
            lambda: blocks.vector_to_stream(8, width),
        ]
    else:
        makers = [
            lambda: gpufft.fft_filter_ccc(1 + seed % 3, noise(1 + seed, seed=seed), **ours),
            lambda: gpufft.fft_filter_ccf(1, noise(size, np.float32, seed), **ours),
            lambda: gpufft.stream_fft(size, overlap=0.5, window="hann", **ours),
            lambda: gpufft.channelizer(
                size, noise(50, np.float32, seed), channel_map=[1] * (seed % 3), **ours
            ),
            lambda: blocks.conjugate_cc(),
        ]
    return choose.choice(makers)()


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_equal_the_same_on_the_cpu(gpu, seed):
    results = []
    for device in ("cpu", gpu):
        choose, graph = random.Random(seed), gr.top_block()
        nodes = [gpufft.fft_filter_ccf(1, [1.0], device=device, ring_bytes=RING)]
        feed(graph, noise(100003, seed=seed), nodes[0], call_items=choose.choice([None, 5003]))
        leaves = {0}
        for index in range(1, 8):
            parent = choose.randrange(max(0, index - 3), index)
            nodes.append(
                random_stage(
                    choose, device, nodes[parent].output_signature().sizeof_stream_item(0) // 8
                )
            )
            graph.connect(nodes[parent], nodes[index])
            leaves = leaves - {parent} | {index}
        captures = [Capture(graph, nodes[index]) for index in sorted(leaves)]
        graph.start()
        finish(graph)
        results.append([capture.items() for capture in captures])
    for on_cpu, on_gpu in zip(*results):
        assert error(on_gpu, on_cpu) < 5e-6


def test_a_long_flowgraph_shares_out_a_small_gpu(lazy):
    """Whole mirrors would take twice the memory that there is. Some are read through views."""
    lazy.gpufft_lazy_device_bytes.restype = ctypes.c_size_t
    ours, x = {"device": "lazy", "ring_bytes": 1 << 21}, noise(1 << 21)
    gc.collect()
    lazy.gpufft_lazy_limit_memory(ctypes.c_size_t(lazy.gpufft_lazy_device_bytes() + (24 << 20)))
    chain = []
    for _ in range(7):
        chain += [
            gpufft.multiply_const_cc(1j, **ours),
            gpufft.delay(8, 1001, **ours),
            gpufft.stream_to_vector(8, 16, **ours),
            gpufft.multiply_const_vcc([-1j] * 16, **ours),
            gpufft.vector_to_stream(8, 16, **ours),
        ]
    chain.append(gpufft.conjugate_cc(**ours))
    graph = gr.top_block()
    graph.connect(source(x, chain[0]), *chain)
    capture = Capture(graph, chain[-1])
    run(graph)
    expected = np.concatenate([np.zeros(7 * 1001), x.conj()])[: x.size + 7 * 992]
    assert np.array_equal(capture.items().ravel(), expected)
    assert set(traffic(*chain[1:-1])) == {(0, 0)}
