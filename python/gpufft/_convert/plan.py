# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the blocks to swap, and says why others stay. See docs/reference/converter.md."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable
from dataclasses import dataclass

from . import known
from .saved import Block, Saved
from .streams import reach, streams

# A stock FFT keeps up with a converted flowgraph if it gets less than this share of the samples.
SLOW = 16


@dataclass(frozen=True)
class Conversion:
    """Blocks by name, in the file's order, each with what there is to say of it."""

    has_fft: bool
    swapped: dict[str, str]
    limits: dict[str, str]
    slow: dict[str, str]


def plan(saved: Saved, is_hier_block: Callable[[str], bool]) -> Conversion:
    graph = _Graph(saved)
    fast = graph.fast_ffts()
    slow_ffts = graph.ffts - fast
    path, side = (each - slow_ffts for each in graph.full_rate(fast))
    chosen = graph.paying(path, fast)
    behind = reach(path | side, graph.outputs.__getitem__) | slow_ffts

    result = Conversion(bool(graph.ffts), {}, {}, {})
    for name, block in graph.blocks.items():
        if block.id.startswith(known.PREFIX) or block.id in known.PADS:
            continue
        if name in chosen:
            small = graph.number(block, "maxoutbuf", 0) != 0
            hint = "; its Max Output Buffer may keep batches small, so set that to 0"
            result.swapped[name] = f"is now {known.PREFIX}{block.id}{hint * small}"
        elif name in path or name in side or (name not in behind and block.id in known.REPLACED):
            result.limits[name] = graph.why_left(block, name in side, is_hier_block)
        elif name in slow_ffts:
            result.slow[name] = "gets far fewer samples than another FFT"
        elif name in behind and block.id in known.SWAPS:
            result.slow[name] = "is behind a block that lowers the rate"
    return result


def _kind(block: Block) -> str:
    """The same before and after a swap, so that a second conversion makes the same choices."""
    return block.id.removeprefix(known.PREFIX)


def _is_fft(block: Block) -> bool:
    if swap := known.SWAPS.get(_kind(block)):
        return swap.is_fft
    return block.id.startswith(known.PREFIX) and _kind(block) in known.OWN_FFTS


class _Graph:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self.inputs, self.outputs = streams(saved)
        self.blocks = {name: saved.blocks[name] for name in self.inputs}
        self.ffts = {name for name, block in self.blocks.items() if _is_fft(block)}
        self.cuts = {name: self.decimation(block) for name, block in self.blocks.items()}
        self.wired_inputs = {sink for _, sink in saved.connections}
        self.ours = {name for name, block in self.blocks.items() if self.can_be_ours(block)}

    def number(self, block: Block, key: str, default: float) -> float | None:
        """A parameter that is a plain number, or names a variable that is one."""
        text = block.parameters.get(key, "").strip()
        if not text:
            return default
        variable = self.saved.blocks.get(text)
        if variable and variable.id in ("variable", "parameter"):
            text = variable.parameters.get("value", "")
        try:
            return float(text)
        except ValueError:
            return None

    def decimation(self, block: Block) -> float:
        """At least 1. An expression counts as large."""
        usual = next((key for key in known.DECIMATIONS if key in block.parameters), "")
        keys = known.RATIOS.get(_kind(block), (usual, "interp"))
        taken, given = (self.number(block, key, 1) for key in keys)
        if taken == 1:
            return 1
        return max(1, taken / given) if taken and given else SLOW

    def obstacle(self, block: Block) -> str:
        """Why the twin of this block would not do."""
        swap, options = known.SWAPS[block.id], self.saved.options
        if options.get("output_language") == "cpp":
            return "its twin generates only Python, and the flowgraph's output language is C++"
        if "gpufft" in self.saved.blocks or options.get("id") == "gpufft":
            return "its twin imports gpufft, and the flowgraph uses that as an id; rename it"
        for key, offered in swap.options.items():
            if (value := block.parameters.get(key, swap.defaults[key])) not in offered:
                return f"its {key} is {value}, and its twin takes only {' or '.join(offered)}"
        inputs = self.number(block, swap.inputs, 1) or 1
        if inputs > known.MAX_INPUTS or (block.name, str(known.MAX_INPUTS)) in self.wired_inputs:
            return f"its twin takes at most {known.MAX_INPUTS} inputs"
        return ""

    def can_be_ours(self, block: Block) -> bool:
        if block.id in known.SWAPS:
            return not self.obstacle(block)
        return block.id.startswith(known.PREFIX)

    def fast_ffts(self) -> set[str]:
        """Those that are ours already, and those whose rate is near that of the fastest."""
        slowdown: dict[str, float] = {}
        waiting = [(1.0, name) for name in sorted(self.blocks) if not self.inputs[name]]
        while waiting:
            factor, name = heapq.heappop(waiting)
            if name not in slowdown:
                slowdown[name] = factor
                for reader in self.outputs[name]:
                    heapq.heappush(waiting, (factor * self.cuts[name], reader))
        factors = {name: slowdown.get(name, 1) for name in self.ffts}
        limit = SLOW * min(factors.values(), default=1)
        return {
            name
            for name, factor in factors.items()
            if factor < limit or self.blocks[name].id.startswith(known.PREFIX)
        }

    def full_rate(self, ffts: set[str]) -> tuple[set[str], set[str]]:
        """The path around these FFTs, and the side branches that leave it before them."""

        def onward(name: str) -> set[str]:
            return self.outputs[name] if self.cuts[name] == 1 else set()

        after = reach(ffts, onward)
        before = reach(
            {each for name in ffts for each in self.inputs[name]}, self.inputs.__getitem__
        )
        side = reach({each for name in before for each in self.outputs[name]}, onward) - after
        # A side branch is worth swapping where our blocks take it to a lower rate.
        usable = side & self.ours
        thinning = {name for name in usable if self.cuts[name] > 1}
        path = after | reach(ffts | thinning | (after & self.ours), self.inputs.__getitem__)
        return path, side - path

    def paying(self, path: set[str], ffts: set[str]) -> set[str]:
        """The groups of neighbours that hold an FFT, or that give back less than they are sent."""
        chosen: set[str] = set()
        left = path & self.ours
        while left:
            group = reach([left.pop()], lambda at: (self.inputs[at] | self.outputs[at]) & left)
            left.difference_update(group)
            if group & ffts or (len(group) > 1 and any(self.cuts[name] > 1 for name in group)):
                chosen |= group
        return chosen

    def why_left(self, block: Block, aside: bool, is_hier_block: Callable[[str], bool]) -> str:
        if block.id in known.SWAPS:
            if obstacle := self.obstacle(block):
                return f"stays, since {obstacle}"
            if aside:
                return "is on a side branch, whose samples must come down from the GPU anyway"
            return "has stock blocks between it and the FFTs, so its twin would not pay"
        if block.id in known.REPLACED:
            return f"has no twin; {known.REPLACED[block.id]}"
        if is_hier_block(block.id):
            return f"is a hier block; convert {block.id}.grc too"
        remarks = (text for ids, text in known.REMARKS.items() if re.fullmatch(ids, block.id))
        return next(remarks, f"has no twin ({block.id})")
