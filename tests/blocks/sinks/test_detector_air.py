# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector on what real radios give: spikes, sweeps, keyed packets, slots and crowded bands."""

import numpy as np
import pmt
import pytest
from bursts import (
    BIN_HZ,
    LENGTH,
    NOISE_DBFS,
    RATE,
    SIZE,
    band,
    detect,
    end_of,
    gate,
    shaped,
    tone,
)
from graphs import tag
from pytest import approx
from scipy import signal
from scipy.io import wavfile
from signals import noise

NOISE = noise(LENGTH)
ROW = 8 * SIZE // 2 + SIZE


def spans(events):
    return np.array([(event["sample_start"], end_of(event)) for event in events])


def keyed(edges):
    return sum(gate(start, end) for start, end in edges)


@pytest.mark.parametrize("spike_db", [10, 30, 55])
@pytest.mark.parametrize("average", [1, 8])
def test_a_carrier_at_dc_swallows_no_packet_that_covers_it(spike_db, average):
    edges = [(start, start + 90_000) for start in range(20_000, 420_000, 120_000)]
    scene = NOISE + tone(0, spike_db) + band(-8e3, 12e3, 25) * keyed(edges)
    carrier, *packets = detect(scene, average=average)
    assert spans([carrier]) == approx(np.array([(0, LENGTH)]), abs=ROW)
    assert spans(packets) == approx(np.array(edges), abs=ROW)
    assert carrier["peak_freq_hz"] == 0


def sweep(visits, dwell):
    return [
        tag(index * dwell, "rx_freq", pmt.from_double(100e6 + 1e6 * tuning))
        for index, tuning in enumerate(visits)
    ]


def test_a_sweep_has_no_event_at_its_centres():
    scene = NOISE + tone(0, 30) + tone(200e3, 30, 140_000, 150_000)
    (event,) = detect(scene, tags=sweep([0, 1, 2, 3] * 4, LENGTH // 16), average=2)
    assert event["peak_freq_hz"] == 100.2e6


def test_a_carrier_that_a_retune_leaves_behind_is_no_spike():
    (event,) = detect(NOISE + tone(0, 30, 0, LENGTH // 2), tags=sweep([0, 1], LENGTH // 2))
    assert event["peak_freq_hz"] == 100e6


def test_a_carrier_at_the_centre_of_a_later_tuning_is_no_spike():
    scene = NOISE + tone(0, 12) + tone(0, 40, 3 * LENGTH // 4)
    (event,) = detect(scene, tags=sweep([0, 1, 2, 3], LENGTH // 4))
    assert event["peak_freq_hz"] == 103e6


def test_each_tuning_of_a_sweep_keeps_its_floor():
    dwell = LENGTH // 8
    gains = np.repeat([1, 10] * 4, dwell)
    scene = (NOISE + band(-RATE, RATE, 15, 5 * dwell, 6 * dwell)) * gains
    (event,) = detect(scene, tags=sweep([0, 1] * 4, dwell), average=4)
    assert spans([event]) == approx(np.array([(5 * dwell, 6 * dwell)]), abs=ROW)
    assert event["center_freq_hz"] == 101e6


@pytest.mark.parametrize(("start", "end"), [(0, LENGTH), (200_000, 206_000), (200_000, 300_000)])
@pytest.mark.parametrize("snr_db", [11, 14])
def test_two_weak_tones_are_two_events(snr_db, start, end):
    scene = NOISE + tone(100e3, snr_db, start, end) + tone(192e3, snr_db, start, end)
    assert sorted(event["peak_freq_hz"] for event in detect(scene)) == [100e3, 192e3]


@pytest.mark.parametrize(("size", "average"), [(4096, 4), (8192, 2)])
def test_twenty_narrow_fsk_signals_that_start_together_are_twenty_events(size, average):
    rate, symbol, random = 12e3, 1920, np.random.default_rng(1)
    lowest_hz = -1000 + np.cumsum([60, 110, 60, 60, 170] * 4)
    scene = NOISE.astype(complex)
    for hz in lowest_hz:
        steps = np.repeat(random.integers(8, size=79), symbol) * 6.25
        smooth = signal.oaconvolve(steps, signal.windows.hann(481) / 240, "same")
        wave = np.exp(2j * np.pi * np.cumsum(hz + smooth) / rate)
        scene[200_000:][: len(wave)] += random.uniform(0.3, 1) * wave
    events = detect(scene, size=size, rate=rate, average=average, detector={"max_duration_s": 20})
    peaks_hz = np.sort([event["peak_freq_hz"] for event in events])
    assert peaks_hz == approx(lowest_hz + 22, abs=28)


@pytest.mark.parametrize("unit_rows", [0.3, 0.7, 1, 1.5, 2, 2.5, 3, 4, 6])
def test_pulses_are_one_packet_or_all_apart(unit_rows):
    unit = int(unit_rows * 256)
    bits = np.random.default_rng(2).integers(2, size=24)
    edges = [
        (99_999 + 4 * unit * k, 99_999 + (4 * k + 1 + 2 * bit) * unit) for k, bit in enumerate(bits)
    ]
    events = detect(NOISE + tone(100.3e3, 50) * keyed(edges), size=256, average=2)
    wanted = [(edges[0][0], edges[-1][1])] if len(events) == 1 else edges
    assert spans(events) == approx(np.array(wanted), abs=2 * 256)
    assert len(events) == 1 or unit_rows > 2


@pytest.mark.parametrize("average", [1, 4])
@pytest.mark.parametrize("carrier", [tone(50e3, 35), band(0, 100e3, 25)], ids=["tone", "wide"])
def test_slots_with_short_pauses_stay_apart(carrier, average):
    step = 128 * average
    edges = [(start, start + 40 * step - 256) for start in range(1000, 400_000, 42 * step + 17)]
    events = detect(NOISE + carrier * keyed(edges), size=256, average=average)
    assert spans(events) == approx(np.array(edges), abs=step + 256)


def test_wide_packets_that_fill_nineteen_twentieths_of_the_time_leave_a_floor():
    edges = [(start, start + 19_000) for start in range(0, 500_000, 20_000)]
    scene = NOISE + band(-450e3, 450e3, 20) * keyed(edges)
    assert spans(detect(scene, size=128, average=2)) == approx(np.array(edges), abs=256)


@pytest.mark.parametrize("average", [4, 64])
def test_a_steady_signal_that_fills_most_of_the_band_is_found(average):
    (event,) = detect(NOISE + band(-250e3, 400e3, 20), average=average)
    assert (event["freq_lower_hz"], event["freq_upper_hz"]) == approx((-250e3, 400e3), abs=5e3)


def test_a_receivers_edges_are_no_signal():
    edges = shaped(lambda f: np.maximum(0, 15 * (abs(f) - 460e3) / 52e3))
    assert detect(edges) == []


@pytest.mark.parametrize(("start", "end"), [(0, 300_000), (50_000, 500_000)])
def test_a_signal_is_one_event_as_it_enters_and_leaves_the_background(start, end):
    scene = NOISE + tone(100e3, 30, start, end)
    (event,) = detect(scene, size=256, average=2, detector={"floor_time_s": 0.05})
    assert spans([event]) == approx(np.array([(start, end)]), abs=512)
    assert event["power"] == approx(NOISE_DBFS + 30, abs=0.5)


def test_a_carrier_that_drifts_is_one_event():
    drift = np.exp(1j * np.pi * 30e3 / RATE * np.arange(LENGTH) ** 2 / LENGTH)
    (event,) = detect(NOISE + tone(100e3, 30) * drift, average=4, detector={"floor_time_s": 0.02})
    assert (event["freq_lower_hz"], event["freq_upper_hz"]) == approx(
        (100e3, 130e3), abs=4 * BIN_HZ
    )


@pytest.mark.parametrize("snr_db", [34, 40])
def test_the_harmonics_and_noise_of_a_clipped_burst_are_no_events(snr_db):
    loud = 0.05 * NOISE + tone(110e3, snr_db, 200_000, 300_000)
    (event,) = detect(np.clip(loud.real, -1.7, 1.7) + 1j * np.clip(loud.imag, -1.7, 1.7))
    assert event["peak_freq_hz"] == 110e3


def test_a_satellites_downlink_is_a_signal_over_the_noise_beside_it(recordings):
    rate, pairs = wavfile.read(recordings / "meteor_small.wav")
    samples, options = pairs @ [1, 1j] / 32768, {"size": 256, "rate": rate, "average": 4}
    event = max(detect(samples, **options), key=lambda each: each["power"])
    assert event["sample_count"] > 0.95 * len(samples)
    assert event["occupied_bandwidth_hz"] == approx(0.43 * rate, rel=0.1)
    (channels,) = detect(samples, port="channels", detector={"channels": [(0, 80e3)]}, **options)
    assert channels["occupancy"][0] > 0.99
    (peaks,) = detect(samples, port="peaks", **options)
    hz, power = signal.welch(samples, rate, nperseg=256, return_onesided=False, scaling="spectrum")
    assert peaks["noise_floor"] == approx(10 * np.log10(np.median(power[abs(hz) > 65e3])), abs=1.5)


def test_mode_s_replies_are_events_of_their_own(recordings):
    samples = ((np.fromfile(recordings / "modes1.bin", np.uint8) - 127.5) / 128).view(complex)
    events = spans(detect(samples, size=16, rate=2e6, average=1))
    # A long reply is 240 samples, in which no microsecond passes without a pulse.
    pulsed = signal.medfilt(np.convolve(abs(samples) > 0.06, np.ones(4), "same").clip(0, 1), 5)
    replies = np.flatnonzero(np.diff(pulsed, prepend=0, append=0)).reshape(-1, 2)
    replies = replies[abs(np.diff(replies)[:, 0] - 228) < 16]
    shared = np.minimum(events[:, 1], replies[:, 1:]) - np.maximum(events[:, 0], replies[:, :1])
    joint = np.maximum(events[:, 1], replies[:, 1:]) - np.minimum(events[:, 0], replies[:, :1])
    assert len(replies) > 100 and np.mean((shared / joint).max(axis=1) > 0.6) > 0.8
