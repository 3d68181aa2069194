# SPDX-License-Identifier: GPL-3.0-or-later
"""Each fails if GNU Radio stops behaving as a file of lib/blocks/scheduler/ says that it does."""

import os
import threading

import numpy as np
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, finish, run, source, until
from signals import error, noise

SIZE = 1024


def fft_of(x):
    return np.fft.fft(x.astype(complex))


def test_an_output_multiple_sizes_both_rings_and_can_be_taken_back(device):
    graph, x = gr.top_block(), noise((3, SIZE))
    block = gpufft.fft_vcc(SIZE, True, [], device=device, ring_bytes=4 << 20)
    feeder = source(x, block)
    graph.connect(feeder, block)
    capture = Capture(graph, block)
    run(graph)
    assert [each.max_output_buffer(0) * 8 * SIZE >> 20 for each in (feeder, block)] == [4, 4]
    assert error(capture.items(), fft_of(x)) < 2e-6


def test_an_outputs_ring_comes_from_the_factory_in_its_signature(device):
    """Stock's would need 1024 of these vectors, or 512 MiB."""
    size, x = 1 << 18, noise((40, 1 << 18), np.float32)
    block = gpufft.stream_fft(size, format="f32", output="power", device=device, ring_bytes=5 << 20)
    graph = gr.top_block()
    graph.connect(source(x, block), block)
    capture = Capture(graph, block, np.float32)
    run(graph)
    assert block.max_output_buffer(0) < 32
    assert error(capture.items(), abs(np.fft.rfft(x.astype(float))) ** 2) < 2e-6


def test_a_lagging_reader_keeps_a_blocking_source_to_stocks_requests(device):
    graph, block, x = (
        gr.top_block(),
        gpufft.fft_vcc(SIZE, True, [], device=device),
        noise((8, SIZE)),
    )
    reading, writing = os.pipe()
    graph.connect(blocks.file_source(8 * SIZE, f"/proc/self/fd/{reading}"), block)
    capture = Capture(graph, block)
    graph.start()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(x.tobytes())
        pipe.flush()
        until(lambda: capture.count() > 0)
    finish(graph)
    os.close(reading)
    assert error(capture.items(), fft_of(x)) < 2e-6


def test_a_replaced_reader_limits_what_a_stock_block_is_handed(device):
    graph, calls = gr.top_block(), []
    block = gpufft.fft_vcc(SIZE, True, [], device=device, ring_bytes=48 << 20)

    class Sink(gr.sync_block):
        def work(self, inputs, outputs):
            calls.append((len(inputs[0]), block.nitems_written(0) - self.nitems_read(0)))
            return -1 if calls[-1][1] > 16 or len(calls) == 100000 else len(inputs[0])

    sink = Sink("sink", [(np.complex64, SIZE)], None)
    graph.connect(blocks.null_source(8 * SIZE), block, sink)
    run(graph)
    handed, waiting = calls[-1]
    assert handed <= 8 < 16 < waiting


def test_d_produce_or_keeps_a_busy_reader_from_holding_up_calls_that_give_nothing(device):
    graph, block = gr.top_block(), gpufft.stream_fft(SIZE, shift=False, device=device)
    pipe, x = Pipe(graph, block), noise(2 * SIZE)
    busy, free, spectra = threading.Event(), threading.Event(), []

    class Slow(gr.sync_block):
        def work(self, inputs, outputs):
            busy.set()
            free.wait()
            spectra.extend(inputs[0].copy())
            return len(inputs[0])

    slow = Slow("slow", [(np.complex64, SIZE)], None)
    graph.connect(block, slow)
    graph.start()
    try:
        pipe.write(x[:SIZE])
        until(busy.is_set)
        for part in np.split(x[SIZE:], 4):
            pipe.write(part)
    finally:
        free.set()
        pipe.close()
        finish(graph)
    assert error(np.array(spectra), fft_of(x.reshape(2, SIZE))) < 2e-6
