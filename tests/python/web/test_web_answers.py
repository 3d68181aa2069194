# SPDX-License-Identifier: GPL-3.0-or-later
"""What the server says of a store, against what was put in it."""

import asyncio
import os
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
import stores
from command_runner import spectrum
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from gnuradio.gpufft._web.sharing import MAX_WAITING, BusyError, Shared
from recording_files import tone
from scipy import signal
from stores import BIN_HZ, LOW_HZ, START, make_store
from viewers import served

CHANNEL = (LOW_HZ + 20e3, 10e3)
CARRIER_HZ = LOW_HZ + 64.5 * BIN_HZ
META = """{"global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.2.0"},
    "captures": [], "annotations": []}"""
SAMPLES = tone(100_001, 1 / 8)


def add_steps(writer, first, count, level):
    times = START + first + np.arange(count)
    batch = stores.spectra_batch(times, 1, np.broadcast_to([[level], [level], [0]], (count, 3, 8)))
    batch.events = stores.made_events(times[-1:], LOW_HZ + 4e3, level)
    writer.write(batch)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("answers")


@pytest.fixture(scope="module")
def events(folder):
    return make_store(folder / "roof.db", 180, gaps=[(60, 90)], channels=[CHANNEL])


@pytest.fixture(scope="module")
def viewer(folder, events):
    make_store(folder / "killed.db", 4, name="mast", stopped=False)
    with closing(sqlite3.connect(folder / "killed.db")) as db, db:
        db.execute("UPDATE runs SET alive = alive - 60")
    for name in ("growing.db", "doomed.db"):
        Writer(folder / name, 1, 0, "", {})
    names = ("roof.db", "killed.db", "growing.db", "doomed.db")
    with served(*(folder / name for name in names)) as viewer:
        yield viewer


def test_spectra_hold_their_levels_and_their_gaps(viewer, events):
    found = viewer.ask("0/spectra", since=START, until=START + 180, bins=64)
    assert (found["line_s"], found["low_hz"], found["bin_hz"]) == (1, LOW_HZ, 4 * BIN_HZ)
    assert np.flatnonzero(np.isnan(found["max"]).any(axis=1)).tolist() == list(range(60, 90))
    np.testing.assert_allclose(found["mean"][:60, 16], -50, atol=0.02)
    assert np.nanmax(found["max"]) == pytest.approx(events["level"].max(), abs=0.02)


def test_spectra_come_with_the_peaks_of_their_whole_span(viewer, events):
    found = viewer.ask("0/spectra", since=START, until=START + 180)
    assert found["peaks"]["mean"] == [64]
    highest = np.pad(np.nanmax(found["max"], axis=0), 1, constant_values=-400)
    assert found["peaks"]["max"] == list(signal.find_peaks(highest, prominence=6)[0] - 1)


def test_live_lines_lie_on_the_pages_bins_and_have_their_peaks(viewer):
    onto = {"onto_low": LOW_HZ - 16 * BIN_HZ, "onto_high": LOW_HZ + 112 * BIN_HZ, "bins": 16}
    found = viewer.ask("0/live", since=START + 178, **onto)
    assert (found["low_hz"], found["bin_hz"]) == (onto["onto_low"], 8 * BIN_HZ)
    assert np.isnan(found["mean"]).all(axis=0).tolist() == [True] * 2 + [False] * 14
    assert [line["mean"] for line in found["line_peaks"]] == [[10], [10]]
    np.testing.assert_allclose(found["mean"][:, 10], -50, atol=0.02)


def test_events_come_in_pages_and_in_order(viewer, events):
    page = viewer.ask("0/events", order="level", offset=3, limit=5)
    assert [each["level"] for each in page] == pytest.approx(np.sort(events["level"])[::-1][3:8])
    assert viewer.ask("0/count", since=START + 90) == np.sum(events["time"] >= START + 90)


def test_occupancy_is_measured_or_else_estimated(viewer):
    span = {"since": START, "until": START + 180, "interval": 60}
    found = viewer.ask("0/occupancy", **span)
    assert np.flatnonzero(found["shares"]).tolist() == [64]
    (channel,) = found["channels"]
    assert (channel["center_hz"], channel["width_hz"]) == CHANNEL
    assert channel["observed_s"] == pytest.approx([60, 30, 60])
    assert channel["occupancy"] == pytest.approx([0.25] * 3)
    assert channel["busy"] == pytest.approx(0.25)
    (channel,) = viewer.ask("0/occupancy", channels=f"{CARRIER_HZ}:3k", **span)["channels"]
    assert channel["occupancy"] == pytest.approx([1] * 3)


def test_coverage_shows_the_gap_where_it_is(viewer):
    found = viewer.ask("0/coverage")
    assert (found["observed_s"], found["gaps"]) == (pytest.approx(150), 1)
    unseen = np.flatnonzero(np.array(found["shares"]) < 0.5) / len(found["shares"]) * 180
    assert (unseen[0], unseen[-1]) == pytest.approx((60, 90), abs=1)


def test_live_gives_only_what_is_new(viewer, folder):
    assert viewer.ask("2/live")["time"] == []
    assert viewer.ask("2/coverage") is None
    writer = Writer(folder / "growing.db", 1, 0, "", {})
    add_steps(writer, 0, 20, -70)
    until = viewer.ask("2/live")["until"]
    assert until == START + 20
    assert viewer.ask("2/live", since=until)["time"] == []
    add_steps(writer, 20, 2, -40)
    found = viewer.ask("2/live", since=until)
    assert (found["time"], found["until"]) == ([START + 20, START + 21], START + 22)
    np.testing.assert_allclose(found["max"], -40, atol=0.02)
    assert found["events"][0]["level"] == -40


def test_each_sensor_has_its_state_and_a_lost_store_spoils_no_other(viewer, folder):
    (folder / "doomed.db").write_text("no database")
    roof, mast, _, doomed = viewer.ask("sensors")
    assert (roof["name"], roof["state"], roof["extent"]["until"]) == (
        "roof",
        "stopped",
        START + 180,
    )
    assert (mast["name"], mast["state"]) == ("mast", "stalled")
    assert doomed["state"] == "unreadable"
    reply = viewer.get("/api/3/spectra")
    assert (reply.status, b"is no gpufft store" in reply.body) == (503, True)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("spectra?lines=100000", "lines"),
        ("spectra?bins=nan", "bins"),
        ("spectra?since=5&until=4", "since"),
        ("spectra?low=1e6", "high"),
        ("events?limit=1e9", "limit"),
        ("events?order=id;--", "order"),
        ("live?since=soon", "since"),
        ("occupancy?since=0&until=1e9", "intervals"),
        ("occupancy?since=0&until=60&channels=wide", "channels"),
    ],
)
def test_a_query_without_bounds_is_refused_by_name(viewer, query, named):
    reply = viewer.get(f"/api/0/{query}")
    assert (reply.status, named in reply.body.decode()) == (400, True)


def test_iq_is_an_archive_and_only_of_regular_sigmf_files(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    for stem in ("good", "link", "pipe", "gone"):
        (tmp_path / f"{stem}.sigmf-meta").write_text(META)
    for stem in ("good", "private"):
        SAMPLES.tofile(tmp_path / f"{stem}.sigmf-data")
    (tmp_path / "link.sigmf-data").symlink_to("private.txt")
    os.mkfifo(tmp_path / "pipe.sigmf-data")
    names = [*(f"{stem}.sigmf-meta" for stem in ("good", "link", "pipe", "gone")), "private.txt"]
    found = stores.made_events(START + np.arange(6), LOW_HZ)
    named = [(e["time"], e["freq_lower_hz"], str(tmp_path / n)) for e, n in zip(found, names)]
    writer = Writer(tmp_path / "iq.db", 1, 0, "", {})
    writer.write(Batch(events=found, recordings=named, stopped=True))
    with served(tmp_path / "iq.db") as viewer:
        good, *others = (each["id"] for each in viewer.ask("0/events", order="time"))
        assert [viewer.get(f"/api/0/iq/{each}").status for each in (*others, 999)] == [404] * 6
        reply, head = (viewer.get(f"/api/0/iq/{good}", method=each) for each in ("GET", "HEAD"))
    assert reply.headers["Content-Disposition"] == f'attachment; filename="event-{good}.sigmf"'
    assert (head.body, int(head.headers["Content-Length"])) == (b"", len(reply.body))
    archive = tmp_path / "event.sigmf"
    archive.write_bytes(reply.body)
    assert spectrum(archive)["peaks"][0]["freq_hz"] == pytest.approx(125e3, abs=2e3)
    np.testing.assert_array_equal(
        pytest.importorskip("sigmf").sigmffile.fromarchive(str(archive))[:], SAMPLES
    )


def test_viewers_share_a_query_and_too_many_queries_are_refused():
    release, calls = threading.Event(), []

    def query(number):
        calls.append(number)
        release.wait()
        return bytes([number])

    async def crowd(shared):
        asked = [asyncio.create_task(shared.call(query, n % MAX_WAITING)) for n in range(100)]
        await asyncio.sleep(0)
        try:
            with pytest.raises(BusyError):
                await shared.call(query, MAX_WAITING)
            asked[0].cancel()
        finally:
            release.set()
        return await asyncio.gather(*asked[1:])

    with closing(Shared(workers=2, keep_s=1)) as shared:
        assert asyncio.run(crowd(shared)) == [bytes([n % MAX_WAITING]) for n in range(1, 100)]
    assert sorted(calls) == list(range(MAX_WAITING))
