# SPDX-License-Identifier: GPL-3.0-or-later
"""Times calls, and reads this process's memory."""

import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

RUNS = 10

Run = Callable[[int], float]
"""Does some work a given number of times, and returns the seconds that took."""


def clocked(work: Callable[[int], object]) -> Run:
    def run(repeats: int) -> float:
        began = time.perf_counter()
        work(repeats)
        return time.perf_counter() - began

    return run


def time_runs(run: Run, seconds: float) -> list[float]:
    """Seconds for one repeat, in each of ten runs that together last at least `seconds`."""
    run_s = seconds / RUNS
    run(1)
    repeats = 1
    while (elapsed_s := run(repeats)) < run_s:
        repeats = min(math.ceil(1.2 * repeats * run_s / max(elapsed_s, 1e-9)), 100 * repeats)
    return [s / repeats for s in [elapsed_s, *(run(repeats) for _ in range(RUNS - 1))]]


def median_s(run: Run, seconds: float) -> float:
    return statistics.median(time_runs(run, seconds))


def host_mib() -> dict[str, float]:
    """PSS counts a ring once, though it is mapped twice; RSS counts it twice."""
    lines = Path("/proc/self/smaps_rollup").read_text().splitlines()[1:]
    kib = {name: int(value) for name, value, *_ in map(str.split, lines)}
    return {"pss": kib["Pss:"] / 1024, "rss": kib["Rss:"] / 1024}
