# SPDX-License-Identifier: GPL-3.0-or-later
"""Twins that keep, repeat, switch, join or deal out items, beyond their cases in twins.py."""

import numpy as np
import pmt
import pytest
from bus import has_bus
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, finish, run, source, stop, tag, until
from signals import noise
from twins import F, Stock, Twins, outcome, samples, tags_of

TAGS = [tag(offset, "mark", offset) for offset in (0, 1, 6, 7, 999, 1000, 1500)]
RING = 1 << 17


def stocks_tags(name, outputs, found):
    """Stock's deinterleave gives its items before their tags, so a quick reader misses those."""
    if name != "deinterleave":
        return found
    return sorted((int(each.offset / outputs + 0.5), "mark", str(each.offset)) for each in TAGS)


def between_twins(kit, block, arrays, outputs=1, tags=()):
    """The floats and tags of each output, of a block whose neighbours compute on its device."""
    graph, ends = gr.top_block(), []

    def gain(signature):
        ends.append(kit.multiply_const_ff(1, signature.sizeof_stream_item(0) // 4))
        return ends[-1]

    for port, array in enumerate(arrays):
        first = gain(block.input_signature())
        graph.connect(source(array, first, () if port else tags), first, (block, port))
    captures = []
    for port in range(outputs):
        graph.connect((block, port), gain(block.output_signature()))
        captures.append(Capture(graph, ends[-1], F, tags=True))
    run(graph)
    return [(capture.items().tolist(), tags_of(capture)) for capture in captures]


@pytest.mark.parametrize(
    ("name", "arguments", "inputs", "outputs"),
    [
        ("skiphead", (12, 15001), 1, 1),
        ("throttle", (4, 1e9), 1, 1),
        ("copy", (4,), 2, 2),
        ("keep_m_in_n", (4, 5, 7, 4), 1, 1),
        ("keep_m_in_n", (4, 20001, 25000, 9999), 1, 1),
        ("repeat", (12, 3), 1, 1),
        ("interleave", (4, 5), 3, 1),
        ("deinterleave", (4, 11), 1, 3),
        ("stream_to_streams", (4, 33), 1, 33),
        ("streams_to_vector", (4, 5), 5, 1),
        ("vector_to_streams", (8, 3), 1, 3),
    ],
)
def test_between_twins_the_items_are_stocks_and_none_crosses_the_bus(
    device, name, arguments, inputs, outputs
):
    arrays = [noise(60006, F, seed) for seed in range(inputs)]
    kits = Twins(device, ring_bytes=RING), Stock()
    made = [getattr(kit, name)(*arguments) for kit in kits]
    ours, theirs = (between_twins(*each, arrays, outputs, TAGS) for each in zip(kits, made))
    assert ours == [(items, stocks_tags(name, outputs, tags)) for items, tags in theirs]
    assert (made[0].bytes_uploaded(), made[0].bytes_downloaded(), made[0].error()) == (0, 0, "")


@pytest.mark.parametrize(
    ("name", "arguments", "inputs", "outputs"),
    [
        ("deinterleave", (1,), 1, 2),
        ("deinterleave", (3, 1000), 1, 9),
        ("stream_to_streams", (2, 5), 1, 5),
        ("vector_to_streams", (8, 4), 1, 4),
        ("interleave", (1,), 2, 1),
    ],
)
def test_between_stock_blocks_they_stay_on_the_host(device, name, arguments, inputs, outputs):
    # The shortest input ends the stream.
    arrays = [samples(96000 - 7 * seed, np.uint8, seed) for seed in range(inputs)]
    made = [getattr(kit, name)(*arguments) for kit in (Twins(device), Stock())]
    for ours, theirs in zip(*(outcome(each, arrays, np.uint8, TAGS, outputs) for each in made)):
        assert np.array_equal(ours[0], theirs[0])
        assert ours[1] == stocks_tags(name, outputs, theirs[1])
    assert made[0].bytes_uploaded() == 0


@pytest.mark.parametrize("readers", [1, 2])
def test_skipping_views_take_their_items_from_a_stock_ring(gpu, readers):
    graph, kit, x = gr.top_block(), Twins(gpu, ring_bytes=4 * RING), noise(300000)
    views = [kit.skiphead(8, 70001), kit.stream_to_vector(8, 5), kit.skiphead(40, 3)]
    ends = [kit.multiply_const_cc(1, 5) for _ in range(readers)]
    graph.connect(source(x, views[0]), *views)
    captures = [graph.connect(views[-1], end) or Capture(graph, end) for end in ends]
    run(graph)
    for capture in captures:
        assert np.array_equal(capture.items().ravel(), x[70016:-4])
    assert sum(view.bytes_uploaded() for view in views) == 0


def test_a_skiphead_skips_only_what_is_left_after_a_lock(device):
    graph, kit, x = gr.top_block(), Twins(device), noise(1000, F)
    skip, last = kit.skiphead(4, 700), kit.multiply_const_ff(1)
    graph.connect(feeder := source(x[:400], skip), skip, last)
    capture = Capture(graph, last, F)
    run(graph)
    graph.disconnect(feeder, skip)
    graph.connect(source(x[400:], skip), skip)
    run(graph)
    assert np.array_equal(capture.items().ravel(), x[700:])


def test_what_goes_to_a_null_sink_never_comes_down(gpu):
    graph, kit, x = gr.top_block(), Twins(gpu, ring_bytes=RING), noise(200000)
    first, deal, sink = kit.conjugate_cc(), kit.deinterleave(8), kit.null_sink(8)
    graph.connect(source(x, first), first, deal)
    for port in range(2):
        graph.connect((deal, port + 1), (sink, port))
    capture = Capture(graph, deal)
    run(graph)
    assert np.array_equal(capture.items().ravel(), x[:-2:3].conj())
    assert sink.nitems_read(0) == sink.nitems_read(1) == len(x) // 3
    assert first.bytes_downloaded() == 0
    assert deal.bytes_downloaded() == capture.items().nbytes * has_bus(gpu)


def test_a_null_source_gives_zeros_for_many_laps_with_no_upload(device):
    graph, kit, x = gr.top_block(), Twins(device, ring_bytes=RING), noise(200000, F)
    zeros, join, head = kit.null_source(4), kit.float_to_complex(), blocks.head(4, len(x))
    graph.connect(source(x, join), join)
    graph.connect(zeros, (join, 1))
    graph.connect((zeros, 1), head)
    captures = Capture(graph, join), Capture(graph, head, F)
    run(graph)
    assert np.array_equal(captures[0].items().ravel(), x)
    assert np.array_equal(captures[1].items().ravel(), 0 * x)
    assert zeros.bytes_uploaded() + join.bytes_uploaded() == x.nbytes * has_bus(device)


def fed(block, *steps):
    """Each step is items to write, or a call to make once those before it have been read."""
    graph = gr.top_block()
    pipe, capture = Pipe(graph, block), Capture(graph, block, F)
    graph.start()
    for step in steps:
        step() if callable(step) else pipe.write(step)
    pipe.close()
    finish(graph)
    return capture.items().ravel()


def test_a_message_switches_a_copy(device):
    block, x = gpufft.copy(4, device=device), noise(300, F)

    def switch(on):
        block.to_basic_block()._post(pmt.intern("en"), pmt.from_bool(on))
        until(lambda: block.enabled() == on)

    got = fed(block, x[:100], lambda: switch(False), x[100:200], lambda: switch(True), x[200:])
    assert np.array_equal(got, np.append(x[:100], x[200:]))


def test_a_disabled_copy_drops_tags_but_for_the_last_rate(device):
    graph, block = gr.top_block(), gpufft.copy(4, device=device)
    tags = [tag(0, "rx_rate", 1.0), tag(5, "mark", 0), tag(7, "rx_rate", 2.0)]
    graph.connect(feeder := source(noise(10, F), block, tags), block)
    capture = Capture(graph, block, F, tags=True)
    block.set_enabled(False)
    run(graph)
    block.set_enabled(True)
    graph.disconnect(feeder, block)
    graph.connect(source(noise(10, F), block, [tag(3, "mark", 3)]), block)
    run(graph)
    assert (capture.tags("rx_rate"), capture.tags("mark")) == ({0: 2.0}, {3: 3})


def test_keep_m_in_n_takes_new_settings_in_any_order_and_periods_past_its_ring(device):
    block, x = gpufft.keep_m_in_n(4, 2, 4, 1, device=device, ring_bytes=RING), noise(400400, F)

    def widen():
        block.set_offset(150000)
        block.set_m(70000)
        block.set_n(200000)

    periods = x[400:].reshape(2, -1)
    expected = [
        x[:400].reshape(-1, 4)[:, 1:3],
        np.hstack([periods[:, :20000], periods[:, 150000:]]),
    ]
    assert np.array_equal(fed(block, x[:400], widen, x[400:]), np.append(*expected))


def test_a_repeat_takes_a_new_number_by_message_even_past_its_ring(device):
    block, x = gpufft.repeat(4, 2, device=device, ring_bytes=RING), noise(13, F)

    def raise_it():
        message = pmt.cons(pmt.PMT_NIL, pmt.from_long(100001))
        block.to_basic_block()._post(pmt.intern("interpolation"), message)
        until(lambda: block.interpolation() == 100001)

    expected = np.append(x[:10].repeat(2), x[10:].repeat(100001))
    assert np.array_equal(fed(block, x[:10], raise_it, x[10:]), expected)


def test_a_tag_gate_drops_one_key_as_stocks_does(device):
    found = []
    for kit in (Twins(device), Stock()):
        block = kit.tag_gate(4)
        block.set_single_key("mark")
        found += outcome(block, [noise(2000, F)], F, [*TAGS, tag(9, "other", 1)])
    assert found[0][1] == found[1][1] == [(9, "other", "1")]


def test_a_throttle_follows_rx_rate_from_its_item_on_and_can_then_be_stopped(device):
    graph, block = gr.top_block(), gpufft.throttle(4, 1e-3, False, device=device)
    tags = [tag(0, "rx_rate", 1e9), tag(5000, "rx_rate", 1e-6)]
    graph.connect(source(noise(9000, F), block, tags), block)
    graph.start()
    until(lambda: block.sample_rate() == 1e-6)
    stop(graph)
    assert block.nitems_read(0) == 5000


def test_a_new_rate_wakes_a_throttle_and_its_chunks_keep_their_limit(device):
    class Sizes(gr.sync_block):
        def __init__(self):
            super().__init__("sizes", [F], None)
            self.counts = set()

        def work(self, inputs, _):
            self.counts.add(block.nitems_written(0))
            return len(inputs[0])

    graph, sink = gr.top_block(), Sizes()
    block = gpufft.throttle(4, 1e-6, maximum_items_per_chunk=7, device=device)
    graph.connect(blocks.vector_source_f([0] * 700), block, sink)
    graph.start()
    block.set_sample_rate(2e4)
    finish(graph)
    assert max(sink.counts) == 700
    assert all(count % 7 == 0 for count in sink.counts)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gpufft.throttle(8, 0), "samples_per_sec"),
        (lambda: gpufft.keep_m_in_n(8, 3, 2, 0), "m must"),
        (lambda: gpufft.keep_m_in_n(8, 1, 2, 2), "offset must"),
        (lambda: gpufft.repeat(8, 0), "repeat"),
        (lambda: gpufft.deinterleave(8, 0), "blocksize"),
        (lambda: gpufft.streams_to_vector(8, 33), "nstreams"),
        (lambda: gpufft.stream_to_streams(8, 0), "nstreams"),
        (lambda: gpufft.stream_to_tagged_stream(8, 1, 0, "length"), "packet_len"),
        (lambda: gpufft.glance(8, 0), "stretch_items"),
        (lambda: gpufft.glance(8, 1, -1), "period_s"),
    ],
)
def test_a_bad_argument_is_refused_by_name(make, words):
    with pytest.raises(ValueError, match=words):
        make()
