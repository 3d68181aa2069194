# SPDX-License-Identifier: GPL-3.0-or-later
"""The habits of senders and of networks. A capture takes the path that live packets take."""

import struct

import numpy as np
import pytest
from command_runner import refusal, spectrum
from packets import (
    RATE,
    SAMPLES,
    START_S,
    context,
    data,
    ethernet,
    flex,
    gr_difi,
    ip_packets,
    pcap,
    plain,
    scaled,
    stream_of,
    values,
)
from recording_files import read


@pytest.fixture
def capture(tmp_path):
    def capture(packets):
        path = tmp_path / "capture.pcap"
        path.unlink(missing_ok=True)
        path.write_bytes(pcap(ethernet(packets)))
        return path

    return capture


def breaks(recording):
    return {each.sample_start: each.lost_samples for each in recording.captures[1:]}


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    "habits", [{}, {"short": True}, {"picoseconds": 0}, {"picoseconds": 5 * 10**11}], ids=str
)
def test_gr_difi_is_read_whole_over_several_seconds(capture, bits, habits, caplog):
    sent = values(800, bits, samples=127)
    recording, got = read(capture(gr_difi(sent, bits, rate=32000, **habits)))
    np.testing.assert_array_equal(got, scaled(sent, bits))
    assert (recording.sample_rate, breaks(recording), caplog.messages) == (32000, {}, [])


def test_a_loss_and_a_swap_are_seen_while_the_stamps_of_gr_difi_stand_still(capture):
    sent = values(400)
    first, *packets = gr_difi(sent, 16, rate=32000)
    order = [*range(50), 51, 50, *range(52, 70), *range(105, 400)]
    recording, got = read(capture([first, *(packets[n] for n in order)]))
    np.testing.assert_array_equal(got, scaled(sent[sorted(order)]))
    # The count shows three at once, and the stamps the rest when they move again.
    assert list(breaks(recording).values()) == [3 * SAMPLES, 32 * SAMPLES]
    last = recording.captures[-1]
    sent_s = START_S + 0.964925050735 + (last.sample_start + 35 * SAMPLES) / 32000
    assert last.time == pytest.approx(sent_s, abs=1e-6)


@pytest.mark.parametrize(
    ("word", "dtype", "full_scale"),
    [
        (0xA00003C7, ">i2", 2**15),
        (0xA00001CF, "<i2", 2**15),
        (0x200007CF, ">i4", 2**31),
        (0xA00007DF, ">i4", 2**31),
        (0xAE0007DF, ">f4", 1),
    ],
    ids=["8 in 16", "early gr-difi", "16 in 32", "32", "floats"],
)
def test_a_sender_of_no_class_is_read_as_its_context_says(capture, word, dtype, full_scale):
    sent = (values(4, 8) / 128 * full_scale).astype(dtype)
    told = struct.pack(">3IQ2I", 0x40000007, 0, 0x00208000, RATE << 20, word, 0)
    _, got = read(capture([told, *(plain(n, each.tobytes()) for n, each in enumerate(sent))]))
    np.testing.assert_array_equal(got, scaled(values(4, 8), 8))


@pytest.mark.parametrize(("code", "rate"), [(0x02E3, 24000), (0x02E6, 192000)])
@pytest.mark.parametrize(("kind", "format"), [(1, None), (3, "cs16")])
def test_a_flexradio_is_known_by_its_class(capture, code, rate, kind, format):
    sent = np.random.default_rng(0).normal(0, 9, (40, 512, 2)).astype(np.float32)
    packets = [flex(n, each, code, kind) for n, each in enumerate(sent) if n != 30]
    recording, got = read(capture(packets), format=format)
    np.testing.assert_array_equal(got, scaled(np.delete(sent, 30, 0)))
    assert (recording.sample_rate, breaks(recording)) == (rate, {30 * 512: 512})


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_the_advice_for_floats_with_no_context_is_right(capture, dtype, caplog):
    sent = np.random.default_rng(0).normal(0, 1e-6, (4, SAMPLES, 2)).astype(dtype)
    path = capture(plain(n, each.tobytes()) for n, each in enumerate(sent))
    assert refusal(2, "spectrum", path).endswith("give --format cf32")
    np.testing.assert_array_equal(read(path, format="cf32", sample_rate=1)[1], scaled(sent, 1))
    read(path, format="cs16", sample_rate=1)
    assert "look like floats" in caplog.text


def test_the_stated_depth_and_byte_order_win_over_the_context(capture, tmp_path):
    sent = values(6)
    path = capture([context(kind=0x80000000), *stream_of(sent.astype(">i2").view("<i2"))])
    for stated in {"bits": 16, "byte_order": "little"}, {"format": "ci16_le"}:
        np.testing.assert_array_equal(read(path, **stated)[1], scaled(sent))
    path = capture(stream_of(values(6, 12), 12))
    assert spectrum(path, "--bits", 12, "--rate", RATE)["samples"] == 6 * SAMPLES
    (tmp_path / "a.cs16").write_bytes(bytes(400))
    assert "describe VITA 49" in refusal(2, "spectrum", tmp_path / "a.cs16", "--bits", 12)


@pytest.mark.parametrize("stamp_rate", [RATE, 2 * RATE, 3 * RATE])
def test_a_stated_rate_makes_no_losses_whatever_the_stamps_count(capture, stamp_rate):
    sent, order = values(30), [*range(20), *range(22, 30)]
    path = capture([context(), *stream_of(sent, order=order, rate=stamp_rate)])
    recording, got = read(path, sample_rate=2 * RATE)
    np.testing.assert_array_equal(got, scaled(sent[order]))
    assert breaks(recording) == {20 * SAMPLES: 2 * SAMPLES}


@pytest.mark.parametrize("at", [1, 20, 600])
@pytest.mark.parametrize("wild", [1, 3, 1000], ids=["one", "three", "the rest"])
@pytest.mark.parametrize("periodic", [False, True])
def test_stamps_that_leap_while_the_count_runs_on_lose_nothing(capture, at, wild, periodic):
    """Some of the steps are whole turns of the count, and land on stamps that have come before."""
    sent = values(at + 60, samples=8)
    sent[:] = sent[0] if periodic else sent
    steps = [-48000, -16 * 8, -5 * 8, -(10**7)]
    for step in steps + [500_000, 500_004, 16 * 8, 10**10] * (wild < 60):
        late = [step * (at <= n < at + wild) for n in range(len(sent))]
        packets = [data(n, each, late=late[n]) for n, each in enumerate(sent)]
        recording, got = read(capture([context(), *packets]))
        np.testing.assert_array_equal(got, scaled(sent), str(step))
        assert breaks(recording) == {8 * n: 0 for n in (at, at + wild) if n < len(sent)}, step


@pytest.mark.parametrize(("stamped", "reach"), [(True, 3), (True, 40), (True, 300), (False, 5)])
def test_a_network_that_delays_repeats_and_loses_packets(capture, stamped, reach):
    sent = values(700, samples=8)
    packets = stream_of(sent)
    if not stamped:
        packets = [plain(n, each.astype(">i2").tobytes()) for n, each in enumerate(sent)]
    for seed in range(12):
        rng = np.random.default_rng(seed)
        kept = np.flatnonzero(rng.random(700) > 0.02 * (seed % 3))
        numbers = np.r_[kept, rng.choice(kept, 20 * (seed % 2))]
        delays = rng.uniform(0, reach, len(numbers)) * (rng.random(len(numbers)) < 0.1 + seed / 12)
        order = numbers[np.argsort(numbers + delays)]
        recording, got = read(capture([context(), *(packets[n] for n in order)]))
        np.testing.assert_array_equal(got, scaled(sent[kept]), str(seed))
        gaps = {8 * (at + 1): 8 * (step - 1) for at, step in enumerate(np.diff(kept)) if step > 1}
        assert breaks(recording) == gaps, seed


@pytest.mark.parametrize("step", [-48000, -48 * 8])
def test_a_step_of_the_clock_among_swaps_repeats_and_losses(capture, step):
    sent, order = values(60, samples=8), [1, 0, 2, 2, *range(4, 40), 41, 40, *range(42, 60)]
    packets = [data(n, sent[n], late=step * (n >= 20)) for n in order]
    recording, got = read(capture([context(), *packets]))
    np.testing.assert_array_equal(got, scaled(np.delete(sent, 3, 0)))
    assert breaks(recording) == {3 * 8: 8, 19 * 8: 0}


def test_a_sender_that_starts_again_at_once_loses_nothing(capture):
    first, second = values(37), values(50, seed=1)
    recording, got = read(capture([context(), *stream_of(first), *stream_of(second)]))
    np.testing.assert_array_equal(got, np.r_[scaled(first), scaled(second)])
    assert [each.time for each in recording.captures] == [START_S, START_S]


def test_a_run_of_packets_that_comes_twice_is_used_once(capture):
    sent, order = values(60), [*range(40), *range(24, 60)]
    recording, got = read(capture([context(), *stream_of(sent, order=order)]))
    assert np.array_equal(got, scaled(sent)) and not breaks(recording)


def test_a_count_that_never_moves_loses_nothing(capture):
    sent = values(20)
    recording, got = read(
        capture([context(), *(plain(0, x.astype(">i2").tobytes()) for x in sent)])
    )
    assert np.array_equal(got, scaled(sent)) and not breaks(recording)


def test_fragments_are_joined_in_any_order(tmp_path):
    sent, rng, frames = values(6, samples=1000), np.random.default_rng(0), []
    for ident, packet in enumerate([context(), *stream_of(sent)]):
        frames += 2 * list(ip_packets(packet, mtu=800, ident=ident))
    frames = [
        frames[n] for n in np.argsort(np.arange(len(frames)) + rng.uniform(0, 15, len(frames)))
    ]
    (tmp_path / "a").write_bytes(pcap(frames, 101))
    np.testing.assert_array_equal(read(tmp_path / "a")[1], scaled(sent))


def test_fragments_that_all_have_one_id_are_not_mixed_after_a_loss(tmp_path):
    sent = values(6, samples=300)
    frames = [
        each for packet in [context(), *stream_of(sent)] for each in ip_packets(packet, mtu=800)
    ]
    del frames[5]
    (tmp_path / "a").write_bytes(pcap(frames, 101))
    np.testing.assert_array_equal(read(tmp_path / "a")[1], scaled(np.delete(sent, 2, 0)))
