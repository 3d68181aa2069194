# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs, while their files are moved, replaced or cannot grow."""

import json
import os
import shutil
from contextlib import contextmanager, suppress

import numpy as np
import pmt
import pytest
from bursts import monitored, time_tag
from extraction import post
from gnuradio import gpufft, gr, pdu
from graphs import until
from mishaps import MISHAPS, files_limited_to
from signals import noise

SIZE = 64


def copied_and_emptied(path):
    """As logrotate's copytruncate does."""
    copy = shutil.copy(path, path.with_name("copy"))
    os.truncate(path, 0)
    return copy


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@contextmanager
def running(graph):
    graph.start()
    try:
        yield
    finally:
        graph.stop()
        graph.wait()


@contextmanager
def logging_spectra(path, **options):
    """Gives the sink, and a function that feeds it seconds, each of which makes one line."""
    reader, writer = os.pipe()
    monitor = gpufft.spectrum_monitor(SIZE, SIZE, overlap=0, average=1, device="cpu")
    monitor.set_time(1_700_049_600)
    graph, sink = gr.top_block(), gpufft.spectrum_csv_sink(SIZE, path, **options)
    graph.connect(gpufft.file_source(8, f"/dev/fd/{reader}", device="cpu"), monitor, sink)
    with open(reader), open(writer, "wb", 0) as pipe, running(graph):
        yield sink, lambda count: pipe.write(noise(count * SIZE).astype(np.complex64).tobytes())


def seconds(path):
    with suppress(FileNotFoundError):
        return [int(line[18:20]) for line in path.read_text().split("\n")[:-1]]


@pytest.mark.parametrize("mishap", [*MISHAPS, copied_and_emptied])
def test_the_csv_log_goes_on_under_its_name(folder, mishap):
    path = folder / "a.csv"
    with logging_spectra(path) as (sink, feed):
        feed(2)
        until(lambda: seconds(path) == [0, 1])
        moved = mishap(path)
        feed(2)
        until(lambda: seconds(path) == [2, 3])
    assert sink.error() == "" and (not moved or seconds(moved) == [0, 1])


def test_a_log_that_was_to_be_overwritten_is_spared_once_it_is_renamed(folder):
    path = folder / "a.csv"
    path.write_text("last night")
    with logging_spectra(path, overwrite=True) as (_, feed):
        path.rename(folder / "kept")
        feed(1)
        until(lambda: seconds(path) == [0])
    assert (folder / "kept").read_text() == "last night"


def test_lines_wait_while_another_file_has_the_name_and_follow_an_edited_log(folder):
    path = folder / "a.csv"
    with logging_spectra(path) as (sink, feed):
        feed(2)
        until(lambda: seconds(path) == [0, 1])
        (folder / "edited").write_text(path.read_text().splitlines()[1])
        (folder / "letter").write_text("Dear all\n")
        (folder / "letter").replace(path)
        feed(1)
        until(lambda: "cannot append" in sink.error())
        assert path.read_text() == "Dear all\n"
        (folder / "edited").replace(path)
        feed(1)
        until(lambda: seconds(path) == [1, 2, 3])
    assert sink.error() == ""


def test_lines_wait_out_a_full_disk(folder):
    path = folder / "a.csv"
    with logging_spectra(path) as (sink, feed):
        with files_limited_to(1400):
            feed(6)
            until(lambda: sink.nitems_read(0) >= 5)
            assert sink.error() == f"cannot write {path}: File too large"
            assert seconds(path) == [0, 1] and path.read_text().endswith("\n")
        feed(1)
        until(lambda: seconds(path) == list(range(7)))
    assert sink.error() == ""


def test_a_date_that_the_log_cannot_hold_costs_only_its_own_lines(folder):
    tags = [time_tag(2 * SIZE, 1_700_049_602)]
    graph, monitor = monitored(
        noise(4 * SIZE), size=SIZE, rate=SIZE, overlap=0, average=1, tags=tags
    )
    monitor.set_time(3e11)
    graph.connect(monitor, sink := gpufft.spectrum_csv_sink(SIZE, folder / "a.csv"))
    graph.run()
    assert seconds(folder / "a.csv") == [2, 3]
    assert sink.error() == "2 line(s) were lost: a row's time must be before the year 10000"


@contextmanager
def logging_events(path):
    graph, sink = gr.top_block(), gpufft.annotation_sink(path)
    graph.msg_connect(pdu.pdu_remove(pmt.PMT_NIL), "pdus", sink, "events")

    def send(*starts, center_hz=None):
        for start in starts:
            keys = {"sample_start": start, "sample_count": 1}
            post(sink, "events", keys | {"center_freq_hz": center_hz or 1e6 * start})

    with running(graph):
        yield sink, send


def starts(path, kind="annotations"):
    with suppress(FileNotFoundError):
        return [
            each["core:sample_start"] for each in json.loads(path.read_text() or "{}").get(kind, [])
        ]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_annotations_come_back_whole_under_their_name(folder, mishap):
    path = folder / "a.sigmf-meta"
    with logging_events(path) as (sink, send):
        for start in (1, 2, 3, 4):
            if start == 2:
                moved = mishap(path)
            send(start)
            until(lambda start=start: starts(path) == list(range(1, start + 1)))
    assert starts(path, "captures") == [0, 2, 3, 4] and (not moved or starts(moved) == [1])
    assert sink.error() == "" and not list(folder.glob(".*")) + list(folder.glob("*.1"))


def test_annotations_that_were_emptied_begin_again(folder):
    path = folder / "a.sigmf-meta"
    with logging_events(path) as (sink, send):
        send(1, 2)
        until(lambda: starts(path) == [1, 2])
        copied_and_emptied(path)
        send(3, center_hz=2e6)
        until(lambda: starts(path) == [3])
        send(4)
    assert (starts(path), starts(path, "captures"), sink.error()) == ([3, 4], [2, 4], "")


@pytest.mark.parametrize("in_place", [False, True])
def test_annotations_that_someone_edited_are_kept_aside(folder, in_place):
    path = folder / "a.sigmf-meta"
    with logging_events(path) as (_, send):
        send(1)
        until(lambda: starts(path) == [1])
        edited = path.read_text().replace('"burst"', '"doorbell"')
        if not in_place:
            path.unlink()
        path.write_text(edited)
        send(2)
    assert (folder / "a.sigmf-meta.1").read_text() == edited
    assert starts(path) == ([2] if in_place else [1, 2])


def test_annotations_outlast_their_hidden_copy(folder):
    path = folder / "a.sigmf-meta"
    with logging_events(path) as (sink, send):
        send(1)
        until(lambda: starts(path) == [1])
        (folder / ".a.sigmf-meta.spare").unlink()
        send(2)
    assert (starts(path), sink.error()) == ([1, 2], "")


def test_annotations_wait_out_a_full_disk(folder):
    path = folder / "a.sigmf-meta"
    with logging_events(path) as (sink, send):
        with files_limited_to(100):
            send(1, 2)
            until(sink.error)
            assert (sink.error(), starts(path)) == (f"cannot write {path}: File too large", [])
        send(3)
        until(lambda: starts(path) == [1, 2, 3])
    assert sink.error() == ""
