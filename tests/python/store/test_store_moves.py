# SPDX-License-Identifier: GPL-3.0-or-later
"""A store that is renamed, removed, replaced or copied, under a sensor or after its kill."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from gnuradio import gpufft
from gnuradio.gpufft._store import files, reader, wal
from gnuradio.gpufft._store import writer as writing
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from stores import START, assert_whole, make_store, second, seconds_in


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(writing, "_SETTLE_S", 1e9)
    monkeypatch.setattr(wal, "_LEAVING_MS", 1)
    Path("in").mkdir()


PATH = Path("in/s.db")


def write(seconds, writer=None, path=PATH, stopped=False):
    writer = writer or Writer(path, 1.0, 0, "", {})
    for index in seconds:
        writer.write(second(index))
    writer.write(Batch(stopped=stopped))
    assert writer.failure == ""
    return writer


def kill(writer):
    """Leaves the files as they are now, with nobody at them."""
    shutil.copytree("in", "left")
    writer.write(Batch(stopped=True))
    shutil.rmtree("in")
    os.rename("left", "in")


def vacuum_into(name):
    with closing(sqlite3.connect(PATH)) as sql:
        sql.execute("VACUUM INTO ?", (name,))


@pytest.mark.parametrize("count", [3, 150])
@pytest.mark.parametrize(
    "old, new", [("in/s.db", "in/old.db"), ("in/s.db", "old.db"), ("in", "out")]
)
def test_a_store_that_is_renamed_is_whole_and_the_name_goes_on(old, new, count):
    writer = write(range(count))
    os.rename(old, new)
    write(range(count, count + 3), writer, stopped=True)
    moved = Path(new, "s.db") if old == "in" else Path(new)
    assert seconds_in(moved) == list(range(count))
    assert seconds_in(PATH) == list(range(count, count + 3))
    assert set(Path().glob("**/*.db*")) == {PATH, moved}
    with gpufft.open_store(moved) as before, gpufft.open_store(PATH) as after:
        assert before.runs()[0].ended and "was moved" in after.notes()[0].text


def test_so_it_is_under_two_sinks_and_a_reader_that_holds_on():
    first, other = write([0]), write([1])
    with closing(sqlite3.connect(PATH)) as slow:
        slow.execute("BEGIN")
        slow.execute("SELECT * FROM events").fetchall()
        write([2], first), write([3], other)
        PATH.rename("old.db")
        write([4], first), write([5], other)
    write([], first, stopped=True), write([], other, stopped=True)
    assert (seconds_in("old.db"), seconds_in(PATH)) == ([0, 1, 2, 3], [4, 5])


def test_a_link_that_is_turned_to_another_file_is_followed():
    PATH.symlink_to("monday.db")
    writer = write([0, 1])
    PATH.unlink()
    PATH.symlink_to("tuesday.db")
    write([2], writer, stopped=True)
    assert (seconds_in("in/monday.db"), seconds_in("in/tuesday.db")) == ([0, 1], [2])


@pytest.mark.parametrize(
    "take", [PATH.unlink, lambda: shutil.rmtree("in"), lambda: os.truncate(PATH, 0)]
)
def test_a_store_that_is_copied_and_then_removed_or_emptied_loses_nothing(take):
    writer = write(range(150))
    shutil.copy(PATH, "old.db")
    take()
    write([150], writer, stopped=True)
    assert seconds_in("old.db") and seconds_in("old.db") + seconds_in(PATH) == list(range(151))


@pytest.mark.parametrize("suffixes", [["-wal"], ["-shm"], ["-wal", "-shm"]])
def test_a_log_that_is_tidied_away_loses_nothing(suffixes):
    writer = write(range(3))
    for suffix in suffixes:
        os.unlink(f"{PATH}{suffix}")
    write([3], writer)
    assert seconds_in(PATH) == [0, 1, 2, 3]
    with gpufft.open_store(PATH) as store:
        assert len(store.runs()) == 1


@pytest.mark.parametrize("put", [os.rename, shutil.copyfile])
def test_another_store_in_its_place_is_continued(put):
    write(range(-20, -10), path=Path("other.db"), stopped=True)
    writer = write(range(3))
    put("other.db", PATH)
    write([3], writer, stopped=True)
    assert seconds_in(PATH) == [*range(-20, -10), 0, 1, 2, 3]


@pytest.mark.parametrize("put", [os.rename, shutil.copyfile])
def test_its_own_copy_in_its_place_has_each_second_once(put):
    writer = write(range(3))
    vacuum_into("copy.db")
    write([3, 4], writer)
    put("copy.db", PATH)
    write([5], writer, stopped=True)
    assert seconds_in(PATH) == list(range(6))


@pytest.mark.parametrize("put", [os.rename, shutil.copyfile])
def test_another_programs_file_in_its_place_is_left_alone(put):
    writer, text = write(range(3)), "a letter\n" * 5000
    Path("letter").write_text(text)
    put("letter", PATH)
    writer.write(second(3))
    assert "no gpufft store" in writer.failure and PATH.read_text() == text
    PATH.unlink()
    write([4], writer, stopped=True)
    assert seconds_in(PATH) == list(range(5))


def test_a_young_stores_file_is_soon_whole_by_itself(monkeypatch):
    writer = write([0])
    monkeypatch.setattr(writing, "_SETTLE_S", 0)
    write([1], writer)
    assert seconds_in(shutil.copy(PATH, "copy.db")) == [0, 1]


@pytest.mark.parametrize("count", [3, 150])
def test_the_log_of_a_killed_sensor_goes_only_into_its_own_file(count, caplog):
    write(range(-30, -20), stopped=True)
    shutil.copy(PATH, "earlier.db")
    write(range(-20, -10), path=Path("other.db"), stopped=True)
    write([-1], stopped=True)
    writer = write(range(count))
    vacuum_into("vacuumed.db")
    write([count], writer)
    kill(writer)
    os.rename("in", "killed")
    own = [*range(-30, -20), *range(-1, count + 1)]
    for name in ("killed/s.db", None, "earlier.db", "other.db", "vacuumed.db"):
        expected = own if name == "killed/s.db" else seconds_in(name) if name else []
        shutil.copytree("killed", "in")
        PATH.unlink()
        if name:
            shutil.copy(name, PATH)
            with gpufft.open_store(PATH) as store:
                assert store.count_events() == len(expected)
        caplog.clear()
        write([200], stopped=True)
        assert seconds_in(PATH) == [*expected, 200]
        assert ("set aside" in caplog.text) == Path("in/s.db-wal.old").exists() == (expected != own)
        shutil.rmtree("in")


def test_a_log_that_was_set_aside_can_be_given_back_to_its_file():
    kill(write(range(3)))
    PATH.rename("old.db")
    write([3], stopped=True)
    os.rename("in/s.db-wal.old", "old.db-wal")
    assert seconds_in("old.db") == [0, 1, 2]


def test_an_open_store_follows_its_name_and_spoils_no_file_that_takes_it():
    make_store(Path("other.db"))
    kill(write(range(3)))
    with gpufft.open_store(PATH) as store, gpufft.open_store(PATH):
        assert store.count_events() == 3
        shutil.copyfile("other.db", PATH)
        assert store.count_events() == 50
    assert PATH.read_bytes() == Path("other.db").read_bytes()


@pytest.fixture
def unwritable(monkeypatch):
    """For readers only. No permission binds root, who may be running this."""
    really_open = reader.Reading

    def open_to_read(path):
        with monkeypatch.context() as patch:
            patch.setattr(files, "_is_writable", lambda _: False)
            return really_open(path)

    monkeypatch.setattr(reader, "Reading", open_to_read)


@pytest.mark.usefixtures("unwritable")
def test_a_reader_with_no_permission_to_write_sees_each_sensor_come_and_go():
    write([0], stopped=True)
    with gpufft.open_store(PATH) as store:
        assert (store.count_events(), os.listdir("in")) == (1, ["s.db"])
        writer = write([1, 2])
        assert store.count_events() == 3
        write(range(3, 150), writer, stopped=True)
        assert store.count_events() == len(store.events()) == 150
    with gpufft.open_store(PATH) as store:
        assert store.count_events() == 150
        write([150], stopped=True)
        assert store.count_events() == 151


@pytest.mark.usefixtures("unwritable")
def test_it_asks_again_if_a_sensor_came_in_the_middle_of_a_call(monkeypatch):
    write([0], stopped=True)
    really_read, due = reader.read_coverage, [range(1, 30)]

    def read_coverage(*arguments):
        found = really_read(*arguments)
        if due:
            write(due.pop(), stopped=True)
        return found

    monkeypatch.setattr(reader, "read_coverage", read_coverage)
    with gpufft.open_store(PATH) as store:
        assert (store.coverage() - START).tolist() == [[0, 30]]


@pytest.mark.usefixtures("unwritable")
def test_it_reads_a_log_that_has_no_index_and_makes_none():
    kill(write(range(3)))
    os.unlink(f"{PATH}-shm")
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    with gpufft.open_store(PATH) as store:
        assert store.count_events() == 3
    assert {path: path.read_bytes() for path in Path("in").iterdir()} == before
    assert_whole(PATH)
