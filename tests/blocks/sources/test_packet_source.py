# SPDX-License-Identifier: GPL-3.0-or-later
"""packet_source, fed over the loopback interface on ports that it chose itself."""

import itertools
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Capture, run, stop, until
from packets import (
    RATE,
    SAMPLES,
    START_S,
    context,
    data,
    flex,
    flood,
    gr_difi,
    plain,
    scaled,
    send,
    stream_of,
    values,
)
from scipy import signal

KINDS = ("lost", "late", "repeated", "malformed", "other")
NO_TROUBLE = dict.fromkeys(KINDS, 0)
DTYPES = {"cf32": np.complex64, "cs16": np.int16, "cs8": np.int8}


def listener(host="127.0.0.1", **keywords):
    return gpufft.packet_source(host, 0, device="cpu", **keywords)


def trouble(source):
    return {kind: getattr(source, f"{kind}_packets")() for kind in KINDS}


@contextmanager
def running(source):
    graph, dtype = gr.top_block(), DTYPES[source.format()]
    ports = range(source.output_signature().max_streams())
    outputs = [Capture(graph, source, dtype, port, tags=True) for port in ports]
    graph.start()
    try:
        yield outputs
    finally:
        stop(graph)
    assert source.error() == ""


def await_samples(output, count):
    until(lambda: output.count() >= count and output.tag_sink.nitems_read(0) >= count)


def receive(source, packets, count, host="127.0.0.1"):
    """The last of the packets must bring the last of the samples."""
    with running(source) as (output,):
        send(source.port(), packets, host)
        await_samples(output, count)
    assert output.count() == count
    return output


def times(output, rate=RATE, start_s=START_S):
    """Each rx_time, in samples since the start."""
    tags = output.tags("rx_time").items()
    return pytest.approx({at: (s - start_s + part) * rate for at, (s, part) in tags}, abs=0.01)


@pytest.mark.parametrize("bits", range(4, 17))
def test_every_depth_is_scaled_to_full_scale(bits):
    sent = values(5, bits, samples=37)
    source = listener()
    output = receive(source, [context(bits), *stream_of(sent, bits)], 5 * 37)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent, bits))
    assert (output.tags("rx_rate"), output.tags("rx_freq")) == ({0: RATE}, {0: 1950e6})
    assert times(output) == {0: 0}
    assert (source.packets(), trouble(source)) == (5, NO_TROUBLE)


@pytest.mark.parametrize(
    ("bits", "format"),
    [(16, "cs16"), (12, "cs16"), (8, "cs16"), (5, "cs8"), (8, "cs8"), (12, "cs8")],
)
def test_integers_come_out_whole_from_packets_longer_than_a_call(bits, format):
    sent = values(3, bits, samples=4001)
    source = listener(format=format)
    source.set_max_noutput_items(1500)
    output = receive(source, [context(bits), *stream_of(sent, bits)], 3 * 4001)
    top = np.iinfo(DTYPES[format]).max
    expected = np.round(sent * (top + 1) / 2 ** (bits - 1)).clip(max=top)
    np.testing.assert_array_equal(output.items(), expected.reshape(-1, 2))


def test_each_kind_of_trouble_is_counted_and_a_loss_has_the_true_time_after_it(capfd):
    """Two of the losses are whole turns of the count, which only the stamps show."""
    sent = values(80)
    order = [0, 1, 1, 2, 4, 3, 5, 2, 22, 23, 56, 57]
    packets = stream_of(sent, order=order)
    packets[6:6] = [b"", b"\x18", packets[0][:-4], packets[0] + bytes(4), context()[:4]]
    taken = [0, 1, 2, 3, 4, 5, 22, 23, 56, 57, 58]
    source = listener()
    send(source.port(), [context(), *packets])
    with running(source) as (output,):
        await_samples(output, (len(taken) - 1) * SAMPLES)
        send(source.port(), stream_of(sent, order=[10, 58]))
        await_samples(output, len(taken) * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent[taken]))
    assert trouble(source) == {"lost": 48, "late": 1, "repeated": 2, "malformed": 5, "other": 0}
    assert source.lost_samples() == 48 * SAMPLES
    assert times(output) == {taken.index(n) * SAMPLES: n * SAMPLES for n in (0, 22, 56)}
    assert capfd.readouterr().out.count("is left out") == 1


def test_jitter_is_no_loss_and_does_not_blur_one():
    sent, jitter = values(60), np.random.default_rng(1).uniform(-1, 1, 60)
    packets = [data(n, sent[n], late=jitter[n]) for n in range(60) if n != 30]
    source = listener()
    output = receive(source, [context(), *packets], 59 * SAMPLES)
    assert source.lost_samples() == SAMPLES
    assert list(output.tags("rx_time")) == [0, 30 * SAMPLES]


def test_new_context_is_tagged_on_the_next_sample_and_a_repeat_is_not():
    first, second = values(4), values(2, 8)
    packets = [context(), *stream_of(first, order=[0, 1]), context(), data(2, first[2])]
    packets += [context(center=2e9), data(3, first[3]), context(8, rate=2 * RATE, center=2e9)]
    packets += [data(4 + n, second[n], 8, rate=2 * RATE, late=4 * SAMPLES) for n in (0, 1)]
    source = listener()
    output = receive(source, packets, 6 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), np.r_[scaled(first), scaled(second, 8)])
    assert output.tags("rx_freq") == {0: 1950e6, 3 * SAMPLES: 2e9, 4 * SAMPLES: 2e9}
    assert output.tags("rx_rate") == {0: RATE, 3 * SAMPLES: RATE, 4 * SAMPLES: 2 * RATE}
    assert times(output) == {n * SAMPLES: n * SAMPLES for n in (0, 3, 4)}
    assert trouble(source) == NO_TROUBLE


def test_samples_wait_for_a_context_that_follows_them():
    sent = values(20, 12)
    output = receive(listener(), [*stream_of(sent, 12), context(12)], 20 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent, 12))
    assert output.tags("rx_rate") == {0: RATE}


@pytest.mark.parametrize(
    ("bits", "told"), [(10, {"bits": 10, "sample_rate": RATE}), (12, {"sample_rate": RATE})]
)
def test_a_sender_with_no_context_is_read_as_told_or_with_a_warning(bits, told, capfd):
    sent, taken = values(8, bits), [0, 1, 4, 5, 6, 7]
    source = listener(center_freq=1e9, **told)
    output = receive(source, stream_of(sent, bits, [0, 1, 1, 4, 5, 6, 7]), 6 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent[taken], bits))
    assert times(output) == {0: 0, 2 * SAMPLES: 4 * SAMPLES}
    assert (source.lost_samples(), source.repeated_packets()) == (2 * SAMPLES, 1)
    assert output.tags("rx_freq")[0] == 1e9
    assert (f"taken to have {bits} bits" in capfd.readouterr().out) == ("bits" not in told)


@pytest.mark.parametrize(
    ("flags", "fields", "start_s"),
    [
        (0x10500000, lambda at: struct.pack(">IIQ", 7, START_S, at), START_S),
        (0x10A00000, lambda at: struct.pack(">IIQ", 7, 10**9, at * 10**6), 10**9 + 315964782),
        (0x04300000, lambda at: struct.pack(">Q", 5 * RATE + at), 5),
        (0x10000000, lambda at: struct.pack(">I", 7), None),
        (0x10600000, lambda at: struct.pack(">IIQ", 7, 0, 0), 0),
    ],
    ids=["sample-count", "gps", "free-count-and-trailer", "no-stamp", "constant-stamp"],
)
def test_other_vita_49_senders_are_read_by_their_flags(flags, fields, start_s):
    sent, taken = values(6), [0, 1, 4, 5]

    def packet(number):
        body = fields(number * SAMPLES) + sent[number].astype(">i2").tobytes()
        body += bytes(4) * (flags >> 26 & 1)
        return struct.pack(">I", flags | number << 16 | 1 + len(body) // 4) + body

    # A second indicator word, a gain, a rate and a format of 14 bits at the top of 16.
    short = struct.pack(">5IQQ", 0x40000009, 7 * (flags >> 28), 0x00A08002, 0, 1, RATE << 20, 0)
    short = short[:-8] + struct.pack(">II", 0x20000000 | 15 << 6 | 13, 0)
    output = receive(listener(), [short, *map(packet, taken)], 4 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent[taken]))
    if start_s is None:
        start_s = sum(output.tags("rx_time")[0])
        assert abs(start_s - time.time()) < 1000
    since = {at: round(sum(when) - start_s, 6) for at, when in output.tags("rx_time").items()}
    assert since == {0: 0, 2 * SAMPLES: pytest.approx(4 * SAMPLES / RATE, abs=2e-6)}


@pytest.mark.parametrize("leap_s", [-100, 10**6])
def test_a_clock_that_is_set_is_a_break_and_no_loss(leap_s):
    sent = values(4)
    packets = [data(n, sent[n], seconds=START_S + leap_s * (n > 1)) for n in range(4)]
    source = listener()
    output = receive(source, [context(), *packets], 4 * SAMPLES)
    assert times(output) == {0: 0, 2 * SAMPLES: leap_s * RATE + 2 * SAMPLES}
    assert trouble(source) == NO_TROUBLE


@pytest.mark.parametrize(("bits", "format"), [(8, "cf32"), (16, "cs16")])
def test_gr_difi_is_read_whole_though_it_is_joined_between_contexts(bits, format, capfd):
    sent, source = values(60, bits), listener(format=format)
    output = receive(source, gr_difi(sent, bits, first=350, interval=100), 60 * SAMPLES)
    expected = sent.reshape(-1, 2) if format == "cs16" else scaled(sent, bits)[:, None]
    np.testing.assert_array_equal(output.items().reshape(expected.shape), expected)
    assert times(output) == {0: 964925.050735 + 350 * SAMPLES}
    assert (output.tags("rx_rate"), output.tags("rx_freq")) == ({0: RATE}, {0: 7.5e9})
    assert (trouble(source), capfd.readouterr().out) == (NO_TROUBLE, "")


def test_what_overrides_the_context_holds_and_a_retune_keeps_its_distance():
    sent, stated = values(8), {"bits": 16, "sample_rate": 2 * RATE, "center_freq": 0}
    packets = stream_of(sent.astype(">i2").view("<i2"))
    packets = [context(12), *packets[:6], context(12, center=1951e6), *packets[6:]]
    source = listener(**stated, byte_order="little", overrides=list(stated))
    output = receive(source, packets, 8 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent))
    assert output.tags("rx_freq") == {0: 0, 6 * SAMPLES: 1e6}
    assert (output.tags("rx_rate")[0], trouble(source)) == (2 * RATE, NO_TROUBLE)


def test_a_stream_can_be_awaited_and_then_comes_whole_in_the_format_that_suits_it():
    sent = np.random.default_rng(0).normal(0, 0.3, (20, SAMPLES, 2)).astype(np.float32)
    source = listener(format="auto")
    assert (source.await_stream(0), source.format()) == (False, "cs16")
    others = [flex(0, sent[0], 0x8002, 3), flex(0, sent[0], 0x03E3)]
    send(source.port(), others + [flex(n, each) for n, each in enumerate(sent)])
    assert source.await_stream(100)
    assert (source.format(), source.sample_rate(), source.center_freq()) == ("cf32", 48000, 0)
    output = receive(source, [], 20 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent))
    assert (len(output.tags("rx_time")), trouble(source)) == (1, NO_TROUBLE)


def test_floats_that_nothing_describes_are_known_by_their_look(capfd):
    sent = np.random.default_rng(0).normal(0, 0.5, (3, SAMPLES, 2)).astype("<f4")
    packets = [plain(n, each.tobytes()) for n, each in enumerate(sent)]
    output = receive(listener(format="cs16"), packets, 3 * SAMPLES)
    expected = np.round(32768 * sent).clip(-32768, 32767).reshape(-1, 2)
    np.testing.assert_array_equal(output.items(), expected)
    assert "little-endian floats" in capfd.readouterr().out


def test_packets_that_wait_for_a_lost_one_come_out_though_the_sender_falls_silent():
    sent, order = values(12), [1, 0, 2, 5, 3, 4, 7, 10, 9]
    source = listener()
    send(source.port(), [context(), *stream_of(sent, order=order)])
    output = receive(source, [], len(order) * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent[sorted(order)]))
    assert trouble(source) == NO_TROUBLE | {"lost": 2}


def test_samples_that_cannot_be_read_are_left_out_with_the_reason(capfd):
    sent = values(2)
    floats = context(kind=0xAE000000)
    source = listener()
    receive(source, [floats, data(0, sent[0]), context(), data(1, sent[1])], SAMPLES)
    assert source.malformed_packets() == 1
    assert "not signed integers" in capfd.readouterr().out


def test_each_stream_has_its_own_output_depth_and_pace():
    fast, slow = values(30, 12), values(3, 8, seed=1)
    packets = [context(12, stream=2**32 - 1), *stream_of(fast, 12, stream=2**32 - 1)]
    packets[5:5] = stream_of(slow, 8, [0, 2], stream=5, rate=1000) + stream_of(fast, 12, [0])
    packets.append(context(8, stream=5, rate=1000, center=1e6))
    source = listener(stream_ids=[5, 2**32 - 1])
    with running(source) as outputs:
        send(source.port(), packets)
        await_samples(outputs[0], 2 * SAMPLES)
        await_samples(outputs[1], 30 * SAMPLES)
    np.testing.assert_array_equal(outputs[0].items().ravel(), scaled(slow[[0, 2]], 8))
    np.testing.assert_array_equal(outputs[1].items().ravel(), scaled(fast, 12))
    assert [each.tags("rx_freq") for each in outputs] == [{0: 1e6, SAMPLES: 1e6}, {0: 1950e6}]
    assert trouble(source) == NO_TROUBLE | {"lost": 1, "other": 1}


def test_with_no_ids_the_first_stream_is_read_and_another_is_named(capfd):
    sent = values(2)
    packets = [context(8, stream=3), context(stream=4), data(0, sent[0], stream=4)]
    packets += [data(1, sent[0], stream=3), data(1, sent[1], stream=4)]
    output = receive(listener(), packets, 2 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent))
    assert "stream 3 is passed over" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("host", "keywords"), [("::1", {}), ("239.255.49.1", {"interface": "lo"})], ids=["v6", "group"]
)
def test_ipv6_and_multicast(host, keywords):
    if ":" in host and not Path("/proc/net/if_inet6").exists():
        pytest.skip("this system has no IPv6")
    sent = values(3)
    output = receive(listener(host, **keywords), [context(), *stream_of(sent)], 3 * SAMPLES, host)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent))


def test_an_ipv6_group_is_joined_on_its_interface_and_can_be_shared():
    """The loopback interface has no route for such a group, so nothing is sent."""
    groups = Path("/proc/net/igmp6")
    if not groups.exists():
        pytest.skip("this system has no IPv6")
    first = listener("ff11::4991", interface="lo")
    second = gpufft.packet_source("ff11::4991%1", first.port(), device="cpu")
    joined = [line.split()[1:4] for line in groups.read_text().splitlines()]
    assert ["lo", "ff11" + 24 * "0" + "4991", "2"] in joined
    assert second.port() == first.port()


def test_it_listens_only_where_it_is_told_to():
    source = listener("127.0.0.1")
    with socket.socket(type=socket.SOCK_DGRAM) as beside:
        beside.bind(("127.0.0.2", source.port()))
    with pytest.raises(RuntimeError, match=f"127.0.0.1, port {source.port()}: .* in use"):
        gpufft.packet_source("127.0.0.1", source.port(), device="cpu")


def test_packets_that_the_system_joins_are_taken_apart():
    sent, source = values(40), listener()
    packets = stream_of(sent)
    with running(source) as (output,), socket.socket(type=socket.SOCK_DGRAM) as to:
        try:
            to.setsockopt(socket.IPPROTO_UDP, 103, len(packets[0]))  # UDP_SEGMENT
        except OSError:
            pytest.skip("this system does not join packets")
        to.sendto(b"".join([*packets, context()]), ("127.0.0.1", source.port()))
        await_samples(output, 40 * SAMPLES)
    np.testing.assert_array_equal(output.items().ravel(), scaled(sent))


@pytest.mark.parametrize(("protocol", "header"), [("raw", 0), ("sequence", 1)])
def test_what_udp_sink_sends_comes_out_and_it_may_start_again(protocol, header):
    network = pytest.importorskip("gnuradio.network")
    count = 20 * (184 - header)
    sent = scaled(values(2, samples=count)).astype(np.complex64).reshape(2, -1)
    source = listener(protocol=protocol, sample_rate=RATE)
    with running(source) as (output,):
        for samples in sent:
            sender = gr.top_block()
            sink = network.udp_sink(8, 1, "127.0.0.1", source.port(), header, 1472, True)
            sender.connect(blocks.vector_source_c(samples), sink)
            run(sender)
        await_samples(output, sent.size)
    np.testing.assert_array_equal(output.items().ravel(), sent.ravel())
    assert trouble(source) == NO_TROUBLE
    assert protocol == "raw" or list(output.tags("rx_time")) == [0, count]


def test_sequence_numbers_measure_a_loss():
    sent, taken = values(40).astype(np.int16), [1, 2, 3, 36]
    packets = [struct.pack("=Q", n) + sent[n].tobytes() for n in (1, 3, 2, 2, 36)]
    packets.insert(3, bytes(11))
    source = listener(protocol="sequence", format="cs16", sample_rate=RATE)
    output = receive(source, packets, 4 * SAMPLES)
    np.testing.assert_array_equal(output.items(), sent[taken].reshape(-1, 2))
    assert trouble(source) == {"lost": 32, "late": 0, "repeated": 1, "malformed": 1, "other": 0}
    (first_s, first_part), (after_s, after_part) = output.tags("rx_time").values()
    assert (after_s - first_s + after_part - first_part) * RATE == pytest.approx(35 * SAMPLES)


def test_a_monitor_breaks_at_a_loss_and_follows_a_drifting_clock(device):
    sent, size = values(200, samples=256), 256
    drift = 0.3 * np.arange(200)
    packets = [data(n, sent[n], late=drift[n]) for n in range(200) if not 100 <= n < 116]
    source = gpufft.packet_source("127.0.0.1", 0, format="cs16", device=device)
    options = {"overlap": 0, "average": 4, "unit": "power", "device": device}
    monitor = gpufft.spectrum_monitor(size, RATE, format="cs16", **options)
    graph = gr.top_block()
    graph.connect(source, monitor)
    rows = Capture(graph, monitor, np.float32, tags=True)
    graph.start()
    send(source.port(), [context(), *packets])
    await_samples(rows, 46)
    stop(graph)
    assert (monitor.breaks(), monitor.center_freq()) == (1, 1950e6)
    _, expected = signal.welch(
        scaled(sent[116:120]), 1, "hann", size, 0, None, False, False, "spectrum"
    )
    np.testing.assert_allclose(rows.items()[25], np.fft.fftshift(expected), rtol=1e-3)
    (last, (seconds, part)), *_ = sorted(rows.tags("rx_time").items(), reverse=True)
    packet = 4 * last + 16
    assert (seconds - START_S + part) * RATE == pytest.approx(packet * size + drift[packet], abs=5)
    assert last > 40


def test_a_new_start_has_tags_again():
    sent, source = values(2), listener()
    receive(source, [context(), data(0, sent[0])], SAMPLES)
    output = receive(source, [data(1, sent[1])], SAMPLES)
    assert (times(output), output.tags("rx_rate")) == ({0: SAMPLES}, {0: RATE})


def test_a_reader_that_is_connected_under_lock_gets_tags():
    sent, source, graph = values(2), listener(), gr.top_block()
    first = Capture(graph, source, tags=True)
    graph.start()
    send(source.port(), [context(), data(0, sent[0])])
    await_samples(first, SAMPLES)
    graph.lock()
    second = Capture(graph, source, tags=True)
    graph.unlock()
    send(source.port(), [data(1, sent[1])])
    until(lambda: second.count() == SAMPLES and second.tags("rx_time"))
    stop(graph)
    np.testing.assert_array_equal(second.items().ravel(), scaled(sent[1]))
    assert list(second.tags("rx_freq").values()) == [1950e6]


def test_a_long_backlog_from_before_the_start_is_skipped_and_is_no_loss():
    source, sent, numbers = listener(), values(1)[0], itertools.count(1000)
    send(source.port(), [context()])
    flood(source.port())
    with running(source) as (output,):
        until(lambda: send(source.port(), [data(next(numbers), sent)]) or output.count())
        await_samples(output, SAMPLES)
    np.testing.assert_array_equal(output.items()[:SAMPLES].ravel(), scaled(sent))
    assert (output.tags("rx_freq"), trouble(source)) == ({0: 2e9}, NO_TROUBLE)


def test_it_ends_with_its_readers_though_the_sender_is_silent():
    source, graph, sink = listener(), gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, blocks.head(8, SAMPLES), sink)
    send(source.port(), [context(), *stream_of(values(2))])
    run(graph)
    assert len(sink.data()) == SAMPLES


SMALL_BUFFER = """
import os
from gnuradio import blocks, gpufft, gr
import packets
if os.getuid() == 0:
    os.seteuid(65534)
source = gpufft.packet_source("127.0.0.1", 0, buffer_bytes=1 << 29, device="cpu")
os.seteuid(os.getuid())
rate = 10**12
packets.send(source.port(), [packets.context(rate=rate), packets.data(0, [[0, 0]] * 2, rate=rate)])
graph = gr.top_block()
graph.connect(source, blocks.head(8, 1), blocks.null_sink(8))
graph.run()
print(source.buffer_bytes())
"""


def test_it_says_how_to_raise_a_buffer_that_the_system_keeps_small():
    limit = int(Path("/proc/sys/net/core/rmem_max").read_text())
    if limit >= 1 << 29:
        pytest.skip("this system grants any buffer")
    support = Path(sys.modules["packets"].__file__).parent
    command = [sys.executable, "-c", SMALL_BUFFER]
    printed = subprocess.check_output(command, cwd=support, text=True, timeout=120)
    assert f"buffer of {limit} bytes is too small" in printed
    assert f"sysctl -w net.core.rmem_max={1 << 29}" in printed
    assert printed.split()[-1] == str(limit)


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"host": ""}, "host must be an address"),
        ({"port": 65536}, "port must be from 0 to 65535"),
        ({"protocol": "difi"}, "vita49"),
        ({"format": "cu8"}, "cf32, cs16 or cs8"),
        ({"bits": 17}, "from 4 to 16"),
        ({"bits": 12, "byte_order": "little"}, "cannot be little-endian"),
        ({"byte_order": "intel"}, "byte_order"),
        ({"overrides": ["rate"]}, "sample_rate"),
        ({"overrides": ["bits"]}, "must be given"),
        ({"protocol": "raw", "stream_ids": [1]}, "only the protocol vita49"),
        ({"stream_ids": [1, 1]}, "1 twice"),
        ({"stream_ids": [-1]}, "stream_ids"),
        ({"stream_ids": range(65)}, "at most 64"),
        ({"sample_rate": float("nan")}, "sample_rate"),
        ({"center_freq": float("inf")}, "center_freq"),
        ({"interface": "lo"}, "only for a multicast group"),
        ({"host": "239.255.49.1", "interface": "no-such"}, "no interface"),
        ({"buffer_bytes": 1 << 30}, "at most 536870912"),
    ],
)
def test_a_bad_argument_is_refused_by_name(keywords, named):
    with pytest.raises(ValueError, match=named):
        gpufft.packet_source(**{"host": "127.0.0.1", "port": 0, "device": "cpu", **keywords})
