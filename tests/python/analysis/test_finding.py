# SPDX-License-Identifier: GPL-3.0-or-later
"""What the finder finds at its defaults, in made scenes and in real recordings."""

import json

import numpy as np
import pytest
from gnuradio.gpufft import analyze
from gnuradio.gpufft._bench import scenes
from pytest import approx
from signals import noise

LENGTH, RATE = 900_000, 1e6
INDEX = np.arange(LENGTH)
NOISE = 0.01 * noise(LENGTH)
START, END = 500_000, 600_000  # Across the end of the first window.


def gate(start=START, end=END):
    return (start <= INDEX) & (end > INDEX)


def swung(share, amplitude=0.1):
    """At a frequency, or along one for each sample, in shares of the rate."""
    return amplitude * np.exp(2j * np.pi * np.cumsum(share + np.zeros(LENGTH)))


def band(low, high, snr_db):
    inside = (np.fft.fftfreq(LENGTH) - low) % 1 < high - low
    return 0.01 * 10 ** (snr_db / 20) * np.fft.ifft(np.fft.fft(noise(LENGTH, seed=1)) * inside)


def bits(length):
    return np.random.default_rng(0).choice([-1, 1], LENGTH // length + 1)[INDEX // length]


def find(samples, rate=RATE, **options):
    samples = samples.astype(np.complex64)
    return analyze(samples, rate=rate, center=0, waterfall=False, **options)


def signals(found):
    return found.bursts[np.isin(found.bursts.kind, ["burst", "steady"])]


def spans(events):
    return np.c_[events.sample_start, events.sample_start + events.sample_count].astype(float)


def test_made_scenes_are_found_and_measured(device):
    scores = [scenes.score(seed, device) for seed in range(16 if device == "cpu" else 2)]
    assert np.mean([each.f1 for each in scores]) >= 0.95
    assert np.mean(np.concatenate([each.power_errors_db for each in scores]) <= 0.5) >= 0.95
    assert np.mean(np.concatenate([each.edge_errors for each in scores]) <= 0.05) >= 0.9


def test_every_device_finds_what_the_cpu_does(gpu):
    samples = scenes.make_scene(1)[0]
    ours, theirs = (signals(find(samples, device=each)) for each in (gpu, "cpu"))
    assert spans(ours) == approx(spans(theirs), abs=1)
    assert ours.center_hz == approx(theirs.center_hz, abs=1)
    assert ours.power == approx(theirs.power, abs=0.01)


@pytest.mark.parametrize(
    ("make", "low", "high"),
    [
        pytest.param(lambda: swung(0.1 + bits(200) / 200), 0.095, 0.105, id="FSK"),
        pytest.param(lambda: swung(0.1 + 0.03 * bits(200)), 0.07, 0.13, id="slow wide FSK"),
        pytest.param(lambda: swung(0.1 + 5e-3 * np.cos(INDEX / 80)), 0.096, 0.104, id="test tone"),
        pytest.param(lambda: swung(4e-6 * (INDEX - START) - 0.2), -0.19, 0.19, id="sweep"),
        pytest.param(lambda: 0.05 * bits(8), -0.06, 0.06, id="with sidelobes"),
        pytest.param(lambda: band(0.45, 0.54, 20), 0.46, 0.53, id="across half the rate"),
        pytest.param(lambda: band(-0.1, 0.3, -3), -0.08, 0.28, id="under the noise"),
    ],
)
def test_a_burst_is_one_event_whatever_its_spectrum(make, low, high):
    burst = make() * gate()
    found = signals(find(NOISE + burst))
    assert spans(found) == approx(np.array([[START, END]]), abs=1000)
    assert found.freq_lower_hz < low * RATE and high * RATE < found.freq_upper_hz
    assert found.power == approx(10 * np.log10(np.mean(abs(burst[START:END]) ** 2)), abs=0.6)


def test_steady_fm_with_a_test_tone_is_one_event_and_a_comb_of_carriers_is_many():
    comb = sum(swung(share, 0.02) for share in np.arange(-0.4, -0.09, 0.04))
    found = signals(find(NOISE + comb + swung(0.1 + 5e-3 * np.cos(INDEX / 160))))
    assert np.sort(found.center_hz) == approx([*range(-400_000, -90_000, 40_000), 1e5], abs=600)
    assert set(found.kind) == {"steady"}


def test_a_carrier_far_under_the_noise_is_found_to_a_few_hertz():
    [found] = signals(find(NOISE + swung(0.123456, 0.0006), 48e3))
    assert (found.center_hz, found.sample_count) == (approx(0.123456 * 48e3, abs=3), LENGTH)
    assert found.occupied_bandwidth_hz < 30


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda: swung(0.1) + swung(0.12), 2),
        (lambda: band(-0.18, -0.08, 20) + band(-0.05, 0.05, 35) + band(0.08, 0.18, 20), 3),
    ],
)
def test_neighbours_stay_apart_though_they_come_and_go_together(make, count):
    assert len(signals(find(NOISE + make() * gate()))) == count


def test_regular_pulses_stay_apart_and_give_their_occupancy():
    found = find(NOISE + swung(0.2) * (INDEX % 10_000 >= 9960), channels=[(2e5, 2e4)])
    ends = np.arange(10_000, LENGTH + 1, 10_000)
    assert spans(signals(found)) == approx(np.c_[ends - 40, ends], abs=4)
    assert found.channels.occupancy == approx([0.004], rel=0.1)


def test_a_band_of_many_short_bursts_is_not_one_wide_signal():
    samples, rng = NOISE.astype(complex), np.random.default_rng(0)
    keyed = swung(bits(256) / 1024, 0.01)[:20_000]
    for channel in np.arange(-0.45, 0.46, 0.02):
        for start in rng.integers(100_000, size=4) + 200_000 * np.arange(4):
            samples[start:][:20_000] += keyed * np.exp(2j * np.pi * channel * INDEX[:20_000])
    found = signals(find(samples))
    assert np.mean(abs(found.sample_count - 20_000.0) < 1000) > 0.9
    assert len(found) == approx(46 * 4, rel=0.05)


@pytest.mark.parametrize(("low", "high", "kind"), [(-0.5, 0.5, "noise"), (-0.25, 0.25, "steady")])
def test_what_covers_the_band_lasts_as_long_as_it_is_there(low, high, kind):
    """Ninety seconds, with a burst over it."""
    cover = band(low, high, 20 if kind == "noise" else 45) * gate(200_000, 700_000)
    burst = swung(0.1, 3) * gate(400_000, 410_000)
    found = find(NOISE + cover + burst, 1e4, channels=[(-1e3, 100)])
    assert found.bursts.kind.tolist() == [kind, "burst"]
    assert spans(found.bursts) == approx(np.array([[2e5, 7e5], [4e5, 4.1e5]]), abs=2000)
    assert found.channels.occupancy == approx([5 / 9], abs=0.01)


@pytest.mark.parametrize("steps", [INDEX // 82_000, INDEX // 82_000 % 2])
def test_steps_of_the_gain_are_no_signal_and_cut_none(steps):
    found = find((NOISE + swung(0.1, 0.05)) * 10 ** (steps / 4) / 1000)
    assert spans(signals(found)).tolist() == [[0, LENGTH]]
    assert "noise" in found.bursts.kind


def test_the_receivers_spike_and_image_are_spurs():
    air = NOISE + swung(0.2, 0.3) * gate()
    found = find(air + 0.02 * air.conj() + 0.01).bursts
    kinds = sorted(zip(np.round(found.center_hz, -4), found.kind))
    assert kinds == [(-2e5, "spur"), (0, "spur"), (2e5, "burst")]


def test_a_keyed_carrier_that_clips_is_one_overloaded_signal():
    parts = (NOISE + swung(0.047, 3) * gate()).astype(complex).view(float)
    found = find(parts.clip(-1, 1).view(complex))
    assert spans(signals(found)) == approx(np.array([[START, END]]), abs=100)
    assert signals(found).overloaded.all() and found.clipped_samples == END - START
    assert find(swung(0.047, 1)).clipped_samples == 0


def keyed(unit, start, end):
    """Pulses of one or two units, every three."""
    on = (INDEX - start) % (3 * unit) < unit * (1.5 + np.roll(bits(3 * unit), start) / 2)
    return on & gate(start, end)


@pytest.mark.parametrize("share", [-0.32, 0.11])
def test_noise_that_a_strong_packet_turns_down_is_no_signal_between_packets(share):
    starts = np.arange(100_000, 800_000, 120_000)
    on = sum(keyed(500, start, start + 90_000) for start in starts)
    parts = (NOISE * (10 - 9 * on) + swung(share, 1.2) * on).view(float)
    found = find(parts.clip(-1, 1).view(complex))
    assert spans(signals(found)) == approx(np.c_[starts, starts + 90_000], abs=1100)
    assert "noise" not in found.bursts.kind


def test_the_sidelobes_of_long_bursts_are_no_signals():
    on = INDEX % 200_000 >= 100_000
    found = signals(find(NOISE + swung(0.2 + bits(16) / 64, 0.03) * on))
    starts = np.arange(100_000, LENGTH, 200_000)
    assert spans(found) == approx(np.c_[starts, starts + 100_000], abs=300)


@pytest.mark.parametrize("drift", [1e-4, 5e-4, 0.01, 0.3])
def test_a_carrier_that_drifts_is_one_event_with_all_of_its_power(drift):
    (found,) = signals(find(NOISE + swung(drift * INDEX / LENGTH - 0.1)))
    assert (found.sample_count, found.power) == (approx(LENGTH, rel=0.02), approx(-20, abs=0.2))


def test_a_page_that_fills_a_window_is_one_event():
    page = swung(0.1 + 0.0045 * bits(833)) * gate(50_000, 800_000)
    found = find(NOISE + page, rate=2e5)
    assert spans(signals(found)) == approx(np.array([[50_000, 800_000]]), abs=500)


def test_sparks_are_noise():
    found = find(NOISE * np.where(INDEX % 50_000 // 45 == 100, 10, 1))
    assert list(found.bursts.kind) == ["noise"] * 18


@pytest.mark.parametrize("chance", [1e-5, 1e-12])
def test_noise_gives_no_more_false_alarms_than_stated(chance):
    assert len(find(NOISE, false_alarm_rate=chance).bursts) <= chance * LENGTH


def test_a_passband_is_no_signal():
    assert len(find(band(-0.3, 0.3, 60) + NOISE).bursts) == 0


def test_a_carrier_over_most_of_the_band_has_the_floor_beside_it(recordings):
    found = analyze(recordings / "Example2_100Msps_12bits.pcapng")
    [carrier] = signals(found)
    assert (carrier.kind, carrier.power) == ("steady", approx(-9.9, abs=0.1))
    assert found.noise_floor < np.median(found.mean) - 45


@pytest.mark.parametrize(("name", "least"), [("adsb_1090.cs16", 0.8), ("aausat4_weak.wav", 1)])
def test_short_and_weak_packets_are_found(recordings, name, least):
    packets = np.array(json.loads((recordings / "bursts.json").read_text())[name]["packets"])
    found = signals(analyze(recordings / name, rate=RATE, center=0))
    found = spans(found[found.kind == "burst"])
    starts, ends = (
        np.maximum.outer(found[:, 0], packets[:, 0]),
        np.minimum.outer(found[:, 1], packets[:, 1]),
    )
    joint = np.maximum.outer(found[:, 1], packets[:, 1]) - np.minimum.outer(
        found[:, 0], packets[:, 0]
    )
    assert 2 * (ends - starts >= 0.6 * joint).any(axis=0).sum() >= least * (
        len(found) + len(packets)
    )
