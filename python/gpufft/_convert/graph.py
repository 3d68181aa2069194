# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph as it will run: which block's samples reach which, and what each block is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from . import known
from .expressions import Variables
from .saved import Port, Saved

Node = TypeVar("Node")


def reach(start: Iterable[Node], steps: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """`start`, and all that any number of steps lead to."""
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(steps(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _links(saved: Saved) -> Iterator[tuple[Port, Port]]:
    """The connections between blocks that run, with virtual and bypassed ones as wires."""
    blocks = saved.blocks
    connections = [each for each in saved.connections if all(end[0] in blocks for end in each)]
    writers = {sink: source for source, sink in connections}
    named = {
        block.parameters.get("stream_id"): name
        for name, block in blocks.items()
        if block.id == "virtual_sink"
    }
    # The port behind each block that is only a wire.
    wires: dict[str, Port | None] = {}
    for name, block in blocks.items():
        if block.id == "virtual_source":
            wires[name] = writers.get((named.get(block.parameters.get("stream_id"), ""), "0"))
        elif block.bypassed or block.id == "virtual_sink":
            wires[name] = writers.get((name, "0"))

    def origin(port: Port | None) -> Port | None:
        passed = []
        while port and port[0] in wires:
            passed.append(port[0])
            # Cutting the wire behind us ends a loop, and mending it makes the next walk short.
            port, wires[passed[-1]] = wires[passed[-1]], None
        wires.update(dict.fromkeys(passed, port))
        return port

    for port, sink in connections:
        if (source := origin(port)) and sink[0] not in wires:
            yield source, sink


class Graph:
    """Blocks go by their names. One that has no stream is not among them."""

    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self.variables = Variables(saved.blocks)
        self.streams: list[tuple[Port, Port]] = []
        self.messages: list[tuple[str, str]] = []
        for source, sink in _links(saved):
            # Message ports have names, and so have the ports of a hier block's message pads.
            if source[1].isdigit() and sink[1].isdigit():
                self.streams.append((source, sink))
            else:
                self.messages.append((source[0], sink[0]))
        # Messages that only go into a file or a display are no stream of samples.
        writers = {writer for (writer, _), _ in self.streams}
        self.streams = [
            (source, sink)
            for source, sink in self.streams
            if sink[0] in writers or not self.is_a(source[0], known.MESSAGE_SOURCES)
        ]
        wired = {name for ends in self.streams for name, _ in ends}
        self.blocks = {name: block for name, block in saved.blocks.items() if name in wired}
        self.inputs: dict[str, dict[str, str]] = {name: {} for name in self.blocks}
        """For each block, the writer of each of its ports."""
        self.outputs: dict[str, list[str]] = {name: [] for name in self.blocks}
        for (writer, _), (reader, port) in self.streams:
            self.inputs[reader][port] = writer
            self.outputs[writer].append(reader)

    def neighbours(self, name: str) -> list[str]:
        return [*self.inputs[name].values(), *self.outputs[name]]

    def groups(self, names: Iterable[str]) -> Iterator[list[str]]:
        """These blocks, as streams join them to each other. All is in the file's order."""
        left = set(names)
        places = {name: place for place, name in enumerate(self.blocks)}
        for name in self.blocks:
            if name in left:
                group = reach([name], lambda at: left.intersection(self.neighbours(at)))
                left.difference_update(group)
                yield sorted(group, key=places.__getitem__)

    def kind(self, name: str) -> str:
        """The same before and after a swap, so that a second conversion makes the same choices."""
        key = self.saved.blocks[name].id.removeprefix(known.PREFIX)
        return known.RENAMED.get(key, key)

    def is_a(self, name: str, *patterns: str) -> bool:
        return any(re.fullmatch(pattern, self.kind(name)) for pattern in patterns)

    def is_ours(self, name: str) -> bool:
        return self.blocks[name].id.startswith(known.PREFIX)

    def is_glance(self, name: str) -> bool:
        return self.blocks[name].id == known.GLANCE

    def is_end(self, name: str) -> bool:
        is_sink = not self.outputs[name] and self.is_a(name, known.SINKS)
        is_outside = self.is_a(name, known.DISPLAYS, known.HARDWARE) or self.is_glance(name)
        return is_sink or is_outside or not self.inputs[name]

    def twin(self, name: str) -> known.Swap | None:
        return known.SWAPS.get(self.kind(name))

    def value(self, name: str, expression: str) -> Any:
        """Of an expression over the block's parameters, or None."""
        twin = self.twin(name)
        defaults = {"vlen": "1", "interp": "1", "decim": "1"} | (twin.defaults if twin else {})
        parameters = defaults | self.blocks[name].parameters
        return self.variables.over(parameters, expression, twin.options if twin else ())
