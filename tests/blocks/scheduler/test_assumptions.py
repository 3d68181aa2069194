# SPDX-License-Identifier: GPL-3.0-or-later
"""Each fails if GNU Radio stops behaving as a file of lib/blocks/scheduler/ says that it does."""

import os
import threading

import numpy as np
import pmt
from extraction import event, post
from gnuradio import blocks, gpufft, gr
from graphs import PATIENCE_S, Capture, Pipe, finish, record_rings, run, source, until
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
    record_rings(feeder, block)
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
    record_rings(block)
    run(graph)
    assert 0 < block.max_output_buffer(0) < 32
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


class Held(gr.basic_block):
    """A sink that leaves its input where it is, and ends when `enough` says so."""

    def __init__(self, enough):
        super().__init__("held", [np.complex64], None)
        self.enough, self.calls = enough, 0
        self.message_port_register_out(pmt.intern("out"))
        self.message_port_register_in(pmt.intern("in"))

    def general_work(self, inputs, outputs):
        self.calls += 1
        return -1 if self.enough(self) else 0


def test_a_sink_is_called_while_an_item_is_left_though_its_ring_and_its_sender_are_done():
    graph, first = gr.top_block(), Held(lambda _: True)
    counted = Held(lambda block: block.calls >= 1000 and first.calls == 1)
    for block in (first, counted):
        graph.connect(blocks.vector_source_c([1]), block)
    graph.msg_connect(first, "out", counted, "in")
    run(graph)
    assert counted.calls >= 1000


def test_a_queue_has_no_bound_and_an_ended_block_leaves_it_unread():
    graph, sender, reader = gr.top_block(), Held(lambda _: True), blocks.message_debug()
    graph.connect(blocks.vector_source_c([1]), sender)
    graph.msg_connect(sender, "out", reader, "store")
    run(graph)
    for _ in range(200):
        post(reader, "store", 1)
    assert (reader.to_basic_block().nmsgs(pmt.intern("store")), reader.num_messages()) == (200, 0)


def test_the_end_of_a_sender_is_known_by_its_thread_and_no_other_end_counts():
    graph, file, free = gr.top_block(), blocks.vector_source_c([1]), threading.Event()
    block = gpufft.burst_extractor(1e6, history_s=0.1, device="cpu")
    sender, after = Held(lambda _: free.wait(PATIENCE_S)), blocks.message_debug()
    graph.connect(file, block)
    graph.connect(file, sender)
    graph.msg_connect(sender, "out", block, "events")
    graph.msg_connect(block, "bursts", after, "store")
    graph.start()
    until(lambda: sender.calls == 1)
    post(block, "system", pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    for count in range(1, 20):
        post(block, "events", event(0, 1, 0, 1e6))
        until(lambda: block.bursts() + block.lost_bursts() == count)  # noqa: B023
    free.set()
    finish(graph)
    assert after.num_messages() == 19


def test_unlock_counts_items_from_0_again():
    graph, sink = gr.top_block(), blocks.null_sink(8)
    head = blocks.head(8, 1 << 62)
    graph.connect(blocks.null_source(8), head, sink)
    graph.start()
    until(lambda: sink.nitems_read(0) > 0)
    graph.lock()
    head.set_length(0)
    graph.unlock()
    finish(graph)
    assert sink.nitems_read(0) == 0
