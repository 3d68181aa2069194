# SPDX-License-Identifier: GPL-3.0-or-later
"""What befalls a store's file: a cap, a full disk, a kill, and being mistaken for another."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft._store import files
from gnuradio.gpufft._store import writer as writing
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from mishaps import files_limited_to
from stores import START, assert_whole, make_store, second


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_cap_drops_the_oldest_first_and_says_so(tmp_path, caplog):
    path = tmp_path / "s.db"
    events = make_store(path, 4000, events=40_000, max_bytes=2_000_000, channels=[(1e8, 1e3)])
    assert 1_700_000 < path.stat().st_size <= 2_000_000
    with gpufft.open_store(path) as store:
        usage, (note,) = store.usage(), store.notes()
        kept = np.sort(events["time"][events["time"] > usage.dropped_before])
        assert store.events().time.tolist() == kept.tolist() and len(kept) > 5000
        assert store.coverage().tolist() == [[usage.dropped_before, START + 4000]]
        assert np.isfinite(store.spectra(usage.dropped_before).max).all()
    assert usage[:2] == (path.stat().st_size, 2_000_000)
    assert "cap of 2 MB" in note.text and caplog.messages == [note.text]
    assert_whole(path)


def test_a_cap_that_is_lowered_shrinks_the_file(tmp_path):
    path = tmp_path / "s.db"
    make_store(path, 2000, events=20_000)
    assert path.stat().st_size > 5_000_000
    make_store(path, 10, start=START + 2000, max_bytes=1_000_000)
    assert path.stat().st_size <= 1_000_000
    with gpufft.open_store(path) as store:
        assert store.count_events(START + 2000) == 50


@pytest.mark.parametrize("backlog_bytes", [1 << 26, 1 << 18])
def test_a_full_disk_loses_nothing_stored_and_writing_resumes(
    tmp_path, monkeypatch, caplog, backlog_bytes
):
    monkeypatch.setattr(writing, "_MOST_BACKLOG_BYTES", backlog_bytes)
    path = tmp_path / "s.db"
    writer = Writer(path, 1.0, 0, "", {})
    with files_limited_to(1 << 20):
        for index in range(40):
            writer.write(second(index))
        assert "cannot write the store" in writer.failure and len(caplog.messages) == 1
        with gpufft.open_store(path) as store:
            before = store.count_events()
            assert 5 < before < 30 and store.coverage().tolist() == [[START, START + before]]
    writer.write(Batch())
    writer.write(second(40))
    with gpufft.open_store(path) as store:
        lost, (note,) = 41 - store.count_events(), store.notes()
        assert np.isnan(store.spectra().max[:, 0]).sum() == lost
    assert writer.failure == "" and (lost > 0) == (backlog_bytes < 1 << 20)
    assert f"{lost} spectra and {lost} events were lost" in note.text
    assert_whole(path)


FILLING = """
import os, re, sys
from pathlib import Path
from gnuradio import gpufft
from gnuradio.gpufft._store.writer import Writer
from stores import START, make_store, second, seconds_in
path, ballast = Path("s.db"), Path("ballast")
ballast.write_bytes(bytes(8_000_000))
if not os.fork():
    writer, index = Writer(path, 1.0, 0, "", {}), 0
    while not writer.failure:
        writer.write(second(index := index + 1))
    os._exit(0)
os.wait()
with gpufft.open_store(path) as store:
    last = int(store.extent().until - START) - 1
try:
    gpufft.store_sink(4096, path, max_bytes=2e6)
except OSError as error:
    print(error)
    os.truncate(ballast, 8_000_000 - 10**6 * int(re.search(r"needs (\\d+) MB", str(error))[1]))
writer = Writer(path, 1.0, 2_000_000, "", {})
for last in range(last + 1, last + 100):
    writer.write(second(last))
assert not writer.failure and path.stat().st_size <= 2e6
assert seconds_in(path)[-10:] == list(range(last - 9, last + 1))
"""
PYTHON_PATH = os.pathsep.join(map(str, [Path(__file__).parents[2] / "support", *sys.path]))


@pytest.mark.parametrize("size", ["11M", "32M"])
def test_a_store_that_filled_its_disk_shrinks_in_the_room_that_it_asks_for(tmp_path, size):
    script = 'mount -t tmpfs -o size=$0 x "$1" && cd "$1" && shift && "$@"'
    mounted = ["unshare", "-Urm", "sh", "-c", script, size, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("no small disk can be made")
    environment = {**os.environ, "PYTHONPATH": PYTHON_PATH}
    subprocess.run([*mounted, sys.executable, "-c", FILLING], env=environment, check=True)


def test_a_store_with_no_room_to_shrink_says_how_much_it_needs(tmp_path):
    make_store(tmp_path / "s.db", 1000, events=10_000)
    with files_limited_to(0), pytest.raises(OSError, match="To shrink, it needs 1 MB"):
        gpufft.store_sink(8, tmp_path / "s.db", max_bytes=1e6)
    with gpufft.open_store(tmp_path / "s.db") as store:
        assert store.count_events() == 10_000


def test_a_store_is_read_on_a_disk_with_no_room_at_all(tmp_path, monkeypatch):
    make_store(tmp_path / "s.db")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with files_limited_to(0), gpufft.open_store(tmp_path / "s.db") as store:
        count = store.count_events()
    assert (count, os.listdir(tmp_path)) == (50, ["s.db"])


WRITING = """
import sys, numpy as np
from pathlib import Path
from gnuradio.gpufft._store.writer import Writer
from stores import second
writer = Writer(Path(sys.argv[1]), 1.0, 5_000_000, "", {})
for index in range(int(sys.argv[2]), 10**9):
    writer.write(second(index))
    print(index, flush=True)
"""


def test_a_kill_at_any_moment_leaves_all_that_was_written(tmp_path):
    path, written = tmp_path / "s.db", -1
    for delay_s in np.random.default_rng(5).uniform(0, 0.2, 5):
        with subprocess.Popen(
            [sys.executable, "-c", WRITING, path, str(written + 1)],
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": PYTHON_PATH},
        ) as process:
            lines = [process.stdout.readline()]
            time.sleep(delay_s)
            process.send_signal(signal.SIGKILL)
            told = int([*lines, *process.stdout][-1])
        with gpufft.open_store(path) as store:
            written = int(store.extent().until - START) - 1
            assert written in (told, told + 1) and len(store.coverage()) == 1
            assert store.events(order="newest", limit=1).time.tolist() == [START + written]
            assert store.runs()[0].ended is None
        assert_whole(path)


def foreign(path):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript("PRAGMA journal_mode = WAL; CREATE TABLE events (name)")


def newer(path):
    make_store(path, 2)
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 99")


def cut(path):
    make_store(path)
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(
    "make, words",
    [
        (foreign, "another program's database"),
        (newer, "version 99.*install a newer"),
        (cut, "damaged"),
        (lambda path: path.write_text("2026-01-01, 12:00:00, 1, 2\n" * 50), "no gpufft store"),
        (lambda path: path.write_text("x"), "no gpufft store"),
    ],
)
def test_another_file_is_refused_untouched(tmp_path, make, words):
    make(tmp_path / "s.db")
    before = contents(tmp_path)
    for use in (gpufft.open_store, lambda path: gpufft.store_sink(8, path)):
        with pytest.raises(ValueError, match=words):
            use(tmp_path / "s.db")
    assert contents(tmp_path) == before


def test_what_is_no_file_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(ValueError, match="not a file"):
            gpufft.store_sink(8, path)
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        gpufft.store_sink(8, tmp_path / "missing/s.db")
    with pytest.raises(FileNotFoundError):
        gpufft.open_store(tmp_path / "s.db")
    assert os.listdir(tmp_path) == ["pipe"]


@pytest.mark.parametrize("name", ["a?mode=memory#b %20.db", "größe.db", os.fsdecode(b"\xff.db")])
def test_any_name_will_do_and_reading_changes_nothing(tmp_path, name):
    (tmp_path / name).touch()
    make_store(tmp_path / name, name=name)
    before = contents(tmp_path)
    with gpufft.open_store(tmp_path / name) as store:
        assert store.count_events() == 50
    assert contents(tmp_path) == before and list(before) == [name]


def test_a_store_of_version_1_is_read_as_it_is_and_upgraded_by_a_writer_that_is_killed(tmp_path):
    released = Path(__file__).parents[2] / "released/0.2.0/stored/roof.db"
    path = Path(shutil.copyfile(released, tmp_path / "s.db"))
    with gpufft.open_store(path) as store:
        found = store.events(spurs=False)
        assert store.clipped_samples() is None
    assert set(found.kind) == {"burst"} and not found.overloaded.any()
    assert np.isnan(found.center_hz).all()
    assert contents(tmp_path) == {"s.db": released.read_bytes()}
    db = files.open_to_write(path)
    for suffix in ("", "-wal"):
        shutil.copy(f"{path}{suffix}", tmp_path / f"killed.db{suffix}")
    db.close()
    make_store(tmp_path / "killed.db", 2, events=1)
    with gpufft.open_store(tmp_path / "killed.db") as store:
        assert str(store.events().tolist()[:-1]) == str(found.tolist()) and len(store.runs()) == 2
    with closing(sqlite3.connect(tmp_path / "killed.db")) as sql:
        assert sql.execute("PRAGMA user_version").fetchone() == (3,)
    assert sorted(os.listdir(tmp_path)) == ["killed.db", "s.db"]
