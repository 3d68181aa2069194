# SPDX-License-Identifier: GPL-3.0-or-later
"""udp://HOST:PORT as the input of a command."""

import json
import logging
import struct

import numpy as np
import pytest
from command_runner import gpufft, refusal
from gnuradio.gpufft import analyze, open_recording, recording_source
from packets import (
    RATE,
    START_S,
    context,
    data,
    flex,
    flood,
    gr_difi,
    send,
    sent_once_it_listens,
    stream_of,
)

ADDRESS = "udp://127.0.0.1:0"
SAMPLES = 1000


def scene(packets, bursts=()):
    """Noise of 12 bits, with a tone at 125 kHz in each range of packets."""
    x = np.random.default_rng(0).normal(0, 10, (packets, SAMPLES, 2))
    tone = 500 * np.exp(2j * np.pi * np.arange(SAMPLES) / 8)
    for burst in bursts:
        x[burst] += np.c_[tone.real, tone.imag]
    return x.round().astype(int)


def live(packets, *arguments):
    with sent_once_it_listens(packets):
        outcome = gpufft(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def test_the_context_describes_the_input_and_a_loss_is_reported():
    packets = stream_of(scene(46, [np.s_[:]]), 12, [*range(10), *range(26, 46)], stream=7)
    packets = [context(stream=1), *stream_of(scene(1), stream=1), *packets, context(12, stream=7)]
    outcome = live(packets, "spectrum", f"{ADDRESS}?stream_id=0x7", "--duration", "30ms", "--json")
    result = json.loads(outcome.out)
    assert (result["samples"], result["lost_samples"]) == (30 * SAMPLES, 16 * SAMPLES)
    assert (result["sample_rate"], result["center_freq"]) == (RATE, 1950e6)
    assert result["time"].startswith("2025-02-19T21:20:00")
    assert result["peaks"][0]["freq_hz"] == pytest.approx(1950.125e6, abs=100)
    assert result["peaks"][0]["level"] == pytest.approx(20 * np.log10(500 / 2048), abs=0.1)
    assert "16 lost, 0 late" in outcome.err


@pytest.mark.parametrize(
    ("given", "start_s", "center"),
    [({}, START_S, 1950e6), ({"start": "15ms", "time": 2e9, "center": 1e6}, 2e9, 1e6)],
)
def test_a_burst_after_a_loss_has_its_true_time(given, start_s, center):
    order = [*range(10), *range(30, 55), *range(95, 140)]
    packets = [context(12), *stream_of(scene(140, [np.s_[120:125]]), 12, order)]
    with sent_once_it_listens(packets):
        result = analyze(ADDRESS, duration="65ms", fft_size=128, average=4, **given)
    burst = result.bursts[result.bursts.level.argmax()]
    assert burst.time - start_s == pytest.approx(0.120, abs=5e-4)
    assert burst.peak_freq_hz == pytest.approx(center + 125e3, abs=1e3)
    assert result.lost_samples == (40 if given else 60) * SAMPLES


def test_a_burst_after_a_retune_is_extracted_at_its_own_frequency(tmp_path):
    packets = stream_of(scene(80, [np.s_[60:65]]), 12)
    packets = [context(12), *packets[:20], context(12, center=2e9), *packets[20:]]
    flags = ("--duration", "80ms", "--fft-size", 128, "--average", 4, "--out", tmp_path)
    live(packets, "extract", ADDRESS, *flags)
    (meta,) = tmp_path.glob("*.sigmf-meta")
    center = json.loads(meta.read_text())["captures"][0]["core:frequency"]
    assert center == pytest.approx(2000.125e6, abs=10e3)
    x = np.fromfile(meta.with_suffix(".sigmf-data"), np.complex64)
    assert np.abs(x).max() == pytest.approx(500 / 2048, rel=0.2)


def test_what_piles_up_while_the_analysis_is_made_ready_is_no_loss(caplog):
    with caplog.at_level(logging.INFO), sent_once_it_listens([context(), data(0, scene(1)[0])]):
        recording = open_recording(ADDRESS)
    assert recording.captures[0].time == START_S
    port = caplog.records[0].args[1]
    flood(port)
    packets = [data(5000 + n, samples) for n, samples in enumerate(scene(20))]

    def progress(done, total):
        send(port, packets)
        packets.clear()

    with recording:
        result = analyze(recording, duration="20ms", progress=progress)
    assert (result.lost_samples, result.time) == (0, START_S + 5)
    assert list(result.center_freqs) == [2e9]


@pytest.mark.parametrize("sender", ["gr-difi 8", "gr-difi 16", "flex", "stated", "format"])
def test_a_tone_is_found_at_its_frequency_and_level_whoever_sends_it(sender):
    x, flags, address, center, rate = scene(50, [np.s_[:]]), (), ADDRESS, 7.5e9, RATE
    if sender == "gr-difi 8":
        packets = gr_difi((x / 16).round(), 8)
    elif sender == "gr-difi 16":
        packets = gr_difi(16 * x, 16)
    elif sender == "flex":
        packets, center, rate = [flex(n, 16 * each) for n, each in enumerate(x)], 0, 48000
    else:
        packets = [context(8), *stream_of((16 * x).astype(">i2").view("<i2"))]
        flags, center, rate = ("--rate", "2M", "--center", "1G"), 1e9, 2 * RATE
        if sender == "stated":
            address += "?bits=16&byte_order=little"
        else:
            flags += ("--format", "cs16_le")
    outcome = live(packets, "spectrum", address, "--duration", 50000 / rate, "--json", *flags)
    result = json.loads(outcome.out)
    assert (result["samples"], result["lost_samples"], result["sample_rate"]) == (50000, 0, rate)
    assert result["peaks"][0]["freq_hz"] == pytest.approx(center + rate / 8, abs=100)
    assert result["peaks"][0]["level"] == pytest.approx(20 * np.log10(500 / 2048), abs=0.1)


def test_a_new_rate_ends_the_input():
    packets = stream_of(scene(41), 12)
    packets = [context(12), *packets[:40], context(12, rate=2 * RATE), packets[40]]
    outcome = live(packets, "spectrum", ADDRESS, "--json")
    assert json.loads(outcome.out)["samples"] == 40 * SAMPLES
    assert "rate has changed to 2 MS/s" in outcome.err


def test_udp_sinks_packets_are_read_as_the_flags_say():
    x = scene(12).astype(np.int16)
    packets = [struct.pack("=Q", n) + x[n].tobytes() for n in range(12) if n not in (4, 5)]
    flags = ("--format", "cs16", "--rate", "1M", "--center", "1G", "--duration", "10ms", "--json")
    result = json.loads(live(packets, "spectrum", f"{ADDRESS}?protocol=sequence", *flags).out)
    assert (result["samples"], result["lost_samples"], result["center_freq"]) == (10000, 2000, 1e9)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["udp://:4991"], "this machine's address and a port"),
        (["udp://127.0.0.1"], "this machine's address and a port"),
        (["udp://127.0.0.1:70000"], "out of range"),
        ([f"{ADDRESS}?bit=8"], "bit is none of"),
        ([f"{ADDRESS}?bits=3"], "from 4 to 16"),
        ([f"{ADDRESS}?protocol=tcp"], "vita49"),
        ([f"{ADDRESS}?protocol=raw", "--format", "cs8"], "--rate"),
        ([ADDRESS, "--format", "cu8"], "leave out --format cu8"),
        ([ADDRESS, "--byte-order", "intel"], "big or little"),
        ([ADDRESS, "--channel", "1"], "stream_id"),
    ],
)
def test_a_wrong_address_is_refused_before_it_listens(arguments, named):
    assert named in refusal(2, "spectrum", *arguments)


def test_recording_source_points_to_packet_source():
    with pytest.raises(ValueError, match="packet_source"):
        recording_source(ADDRESS)
