# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands on a live pipe, while their outputs are moved or cannot grow."""

import os
import resource
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from command_runner import COMMAND, gpufft
from gnuradio.gpufft import open_recording, open_store
from graphs import PATIENCE_S, until
from mishaps import files_limited_to, parent_removed, parent_renamed, removed, renamed
from signals import noise

RATE = 8192
FLAGS = f"--format cf32 --rate {RATE} --center 100M --time 2026-03-01T12:00:00Z --device cpu"
FLAGS += " --fft-size 64 --average 4"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


def with_a_burst(seed):
    """Three seconds."""
    x = 0.01 * noise(3 * RATE, seed=seed)
    x[RATE : RATE + 2048] += 0.1 * 1j ** np.arange(2048)
    return x.astype(np.complex64).tobytes()


@contextmanager
def running(line):
    """It must end well at the end of its input."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *f"{line} - {FLAGS}".split()], bufsize=0, **pipes) as process:
        try:
            yield process
            errors = process.communicate(timeout=PATIENCE_S)[1]
            assert process.returncode == 0, errors
        finally:
            process.kill()


@contextmanager
def disk_full(process):
    usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, usual[1]))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)


def recordings(folder):
    return sorted(Path(folder).resolve().glob("*.sigmf-meta"))


def stamps(path):
    with suppress(FileNotFoundError):
        return [int(line[18:20]) for line in Path(path).read_text().split("\n")[:-1]]


@pytest.mark.parametrize("mishap", [renamed, removed])
def test_a_sensor_records_and_links_under_the_name_that_it_was_given(mishap):
    with running("watch --store s.db --out data") as process:
        process.stdin.write(with_a_burst(0))
        until(lambda: recordings("data"))
        moved = mishap(Path("data"))
        process.stdin.write(with_a_burst(1))
    with open_store("s.db") as store:
        _, second = store.events()
        assert recordings("data") == [store.recording(second.id)]
    with open_recording(recordings("data")[0]) as recording:
        assert recording.captures[0].time == pytest.approx(second.time, abs=0.02)
    assert not moved or len(recordings(moved)) == 1


@pytest.mark.parametrize("mishap", [parent_renamed, parent_removed])
def test_spectrum_writes_its_outputs_where_it_was_told(mishap):
    with running("spectrum --csv data/a.csv --npz data/a.npz") as process:
        process.stdin.write(with_a_burst(0) + bytes(8 * 512))
        until(lambda: stamps("data/a.csv") == [0, 1, 2])
        mishap(Path("data/a.csv"))
        process.stdin.write(with_a_burst(1))
    assert stamps("data/a.csv") == [3, 4, 5, 6] and len(np.load("data/a.npz")["mean"]) == 64


def await_warning(process):
    assert any(b"File too large" in line and b"tried again" in line for line in process.stderr)


def test_the_log_of_a_pipe_outlasts_a_full_disk():
    with running("spectrum --csv a.csv") as process:
        with disk_full(process):
            process.stdin.write(with_a_burst(0))
            await_warning(process)
        process.stdin.write(with_a_burst(1))
    assert stamps("a.csv") == list(range(6))


def test_the_bursts_of_a_pipe_outlast_a_full_disk():
    with running("extract --out data") as process:
        with disk_full(process):
            process.stdin.write(with_a_burst(0))
            await_warning(process)
        process.stdin.write(with_a_burst(1))
    assert (len(recordings("data")), len(os.listdir("data"))) == (2, 4)


def test_a_burst_that_cannot_be_written_costs_no_other():
    long = np.frombuffer(with_a_burst(0), np.complex64).copy()
    long[RATE : 2 * RATE] += 0.1 * 1j ** np.arange(RATE)
    Path("in.cf32").write_bytes(long.tobytes() + with_a_burst(1))
    with files_limited_to(30_000):
        status, out, err = gpufft(
            "extract", "in.cf32", "--out=data", "--min-width=4k", *FLAGS.split()
        )
    assert (status, len(out.splitlines()), len(os.listdir("data"))) == (1, 1, 2)
    assert "File too large" in err and "1 burst(s) were left out" in err
