# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the cases, runs them, and reports each as it ends."""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import platform
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gnuradio import gpufft, gr

from . import SUITES
from .report import HEADING, RATE_UNITS, Report, Row, lines
from .setting import CORES, Case, NoGpu, Setting, describe

SHORT_TABLE = re.compile(
    r"^(fft/(4096|65536)|flowgraph/spectrometer|monitor/cs8|filter/(4095|channelizer)|study/one-frame)$"
)

SHARES_OF_CUDA = {
    r"fft/(1000|4096|65536)|filter/\d+|channels/\d+": 0.85,
    r"monitor/cs8|detector/.*|flowgraph/spectrometer": 0.8,
}
"""What OpenCL should reach on a GPU that has both."""


@contextmanager
def only_errors_logged() -> Iterator[None]:
    """GNU Radio logs to standard output, and would break up the table."""
    level = gr.logging().default_level()
    gr.logging().set_default_level(gr.log_levels.err)
    try:
        yield
    finally:
        gr.logging().set_default_level(level)


def resolve_device(name: str) -> str:
    """The device that blocks get for this name."""
    return gpufft.Transform(1, device=name).device()


def _cases_of(suite: str) -> dict[str, Case]:
    cases: dict[str, Case] = importlib.import_module(f".suites.{suite}", __package__).CASES
    return cases


def _cases(suites: list[str], only: re.Pattern[str] | None, device: str) -> list[str]:
    pattern = only or (None if suites else SHORT_TABLE)
    chosen = dict.fromkeys(suite for group in suites or ["all"] for suite in SUITES[group])
    names = [f"{suite}/{name}" for suite in chosen for name in _cases_of(suite)]
    names = [name for name in names if not pattern or pattern.search(name)]
    if device != "cpu":
        return names
    # On the CPU such a case would only repeat its twin.
    return [
        name for name in names if "/cpu/" not in name or name.replace("/cpu/", "/") not in names
    ]


def _machine(setting: Setting) -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    described = {device.name: device.description for device in gpufft.devices()}
    machine = {
        "device": setting.device,
        "description": described.get(setting.device, ""),
        "cpu": model[1] if model else platform.machine(),
        "cores": CORES,
        "gnuradio": gr.version(),
        "seconds": setting.seconds,
        "keywords": setting.keywords,
    }
    if setting.cuda_device:
        ways = {"up": (True, False), "down": (False, True), "both": (True, True)}
        machine["bus_gb_per_s"] = {
            name: max(setting.cuda.bus_rates(up=up, down=down)) / 1e9
            for name, (up, down) in ways.items()
        }
    return machine


def _print_heading(machine: dict[str, Any]) -> None:
    print("{device}: {description}\n{cpu}, {cores} cores; GNU Radio {gnuradio}".format(**machine))
    if bus := machine.get("bus_gb_per_s"):
        print(
            "Bus in GB/s: {up:.1f} up, {down:.1f} down, {both:.1f} each way at once".format(**bus)
        )
    print(f"\n{HEADING}", flush=True)


def _beside_cuda(name: str, case: Case, row: Row, setting: Setting) -> None:
    """Runs a case of speed or of CPU time again, on the same GPU through the other back end."""
    device = setting.cuda_device
    if device and row.device.startswith("opencl") and row.unit in (*RATE_UNITS, "cores", "us"):
        shares = (share for names, share in SHARES_OF_CUDA.items() if re.fullmatch(names, name))
        theirs = case(replace(setting, device=device, peers=False))
        row.compare("ours, through CUDA", theirs.value or 0, next(shares, None))


@only_errors_logged()
def _run_case(setting: Setting, name: str) -> Row | None:
    suite, _, rest = name.partition("/")
    case = _cases_of(suite)[rest]
    try:
        row = case(setting)
        _beside_cuda(name, case, row, setting)
    except NoGpu:
        return None
    except Exception as fault:
        return Row(failure=describe(fault))
    return row


def _rows(setting: Setting, names: list[str], jobs: int) -> Iterator[Row | None]:
    if jobs == 1:
        yield from map(partial(_run_case, setting), names)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as processes:
        yield from processes.map(partial(_run_case, setting), names)


def _measure(setting: Setting, names: list[str], jobs: int, saved: Path | None) -> Report:
    report = Report(_machine(setting))
    if saved:
        report.save(saved)
    _print_heading(report.machine)
    for row, name in zip(_rows(setting, names, jobs), names):
        if not row:
            continue
        report.rows[name] = row
        print(*lines(name, row), sep="\n", flush=True)
        if saved:
            report.save(saved)
    return report


@only_errors_logged()
def run_and_report(args: argparse.Namespace) -> int:
    # Before any measuring, so that a missing matplotlib or a bad folder costs no time.
    if args.plots:
        from . import plots

        args.plots.mkdir(parents=True, exist_ok=True)
    if args.load:
        report = Report.load(args.load)
        _print_heading(report.machine)
        for name, row in report.rows.items():
            print(*lines(name, row), sep="\n")
    else:
        device = resolve_device(args.device)
        cases = _cases(args.suites, args.only, device)
        if not cases:
            print(f"gpufft bench: --only {args.only.pattern} matches no case", file=sys.stderr)
            return 2
        peers = not args.no_peers
        setting = Setting(device, args.seconds, peers, args.cupy_python, args.tiny, dict(args.set))
        report = _measure(setting, cases, args.jobs, args.json)
    print("", *report.verdict(), sep="\n")
    if args.plots:
        plots.draw(report, args.plots)
    return int(any(row.failed() for row in report.rows.values()))
