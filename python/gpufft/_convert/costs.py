# SPDX-License-Identifier: GPL-3.0-or-later
"""What blocks cost the CPU, and so which of them are slow, and which twins a GPU would help."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from . import known
from .expressions import positive
from .graph import Graph
from .rates import UNLIMITED, Rate
from .saved import Port

# Fitted to chains of one and of six gains, paced at 2 and 20 MS/s in packets of 1 ms. There a twin
# takes about half of stock's CPU time on either device, so the choice is between the devices.
# Seconds of CPU time for each sample: in a light block on the CPU, and to cross the bus.
LIGHT_S = 3.4e-9
CROSSING_S = 1.2e-9
# Shares of a core, however slow the stream is: for a twin on each device, and for a crossing.
CPU_TWIN_SHARE = 0.007
GPU_TWIN_SHARE = 0.015
CROSSING_SHARE = 0.002
# A multiply-add on the CPU, and the most that a twin spends on a sample, as it can filter by FFT.
MULTIPLY_ADD_S = 1e-10
MOST_TWIN_S = 7e-9
# These are estimates, so a GPU must be this many times cheaper.
MARGIN = 1.5
# The multiply-adds of a filter whose taps cannot be counted.
USUAL_WORK = 64

# Any stock block keeps up with this rate, and from about twice as much a GPU matters to most.
EASY_RATE = 5e6
HIGH_RATE = 10e6
# A slow branch has this many times fewer samples than the fastest: if paced, and if not.
SLOW_PACED = 4
SLOW_UNPACED = 16

# Up to the first rate a glance passes every sample. From the second, Qt is a brake.
GLANCE_PASSES_RATE = 4e6
DISPLAY_BRAKES_RATE = 100e6


class Costs:
    def __init__(self, graph: Graph, rates: Mapping[str, Rate], glancing: Collection[str]) -> None:
        self._graph, self._rates = graph, rates
        self._thinned = {name for name in glancing if rates[name].taken > GLANCE_PASSES_RATE}
        self._stock = {
            name: rate.higher * LIGHT_S + rate.taken * self.work(name) * MULTIPLY_ADD_S
            for name, rate in rates.items()
        }
        self._on_cpu = {
            name: CPU_TWIN_SHARE + min(self._stock[name], rate.higher * MOST_TWIN_S)
            for name, rate in rates.items()
        }
        paced = [rate.higher for rate in rates.values() if rate.pace == "paced"]
        self._fastest_paced = max(paced, default=0)
        self._readers: dict[Port, list[str]] = defaultdict(list)
        self._ports: dict[str, list[Port]] = defaultdict(list)
        for port, (reader, _) in graph.streams:
            self._readers[port].append(reader)
            self._ports[reader].append(port)
            self._ports[port[0]].append(port)

    def work(self, name: str) -> float:
        """Stock's multiply-adds for each sample in, or 0 for a light block."""
        twin = self._graph.twin(name)
        return (
            positive(self._graph.value(name, twin.work)) or USUAL_WORK if twin and twin.work else 0
        )

    def computes(self, name: str) -> bool:
        """It does more than move items."""
        twin = self._graph.twin(name)
        is_shape = twin and twin.kind == "Shape"
        return not (is_shape or self._graph.is_a(name, known.ON_HOST, r"glance|blocks_null_\w+"))

    def is_slow(self, name: str) -> bool:
        """It gets few of the samples, and stock surely keeps up with them."""
        rate, share = self._rates[name], self._stock[name]
        if rate.pace != "paced":
            return share <= UNLIMITED / SLOW_UNPACED * LIGHT_S
        return rate.higher <= self._fastest_paced / SLOW_PACED and share <= EASY_RATE * LIGHT_S

    def on_gpu(self, swapped: Collection[str]) -> set[str]:
        """The blocks that should use a GPU. Where a file names a block's device, that holds."""
        graph = self._graph
        ours = {name for name in graph.blocks if name in swapped or graph.is_ours(name)}
        open_ = {
            name
            for name in swapped
            if not graph.is_ours(name) and "device" not in graph.blocks[name].parameters
        }
        hosts = {name for name in ours if graph.is_a(name, known.ON_HOST)}
        fixed = {
            name
            for name in ours - open_
            if graph.blocks[name].parameters.get("device", "").strip("'\" ") != "cpu"
        }
        gpu = (fixed | open_) - hosts
        # Groups that read one stream share its upload, so each is judged with the others in place.
        for group in graph.groups(open_ - hosts):
            options = [set(group), set(), *self._faster_parts(group)]
            if not any(map(self.computes, group)) and not self._beside(group, fixed - hosts):
                options = [set()]
            gpu.difference_update(group)
            gpu |= min(options, key=lambda option: self._total(group, gpu | option))
        if self._total(open_, gpu) >= self._total(open_, fixed - hosts):
            gpu = fixed - hosts
        return gpu | {name for name in hosts if self._beside([name], gpu)} & (open_ | fixed)

    def _faster_parts(self, group: list[str]) -> list[set[str]]:
        """Behind a decimator, a paced stream may be too slow for a launch to pay."""
        rates = {name: self._rates[name].higher for name in group}
        if self._rates[group[0]].pace != "paced":
            return []
        limits = sorted(set(rates.values()))[1:]
        return [{name for name in group if rates[name] >= limit} for limit in limits]

    def _beside(self, names: list[str], others: set[str]) -> bool:
        return any(not others.isdisjoint(self._graph.neighbours(name)) for name in names)

    def _total(self, names: Collection[str], gpu: set[str]) -> float:
        """The share of a core that these blocks and their streams take, with those on a GPU."""
        shares = (MARGIN * GPU_TWIN_SHARE if name in gpu else self._on_cpu[name] for name in names)
        total = math.fsum(shares)
        for port in sorted({port for name in names for port in self._ports[name]}):
            writer = port[0]
            across = {name for name in self._readers[port] if (name in gpu) != (writer in gpu)}
            if across:
                samples = self._rates[writer].given if across - self._thinned else 0
                total += MARGIN * (CROSSING_SHARE + samples * CROSSING_S)
        return total
