# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes the text of a saved flowgraph, and keeps every byte that need not change."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .known import PREFIX, RENAMED
from .saved import CONNECTION_KEYS, Saved, child

ON_CPU = {"device": '"cpu"'}
# Where on the canvas a new block stands, from the one that it feeds.
_OFFSET = (-192, 0)

# The start and the end of what goes, and what comes in its place.
_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Insertion:
    """A new block, through which all the streams into `before` go."""

    before: str
    name: str
    id: str
    parameters: Mapping[str, str]


def edited(
    saved: Saved, swapped: Collection[str], on_cpu: Collection[str], new: Collection[Insertion]
) -> str:
    editor = _Editor(saved)
    edits = [
        *map(editor.prefix, swapped),
        *map(editor.device, on_cpu),
        *(edit for each in new for edit in editor.insertion(each)),
    ]
    pieces, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [saved.text[done:start], text]
        done = end
    return "".join([*pieces, saved.text[done:]])


def _flow(value: Any) -> str:
    # JSON is YAML, and may stand wherever a value may.
    return json.dumps(value, ensure_ascii=False)


class _Editor:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self.newline = "\r\n" if "\r\n" in saved.text else "\n"

    def prefix(self, name: str) -> _Edit:
        block = self.saved.blocks[name]
        node = child(block.node, "id")
        start = node.start_mark.index + len(node.style or "")
        return start, start + len(block.id), PREFIX + RENAMED.get(block.id, block.id)

    def device(self, name: str) -> _Edit:
        block = self.saved.blocks[name].node
        entry = f"device: '{ON_CPU['device']}'"
        if parameters := child(block, "parameters"):
            return self.first_entry(parameters, entry)
        return self.first_entry(block, f"parameters: {{{entry}}}")

    def first_entry(self, mapping: Any, text: str) -> _Edit:
        start = mapping.start_mark.index
        if mapping.flow_style:
            return start + 1, start + 1, text + ", " * bool(mapping.value)
        return start, start, text + self.newline + " " * mapping.start_mark.column

    def item_before(self, key: str, item: Any, value: Any) -> _Edit:
        """In the list that the flowgraph has under `key`."""
        sequence, start = child(self.saved.root, key), item.start_mark.index
        dash = (" " * sequence.start_mark.column + "-").ljust(item.start_mark.column)
        return start, start, _flow(value) + (", " if sequence.flow_style else self.newline + dash)

    def insertion(self, new: Insertion) -> Iterator[_Edit]:
        reader = self.saved.blocks[new.before]
        place = [max(0, at + step) for at, step in zip(reader.coordinate, _OFFSET)]
        states = {"coordinate": place, "rotation": 0, "state": "enabled"}
        block = {"name": new.name, "id": new.id, "parameters": new.parameters, "states": states}
        yield self.item_before("blocks", reader.node, block)

        ports = set()
        nodes = child(self.saved.root, "connections").value
        for (_, (name, port)), node in zip(self.saved.connections, nodes):
            if name != new.before or not port.isdigit():
                continue
            is_named = node.id == "mapping"
            sink = child(node, CONNECTION_KEYS[2]) if is_named else node.value[2]
            yield sink.start_mark.index, sink.end_mark.index, _flow(new.name)
            # A block that is disabled may be connected to the same port.
            if port not in ports:
                ports.add(port)
                parts = [new.name, port, new.before, port]
                value = dict(zip(CONNECTION_KEYS, parts)) if is_named else parts
                yield self.item_before("connections", node, value)
