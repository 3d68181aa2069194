# SPDX-License-Identifier: GPL-3.0-or-later
import json
import time
from itertools import pairwise

import numpy as np
import pmt
import pytest
from bursts import (
    BIN_HZ,
    LENGTH,
    NOISE_DBFS,
    RATE,
    SIZE,
    add_detector,
    band,
    detect,
    end_of,
    gate,
    monitored,
    shaped,
    time_tag,
    tone,
)
from gnuradio import analog, blocks, gpufft, gr
from graphs import tag, until
from pytest import approx
from scipy.io import wavfile
from signals import noise

NOISE = noise(LENGTH)
ROW = 8 * SIZE // 2 + SIZE


def assert_box(event, start, end, lower_hz, upper_hz, samples=ROW, hz=5 * BIN_HZ):
    assert (event["sample_start"], end_of(event)) == approx((start, end), abs=samples)
    assert (event["freq_lower_hz"], event["freq_upper_hz"]) == approx((lower_hz, upper_hz), abs=hz)


def test_an_event_says_when_where_and_how_strong(device):
    scene = NOISE + tone(100e3, 40, 200_000, 300_000)
    tags = [time_tag(0, 1_700_000_000, 0.25)]
    (event,) = detect(scene, center_freq=5.8e9, tags=tags, device=device)
    assert_box(event, 200_000, 300_000, 5.8e9 + 100e3, 5.8e9 + 100e3)
    assert event["peak_freq_hz"] == 5.8e9 + 100e3
    assert (event["snr_db"], event["level"]) == approx((40, 40 + NOISE_DBFS), abs=0.5)
    assert event["duration_s"] == event["sample_count"] / RATE
    assert event["time"] == (1_700_000_000, approx(0.25 + event["sample_start"] / RATE))
    assert event["time_known"] and not event["unfinished"]


def test_rows_without_a_time_take_the_hosts_clock():
    before = time.time()
    (event,) = detect(NOISE + tone(0, 30, 400_000, 450_000), rate=RATE / 10)
    assert before <= sum(event["time"]) - event["sample_start"] / (RATE / 10) <= time.time()
    assert not event["time_known"]


SETTINGS = [
    {"average": 1},
    {"average": 64},
    {"size": 256, "average": 64},
    {"size": 4096},
    {"size": 1000, "overlap": 0.875, "window": "blackmanharris"},
    {"unit": "dBFS/Hz"},
    {"unit": "power"},
    {"unit": "power/Hz"},
    {"traces": ["max"]},
    {"display_bins": 256},
    {"display_bins": 300, "traces": ["max"]},
]


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_one_burst_is_one_event_behind_any_monitor(settings, real):
    scene = NOISE + band(100e3, 200e3, 15, 200_000, 300_000)
    (event,) = detect(scene.real if real else scene, **settings)
    size = settings.get("size", SIZE)
    row = settings.get("average", 8) * size // 2 + size
    assert_box(event, 200_000, 300_000, 100e3, 200e3, row, 15e3)


@pytest.mark.parametrize(("average", "trace"), [(1, "mean"), (64, "mean"), (16, "max")])
def test_1e8_samples_of_noise_give_no_event(average, trace):
    # This source draws at random from a pool, so that no frame repeats.
    source = analog.fastnoise_source_c(analog.GR_GAUSSIAN, 1, 1, 1 << 16)
    monitor = gpufft.spectrum_monitor(SIZE, RATE, average=average, traces=[trace], device="cpu")
    graph = gr.top_block()
    graph.connect(source, blocks.head(8, 10**8), monitor)
    detector, events = add_detector(graph, monitor)
    graph.run()
    assert monitor.frames() == 10**8 // (SIZE // 2) - 1
    assert (events(), detector.error()) == ([], "")


PASSBANDS = {
    "tilt": lambda f: 30 * f / RATE,
    "ripple": lambda f: 4 * np.cos(25 * f / RATE),
    "dome": lambda f: -160 * (f / RATE) ** 2,
    "wall": lambda f: -60.0 * (abs(f) > RATE / 4),
}


@pytest.mark.parametrize("average", [1, 64, 4096])
@pytest.mark.parametrize("shape", PASSBANDS)
def test_the_floor_follows_the_passband(shape, average):
    gain_db = PASSBANDS[shape]
    scene = shaped(gain_db) + tone(-400e3, 25 + gain_db(-400e3), 200_000, 400_000)
    (event,) = detect(scene, average=average)
    assert event["peak_freq_hz"] == -400e3


@pytest.mark.parametrize("signal", [tone(50e3, 15), band(-50e3, 150e3, 10)], ids=["tone", "wide"])
def test_a_carrier_that_never_stops_comes_in_pieces_that_meet(signal):
    events = detect(NOISE + signal, detector={"max_duration_s": 0.1, "floor_time_s": 0.1})
    assert [event["unfinished"] for event in events] == [True] * 5 + [False]
    assert (events[0]["sample_start"], end_of(events[-1])) == (0, LENGTH)
    assert all(end_of(a) == b["sample_start"] for a, b in pairwise(events))


def test_a_carrier_is_reported_while_the_stream_runs():
    graph, monitor = monitored(NOISE + tone(0, 30), repeat=True)
    _, events = add_detector(graph, monitor)
    graph.start()
    until(events)
    graph.stop()
    graph.wait()
    assert events()[0]["duration_s"] == approx(5, abs=0.01)


@pytest.mark.parametrize("average", [1, 8])
def test_bursts_across_a_carrier_stay_apart_from_it(average):
    starts = [0, 200_000, 400_000]
    scene = NOISE + tone(0, 30) + sum(band(-200e3, 200e3, 15, s, s + 50_000) for s in starts)
    first, carrier, *rest = detect(scene, average=average)
    assert_box(carrier, 0, LENGTH, 0, 0, hz=20e3)
    for event, start in zip([first, *rest], starts, strict=True):
        assert_box(event, start, start + 50_000, -200e3, 200e3, hz=15e3)


def test_the_click_of_a_strong_burst_does_not_swallow_a_weak_one():
    scene = NOISE + tone(100.3e3, 70, 200_100, 300_300) + tone(200.5e3, 25, 200_100, 300_300)
    strong, weak = sorted(detect(scene), key=lambda event: event["peak_freq_hz"])
    assert_box(strong, 200_100, 300_300, 100e3, 100e3)
    assert_box(weak, 200_100, 300_300, 200e3, 200e3)


def test_sidelobes_are_not_events_but_neighbouring_channels_are():
    keyed = np.repeat(np.sign(noise(LENGTH // 8, np.float32, seed=2)), 8) * gate(200_000, 300_000)
    assert len(detect(NOISE + 5 * keyed)) == 1
    channels = [(-180e3, 20), (-50e3, 35), (80e3, 20)]
    scene = NOISE + sum(band(hz, hz + 100e3, db, 200_000, 300_000) for hz, db in channels)
    assert len(detect(scene)) == 3


def test_each_hop_is_an_event():
    hops = [(50_000 * i, 50_000 * (i + 1), 97e3 * (i * 3 % 8) - 350e3) for i in range(1, 9)]
    events = detect(NOISE + sum(tone(hz, 40, start, end) for start, end, hz in hops))
    for event, (start, end, hz) in zip(events, hops, strict=True):
        assert_box(event, start, end, hz, hz)


def test_a_burst_may_fill_the_band_from_the_first_row():
    (event,) = detect(NOISE + band(-RATE, RATE, 20, 0, 300_000))
    assert_box(event, 0, 300_000, -RATE / 2, RATE / 2)


@pytest.mark.parametrize("unit", ["dBFS", "power"])
def test_zeros_are_neither_a_burst_nor_a_floor(unit):
    assert detect(NOISE * 0, unit=unit) == []
    assert detect(NOISE * (gate(330_000, 400_000) | gate(450_000, LENGTH)), unit=unit) == []
    (event,) = detect(tone(100.3e3, 30, 200_000, 300_000), unit=unit)
    assert_box(event, 200_000, 300_000, 100e3, 100e3)


def test_zeros_report_the_lowest_floor_and_no_peak():
    (report,) = detect(NOISE * 0, port="peaks")
    assert report["noise_floor"] == -300 and len(report["freq_hz"]) == 0


def test_a_retune_ends_events_and_starts_a_new_floor():
    scene = (NOISE + tone(100e3, 30)) * np.where(gate(0, 250_000), 1, 30)
    before, after = detect(scene, tags=[tag(250_000, "rx_freq", pmt.from_double(1e9))])
    assert end_of(before) <= 250_000 == after["sample_start"]
    assert_box(before, 0, 250_000, 100e3, 100e3)
    assert_box(after, 250_000, LENGTH, 1e9 + 100e3, 1e9 + 100e3)


def test_a_mask_gives_each_frequency_its_own_threshold():
    mask = NOISE_DBFS + np.where(np.arange(SIZE) < SIZE // 2, 40, 20)
    (event,) = detect(NOISE + tone(-100e3, 30) + tone(100e3, 30), detector={"mask": mask})
    assert event["peak_freq_hz"] == 100e3


def test_a_mask_finds_a_steady_signal_that_passes_for_the_passband():
    scene = NOISE + band(-450e3, 450e3, 20)
    assert detect(scene) == []
    (event,) = detect(scene, detector={"mask": NOISE_DBFS + 12})
    assert_box(event, 0, LENGTH, -450e3, 450e3)


def test_peaks_come_strongest_first_for_each_interval():
    scene = NOISE + tone(-300e3, 20) + tone(10e3, 50) + tone(15e3, 35) + tone(400e3, 10)
    reports = detect(scene, port="peaks", detector={"report_interval_s": 0.256, "max_peaks": 3})
    assert len(reports) == 2
    for report in reports:
        assert list(report["freq_hz"]) == [10e3, 15e3, -300e3]
        assert report["snr_db"] == approx([50, 35, 20], abs=0.5)
        assert report["noise_floor"] == approx(NOISE_DBFS, abs=0.1)


@pytest.mark.parametrize("unit", ["dBFS", "dBFS/Hz", "power"])
def test_channels_report_power_and_occupancy(unit):
    scene = NOISE + tone(100.4e3, 40, 0, LENGTH // 4)
    channels = [(2e6, 25e3), (100e3, 25e3), (-200e3, 12.5e3), (0, RATE)]
    (report,) = detect(scene, port="channels", unit=unit, detector={"channels": channels})
    burst = 10 ** (4 + NOISE_DBFS / 10) / 4
    power = report["power"] if unit == "power" else 10 ** (report["power"] / 10)
    assert list(report["index"]) == [1, 2, 3]
    assert power == approx([burst + 25e3 / RATE, 12.5e3 / RATE, burst + 1], rel=0.03)
    assert report["occupancy"] == approx([0.25, 0, 0.25], abs=0.01)


def test_a_channel_is_measured_once_and_one_that_no_tuning_holds_is_counted():
    channels = [(100e3, 25e3), (5e6, 25e3), (100e3, 25e3), (100e3, 5e3), (-2e6, 1), (-2e6, 1)]
    graph, monitor = monitored(NOISE, tags=[tag(LENGTH // 2, "rx_freq", 5e6)])
    detector, reports = add_detector(graph, monitor, "channels", channels=channels)
    graph.run()
    assert [list(each["index"]) for each in reports()] == [[0, 3], [1]]
    assert detector.unobserved_channels() == 1


def test_a_channel_that_is_set_outside_the_band_is_counted_while_the_stream_runs():
    graph, monitor = monitored(NOISE, repeat=True)
    detector = gpufft.burst_detector(SIZE, channels=[(0, 25e3)])
    graph.connect(monitor, blocks.throttle(4 * SIZE, 1000), detector)
    graph.start()
    try:
        until(monitor.rows)
        detector.set_channels([(0, 25e3), (RATE / 2, 25e3)])
        until(lambda: detector.unobserved_channels() == 1)
    finally:
        graph.stop()
        graph.wait()


@pytest.mark.parametrize(
    ("size", "average"), [(256, 4), (256, 64), (1024, 8), (1024, 64), (4096, 64)]
)
def test_every_v16_annotation_is_met_by_at_most_three_events(recordings, size, average):
    stem = recordings / "V16-beacon-NB-IoT-uplink"
    meta = json.loads(stem.with_suffix(".sigmf-meta").read_text())
    samples = (np.fromfile(stem.with_suffix(".sigmf-data"), "<i2") / 32768).view(complex)
    events = detect(samples, size=size, rate=640e3, average=average, center_freq=832344126)
    assert len(events) <= 3 * len(meta["annotations"])
    for note in meta["annotations"]:
        met = sum(
            event["sample_start"] < note["core:sample_start"] + note["core:sample_count"]
            and end_of(event) > note["core:sample_start"]
            and event["freq_lower_hz"] < note["core:freq_upper_edge"]
            and event["freq_upper_hz"] > note["core:freq_lower_edge"]
            for event in events
        )
        assert 1 <= met <= 3


def strongest(events, count):
    chosen = sorted(events, key=lambda event: -event["level"])[:count]
    return np.array(sorted((event["sample_start"], end_of(event)) for event in chosen))


@pytest.mark.parametrize(("size", "average"), [(256, 1), (256, 16), (1024, 4)])
def test_the_listed_bursts_are_the_strongest_events(recordings, size, average):
    row = average * size // 2 + size
    samples = (np.fromfile(recordings / "esaver.complex16s", np.int8) / 128).view(complex)
    listed = np.array([(92160, 126208), (130816, 164864), (169728, 203520)])
    assert strongest(detect(samples, size=size, average=average), 3) == approx(listed, abs=row)

    with pytest.warns(wavfile.WavFileWarning):
        rate, pairs = wavfile.read(recordings / "is7spino.wav")
    events = detect(pairs @ [1, 1j], size=size, rate=rate, average=average)
    assert strongest(events, 1) == approx(np.array([(8200, 30000)]), abs=row)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("bins", value) for value in (0, -1, 2**30)],
        *[("false_alarm_rate", value) for value in (0, 1, np.nan)],
        *[("mask", value) for value in ([0, 0], [np.nan])],
        *[("channels", [value]) for value in ((0, 0), (np.inf, 1))],
        *[(name, 0) for name in ("max_duration_s", "floor_time_s", "floor_width", "max_peaks")],
        *[(name, -1) for name in ("min_snr_db", "hysteresis_db", "max_gap_s", "report_interval_s")],
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        gpufft.burst_detector(**{"bins": SIZE, name: value})


def test_rows_that_it_cannot_judge_end_the_flowgraph_with_the_reason():
    graph, monitor = monitored(NOISE, traces=["min"], repeat=True)
    detector, _ = add_detector(graph, monitor)
    graph.run()
    assert "mean or the max" in detector.error()

    graph, detector = gr.top_block(), gpufft.burst_detector(4)
    graph.connect(blocks.null_source(16), detector)
    graph.run()
    assert "spectrum_monitor" in detector.error()
