# SPDX-License-Identifier: GPL-3.0-or-later
"""bench/recording.py compares like with like, and gives no figure for a wrong answer."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks
from gui_support import load
from pytest import approx
from scipy.signal import get_window, welch

SCRIPT = Path(__file__).parents[2] / "bench/recording.py"
script = load(SCRIPT)
PIECES = 10
SAMPLES = PIECES * script.PIECE_SAMPLES
GIB = 2 * SAMPLES / 2**30


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    made = tmp_path_factory.mktemp("recording") / "noise.cs8"
    script.write_recording(made, PIECES)
    return made


@pytest.fixture(scope="module")
def answer(path):
    return script.run_command(path, SAMPLES, "cpu")


def test_stock_computes_the_commands_spectrum_and_counts_each_sample_once(path, answer):
    size, row_samples = answer["fft_size"], 128 * answer["fft_size"]
    sink = blocks.vector_sink_f(size)
    graph, samples_done = script.stock_welch(blocks.file_source(2, str(path)), sink)
    graph.run()
    assert samples_done() == approx(SAMPLES, abs=row_samples)

    counts = np.fromfile(path, np.int8, 2 * row_samples + size)
    window = get_window(answer["window"], size, fftbins=False)
    options = {"detrend": False, "return_onesided": False, "scaling": "spectrum"}
    _, power = welch(
        (counts / 128).view(complex), 1, window, size, size * answer["overlap"], **options
    )
    summed = np.array(sink.data()[:size])
    assert summed / (256 * window.sum() ** 2) == approx(np.fft.fftshift(power), rel=1e-4)


def measure(monkeypatch, folder, answers):
    """The figures, when the command gives these answers and stock does 1 MS/s."""
    left = iter(answers)
    (path := folder / "unread").touch()
    os.truncate(path, 2 * SAMPLES)
    monkeypatch.setattr(script, "write_recording", lambda *_: None)
    monkeypatch.setattr(script, "run_command", lambda *_: next(left))
    monkeypatch.setattr(script, "stock_rate", lambda *_: 1e6)
    return script.measure(path, GIB, "cpu", len(answers) - 1)


def test_the_figures_are_those_of_the_median_run(answer, monkeypatch, tmp_path):
    runs = [(9, 10), (8, 50), (1, 70), (2, 60)]
    answers = [answer | {"elapsed_s": s, "wall_s": s + 1, "rss_mib": mib} for s, mib in runs]
    figures = measure(monkeypatch, tmp_path, answers)
    assert (figures["samples_per_s"], figures["times_stock"]) == (SAMPLES / 2, SAMPLES / 2e6)
    assert (figures["wall_s"], figures["file_gib"]) == (3, GIB)
    assert (figures["peak_memory_mib"], figures["peak_memory_at_a_tenth_mib"]) == (70, 10)


@pytest.mark.parametrize(
    "key, error",
    [
        ("samples", -4096),
        ("noise_floor", 0.5),
        ("level", -0.5),
        ("sample_start", -script.PIECE_SAMPLES),
        ("freq_lower_hz", 1e6),
        ("freq_upper_hz", -1e6),
    ],
)
def test_a_wrong_answer_in_any_run_gives_no_figure(answer, monkeypatch, tmp_path, key, error):
    def spoiled(fields):
        return fields | ({key: fields[key] + error} if key in fields else {})

    wrong = spoiled(answer) | {"bursts": [spoiled(burst) for burst in answer["bursts"]]}
    with pytest.raises(SystemExit, match="wrong result"):
        measure(monkeypatch, tmp_path, [answer, answer, wrong])


def test_it_prints_only_its_figures_and_leaves_no_file(tmp_path):
    flags = ["--gib", str(GIB), "--runs", "1", "--device", "cpu", "--folder", tmp_path, "--json"]
    figures = json.loads(subprocess.check_output([sys.executable, SCRIPT, *flags]))
    assert (figures["device"], figures["file_gib"]) == ("cpu", GIB)
    assert figures["stock_samples_per_s"] > 0
    assert not list(tmp_path.iterdir())


def test_it_times_a_file_that_exists_and_leaves_it(path):
    flags = ["--file", path, "--format", "ci16_be", "--runs", "2", "--device", "cpu", "--json"]
    figures = json.loads(subprocess.check_output([sys.executable, SCRIPT, *flags]))
    assert (figures["file_gib"], len(figures["samples_per_s_each"])) == (GIB, 2)
    assert path.stat().st_size == 2 * SAMPLES
