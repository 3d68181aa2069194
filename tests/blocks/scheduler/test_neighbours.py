# SPDX-License-Identifier: GPL-3.0-or-later
"""A stock block beside ours sees call sizes, delay and losses like those that it sees beside stock.

Ours have a GPU's rings on every device. Delay is counted in samples, not timed.
"""

import os
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from gnuradio import blocks, filter, gpufft, gr
from graphs import Capture, finish, run, source, stop, until
from signals import error, noise
from twins import Stock, Twins

SIZE, RING, RATE = 1024, 48 << 20, 200e3


def kits(device):
    return Twins(device, ring_bytes=RING), Stock()


def numbered(packets, samples):
    return np.repeat(np.arange(packets, dtype=np.complex64), samples)


def plug(graph, device, x, place, *readers):
    """Feeds `readers` from a filter of ours that changes nothing, or from beside it."""
    block = gpufft.fft_filter_ccf(1, [1.0], device=device, ring_bytes=RING)
    feeder = source(x, block)
    graph.connect(feeder, block, blocks.null_sink(8))
    graph.connect(block if place == "behind" else feeder, *readers)


@pytest.mark.parametrize("place", ["behind", "beside"])
@pytest.mark.parametrize("samples", [8, 128])
def test_a_udp_sink_sends_each_packet_once(device, place, samples):
    network, packets = pytest.importorskip("gnuradio.network"), 30000
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
        receiver.bind(("127.0.0.1", 0))
        port = receiver.getsockname()[1]
        sink = network.udp_sink(8, 1, "127.0.0.1", port, 1, 8 * samples + 8, False)
        graph, got = gr.top_block(), []
        plug(graph, device, numbered(packets, samples), place, sink)
        runner = threading.Thread(target=run, args=(graph,))
        runner.start()
        receiver.settimeout(0.1)
        while True:
            ended = not runner.is_alive()
            try:
                got.append(receiver.recv(16))
            except socket.timeout:
                if ended:
                    break
    # The system drops what we are too slow for. The sink numbers what it sends, from 1.
    heads = np.frombuffer(b"".join(got), [("sent", "u8"), ("sample", "c8")])
    assert len(heads) > 100
    assert np.array_equal(np.round(heads["sample"].real), heads["sent"] - 1)
    assert sink.nitems_read(0) == packets * samples


@pytest.mark.parametrize("place", ["behind", "beside"])
def test_zeromq_carries_the_stream_whole_in_messages_of_modest_size(device, place):
    zeromq, zmq = pytest.importorskip("gnuradio.zeromq"), pytest.importorskip("zmq")
    graph, x, messages = gr.top_block(), noise(2_000_000), []
    sink = zeromq.push_sink(8, 1, "tcp://127.0.0.1:*", 100, False, 4)
    plug(graph, device, x, place, sink)
    with zmq.Context() as context, context.socket(zmq.PULL) as receiver:
        receiver.rcvtimeo = 60000
        receiver.connect(sink.last_endpoint())
        graph.start()
        while sum(map(len, messages)) < x.nbytes:
            messages.append(receiver.recv())
        finish(graph)
    assert max(map(len, messages)) <= 1 << 18
    assert error(np.frombuffer(b"".join(messages), np.complex64), x) < 1e-5


READERS = {
    "throttle": lambda: blocks.throttle(8, 1e8),
    "resampler": lambda: filter.rational_resampler_ccc(3, 7),
    "arbitrary resampler": lambda: filter.mmse_resampler_cc(0, 2.5),
    "decimator": lambda: filter.fir_filter_ccf(50, np.hanning(200)),
    "vectors": lambda: blocks.stream_to_vector(8, 1 << 17),
    "keep one in n": lambda: blocks.keep_one_in_n(8, 1000),
}


@pytest.mark.parametrize("place", ["behind", "beside"])
@pytest.mark.parametrize("name", READERS)
def test_a_rate_changing_block_gives_what_it_gives_beside_stock(lazy, name, place):
    x, results = noise(700_000), []
    for ours in (True, False):
        graph, reader = gr.top_block(), READERS[name]()
        if ours:
            plug(graph, "lazy", x, place, reader)
        else:
            graph.connect(source(x, reader), reader)
        capture = Capture(graph, reader)
        run(graph)
        results.append(capture.items())
    count = min(map(len, results))
    assert max(map(len, results)) - count <= 4 * ("resampler" in name)
    assert error(results[0][:count], results[1][:count]) < 1e-5


def through_ffts(kit, graph, gain, throttle):
    graph.connect(
        gain,
        blocks.stream_to_vector(8, SIZE),
        kit.fft_vcc(SIZE, True, []),
        kit.fft_vcc(SIZE, False, []),
        blocks.vector_to_stream(8, SIZE),
        throttle,
    )


def through_twins(kit, graph, gain, throttle):
    graph.connect(
        gain,
        kit.stream_to_vector(8, SIZE),
        kit.fft_vcc(SIZE, True, []),
        kit.vector_to_stream(8, SIZE),
        kit.fft_filter_ccf(1, [1.0]),
        throttle,
    )


def past_a_monitor(kit, graph, gain, throttle):
    graph.connect(gain, throttle)
    if isinstance(kit, Twins):
        graph.connect(gain, kit.spectrum_monitor(SIZE, RATE), blocks.null_sink(4 * SIZE))


def paced(build, kit):
    graph, gain, throttle = gr.top_block(), blocks.multiply_const_cc(1), blocks.throttle(8, RATE)
    graph.connect(blocks.null_source(8), gain)
    graph.connect(throttle, blocks.null_sink(8))
    build(kit, graph, gain, throttle)
    return graph, gain, throttle


def most_waiting(gain, throttle):
    """What a change of gain must wait for, which is also what unlock() would drop."""
    waiting = []
    for count in range(40000, 100000, 10000):
        until(lambda count=count: throttle.nitems_read(0) >= count)
        waiting.append(gain.nitems_written(0) - throttle.nitems_read(0))
    return max(waiting)


@pytest.mark.parametrize("build", [through_ffts, through_twins, past_a_monitor])
def test_a_paced_sink_lags_no_more_than_twice_stocks_before_and_after_a_lock(device, build):
    waiting = []
    for kit in kits(device):
        graph, gain, throttle = paced(build, kit)
        graph.start()
        before = most_waiting(gain, throttle)
        graph.lock()
        graph.unlock()
        waiting.append(max(before, most_waiting(gain, throttle)))
        stop(graph)
    assert waiting[0] <= 2 * waiting[1]


@pytest.mark.parametrize("head_first", [True, False])
def test_a_head_on_a_paced_branch_ends_the_graph_as_soon_as_beside_stock(device, head_first):
    """The source's other samples are lost, and a pipe cannot give them again."""
    taken = []
    for kit in kits(device):
        graph, feeder = gr.top_block(), blocks.null_source(8)
        branch = [blocks.head(8, 20000), blocks.throttle(8, RATE)][:: 1 if head_first else -1]
        graph.connect(feeder, *branch, blocks.null_sink(8))
        graph.connect(feeder, kit.fft_filter_ccf(1, [1.0]), blocks.null_sink(8))
        run(graph)
        taken.append(feeder.nitems_written(0) - 20000)
    assert taken[0] <= 2 * max(taken[1], 16384)


SMALL_BUFFERS = """
import statistics, time
from gnuradio import blocks, gpufft, gr
gr.logging().set_default_level(gr.log_levels.info)
graph, feeder, throttle = gr.top_block(), blocks.null_source(8), blocks.throttle(8, 2e4)
block = gpufft.fft_filter_ccf(1, [1.0], device="cpu", ring_bytes=48 << 20)
graph.connect(feeder, block, throttle, blocks.null_sink(8))
graph.start()
while throttle.nitems_read(0) < 8000:
    time.sleep(0.01)
# After a pause of the host the throttle catches up, and for a moment is a fast reader.
waiting = []
for _ in range(101):
    waiting.append(feeder.nitems_written(0) - throttle.nitems_read(0))
    time.sleep(0.01)
print("waiting", statistics.median(waiting))
graph.stop()
graph.wait()
"""


@pytest.mark.skipif(int(gr.minor_version()) < 5, reason="it may lack the preference")
def test_a_small_buffer_size_is_honoured():
    environment = {**os.environ, "GR_CONF_DEFAULT_BUFFER_SIZE": "2048"}
    command = [sys.executable, "-c", SMALL_BUFFERS]
    said = subprocess.check_output(command, env=environment, text=True, stderr=subprocess.STDOUT)
    assert int(said.partition("waiting")[2].split()[0]) <= 2 * 2 * 512
    assert said.count("max_wait_s") == 1


def test_whoever_looks_at_a_port_as_we_start_keeps_its_reader_and_stalls_nothing(device):
    graph, feeder, neighbour = gr.top_block(), blocks.null_source(8), blocks.null_sink(8)
    graph.connect(feeder, neighbour)
    graph.start()
    try:
        held = neighbour.detail().input(0)
        graph.lock()
        graph.connect(feeder, gpufft.fft_filter_ccf(1, [1.0], device=device), blocks.null_sink(8))
        graph.unlock()
        assert neighbour.detail().input(0) is not held
        until(lambda: neighbour.nitems_read(0) > 1 << 20)
    finally:
        stop(graph)
