# SPDX-License-Identifier: GPL-3.0-or-later
"""Which block's samples reach which, as the flowgraph will run."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .saved import Port, Saved

Links = dict[str, set[str]]


def streams(saved: Saved) -> tuple[Links, Links]:
    """For each block that runs, the blocks that it reads, and those that read it."""
    blocks = saved.blocks
    writers = {
        sink: source
        for source, sink in saved.connections
        if source[0] in blocks and sink[0] in blocks
    }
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

    inputs: Links = {name: set() for name in blocks if name not in wires}
    outputs: Links = {name: set() for name in inputs}
    for (sink, sink_port), port in writers.items():
        source = origin(port)
        # Message ports have names, and so have the ports of a hier block's message pads.
        if source and sink in inputs and sink_port.isdigit() and source[1].isdigit():
            inputs[sink].add(source[0])
            outputs[source[0]].add(sink)
    return inputs, outputs


def reach(start: Iterable[str], steps: Callable[[str], Iterable[str]]) -> set[str]:
    """`start`, and all that any number of steps lead to."""
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(steps(waiting.pop())) - found
        found |= new
        waiting += new
    return found
