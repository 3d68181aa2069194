# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmarks run, and report honestly. Nothing here judges a speed."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from gnuradio import blocks, gpufft
from gnuradio.gpufft import _bench
from gnuradio.gpufft._bench import jobs
from gnuradio.gpufft._bench.graph import Graph
from gnuradio.gpufft._bench.report import Report, Row

QUICK = ["--device", "cpu", "--tiny", "--seconds", "0.01"]


def bench(*arguments):
    parser = argparse.ArgumentParser()
    _bench.add_arguments(parser)
    return _bench.run(parser.parse_args([str(argument) for argument in arguments]))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "all.json"
    bench("all", *QUICK, "--json", path)
    return path


def test_every_suite_gives_checked_figures(saved):
    rows = Report.load(saved).rows
    assert {name: row for name, row in rows.items() if row.failed()} == {}
    assert {name.split("/")[0] for name in rows} == set(_bench.SUITES["all"])
    del rows["flowgraph/command"]  # It checks its floor, and gives no error.
    for name, row in rows.items():
        if row.unit == "GS/s" and name.startswith("twins/"):
            assert 0 <= row.error < 2e-3, name  # Beside stock, which it may equal.
        elif row.unit == "GS/s":
            # These errors are in the frequencies of bursts that are over 2% of the band wide.
            assert 0 < row.error < (0.02 if name.startswith(("detector", "finder")) else 1e-4), name


def test_saved_figures_are_drawn(saved, tmp_path):
    pytest.importorskip("matplotlib")
    assert bench("--load", saved, "--plots", tmp_path) == 0
    assert len(list(tmp_path.glob("*.png"))) == 5


def test_a_failing_case_is_reported_and_the_rest_go_on(tmp_path, capsys):
    path = tmp_path / "figures.json"
    only = ["--only", "fft/4096|1d/numpy", "--no-peers"]
    assert bench(*QUICK, *only, "--set", "ring_bites=1", "--json", path) == 1
    rows = json.loads(path.read_text())["rows"]
    assert "FAILED" in capsys.readouterr().out
    assert rows["fft/4096"]["failure"]
    assert rows["transform/1d/numpy"]["value"] > 0
    assert rows["transform/1d/numpy"]["comparisons"] == []


def test_a_wrong_output_gives_no_figure():
    graph = Graph(jobs.spectra(64)).through(gpufft.fft_vcc(64, True, [], True, device="cpu"))
    with pytest.raises(RuntimeError, match="wrong output"):
        graph.measure(0.01)


def test_the_source_is_right_when_asked_for_little_at_a_time():
    job = jobs.Job(lambda samples, first: samples(first, 20000), 0, 1, 1, checked_items=20000)
    graph = Graph(job).through(blocks.copy(8))
    graph.source.set_max_noutput_items(37)
    assert graph.measure(0.01).error == 0


def test_the_verdict_names_where_the_cpu_wins():
    rows = {}
    for name, ours, unit in [("fast", 4, "GS/s"), ("slow", 1, "GS/s"), ("late", 4, "us")]:
        rows[name] = Row(ours, unit, device="cuda:0")
        rows[name].compare("stock", 2, 1 if name == "slow" else None, on_cpu=True)
    assert list(Report({"device": "cuda:0"}, rows).verdict()) == [
        "The CPU wins at:",
        "  slow: stock",
        "  late: stock",
        "Short of a target: slow",
    ]


@pytest.mark.parametrize(
    "arguments",
    [["fff"], ["--seconds", "0"], ["--seconds", "nan"], ["--only", "("], ["--set", "ring_bytes"]],
)
def test_a_wrong_call_is_refused_by_name(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        bench(*arguments)
    assert arguments[0] in capsys.readouterr().err.splitlines()[-1]


def test_every_endurance_part_passes():
    script = Path(__file__).parents[2] / "bench" / "endurance.py"
    command = [sys.executable, script, *QUICK, "--seconds", "0.1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("passed") == 7


def test_forgetting_plans_leaves_stock_able_to_read_its_wisdom(tmp_path):
    env = {**os.environ, "HOME": str(tmp_path), "GR_CONF_LOG_LOG_FILE": "stdout"}
    stock = "from gnuradio import fft; fft.fft_vcc(64, True, [])"
    forget = "from gnuradio.gpufft._bench import _native; _native.forget_wisdom()"
    for code in (stock, f"{forget}; {stock}"):
        said = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
        assert "wisdom" not in said
