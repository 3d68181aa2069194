# SPDX-License-Identifier: GPL-3.0-or-later
import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pmt
import pytest
from bursts import LENGTH, RATE, SIZE, time_tag, tone
from extraction import Store, event, post
from gnuradio import blocks, gpufft, gr
from graphs import run, until
from logs import log_of
from mishaps import MISHAPS, files_limited_to
from signals import noise

NOON = 1_700_049_600  # 2023-11-15 12:00:00 UTC


def burst(start=1000, count=100, **more):
    """A PDU that takes two blocks on the disk."""
    own = {"center_freq_hz": 1e6, "sample_rate_hz": 5e3, "first_sample": start, "decimation": 2}
    keys = {**event(start, 2 * count, 0.999e6, 1.001e6), **own, **more}
    return pmt.cons(pmt.to_pmt(keys), pmt.init_c32vector(count, noise(count, seed=start)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_burst_opens_in_the_sigmf_package_with_its_samples_centre_and_time(tmp_path):
    sigmffile = pytest.importorskip("sigmf.sigmffile")
    scene = noise(LENGTH) + tone(100e3, 30, 200_000, 300_000) + tone(-250e3, 30, 250_000)
    graph, file = gr.top_block(), blocks.vector_source_c(scene, False, 1, [time_tag(0, NOON)])
    monitor = gpufft.spectrum_monitor(SIZE, RATE, center_freq=433.92e6, average=8, device="cpu")
    detector, extractor = gpufft.burst_detector(SIZE), gpufft.burst_extractor(RATE, device="cpu")
    sink = gpufft.burst_sigmf_sink(tmp_path / "new", description='a "roof"\\\n, größer')
    graph.connect(file, monitor, detector)
    graph.connect(file, extractor)
    graph.msg_connect(detector, "events", extractor, "events")
    graph.msg_connect(extractor, "bursts", sink, "bursts")
    store = Store(graph, extractor)
    run(graph)

    paths = sorted((tmp_path / "new").glob("*.sigmf-meta"))
    assert (sink.recordings(), sink.skipped_bursts(), len(os.listdir(tmp_path / "new"))) == (
        2,
        0,
        4,
    )
    for path, sent, hz in zip(paths, store.bursts(), (434.02e6, 433.67e6)):
        recording = sigmffile.fromfile(str(path))
        recording.validate()
        assert np.array_equal(recording.read_samples(), sent["samples"])
        assert recording.get_global_field("core:sample_rate") == sent["sample_rate_hz"]
        assert recording.get_global_field("core:description") == 'a "roof"\\\n, größer'
        [capture], [note] = recording.get_captures(), recording.get_annotations()
        assert capture["core:frequency"] == pytest.approx(hz, abs=1e3)
        date, seconds = capture["core:datetime"].rstrip("Z").rsplit(":", 1)
        assert date == "2023-11-15T12:00"
        assert float(seconds) == pytest.approx(sent["first_sample"] / RATE, abs=2e-9)
        step = capture["gpufft:decimation"]
        assert (
            capture["gpufft:first_sample"] + step * note["core:sample_start"]
            == sent["sample_start"]
        )
        assert step * note["core:sample_count"] == sent["sample_count"]
        assert path.stem.startswith("20231115T120000.")
        assert path.stem.endswith(f"Z_{sent['center_freq_hz']:.0f}Hz_{RATE / step:.0f}sps")


@pytest.mark.parametrize("taken", ["sigmf-data", "sigmf-meta"])
def test_a_name_that_is_taken_gets_a_number_and_no_file_changes(tmp_path, taken):
    stem = "000000001000_1000000Hz_5000sps"
    (tmp_path / f"{stem}.{taken}").write_text("mine")
    sink = gpufft.burst_sigmf_sink(tmp_path)
    for _ in range(2):
        post(sink, "bursts", burst())
    files = contents(tmp_path)
    assert files.pop(f"{stem}.{taken}") == b"mine"
    assert sorted(files) == [
        f"{stem}_{n}.sigmf-{part}" for n in (2, 3) for part in ("data", "meta")
    ]


def test_the_cap_counts_earlier_recordings_and_writing_resumes_when_there_is_room(tmp_path):
    post(gpufft.burst_sigmf_sink(tmp_path), "bursts", burst(1))
    sink = gpufft.burst_sigmf_sink(tmp_path, max_bytes=3 * 8192)
    for start, count in ((2, 100), (3, 513), (4, 100), (5, 100)):
        post(sink, "bursts", burst(start, count))
    assert (sink.recordings(), sink.skipped_bursts(), sink.error()) == (2, 2, "")
    assert sorted(int(path.name[:12]) for path in tmp_path.glob("*-data")) == [1, 2, 4]
    for path in tmp_path.glob("000000000001*"):
        path.unlink()
    until(lambda: post(sink, "bursts", burst(6)) or sink.recordings() == 3)
    assert len(os.listdir(tmp_path)) == 6


def test_a_message_that_is_no_burst_is_skipped_and_the_next_is_written(tmp_path):
    sink = gpufft.burst_sigmf_sink(tmp_path)
    wrong = [
        "hello",
        event(0, 10, 0, 1),
        pmt.cons(pmt.PMT_NIL, pmt.init_c32vector(1, [1])),
        pmt.cons(pmt.car(burst()), pmt.init_u8vector(1, [1])),
        burst(count=0),
        burst(decimation=0),
        burst(first_sample=1001),
        burst(sample_rate_hz=0.0),
        burst(center_freq_hz=np.nan),
    ]
    for message in [*wrong, burst()]:
        post(sink, "bursts", message)
    assert (sink.recordings(), sink.skipped_bursts(), sink.error()) == (1, len(wrong), "")


def test_bursts_of_a_second_sender_are_written_after_the_first_has_ended(tmp_path):
    graph, sink = gr.top_block(), gpufft.burst_sigmf_sink(tmp_path)
    extractors = [gpufft.burst_extractor(1e6, history_s=0.1, device="cpu") for _ in range(2)]
    for extractor, samples in zip(extractors, (1000, 20_000_000)):
        graph.connect(blocks.null_source(8), blocks.head(8, samples), extractor)
        graph.msg_connect(extractor, "bursts", sink, "bursts")
        post(extractor, "events", event(samples - 500, 500, 0, 1e5))
    run(graph)
    assert sink.recordings() == 2


WRITER = """
import resource, signal, sys
from extraction import post
from gnuradio import gpufft
from test_burst_sigmf_sink import burst

signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
sink = gpufft.burst_sigmf_sink(sys.argv[1])
for start, count in enumerate((100, 20_000, 100)):
    post(sink, "bursts", burst(start, count))
print(sink.recordings(), sink.skipped_bursts(), sink.error())
"""


@pytest.mark.parametrize("dies", [False, True])
def test_a_write_that_fails_or_is_killed_leaves_no_part_of_a_recording(tmp_path, dies):
    done = subprocess.run(
        [sys.executable, "-c", WRITER, tmp_path, "SIG_DFL" if dies else "SIG_IGN"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([os.path.dirname(__file__), *sys.path])},
        capture_output=True,
        text=True,
    )
    assert done.returncode < 0 if dies else done.stdout.splitlines()[-1] == "2 1 "
    paths = sorted(path for path in tmp_path.iterdir() if not (dies and path.name[0] == "."))
    assert len(paths) == (2 if dies else 4)
    for data, meta in zip(paths[::2], paths[1::2]):
        assert data.stat().st_size == 800 and json.loads(meta.read_text())["annotations"]


@contextmanager
def running(sink):
    """Gives a list of the paths that the sink has announced."""
    graph, announced = gr.top_block(), Announced()
    graph.msg_connect(sink, "recordings", announced, "in")
    graph.start()
    try:
        yield announced.paths
    finally:
        graph.stop()
        graph.wait()


class Announced(gr.basic_block):
    def __init__(self):
        super().__init__("announced", None, None)
        self.paths = []
        self.message_port_register_in(pmt.intern("in"))
        self.set_msg_handler(pmt.intern("in"), self.take)

    def take(self, pdu):
        self.paths.append(Path(os.fsdecode(bytes(pmt.u8vector_elements(pmt.cdr(pdu))))))


def starts(folder):
    return sorted(int(path.name[:12]) for path in folder.glob("*-meta"))


def test_bursts_wait_out_a_full_disk_and_one_that_never_fits_holds_none_back(tmp_path):
    sink = gpufft.burst_sigmf_sink(tmp_path)
    with running(sink) as announced, files_limited_to(100_000):
        with files_limited_to(500):
            for start, count in ((1, 100), (2, 20_000), (3, 100)):
                post(sink, "bursts", burst(start, count))
            until(lambda: sink.empty_p(pmt.intern("bursts")) and sink.error())
            assert sink.error() == f"cannot write into {tmp_path}: File too large"
        for start in (4, 5):
            post(sink, "bursts", burst(start))
        until(lambda: len(announced) == 4)
    assert (sink.recordings(), sink.skipped_bursts(), sink.error()) == (4, 1, "")
    assert starts(tmp_path) == [1, 3, 4, 5] and len(os.listdir(tmp_path)) == 8


def test_what_waits_is_bounded_and_is_written_at_the_stop(tmp_path):
    sink = gpufft.burst_sigmf_sink(tmp_path)
    large = pmt.make_c32vector(3 << 20, 0)
    with running(sink), files_limited_to(500):
        for start in (1, 2, 3):
            post(sink, "bursts", pmt.cons(pmt.car(burst(start)), large))
        until(sink.skipped_bursts)
    assert starts(tmp_path) == [1, 2]
    assert (sink.recordings(), sink.skipped_bursts(), sink.error()) == (2, 1, "")


@pytest.mark.parametrize("mishap", MISHAPS)
def test_it_goes_on_in_the_folder_that_it_was_given_with_a_fresh_cap(tmp_path, monkeypatch, mishap):
    folder = tmp_path / "data" / "bursts"
    folder.parent.mkdir()
    monkeypatch.chdir(tmp_path)
    sink = gpufft.burst_sigmf_sink("data/bursts", max_bytes=2 * 8192)
    monkeypatch.chdir("/")
    with running(sink) as announced:
        for start in (1, 2, 3, 4):
            if start == 3:
                moved = mishap(folder)
            post(sink, "bursts", burst(start))
            until(lambda start=start: len(announced) == start)
    assert starts(folder) == [3, 4] and announced[2:] == sorted(folder.glob("*-meta"))
    assert not moved or starts(moved) == [1, 2]


def test_no_burst_is_lost_to_a_folder_that_is_renamed_during_its_write(tmp_path):
    folder, sink = tmp_path / "bursts", gpufft.burst_sigmf_sink(tmp_path / "bursts")
    with running(sink):
        for start in range(20):
            post(sink, "bursts", burst(start, 50_000))
            with suppress(FileNotFoundError):
                folder.rename(tmp_path / f"old{start}")
    assert {start for each in tmp_path.iterdir() for start in starts(each)} == set(range(20))
    assert (sink.recordings(), list(tmp_path.rglob(".*"))) == (20, [])


def test_the_log_names_the_cap(tmp_path):
    log = log_of(f"""
import sys
sys.path = {[os.path.dirname(__file__), *sys.path]}
from test_burst_sigmf_sink import burst, post
post(gpufft.burst_sigmf_sink({str(tmp_path)!r}, max_bytes=1e3), "bursts", burst())""")
    assert (
        f"skipped (1 so far): it does not fit in {tmp_path} under max_bytes, which is 1000" in log
    )


def test_a_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "no" / "parent"):
        with pytest.raises(RuntimeError, match=str(folder)):
            gpufft.burst_sigmf_sink(folder)
    with pytest.raises(ValueError, match="max_bytes"):
        gpufft.burst_sigmf_sink(tmp_path, max_bytes=-1)
    sink = gpufft.burst_sigmf_sink(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    (tmp_path / "gone").touch()
    post(sink, "bursts", burst())
    assert sink.skipped_bursts() == 1 and "gone: Not a directory" in sink.error()
