# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures that earlier work would spoil, each taken in a process of its own."""

import dataclasses
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from gnuradio import fft, gpufft

from . import flowgraphs, jobs
from .graph import Graph
from .setting import Setting
from .timing import host_mib


def used_mib(setting: Setting) -> dict[str, float]:
    """Host and device memory, each counted from a zero of its own."""
    free_bytes = setting.cuda.free_bytes() if setting.cuda_device else 0
    return {**host_mib(), "device": -free_bytes / 2**20}


def construction(setting: Setting, size: int) -> float:
    """Seconds, the driver's start among them."""
    window = jobs.window(size)
    began = time.perf_counter()
    _block = gpufft.fft_vcc(size, True, window, True, **setting.options())
    return time.perf_counter() - began


def stock_construction(_: Setting, size: int) -> float:
    """Seconds, with no wisdom from earlier runs."""
    window = jobs.window(size)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_CACHE_HOME=home)
        began = time.perf_counter()
        fft.fft_vcc(size, True, window, True)
        return time.perf_counter() - began


def memory(setting: Setting, size: int) -> list[dict[str, float]]:
    """What a first and a second running block add, with their rings, to a bare CUDA context."""
    graphs = [Graph(jobs.spectra(size)) for _ in range(2)]
    added = []
    with ExitStack() as stack:
        for count, graph in enumerate(graphs, 1):
            before = used_mib(setting)
            graph.through(gpufft.fft_vcc(size, True, jobs.window(size), True, **setting.options()))
            stack.enter_context(graph.running())
            graph.warm_up()
            graph.await_output()
            after = used_mib(setting)
            added.append({"block": count, **{f"{k}_mib": after[k] - before[k] for k in after}})
    for graph in graphs:
        graph.check()
    return added


def thirty_blocks(setting: Setting, size: int) -> float:
    """The MiB of device memory that they add to a bare CUDA context while they run."""
    before, graph = used_mib(setting), Graph(flowgraphs.THIRTY_BLOCKS.job(size))
    flowgraphs.THIRTY_BLOCKS.connect(flowgraphs.Kit(setting), graph, size)
    with graph.running():
        graph.warm_up()
        graph.await_output()
        added = used_mib(setting)["device"] - before["device"]
    graph.check()
    return added


@functools.cache
def measure(figure: Callable[[Setting, int], Any], setting: Setting, size: int) -> Any:
    """Calls one of this module's functions in a new process."""
    request = json.dumps([figure.__name__, dataclasses.asdict(setting), size])
    command = [sys.executable, "-m", __name__, request]
    child = subprocess.run(command, capture_output=True, text=True, check=False)
    if child.returncode:
        raise RuntimeError(child.stderr.strip().rpartition("\n")[2] or f"status {child.returncode}")
    return json.loads(child.stdout.splitlines()[-1])


if __name__ == "__main__":
    name, fields, fft_size = json.loads(sys.argv[1])
    print(json.dumps(globals()[name](Setting(**fields), fft_size)))
