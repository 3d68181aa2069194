# SPDX-License-Identifier: GPL-3.0-or-later
"""Every back-end call fails in turn, on the lazy back end."""

import ctypes
import gc
import itertools

import numpy as np
import pytest
from extraction import Store, event, post
from gnuradio import analog, blocks, gpufft, gr
from graphs import Capture, feed, finish, run, source, tag, until
from signals import noise
from twins import DESCRIBED, FIRST_CASES, Twins, samples

OPTIONS = {"device": "lazy", "ring_bytes": 1 << 16, "max_wait_s": 0}


def zeros(_, outputs):
    ctypes.memset(outputs[0].__cuda_array_interface__["data"][0], 0, 4 * len(outputs[0]))


CHAINS = {
    "fft_vcc": lambda: [gpufft.fft_vcc(256, True, np.hanning(256), True, **OPTIONS)],
    "fft_vfc": lambda: [gpufft.fft_vfc(256, False, [], **OPTIONS)],
    "fft_nd": lambda: [gpufft.fft_nd((16, 16), True, shift=True, **OPTIONS)],
    "stream_fft": lambda: [gpufft.stream_fft(256, overlap=0.5, output="power", **OPTIONS)],
    "spectrum_monitor": lambda: [
        gpufft.spectrum_monitor(
            256, 1e3, average=5, unit="power", persistence_rate_hz=0.5, **OPTIONS
        )
    ],
    "fft_filter": lambda: [gpufft.fft_filter_ccf(2, np.hanning(30), **OPTIONS)],
    "channelizer": lambda: [
        gpufft.channelizer(256, np.hanning(600), channel_map=[3, 1], **OPTIONS)
    ],
    "downconverter": lambda: [gpufft.downconverter(1, [0.1, 0.2], 4, **OPTIONS)],
    "twins": lambda: [
        gpufft.delay(8, 64, **OPTIONS),
        gpufft.stream_to_vector(8, 64, **OPTIONS),
        gpufft.complex_to_mag(64, **OPTIONS),
        gpufft.integrate_ff(2, 64, **OPTIONS),
    ],
    "selection": lambda: [
        gpufft.repeat(8, 2, **OPTIONS),
        gpufft.keep_m_in_n(8, 3, 4, 2, **OPTIONS),
        gpufft.deinterleave(8, **OPTIONS),
        gpufft.interleave(8, **OPTIONS),
        gpufft.conjugate_cc(**OPTIONS),
    ],
    "array_block": lambda: [gpufft.array_block(zeros, [np.complex64], [np.float32], **OPTIONS)],
    "mirrored": lambda: [gpufft.fft_vcc(256, forward, [], **OPTIONS) for forward in (True, False)],
}


def attempt(make, dtype=np.complex64, inputs=1, output_type=np.float32):
    """The output, and the error if there was one."""
    try:
        chain = make()
    except RuntimeError as refusal:
        return np.empty(0), str(refusal)
    graph = gr.top_block()
    tags = [tag(3, "rx_freq", 1.0), tag(3000, "rx_freq", 2.0)]
    width = chain[0].input_signature().sizeof_stream_item(0) // np.dtype(dtype).itemsize
    feeder = source(samples(5120 - 5120 % width, dtype), chain[0], tags)
    for port in range(inputs):
        graph.connect(feeder, (chain[0], port))
    graph.connect(*chain, blocks.null_sink(chain[-1].output_signature().sizeof_stream_item(0)))
    capture = Capture(graph, chain[-1], output_type)
    try:
        graph.start()
    except RuntimeError as refusal:  # Only now does a block know how many inputs it has.
        return np.empty(0), str(refusal)
    finish(graph)
    return capture.items().ravel(), "".join(block.error() for block in chain)


def fail_each_call(lazy, *arguments):
    """Returns how many of the faults came while the flowgraph ran."""
    gc.collect()
    live = lazy.gpufft_lazy_live_objects()
    expected, _ = attempt(*arguments)
    while_running = 0
    for call in itertools.count(1):
        lazy.gpufft_lazy_reset(call)
        lazy.gpufft_lazy_fail_call(call)
        result, message = attempt(*arguments)
        assert lazy.gpufft_lazy_live_objects() == live
        assert np.allclose(result, expected[: len(result)], atol=1e-5 * abs(expected).max())
        # Without a pin or a mirror, the samples take the slower way.
        assert "injected failure" in message or (not message and len(result) == len(expected))
        while_running += "fault on lazy:0" in message
        if not lazy.gpufft_lazy_has_failed() & 0xFF:
            break
    return while_running


@pytest.mark.parametrize("name", CHAINS)
def test_a_fault_is_reported_and_leaves_no_leak_hang_or_wrong_output(lazy, name):
    assert fail_each_call(lazy, CHAINS[name]) > (3 if name == "array_block" else 10)


# Between stock blocks, those that only move items never reach the device. CHAINS has some.
@pytest.mark.parametrize(
    "name",
    [
        next(twin.blocks()).name
        for twin in DESCRIBED
        if twin.kind not in ("Shape", "Sources", "Ends")
    ],
)
def test_so_is_a_fault_of_every_twin_that_computes(lazy, name):
    _, arguments, dtype, inputs, output_type = FIRST_CASES[name]
    make = getattr(Twins(**OPTIONS), name)
    assert fail_each_call(lazy, lambda: [make(*arguments)], dtype, inputs, output_type) > 0


def test_a_fault_ends_a_signal_source(lazy):
    graph, tone = gr.top_block(), gpufft.sig_source_c(8, analog.GR_COS_WAVE, 1, 1, **OPTIONS)
    sink = gpufft.null_sink(8, **OPTIONS)
    gain = gpufft.conjugate_cc(**OPTIONS)
    graph.connect(tone, gain, sink)
    graph.start()
    until(lambda: sink.nitems_read(0) > 0)
    lazy.gpufft_lazy_fail_call(50)
    finish(graph)
    assert "injected failure" in tone.error() + gain.error()


def attempt_extraction():
    """The bursts, the error if there was one, and how many events were accounted for."""
    try:
        block = gpufft.burst_extractor(1e3, history_s=4, **OPTIONS)
    except RuntimeError as refusal:
        return [], str(refusal), 2
    graph = gr.top_block()
    feed(graph, noise(5120), block)
    store = Store(graph, block)
    for start in (100, 3000):
        post(block, "events", event(start, 2000, 0, 100))
    run(graph)
    bursts = [burst["samples"] for burst in store.bursts()]
    return bursts, block.error(), block.bursts() + block.lost_bursts()


def test_a_fault_of_the_extractor_is_reported_and_its_events_are_counted(lazy):
    gc.collect()
    live = lazy.gpufft_lazy_live_objects()
    expected, _, _ = attempt_extraction()
    while_running = 0
    for call in itertools.count(1):
        lazy.gpufft_lazy_reset(call)
        lazy.gpufft_lazy_fail_call(call)
        bursts, message, events = attempt_extraction()
        assert (lazy.gpufft_lazy_live_objects(), events) == (live, 2)
        assert np.array_equal(bursts, expected[: len(bursts)])
        assert "injected failure" in message or (not message and len(bursts) == 2)
        while_running += "fault on lazy:0" in message
        if not lazy.gpufft_lazy_has_failed() & 0xFF:
            break
    assert while_running > 10


def test_a_fault_of_the_finder_is_reported_and_leaves_no_leak_or_hang(lazy):
    def attempt_search():
        try:
            block = gpufft.signal_finder(1e3, **OPTIONS)
        except RuntimeError as refusal:
            return str(refusal)
        feed(graph := gr.top_block(), noise(1000), block)
        run(graph)
        return block.error()

    gc.collect()
    live, while_running = lazy.gpufft_lazy_live_objects(), 0
    for call in itertools.count(1):
        lazy.gpufft_lazy_reset(call)
        lazy.gpufft_lazy_fail_call(call)
        message = attempt_search()
        assert lazy.gpufft_lazy_live_objects() == live
        assert "injected failure" in message or not message
        while_running += "fault on lazy:0" in message
        if not lazy.gpufft_lazy_has_failed() & 0xFF:
            break
    assert while_running > 10


def test_a_fault_ends_a_graph_whose_source_never_does(lazy):
    graph, block = gr.top_block(), gpufft.fft_vcc(256, True, [], device="lazy")
    graph.connect(blocks.null_source(2048), block, blocks.null_sink(2048))
    lazy.gpufft_lazy_fail_call(500)
    run(graph)
    assert "injected failure" in block.error()
