# SPDX-License-Identifier: GPL-3.0-or-later
"""The finder's block: its stream, its endings and its neighbours. Scenes judge what it finds."""

import json

import numpy as np
import pmt
import pytest
from bursts import end_of, time_tag
from gnuradio import blocks, gpufft, gr
from graphs import Pipe, feed, run, source, stop, tag, until
from pytest import approx
from signals import noise

RATE, LENGTH, DATE_S = 1e5, 200_000, 1_700_000_000
INDEX = np.arange(LENGTH)
NOISE = 0.01 * noise(LENGTH)
# The first sample and the end of each, and its frequency.
BURSTS = [(30_000, 40_000, 10e3), (140_000, 145_000, -20e3)]


def scene(bursts=BURSTS):
    keyed = (
        0.1 * ((start <= INDEX) & (end > INDEX)) * np.exp(2j * np.pi * hz / RATE * INDEX)
        for start, end, hz in bursts
    )
    return (NOISE + sum(keyed)).astype(np.complex64)


def listen(graph, sender, port="events"):
    kept = blocks.message_debug()
    graph.msg_connect(sender, port, kept, "store")
    return lambda: [pmt.to_python(kept.get_message(i)) for i in range(kept.num_messages())]


def boxes(events):
    found = sorted((each["sample_start"], end_of(each), each["center_hz"]) for each in events)
    return np.array(found)


def find(samples, tags=(), call_items=None, **options):
    graph, finder = gr.top_block(), gpufft.signal_finder(RATE, **{"device": "cpu"} | options)
    feed(graph, samples, finder, tags, call_items)
    events = listen(graph, finder)
    run(graph)
    assert finder.error() == ""
    return sorted(events(), key=lambda each: each["sample_start"])


def test_the_events_are_the_same_however_the_stream_is_cut(device):
    whole = find(scene(), device=device)
    assert boxes(whole) == approx(np.array(BURSTS), abs=300)
    assert {(each["kind"], each["overloaded"]) for each in whole} == {("burst", False)}
    assert boxes(find(scene(), call_items=3001, device=device)).tolist() == boxes(whole).tolist()


def test_tags_tune_and_date_the_events():
    tags = [
        *(tag(0, "rx_freq", 1e6), time_tag(0, DATE_S)),
        *(tag(100_000, "rx_freq", 2e6), tag(100_000, "rx_rate", 2 * RATE)),
        time_tag(100_000, DATE_S + 60),
    ]
    first, second = find(scene(), tags)
    assert [first["center_hz"], second["center_hz"]] == approx([1.01e6, 1.96e6], abs=300)
    assert sum(first["time"]) - DATE_S == approx(first["sample_start"] / RATE, abs=1e-5)
    late_s = (second["sample_start"] - 100_000) / (2 * RATE)
    assert sum(second["time"]) - DATE_S == approx(60 + late_s, abs=1e-5)
    assert first["time_known"] and second["sample_rate_hz"] == 2 * RATE


def test_a_pause_gives_what_has_ended_and_a_stop_gives_the_rest(tmp_path):
    graph, finder = gr.top_block(), gpufft.signal_finder(RATE, device="cpu")
    pipe, events = Pipe(graph, finder), listen(graph, finder)
    finder.set_time(DATE_S)
    log = tmp_path / "log.sigmf-meta"
    graph.msg_connect(finder, "events", gpufft.annotation_sink(str(log)), "events")
    graph.start()
    pipe.send(scene()[:144_000])
    until(lambda: events() and finder.nitems_read(0) == 144_000 - 1)
    graph.stop()
    pipe.close()
    stop(graph)
    marks = json.loads(log.read_text())["annotations"]
    assert [each["core:sample_count"] for each in marks] == approx([10_000, 4000], abs=300)
    assert marks[0]["gpufft:kind"] == "burst" and marks[0]["gpufft:datetime"].startswith("2023")
    assert marks[0]["gpufft:center_hz"] == approx(10e3, abs=300)


def test_after_unlock_it_counts_as_the_monitor_beside_it():
    graph, finder = gr.top_block(), gpufft.signal_finder(RATE, device="cpu")
    monitor = gpufft.spectrum_monitor(256, RATE, average=1, device="cpu")
    detector = gpufft.burst_detector(256, min_duration_s=0.02)
    head = blocks.throttle(8, 20 * RATE)
    graph.connect(source(scene(), monitor, repeat=True), head, monitor, detector)
    by_rows = listen(graph, detector)
    graph.start()
    until(lambda: monitor.rows() > 100)
    graph.lock()
    graph.connect(head, finder)
    by_finder = listen(graph, finder)
    graph.unlock()
    until(lambda: len(by_finder()) > 2 and end_of(by_rows()[-1]) > end_of(by_finder()[2]))
    stop(graph)
    assert np.abs(boxes(by_rows()) - boxes(by_finder()[1:2])).max(axis=1).min() < 600


def test_the_extractor_cuts_out_its_events_and_the_samples_go_up_once(gpu):
    graph, finder = gr.top_block(), gpufft.signal_finder(RATE, device=gpu)
    extractor = gpufft.burst_extractor(RATE, pad_s=0, device=gpu)
    monitor = gpufft.spectrum_monitor(256, RATE, device=gpu)
    played = source(scene(), finder)
    for reader in (finder, extractor, monitor):
        graph.connect(played, reader)
    graph.connect(monitor, blocks.null_sink(4 * 256))
    graph.msg_connect(finder, "events", extractor, "events")
    pdus = listen(graph, extractor, "bursts")
    run(graph)
    assert (extractor.bursts(), extractor.lost_bursts()) == (2, 0)
    assert [np.median(abs(samples)) for _, samples in pdus()] == approx([0.1, 0.1], rel=0.05)
    assert finder.bytes_uploaded() < 1.5 * 8 * LENGTH


@pytest.mark.parametrize("kind", ["noise", "spur"])
def test_the_extractor_passes_over_what_is_no_signal(kind):
    graph, extractor = gr.top_block(), gpufft.burst_extractor(RATE, device="cpu")
    feed(graph, NOISE.astype(np.complex64), extractor)
    event = {"sample_start": 10, "sample_count": 100, "freq_lower_hz": 0, "freq_upper_hz": 1e3}
    for message in (event, event | {"kind": kind}):
        extractor._post(pmt.intern("events"), pmt.to_pmt(message))
    run(graph)
    assert (extractor.bursts(), extractor.lost_bursts()) == (1, 0)


def test_a_store_takes_its_occupancy_from_the_finders_times(tmp_path):
    graph, finder = gr.top_block(), gpufft.signal_finder(RATE, device="cpu")
    monitor = gpufft.spectrum_monitor(256, RATE, device="cpu")
    sink = gpufft.store_sink(256, tmp_path / "s.db")
    pulses = [(start, start + 200, 10e3) for start in range(20_000, LENGTH, 50_000)]
    played = source(scene(pulses), finder)
    graph.connect(played, monitor, sink)
    graph.connect(played, finder)
    graph.msg_connect(finder, "events", sink, "events")
    run(graph)
    with gpufft.open_store(tmp_path / "s.db") as store:
        found = store.spectra(lines=1)
        assert store.events().kind.tolist() == ["burst"] * 4 and store.clipped_samples() == 0
        assert np.diff(store.coverage()).sum() == approx(LENGTH / RATE, abs=0.01)
    assert found.occupancy[0, abs(found.freq_hz - 10e3).argmin()] == approx(0.004, rel=0.2)
    assert not found.occupancy[0, found.freq_hz < -20e3].any()


@pytest.mark.parametrize(
    ("name", "value"),
    [("rbw_hz", -1), ("unit", "dBm"), ("false_alarm_rate", 0), ("settle", -1), ("format", "x")],
)
def test_a_bad_keyword_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        gpufft.signal_finder(RATE, device="cpu", **{name: value})
