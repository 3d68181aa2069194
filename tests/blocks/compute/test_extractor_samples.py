# SPDX-License-Identifier: GPL-3.0-or-later
"""What burst_extractor cuts out, for events that are made by hand."""

import numpy as np
import pytest
from bursts import time_tag
from extraction import Store, event, extract, in_band_error
from gnuradio import blocks, gpufft, gr
from graphs import run, tag
from signals import FORMATS, error, noise, samples

RATE = 1e6


def tone(hz, count):
    return np.exp(2j * np.pi * hz / RATE * np.arange(count))


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_matches_scipy_and_a_real_one_is_doubled(device, format):
    raw, values = samples(format, 30011)
    wanted = [event(5003, 20001, 120e3, 143.7e3)]
    _, [burst] = extract(raw, wanted, format=format, pad_s=1e-3, history_s=0.1, device=device)
    assert (burst["first_sample"], len(burst["samples"])) == (4003, 1376)
    assert (burst["center_freq_hz"], burst["sample_rate_hz"]) == (131.85e3, RATE / 16)
    assert in_band_error(burst, values, 1 if np.iscomplexobj(values) else 2) < 1e-4


@pytest.mark.parametrize("nthreads", [1, 3])
def test_overlapping_bursts_of_every_width_and_length_match_scipy(device, nthreads):
    raw, values = samples("cs16", 900001)
    random = np.random.default_rng(1)
    wanted = []
    for power in range(13):
        width = random.uniform(0.26, 0.5) * RATE / 2**power
        lower = random.uniform(-RATE / 2, RATE / 2 - width)
        count = int(random.integers(min(200 << power, 850000), 850001))
        wanted.append(event(int(random.integers(40000)), count, lower, lower + width, power=power))
    block, bursts = extract(raw, wanted, format="cs16", nthreads=nthreads, device=device)
    assert block.bursts() == len(bursts) == 13
    for burst in bursts:
        assert burst["decimation"] == 2 ** burst["power"]
        assert in_band_error(burst, values) < 1e-4


def test_a_tone_keeps_its_level_phase_and_time_up_to_the_bursts_ends(device):
    wanted = [event(20000, 5000, 433.7e6, 433.73e6, center_freq_hz=434e6)]
    x = (0.25 * tone(-270.1e3, 50000)).astype(np.complex64)
    _, [burst] = extract(x, wanted, pad_s=0, history_s=0.1, device=device)
    assert (burst["center_freq_hz"], burst["input_center_freq_hz"]) == (433.715e6, 434e6)
    assert abs(burst["samples"] - 0.25 * tone(14.9e3, 25000)[20000::16]).max() < 5e-5


def test_what_lies_outside_the_band_is_80_db_down(device):
    width, rate = 31e3, RATE / 16
    offsets = np.geomspace(width / 2 + rate / 8, RATE / 2, 150) * np.resize([1, -1], 150)
    x = np.concatenate([tone(100e3 + hz, 2000) for hz in offsets]).astype(np.complex64)
    wanted = [event(2000 * k + 500, 1000, 100e3 - width / 2, 100e3 + width / 2) for k in range(150)]
    _, bursts = extract(x, wanted, pad_s=0, history_s=0.4, device=device)
    assert len(bursts) == 150
    assert max(abs(burst["samples"]).max() for burst in bursts) < 1e-4


def test_the_whole_band_comes_out_as_it_went_in(device):
    x = noise(3000)
    _, [burst] = extract(x, [event(0, 3000, -RATE / 2, RATE / 2)], history_s=0.1, device=device)
    assert error(burst["samples"], x) < 1e-6


def test_a_narrow_event_is_widened_and_its_own_rate_counts():
    wanted = [event(100, 1000, 5e3, 5e3, sample_rate_hz=4e6)]
    _, [burst] = extract(noise(9000), wanted, min_width_hz=125e3, pad_s=1e-3, device="cpu")
    assert (burst["sample_rate_hz"], burst["decimation"]) == (250e3, 16)
    assert len(burst["samples"]) == -(-5100 // 16)


@pytest.mark.parametrize("call_items", [None, 997])
def test_bursts_are_right_wherever_the_history_wraps(device, call_items):
    raw, values = samples("cu8", 200000)
    wanted = [event(start, 3000, -200e3, -90e3) for start in range(500, 196000, 2311)]
    options = {"format": "cu8", "history_s": 5003 / RATE, "pad_s": 1e-4, "device": device}
    block, bursts = extract(raw, wanted, call_items=call_items, **options)
    assert (len(bursts), block.lost_bursts()) == (len(wanted), 0)
    assert max(in_band_error(burst, values) for burst in bursts) < 1e-4


def test_a_nan_spoils_only_what_depends_on_it(device):
    x = noise(20000)
    x[10000] = np.nan
    _, [burst] = extract(x, [event(0, 20000, 0, 100e3)], history_s=0.1, device=device)
    spoiled = 4 * np.flatnonzero(np.isnan(burst["samples"]))
    assert 10000 in spoiled and abs(spoiled - 10000).max() <= 30 * 4


@pytest.mark.parametrize(
    "tags, first, end",
    [
        (
            [tag(0, "rx_freq", 1e6), tag(4500, "rx_freq", 2e6), tag(6200, "rx_rate", 3e6)],
            4500,
            6200,
        ),
        ([time_tag(0, 10), time_tag(6500, 20)], 4000, 6500),
        ([time_tag(0, 10), time_tag(6500, 10, 6500 / RATE)], 4000, 7000),
    ],
)
def test_padding_and_filters_stop_at_a_tagged_break(device, tags, first, end):
    x = noise(10000)
    options = {"tags": tags, "pad_s": 1e-3, "history_s": 0.1, "device": device}
    _, [burst] = extract(x, [event(5000, 1000, 0, 100e3)], **options)
    assert (burst["first_sample"], len(burst["samples"])) == (first, (end - first) // 4)
    x[end:] = np.nan
    _, [beside_nan] = extract(x, [event(5000, 1000, 0, 100e3)], **options)
    assert np.array_equal(beside_nan["samples"], burst["samples"]) == (end < 7000)


def test_each_event_that_gives_no_burst_is_counted():
    wanted = [
        event(100, 10, 0, 1e5),
        event(0, 9000, 0, 1e5),
        event(9990, 11, 0, 1e5),
        event(1 << 50, 10, 0, 1e5),
        event(100, 0, 0, 1e5),
        event(100, 10, 1e5, 0),
        event(100, 10, 6e5, 7e5),
        event(-1, 10, 0, 1e5),
        event(100, 10, 0, 1e5, sample_rate_hz="fast"),
        {"sample_start": 100, "sample_count": 10},
        "hello",
    ]
    block, bursts = extract(noise(10000), wanted, history_s=5e-3, pad_s=0, device="cpu")
    assert (len(bursts), block.bursts(), block.lost_bursts()) == (1, 1, len(wanted) - 1)


def test_the_usual_history_is_8_s_between_64_mib_and_1_gib():
    kept = [gpufft.burst_extractor(hz, device="cpu").history_s() for hz in (1e3, 2e6, 1e9)]
    assert kept == [2**23 / 1e3, 8, 2**27 / 1e9]


@pytest.mark.parametrize("rate", [4e6, 40e6])
def test_a_long_signal_comes_in_pieces_that_fit_the_usual_history(rate):
    """Told of a slow stream, it keeps 2^23 samples. That is 2 s and 0.2 s of these."""
    count, scene = 5 << 22, noise(1 << 16) + 1j ** np.arange(1 << 16)
    graph, source = gr.top_block(), blocks.vector_source_c(scene, True)
    head = blocks.head(8, count)
    monitor = gpufft.spectrum_monitor(256, rate, overlap=0, device="cpu")
    detector = gpufft.burst_detector(256, min_snr_db=10)
    extractor = gpufft.burst_extractor(1e3, device="cpu")
    graph.connect(source, head, monitor, detector)
    graph.connect(head, extractor)
    graph.msg_connect(detector, "events", extractor, "events")
    store = Store(graph, extractor)
    run(graph)
    assert extractor.lost_bursts() == 0
    assert sum(each["sample_count"] for each in store.bursts()) == count


@pytest.mark.parametrize(
    "rate, options, words",
    [
        (0, {}, "sample_rate"),
        (1e9, {"history_s": 1e6}, "half of the memory of cpu"),
        (1e6, {"history_s": -1}, "history_s"),
        (1e6, {"pad_s": np.nan}, "pad_s"),
        (1e6, {"pad_s": 1, "history_s": 2}, "no room"),
        (1e6, {"min_width_hz": np.inf}, "min_width_hz"),
        (1e6, {"format": "cs12"}, "format"),
    ],
)
def test_a_bad_argument_is_named(rate, options, words):
    with pytest.raises(ValueError, match=words):
        gpufft.burst_extractor(rate, device="cpu", **options)
