# SPDX-License-Identifier: GPL-3.0-or-later
import json
import os
import random
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pmt
import pytest
from bursts import (
    LENGTH,
    NOISE_DBFS,
    RATE,
    SIZE,
    add_detector,
    monitored,
    time_tag,
    tone,
)
from gnuradio import blocks, gpufft, gr, pdu
from graphs import tag, until
from pytest import approx
from signals import noise

NOISE = noise(LENGTH)
NOON = 1_700_049_600  # 2023-11-15 12:00:00 UTC


def read_log(path):
    """Each line's stamp, lowest frequency, step and levels, held to the format's rules."""
    text = path.read_text()
    assert text == "" or text.endswith("\n")
    lines = []
    for line in text.splitlines():
        date, clock, low, high, step, samples, *levels = line.split(", ")
        stamp = datetime.strptime(f"{date} {clock}", "%Y-%m-%d %H:%M:%S")
        levels = np.array(levels, float)
        assert (int(high) - int(low)) / float(step) == approx(len(levels), rel=1e-14)
        assert int(samples) > 0 and np.isfinite(levels).all()
        lines.append(
            (stamp.replace(tzinfo=timezone.utc).timestamp(), int(low), float(step), levels)
        )
    return lines


def log(path, samples, sink=None, **options):
    graph, monitor = monitored(samples, **options)
    block = gpufft.spectrum_csv_sink(monitor.bins(), path, **(sink or {}))
    graph.connect(monitor, block)
    graph.run()
    assert block.error() == ""
    return read_log(path)


@pytest.mark.parametrize("options", [{}, {"unit": "power"}, {"traces": ["max"]}], ids=str)
def test_the_log_has_a_line_for_each_second(tmp_path, options):
    scene, tags = NOISE + tone(128e3, 60), [time_tag(0, NOON)]
    lines = log(tmp_path / "a.csv", scene, rate=1e5, center_freq=5.8e9, tags=tags, **options)
    assert [line[0] - NOON for line in lines] == [0, 1, 2, 3, 4, 5]
    for _, low, step, levels in lines:
        assert low + levels.argmax() * step == 5.8e9 + 12.5e3
        assert levels.max() == approx(60 + NOISE_DBFS, abs=0.05)


def test_the_interval_may_be_longer_or_one_row(tmp_path):
    assert len(log(tmp_path / "a.csv", NOISE, {"interval_s": 2}, rate=1e5)) == 3
    assert len(log(tmp_path / "b.csv", NOISE, {"interval_s": 0}, average=64)) == 16


def test_rows_without_a_time_are_stamped_from_the_hosts_clock(tmp_path):
    before = time.time()
    stamps = [line[0] for line in log(tmp_path / "a.csv", NOISE, rate=1e4)]
    assert int(before) <= stamps[0] <= time.time()
    assert list(np.diff(stamps)) == [1] * 52


@pytest.mark.parametrize(("size", "real"), [(1 << 20, False), (1000, False), (1024, True)])
def test_the_step_reaches_the_last_bin_of_all_zeros(tmp_path, size, real):
    zeros = np.zeros(size, np.float32 if real else np.complex64)
    ((_, low, step, levels),) = log(tmp_path / "a.csv", zeros, size=size, rate=2.4e6 + 1)
    assert low + (len(levels) - 1) * step == approx(1.2e6 - (not real) * 2.4e6 / size, abs=1.5)
    assert (levels == -300).all()


def test_a_sweep_keeps_one_stamp(tmp_path):
    retunes = [tag(50_000 * i, "rx_freq", pmt.from_double(1e8 + i % 5 * 1e5)) for i in range(10)]
    lines = log(tmp_path / "a.csv", NOISE[:500_000], rate=1e5, tags=[time_tag(0, NOON), *retunes])
    sweep = [99_950_000 + 100_000 * i for i in range(5)]
    assert [line[:2] for line in lines] == [(NOON + s, low) for s in (0, 2) for low in sweep]


def test_append_keeps_the_log_and_refuses_another_file(tmp_path):
    path = tmp_path / "a.csv"
    assert [len(log(path, NOISE, {"append": True})) for _ in range(2)] == [1, 2]
    path.write_text("notes")
    with pytest.raises(RuntimeError, match="does not end as a log"):
        gpufft.spectrum_csv_sink(SIZE, path, append=True)
    assert path.read_text() == "notes"


@pytest.mark.parametrize(
    "make", [lambda *a, **k: gpufft.spectrum_csv_sink(SIZE, *a, **k), gpufft.annotation_sink]
)
def test_a_file_is_overwritten_only_when_asked(tmp_path, make):
    path = tmp_path / "précis 1.txt"
    path.write_text("keep")
    with pytest.raises(RuntimeError, match="précis 1.txt exists.*overwrite"):
        make(path)
    make(str(path), overwrite=True)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "keep")]
    with pytest.raises(RuntimeError, match="missing.*No such file"):
        make(tmp_path / "missing" / "a")
    with pytest.raises(ValueError, match="path"):
        make("")


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.parametrize("samples", [SIZE - 1, LENGTH])
def test_old_logs_are_replaced_only_by_a_stream_that_had_rows(tmp_path, samples, relayed):
    old, csv, notes = "last night\n" * 9999, tmp_path / "a.csv", tmp_path / "a.sigmf-meta"
    csv.write_text(old)
    notes.write_text(old)
    graph, monitor = monitored(NOISE[:samples], traces=["max"])
    detector = gpufft.burst_detector(SIZE)
    sinks = [gpufft.spectrum_csv_sink(SIZE, csv, overwrite=True)]
    sinks.append(gpufft.annotation_sink(notes, overwrite=True))
    graph.connect(monitor, detector)
    graph.connect(monitor, sinks[0])
    events = detector, "events"
    if relayed:
        relay = pdu.pdu_remove(pmt.intern("level"))
        graph.msg_connect(events, (relay, "pdus"))
        events = relay, "pdus"
    graph.msg_connect(events, (sinks[1], "events"))
    graph.run()
    assert [sink.error() for sink in sinks] == ["", ""]
    if samples < SIZE:
        assert csv.read_text() == notes.read_text() == old
    else:
        assert (len(read_log(csv)), json.loads(notes.read_text())["annotations"]) == (1, [])


def test_the_first_event_replaces_old_annotations(tmp_path):
    (path := tmp_path / "a.sigmf-meta").write_text("last night")
    sink = gpufft.annotation_sink(path, overwrite=True)
    sink._post(pmt.intern("events"), pmt.to_pmt({"sample_start": 5, "sample_count": 1}))
    sink.stop()
    assert json.loads(path.read_text())["annotations"][0]["core:sample_start"] == 5


def test_a_file_that_the_shell_opened_is_never_emptied(tmp_path):
    (path := tmp_path / "all.csv").write_text("before\n")
    with path.open("a") as file:
        gpufft.spectrum_csv_sink(SIZE, f"/dev/fd/{file.fileno()}", overwrite=True)
        with pytest.raises(ValueError, match="regular file"):
            gpufft.annotation_sink(f"/dev/fd/{file.fileno()}", overwrite=True)
    assert path.read_text() == "before\n"


def test_a_bad_argument_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="interval_s"):
        gpufft.spectrum_csv_sink(SIZE, tmp_path / "a", interval_s=-1)
    with pytest.raises(ValueError, match="overwrite and append"):
        gpufft.spectrum_csv_sink(SIZE, tmp_path / "a", overwrite=True, append=True)
    with pytest.raises(ValueError, match="format"):
        gpufft.annotation_sink(tmp_path / "a", format="fc32")
    assert os.listdir(tmp_path) == []


def read_annotations(path):
    annotations = json.loads(path.read_text())["annotations"]
    starts = [note["core:sample_start"] for note in annotations]
    assert starts == sorted(starts)
    return annotations


def logger(folder, samples, sink=None, **options):
    """A flowgraph that writes a.csv and a.sigmf-meta, and its monitor."""
    graph, monitor = monitored(samples, **options)
    detector, _ = add_detector(graph, monitor, max_duration_s=np.inf)
    notes = gpufft.annotation_sink(folder / "a.sigmf-meta", **(sink or {}))
    graph.msg_connect(detector, "events", notes, "events")
    graph.connect(monitor, gpufft.spectrum_csv_sink(SIZE, folder / "a.csv"))
    return graph, monitor


@pytest.mark.parametrize("strength", [0, 1])
def test_annotations_pass_the_official_validator(tmp_path, strength):
    validate = pytest.importorskip("sigmf.validate").validate
    scene = NOISE + strength * (tone(0, 30) + tone(100e3, 30, 200_000, 300_000))
    sink = {"description": 'a "roof"\\\n, größer', "format": "cs16"}
    logger(tmp_path, scene, sink, center_freq=433.92e6, tags=[time_tag(0, NOON)])[0].run()
    meta = json.loads((tmp_path / "a.sigmf-meta").read_text(encoding="utf-8"))
    validate(meta)
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "a.sigmf-meta"]
    assert meta["global"]["core:description"] == sink["description"]
    assert meta["global"]["core:datatype"] == "ci16_le"
    assert len(meta["annotations"]) == 2 * strength
    if strength:
        carrier, burst = meta["annotations"]
        assert (carrier["core:sample_start"], carrier["core:sample_count"]) == (0, LENGTH)
        assert carrier["gpufft:datetime"] == "2023-11-15T12:00:00.000000000Z"
        assert burst["core:freq_lower_edge"] < 434.02e6 < burst["core:freq_upper_edge"]
        assert meta["global"]["core:sample_rate"] == RATE
        assert meta["captures"] == [{"core:sample_start": 0, "core:frequency": 433.92e6}]


def test_each_tuning_has_a_capture_even_with_no_event(tmp_path):
    tunings = [(0, 1e8), (100_001, 2e8), (200_002, 3e8), (300_003, 2e8), (400_004, 5.8e9)]
    tags = [tag(start, "rx_freq", pmt.from_double(hz)) for start, hz in tunings]
    scene = NOISE + tone(0, 30, 150_000, 160_000) + tone(0, 30, 350_000, 360_000)
    logger(tmp_path, scene, tags=[*tags, time_tag(50_000, NOON)])[0].run()
    meta = json.loads((tmp_path / "a.sigmf-meta").read_text())
    assert [
        (each["core:sample_start"], each["core:frequency"]) for each in meta["captures"]
    ] == tunings
    assert [each["gpufft:peak_freq_hz"] for each in meta["annotations"]] == [2e8, 2e8]
    pytest.importorskip("sigmf.validate").validate(meta)


def test_events_in_any_order_end_up_sorted_and_bad_ones_are_left_out(tmp_path):
    path = tmp_path / "a.sigmf-meta"
    sink = gpufft.annotation_sink(path)
    graph = gr.top_block()
    graph.msg_connect(blocks.message_strobe(pmt.intern("no event"), 50), "strobe", sink, "events")
    graph.start()
    draw = random.Random(0)
    starts = []
    for batch, lateness in enumerate([10, 10, 3000, 200, 10_000]):
        for i in range(1000 * batch, 1000 * batch + 1000):
            starts.append(max(i - draw.randrange(lateness), 0))
            event = pmt.to_pmt({"sample_start": starts[-1], "sample_count": i})
            sink.to_basic_block()._post(pmt.intern("events"), event)
        until(lambda: path.read_text().count("sample_count") == len(starts))
    graph.stop()
    graph.wait()
    written = [(n["core:sample_start"], n["core:sample_count"]) for n in read_annotations(path)]
    assert written == sorted(zip(starts, range(5000)))
    assert sink.error() == ""


@pytest.mark.parametrize("attempt", range(4))
def test_stop_writes_what_is_still_open(tmp_path, attempt):
    graph, monitor = logger(tmp_path, NOISE + tone(0, 30) + tone(3e5, 30), repeat=True, rate=1e12)
    graph.start()
    until(lambda: monitor.rows() > 100)
    graph.stop()
    graph.wait()
    assert len(read_annotations(tmp_path / "a.sigmf-meta")) == 2
    assert len(read_log(tmp_path / "a.csv")) == 1


def test_lock_and_a_second_run_add_to_the_logs(tmp_path):
    graph, monitor = logger(tmp_path, NOISE + tone(0, 30), repeat=True, rate=1e12)
    for _ in range(2):
        graph.start()
        until(lambda: monitor.rows() > 500)
        graph.lock()
        graph.unlock()
        time.sleep(0.2)
        graph.stop()
        graph.wait()
    assert len(read_annotations(tmp_path / "a.sigmf-meta")) >= 4
    assert len(read_log(tmp_path / "a.csv")) == 4


SUPPORT = Path(__file__).parents[2] / "support"
LOGGER = """
import resource, sys
import numpy as np
from bursts import monitored
from gnuradio import gpufft
from signals import noise

folder, seconds, file_bytes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
index = np.arange(1 << 16)
scene = noise(1 << 16) + 3 * 1j**index * (index % 4096 < 512) + 3
graph, monitor = monitored(scene, size=64, rate=1024, repeat=True, limit=1024 * seconds)
detector = gpufft.burst_detector(64, max_duration_s=60)
csv = gpufft.spectrum_csv_sink(64, folder + "/a.csv")
notes = gpufft.annotation_sink(folder + "/a.sigmf-meta")
graph.connect(monitor, detector)
graph.connect(monitor, csv)
graph.msg_connect(detector, "events", notes, "events")
graph.run()
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(csv.error(), notes.error(), peak.split()[1], sep="\\n")
"""


def start_logger(folder, seconds, file_bytes=1 << 40):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-c", LOGGER, folder, str(seconds), str(file_bytes)]
    # An inherited stderr may be a file, where the limit would swallow the report of a crash.
    return subprocess.Popen(
        command, cwd=SUPPORT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_killed_process_leaves_files_that_open(tmp_path, seed):
    meta, csv = tmp_path / "a.sigmf-meta", tmp_path / "a.csv"
    with start_logger(tmp_path, 10**9) as process:
        try:
            until(lambda: meta.exists() and meta.stat().st_size > 1000)
            time.sleep(random.Random(seed).uniform(0, 0.5))
        finally:
            process.kill()
    assert read_annotations(meta)
    # Linux can end a write where it crosses a page. Opening to append mends that.
    size = csv.stat().st_size
    gpufft.spectrum_csv_sink(64, csv, append=True)
    assert csv.stat().st_size == size or size % os.sysconf("SC_PAGESIZE") == 0
    assert set(np.diff([line[0] for line in read_log(csv)])) == {1}


def test_files_that_cannot_grow_are_errors_and_stay_whole(tmp_path):
    process = start_logger(tmp_path, 600, 1000)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 0, output
    csv_error, notes_error, _ = output.splitlines()[-3:]
    assert "a.csv: File too large" in csv_error
    assert "a.sigmf-meta: File too large" in notes_error
    assert len(read_log(tmp_path / "a.csv")) == 1
    assert len(read_annotations(tmp_path / "a.sigmf-meta")) <= 2
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "a.sigmf-meta"]


def test_a_device_that_fails_ends_the_flowgraph_with_the_reason():
    graph, monitor = monitored(NOISE, repeat=True)
    sink = gpufft.spectrum_csv_sink(SIZE, "/dev/full", overwrite=True)
    graph.connect(monitor, sink)
    graph.run()
    assert "No space left" in sink.error()


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan keeps freed memory")
def test_memory_is_the_same_after_a_day_as_after_an_hour(tmp_path):
    hour, day = (
        int(start_logger(tmp_path / str(s), s).communicate(timeout=300)[0].split()[-1])
        for s in (3600, 86400)
    )
    assert (tmp_path / "86400" / "a.csv").stat().st_size > 40e6
    assert day - hour < 16 * 1024
