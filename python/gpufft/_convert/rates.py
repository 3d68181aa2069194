# SPDX-License-Identifier: GPL-3.0-or-later
"""The sample rate at each block. A vector counts as the samples in it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from . import known
from .expressions import positive
from .graph import Graph

# Where no rate is known, the fastest stream is taken to run at what a GPU could give.
UNLIMITED = 2e9

Pace = Literal["paced", "free", "unknown"]
# A block's inputs, or with True its outputs.
_Side = tuple[str, bool]
_Rates = dict[_Side, float]


@dataclass(frozen=True)
class Rate:
    """In samples a second, on one port."""

    taken: float
    given: float
    pace: Pace
    is_sure: bool
    """No block whose change of rate is unknown, and so taken as none, lies on the way to it."""

    @property
    def higher(self) -> float:
        return max(self.taken, self.given)


def rates(graph: Graph) -> dict[str, Rate]:
    changes = {name: _change(graph, name) for name in graph.blocks}
    found: dict[str, Rate] = {}
    for names in graph.groups(graph.blocks):
        found |= _Part(graph, changes, names).rates()
    return found


def _change(graph: Graph, name: str) -> float | None:
    """Samples out for each one in."""
    if twin := graph.twin(name):
        return positive(graph.value(name, twin.rate or "interp / decim"))
    if graph.is_end(name):
        return 1
    has_factor = graph.blocks[name].parameters.keys() & {"interp", "decim"}
    listed = known.first_match(known.RATES, graph.kind(name))
    return positive(graph.value(name, listed or "interp / decim" * bool(has_factor)))


class _Part:
    """Blocks that streams join, and that therefore run in step."""

    def __init__(self, graph: Graph, changes: dict[str, float | None], names: list[str]) -> None:
        self.graph, self.changes, self.names = graph, changes, names

    def rates(self) -> dict[str, Rate]:
        graph = self.graph
        sources = [name for name in self.names if not graph.inputs[name]]
        pacers = [name for name in self.names if self.paces(name)]
        waiting = [name for name in sources if not graph.is_a(name, known.FREE_SOURCES)]

        sure = self.settled(pacers, min)
        if not sure and (pacers or waiting):
            # A socket does not say its rate, but a filter that was designed for it does.
            sure = self.settled(self.names, max)
            if not sure and (usual := positive(graph.variables.value("samp_rate"))):
                sure = self.spread({((pacers + waiting)[0], True): usual})
        found = self.spread(sure or {((sources + self.names)[0], True): 1}, guessing=True)
        pace: Pace = "paced" if sure else "unknown" if pacers or waiting else "free"
        scale = 1 if sure else UNLIMITED / max(found.values())
        return {
            name: Rate(
                found[name, False] * scale, found[name, True] * scale, pace, (name, False) in sure
            )
            for name in self.names
        }

    def paces(self, name: str) -> bool:
        return self.graph.is_a(name, known.HARDWARE, known.THROTTLES)

    def stated(self, name: str) -> Iterator[tuple[_Side, float]]:
        """The rate that a block has been told, which is that of its faster side."""
        keys = self.graph.blocks[name].parameters
        for key in ("samples_per_second", *known.RATE_KEYS):
            if key in keys and (rate := positive(self.graph.value(name, f"{key} * vlen"))):
                yield (name, (self.changes[name] or 1) > 1), rate

    def settled(self, names: list[str], choose: Callable[[Iterable[float]], float]) -> _Rates:
        """All that follows from what these blocks state, with `choose` where they disagree."""
        stated = {side: rate for name in names for side, rate in self.stated(name)}
        found: _Rates = {}
        for start in stated:
            if start not in found:
                shares = self.spread({start: 1})
                scale = choose(stated[side] / shares[side] for side in shares if side in stated)
                found |= {side: share * scale for side, share in shares.items()}
        return found

    def spread(self, start: _Rates, guessing: bool = False) -> _Rates:
        """Forwards and backwards, as far as the changes of rate are known or are guessed."""
        found, waiting = dict(start), deque(start)
        while waiting:
            name, is_output = side = waiting.popleft()
            across = self.graph.outputs[name] if is_output else self.graph.inputs[name].values()
            steps = [((other, not is_output), 1.0) for other in across]
            if change := self.changes[name] or float(guessing):
                steps.append(((name, not is_output), 1 / change if is_output else change))
            for other, factor in steps:
                if other not in found:
                    # Absurd factors must not end in a division by zero.
                    found[other] = min(max(found[side] * factor, 1e-30), 1e30)
                    waiting.append(other)
        return found
