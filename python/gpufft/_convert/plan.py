# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the blocks to swap, and says why others stay. See docs/reference/converter.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from . import known
from .costs import Costs
from .edits import Insertion, edited
from .glances import glances, glancing
from .graph import Graph, reach
from .rates import Rate, rates
from .saved import Saved


@dataclass(frozen=True)
class Conversion:
    """Blocks go by name, in the file's order."""

    graph: Graph
    rates: dict[str, Rate]
    swapped: list[str]
    on_gpu: set[str]
    """Those of ours, old or new, that use a GPU if there is one."""
    glances: list[Insertion]
    obstacles: dict[str, str]
    """The stock blocks that hold the flowgraph back, each with why it stays."""
    idle: dict[str, str]
    """Those that stay beside an obstacle, since their twins would gain nothing there."""
    slow: list[str]

    def text(self) -> str:
        blocks = self.graph.blocks
        open_ = (name for name in self.swapped if "device" not in blocks[name].parameters)
        on_cpu = [name for name in open_ if name not in self.on_gpu]
        return edited(self.graph.saved, self.swapped, on_cpu, self.glances)


def plan(saved: Saved, is_hier_block: Callable[[str], bool]) -> Conversion:
    graph = Graph(saved)
    found, displays = rates(graph), glancing(graph)
    costs = Costs(graph, found, displays)
    looped = _looped(graph)
    stock = [name for name in graph.blocks if not graph.is_ours(name)]
    reasons = {name: _why_not(graph, name, name in looped, is_hier_block) for name in stock}
    obstacles = {
        name: reason
        for name, reason in reasons.items()
        if reason and not graph.is_end(name) and not costs.is_slow(name)
    }

    chosen: set[str] = set()
    idle: dict[str, str] = {}
    # A glance belongs to its display, so it draws no block into a second conversion.
    movable = (name for name in graph.blocks if not (reasons.get(name) or graph.is_glance(name)))
    for group in graph.groups(movable):
        beside = (each for name in group for each in graph.neighbours(name) if each in obstacles)
        computing = [name for name in group if costs.computes(name)]
        is_light = len(computing) <= 1 and not any(map(costs.work, computing))
        # A block that GNU Radio has renamed cannot stay.
        if any(graph.is_ours(name) or graph.blocks[name].id in known.RENAMED for name in group):
            chosen.update(group)
        elif is_light and (obstacle := next(beside, "")):
            idle |= dict.fromkeys(group, f"stays, since its twin would gain nothing by {obstacle}")
        elif not all(map(costs.is_slow, group)) or _lies_between_ends(graph, group):
            chosen.update(group)

    swapped = [name for name in stock if name in chosen]
    on_gpu = costs.on_gpu(set(swapped))
    left = [name for name in stock if name not in chosen and not graph.is_end(name)]
    return Conversion(
        graph,
        found,
        swapped,
        on_gpu,
        list(glances(graph, displays, found, on_gpu)),
        obstacles,
        idle={name: idle[name] for name in left if name in idle and not costs.is_slow(name)},
        slow=[name for name in left if costs.is_slow(name)],
    )


def _lies_between_ends(graph: Graph, group: list[str]) -> bool:
    beside = {each for name in group for each in graph.neighbours(name)}.difference(group)
    return all(map(graph.is_end, beside)) and not all(map(graph.is_end, group))


def _looped(graph: Graph) -> set[str]:
    """The blocks between one that acts on messages and the sender of those, further down."""
    messages = [pair for pair in graph.messages if not graph.is_a(pair[0], known.DISPLAYS)]
    onward, back = defaultdict(list), defaultdict(list)
    for sender, receiver in [*messages, *((a, b) for (a, _), (b, _) in graph.streams)]:
        onward[sender].append(receiver)
        back[receiver].append(sender)
    looped: set[str] = set()
    for sender, receiver in messages:
        if receiver in graph.blocks and not graph.is_end(receiver):
            upstream = reach([sender], back.__getitem__)
            looped |= reach([receiver], onward.__getitem__).intersection(upstream)
    return looped


def _why_not(graph: Graph, name: str, is_looped: bool, is_hier_block: Callable[[str], bool]) -> str:
    """Why a stock block cannot be swapped, if it cannot."""
    key, twin = graph.kind(name), graph.twin(name)
    if not twin:
        if is_hier_block(key):
            return f"is a hier block; convert {key}.grc too"
        return known.first_match(known.ADVICE, key) or f"has no twin ({key})"
    if is_looped:
        return "stays, since it is in a feedback loop, which a batch would delay"
    lack = _lack(graph, name, twin)
    return lack and f"stays, since {lack}"


def _lack(graph: Graph, name: str, twin: known.Swap) -> str:
    options = graph.saved.options
    if options.get("output_language") == "cpp":
        return "its twin generates only Python, and the flowgraph's output language is C++"
    if "gpufft" in graph.saved.blocks or options.get("id") == "gpufft":
        return "its twin imports gpufft, and the flowgraph uses that as an id; rename it"
    for key, offered in twin.options.items():
        if (value := graph.blocks[name].parameters.get(key, twin.defaults[key])) not in offered:
            return f"its {key} is {value}, and its twin takes only {' or '.join(offered)}"
    most = known.MAX_INPUTS if twin.inputs is None else twin.inputs
    # GNU Radio 3.7 numbered its message ports too, and a source has only those.
    if 0 < most < len(graph.inputs[name]):
        return f"its twin takes at most {most} input" + "s" * (most > 1)
    for condition, words in twin.lacks.items():
        if graph.value(name, condition):
            return f"its twin {words}"
    broken = (rule for rule in twin.asserts if graph.value(name, rule) is False)
    return next((f"its twin needs {rule}" for rule in broken), "")
