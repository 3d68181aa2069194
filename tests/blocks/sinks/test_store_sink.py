# SPDX-License-Identifier: GPL-3.0-or-later
import os
import sqlite3
import time
from contextlib import closing

import numpy as np
import pmt
import pytest
from bursts import LENGTH, RATE, SIZE, time_tag, tone
from extraction import event, post
from gnuradio import blocks, gpufft, gr
from graphs import Pipe, feed, finish, run, stop, tag, until
from monitoring import frame_powers
from signals import noise

NOON = 1_700_049_600
# With no overlap, a row is 0.01 s and a step has ten.
ROW = {"overlap": 0, "average": 10, "center_freq": 1e8}
SLOW = SIZE * 1000


def db(power):
    return 10 * np.log10(power)


def stored(path, samples, traces=("mean",), tags=(), sink=None, **options):
    graph = gr.top_block()
    monitor = gpufft.spectrum_monitor(
        SIZE, SLOW, traces=traces, **{"device": "cpu", **ROW, **options}
    )
    sink = sink or gpufft.store_sink(SIZE, path, step_s=0.1)
    feed(graph, samples, monitor, [time_tag(0, NOON), *tags] if tags else ())
    monitor.set_time(NOON)
    for port in range(len(traces)):
        graph.connect((monitor, port), (sink, port))
    run(graph)
    return sink


def detected(path, samples, device="cpu", unit="dBFS", **options):
    graph, messages = gr.top_block(), blocks.message_debug()
    monitor = gpufft.spectrum_monitor(SIZE, RATE, average=8, unit=unit, device=device)
    detector, sink = gpufft.burst_detector(SIZE, **options), gpufft.store_sink(SIZE, path)
    monitor.set_time(NOON)
    feed(graph, samples.astype(np.complex64), monitor)
    graph.connect(monitor, detector)
    graph.connect(monitor, sink)
    for port in ("events", "channels"):
        graph.msg_connect(detector, port, sink, port)
    graph.msg_connect(detector, "events", messages, "store")
    run(graph)
    assert sink.error() == ""
    return [pmt.to_python(messages.get_message(i)) for i in range(messages.num_messages())]


@pytest.mark.parametrize("unit", ["dBFS", "dBFS/Hz", "power", "power/Hz"])
def test_each_step_has_scipys_mean_and_max_in_dbfs_whatever_the_unit(tmp_path, device, unit):
    samples = noise(SLOW // 2)
    sink = stored(tmp_path / "s.db", samples, ("max", "mean"), unit=unit, device=device)
    assert (sink.error(), os.listdir(tmp_path)) == ("", ["s.db"])
    powers = frame_powers(samples, SIZE, 0).reshape(5, 100, SIZE)
    with gpufft.open_store(tmp_path / "s.db") as store:
        spectra, whole = store.spectra(), store.spectra(lines=1)
    assert spectra.time - NOON == pytest.approx(np.arange(5) / 10, abs=1e-6)
    assert spectra.observed_s == pytest.approx([0.1] * 5, abs=1e-6)
    assert spectra.freq_hz == pytest.approx(1e8 + np.fft.fftshift(np.fft.fftfreq(SIZE, 1 / SLOW)))
    assert spectra.mean == pytest.approx(db(powers.mean(1)), abs=0.006)
    assert spectra.max == pytest.approx(db(powers.max(1)), abs=0.006)
    assert whole.mean[0] == pytest.approx(db(powers.mean((0, 1))), abs=0.006)


def test_without_a_max_trace_the_highest_row_is_kept(tmp_path):
    samples = noise(SLOW // 10)
    stored(tmp_path / "s.db", samples)
    rows = frame_powers(samples, SIZE, 0).reshape(10, 10, SIZE).mean(1)
    with gpufft.open_store(tmp_path / "s.db") as store:
        assert store.spectra().max[0] == pytest.approx(db(rows.max(0)), abs=0.006)


def test_occupancy_is_the_share_of_time_over_the_floor_or_the_monitors_own(tmp_path):
    index = np.arange(4 * SLOW)
    keyed = (index % SLOW >= 0.75 * SLOW) * np.exp(2j * np.pi * 20 / SIZE * index)
    steady = np.exp(-2j * np.pi * 40 / SIZE * index)
    samples = (noise(len(index)) + keyed + steady).astype(np.complex64)
    stored(tmp_path / "floor.db", samples)
    stored(tmp_path / "own.db", samples, ("mean", "occupancy"), threshold=-20)
    with gpufft.open_store(tmp_path / "floor.db") as store:
        (shares,) = store.spectra(lines=1).occupancy
    middle = SIZE // 2
    assert shares[[middle + 20, middle - 40]] == pytest.approx([0.25, 1], abs=0.003)
    assert np.delete(shares, middle + np.r_[19:22, -41:-38]).max() < 0.003
    with gpufft.open_store(tmp_path / "own.db") as store:
        (shares,) = store.spectra(lines=1).occupancy
    assert shares == pytest.approx((frame_powers(samples, SIZE, 0) > 0.01).mean(0), abs=1e-3)


def test_a_loss_is_a_gap_and_a_retune_has_its_own_axis(tmp_path):
    tags = [time_tag(SLOW // 5, NOON + 1), tag(SLOW * 2 // 5, "rx_freq", 1e8 + 2 * SLOW)]
    stored(tmp_path / "s.db", noise(SLOW * 3 // 5), tags=tags)
    with gpufft.open_store(tmp_path / "s.db") as store:
        spectra, spans = store.spectra(), store.coverage()
    assert spans - NOON == pytest.approx(np.array([[0, 0.2], [1, 1.4]]), abs=1e-5)
    seen = np.zeros((14, 3, SIZE), bool)
    seen[[0, 1, 10, 11], 0] = seen[12:, 2] = True
    for trace in (spectra.mean, spectra.max, spectra.occupancy):
        assert np.array_equal(np.isfinite(trace), seen.reshape(14, -1))


def test_every_event_and_reading_is_stored_when_the_flowgraph_ends(tmp_path, device):
    scene = (
        noise(LENGTH) + tone(100e3, 30, LENGTH // 4, LENGTH // 2) + tone(-250e3, 30, LENGTH - 9000)
    )
    sent = detected(tmp_path / "s.db", scene, device, channels=[(100e3, 20e3)])
    with gpufft.open_store(tmp_path / "s.db") as store:
        events, (channel,) = store.events(), store.occupancy()
    assert len(events) == len(sent) == 2
    for found, message in zip(events, sent):
        assert found.time == sum(message["time"])
        for name in set(events.dtype.names) & set(message) - {"time"}:
            assert found[name] == message[name], name
    assert (channel.time, channel.center_hz, channel.width_hz) == (NOON, 100e3, 20e3)
    assert channel.observed_s == pytest.approx(LENGTH / RATE, rel=0.01)
    assert channel.occupancy == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("unit", ["dBFS/Hz", "power", "power/Hz"])
def test_events_are_in_dbfs_whatever_the_unit(tmp_path, unit):
    scene, tables = noise(LENGTH) + tone(100e3, 30, 200_000, 300_000), []
    for index, each in enumerate(("dBFS", unit)):
        detected(tmp_path / f"{index}.db", scene, unit=each, channels=[(100e3, 20e3)])
        with gpufft.open_store(tmp_path / f"{index}.db") as store:
            (found,), (channel,) = store.events(), store.occupancy()
            tables.append((found.level, found.power, channel.power))
    assert tables[1] == pytest.approx(tables[0], abs=0.01)


def test_an_event_names_its_recording_after_both_have_moved(tmp_path):
    (tmp_path / "old").mkdir()
    scene = noise(LENGTH) + tone(100e3, 30, 200_000, 300_000) + tone(-250e3, 30, 250_000)
    graph, file = gr.top_block(), blocks.vector_source_c(scene)
    monitor = gpufft.spectrum_monitor(SIZE, RATE, average=8, device="cpu")
    detector, extractor = gpufft.burst_detector(SIZE), gpufft.burst_extractor(RATE, device="cpu")
    files = gpufft.burst_sigmf_sink(tmp_path / "old/iq")
    sink = gpufft.store_sink(SIZE, tmp_path / "old/s.db")
    graph.connect(file, monitor, detector)
    graph.connect(monitor, sink)
    graph.connect(file, extractor)
    for reader in (extractor, sink):
        graph.msg_connect(detector, "events", reader, "events")
    graph.msg_connect(extractor, "bursts", files, "bursts")
    graph.msg_connect(files, "recordings", sink, "recordings")
    run(graph)
    folder = (tmp_path / "old").rename(tmp_path / "new")
    with gpufft.open_store(folder / "s.db") as store:
        events = store.events()
        assert events.recorded.all()
        assert [store.recording(each) for each in events.id] == sorted(folder.glob("iq/*-meta"))
        assert store.recording(99) is None


def test_a_silent_source_keeps_nothing_back_and_a_reader_holds_nothing_up(tmp_path):
    graph, path = gr.top_block(), tmp_path / "s.db"
    monitor = gpufft.spectrum_monitor(SIZE, SLOW, device="cpu", **ROW)
    sink, pipe = gpufft.store_sink(SIZE, path, name="roof"), Pipe(graph, monitor)
    monitor.set_time(NOON)
    graph.connect(monitor, sink)
    with closing(sqlite3.connect(path)) as slow, gpufft.open_store(path) as store:
        slow.execute("BEGIN")
        assert slow.execute("SELECT count(*) FROM spectra").fetchone() == (0,)
        graph.start()
        pipe.write(noise(SLOW // 10))
        until(lambda: store.extent() and store.extent().until > NOON + 0.099)
        (alive,) = store.runs()
        until(lambda: store.runs()[0].alive > alive.alive)
        assert (alive.name, alive.ended) == ("roof", None)
        assert slow.execute("SELECT count(*) FROM spectra").fetchone() == (0,)
        pipe.close()
        finish(graph)
        assert store.runs()[0].ended >= alive.alive
    assert (sink.error(), os.listdir(tmp_path)) == ("", ["s.db"])


def test_a_source_that_sends_seldom_has_its_bursts_soon_and_all_but_the_first_whole(tmp_path):
    graph, monitor = gr.top_block(), gpufft.spectrum_monitor(SIZE, RATE, average=8, device="cpu")
    detector, sink = gpufft.burst_detector(SIZE), gpufft.store_sink(SIZE, tmp_path / "s.db")
    pipe = Pipe(graph, monitor)
    graph.connect(monitor, detector)
    graph.connect(monitor, sink)
    graph.msg_connect(detector, "events", sink, "events")
    scene = noise(LENGTH) + tone(100e3, 30, 150_000, 250_000) + tone(-250e3, 30, 300_000, 450_000)
    scene = (scene + tone(200e3, 30, 380_000, 400_000 - 12 * SIZE)).astype(np.complex64)
    with gpufft.open_store(tmp_path / "s.db") as store:
        graph.start()
        pipe.write(scene[:200_000])
        until(store.count_events)
        pipe.write(scene[200_000:400_000])
        until(lambda: store.count_events() == 3)
        time.sleep(2)
        pipe.write(scene[400_000:])
        pipe.close()
        finish(graph)
        found = store.events()
    assert found.peak_freq_hz == pytest.approx([100e3, 100e3, -250e3, 200e3], abs=RATE / SIZE)
    assert found.sample_count[2] == pytest.approx(150_000, abs=16 * SIZE)


def test_lock_goes_on_in_the_same_run_and_a_new_sink_adds_another(tmp_path):
    graph, path = gr.top_block(), tmp_path / "s.db"
    monitor = gpufft.spectrum_monitor(SIZE, SLOW, device="cpu", **ROW)
    sink = gpufft.store_sink(SIZE, path, settings={"antenna": "discone", "folder": tmp_path})
    source = blocks.vector_source_c(noise(SLOW), True)
    graph.connect(source, blocks.throttle(8, SLOW), monitor, sink)
    graph.start()
    for count in (1, 2):
        post(sink, "events", event(count, 10, 1e8, 2e8))
        graph.lock()
        graph.unlock()
    stop(graph)
    post(sink, "events", event(3, 10, 1e8, 2e8))
    sink.note("moved\nthe antenna")
    stored(path, noise(SLOW // 10))
    with gpufft.open_store(path) as store:
        assert store.events()[["run", "sample_start"]].tolist() == [(1, 1), (1, 2), (1, 3)]
        assert np.isnan(store.events().level).all()
        assert [each.text for each in store.notes()] == ["moved\\nthe antenna"]
        second, first = store.runs()
    assert first.settings == {"antenna": "discone", "folder": str(tmp_path)}
    assert first.ended <= second.started <= second.ended


def test_each_gain_has_a_run_of_its_own(tmp_path):
    sink = gpufft.store_sink(SIZE, tmp_path / "s.db", gain_db=5)
    for gain_db in (10, 10, 25, "loud"):
        sink.set_gain_db(gain_db)
        stored(None, noise(SLOW // 10), sink=sink)
    with gpufft.open_store(tmp_path / "s.db") as store:
        runs = store.runs()
    assert [(each.gain_db, bool(each.ended)) for each in runs] == [(None, 1), (25, 1), (10, 1)]


def test_a_flood_of_events_from_python_is_stored_whole(tmp_path):
    graph, path = gr.top_block(), tmp_path / "s.db"
    monitor = gpufft.spectrum_monitor(SIZE, SLOW, device="cpu", **ROW)
    sink, pipe = gpufft.store_sink(SIZE, path), Pipe(graph, monitor)
    graph.connect(monitor, sink)
    sender, port = gr.basic_block("sender", None, None), pmt.intern("out")
    sender.message_port_register_out(port)
    sender.to_basic_block().message_port_sub(
        port, pmt.cons(pmt.intern(sink.alias()), pmt.intern("events"))
    )
    message = pmt.to_pmt(event(1, 10, 1e8, 2e8))
    # The first of these overfill a batch, so the sender writes them itself.
    for index in range(60_000):
        if index == 50_000:
            graph.start()
        sender.message_port_pub(port, message)
    for name in ("events", "channels", "recordings"):
        post(sink, name, "no dictionary")
    pipe.close()
    finish(graph)
    with gpufft.open_store(path) as store:
        assert (sink.error(), store.count_events()) == ("", 60_000)


@pytest.mark.parametrize("traces", [("max",), ("mean", "min")])
def test_the_wrong_traces_end_it_with_a_reason(tmp_path, traces):
    assert "mean trace" in stored(tmp_path / "s.db", noise(SLOW // 10), traces).error()


def test_the_traces_of_two_monitors_are_refused(tmp_path):
    graph, sink = gr.top_block(), gpufft.store_sink(SIZE, tmp_path / "s.db")
    for port, trace in enumerate(("mean", "max")):
        monitor = gpufft.spectrum_monitor(
            SIZE, RATE, center_freq=port, traces=[trace], device="cpu"
        )
        feed(graph, noise(LENGTH), monitor)
        graph.connect(monitor, (sink, port))
    run(graph)
    assert "one monitor" in sink.error()


@pytest.mark.parametrize(
    "bins, options, words",
    [
        (0, {}, "`bins`: must be from 1"),
        (SIZE, {"step_s": 0.3}, "must divide a second"),
        (SIZE, {"step_s": 2}, "`step_s`: must be from 0.001 to 1"),
        (65536, {"max_bytes": 2e6}, "at least 25.165824 MB for 65536 bins"),
    ],
)
def test_a_bad_argument_is_named_and_makes_no_file(tmp_path, bins, options, words):
    with pytest.raises(ValueError, match=words):
        gpufft.store_sink(bins, tmp_path / "s.db", **options)
    assert not os.listdir(tmp_path)
