# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a .grc file: what it says, and where in its text."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._base import InputError

try:
    import yaml  # type: ignore[import-untyped, unused-ignore]
except ImportError as error:
    raise ImportError("converting a flowgraph needs PyYAML: install python3-yaml") from error

MAX_BYTES = 4 << 20
# Version 2 of the format may name the parts of a connection.
CONNECTION_KEYS = ("src_blk_id", "src_port_id", "snk_blk_id", "snk_port_id")
_NEWEST_FORMAT = 2

Port = tuple[str, str]


@dataclass(frozen=True)
class Block:
    name: str
    id: str
    parameters: dict[str, str]
    bypassed: bool
    has_bus: bool
    """Its inputs are bundled."""
    coordinate: tuple[float, float]
    node: Any
    """PyYAML's, which knows its place in the text."""


@dataclass(frozen=True)
class Saved:
    text: str
    from_xml: bool
    options: dict[str, str]
    blocks: dict[str, Block]
    """By name, in the file's order, less those that are disabled."""
    names: set[str]
    """Those of disabled blocks too."""
    connections: list[tuple[Port, Port]]
    root: Any


def read(file: BinaryIO) -> Saved:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB, the limit for a flowgraph")
    from_xml = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    try:
        return _parsed(_yaml_of_xml(content) if from_xml else content.decode(), from_xml)
    except UnicodeDecodeError as error:
        raise InputError(f"it is not UTF-8 text, at byte {error.start}") from error


def child(mapping: Any, key: str) -> Any:
    """The node under a key of a node, or None."""
    return next((value for name, value in reversed(mapping.value) if name.value == key), None)


def _parsed(text: str, from_xml: bool) -> Saved:
    try:
        # PyYAML's parser in Python counts characters, and survives any depth of nesting.
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        data = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"line {line} is not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"it is not text, at character {error.position}") from error
    except RecursionError as error:
        raise InputError("it is nested too deeply to be a flowgraph") from error

    if not isinstance(data, dict) or not isinstance(data.get("options"), dict):
        raise InputError("it is not a flowgraph of GNU Radio Companion: it has no options block")
    version = _part(data, "metadata", dict, "the flowgraph").get("file_format", 1)
    if version not in range(_NEWEST_FORMAT + 1):
        raise InputError(f"its file_format is not one of 0 to {_NEWEST_FORMAT}")
    listed = _part(data, "connections", list, "the flowgraph")
    connections = [_connection(each, number) for number, each in enumerate(listed, 1)]
    options = _parameters(data["options"], "the options block")
    blocks = _blocks(data, root, text)
    if not all(_is_plain(node, text) for node in _editable(root, blocks)):
        return _parsed(_spelled_out(data), from_xml)
    names = {options.get("id", ""), *(each["name"] for each in data.get("blocks") or ())}
    return Saved(text, from_xml, options, blocks, names, connections, root)


def _editable(root: Any, blocks: dict[str, Block]) -> Iterator[Any]:
    """The nodes into which the converter may write."""
    for block in blocks.values():
        yield from (child(root, "blocks"), block.node, child(block.node, "parameters"))
    yield (connections := child(root, "connections"))
    for node in connections.value if connections and connections.id == "sequence" else ():
        yield node
        yield child(node, CONNECTION_KEYS[2]) if node.id == "mapping" else node.value[2]


def _is_plain(node: Any, text: str) -> bool:
    """With an anchor it may stand in several places, and without a value it takes no entry."""
    return not node or not (
        text.startswith(("&", "!"), node.start_mark.index) or "null" in node.tag
    )


def _spelled_out(data: dict[str, Any]) -> str:
    """The same flowgraph, in which each block and connection has a text of its own."""
    blocks = [
        each | {"parameters": dict(each.get("parameters") or {})}
        for each in data.get("blocks") or ()
    ]
    connections = [each.copy() for each in data.get("connections") or ()]
    whole = data | {"blocks": blocks, "connections": connections}
    return str(yaml.safe_dump(whole, sort_keys=False, allow_unicode=True))


def _yaml_of_xml(content: bytes) -> str:
    try:
        from gnuradio.grc.converter.flow_graph import from_xml
        from gnuradio.grc.core.io.yaml import dump
    except ImportError as error:
        raise ImportError(f"reading XML needs GNU Radio Companion: {error}") from error
    # The converter's parser would copy any file that an entity names into the output.
    if b"<!DOCTYPE" in content or b"<flow_graph" not in content:
        raise InputError("it is XML, but not as GNU Radio Companion writes a flowgraph")
    try:
        return str(dump(from_xml(io.BytesIO(content)), indent=2))
    except Exception as error:
        # Its own message says only that it failed.
        cause = error.__context__ or error
        reason = "it has no options block" if isinstance(cause, StopIteration) else repr(cause)
        raise InputError(f"GNU Radio cannot read its XML: {reason}") from error


def _part(holder: dict[str, Any], key: str, kind: type, owner: str) -> Any:
    value = holder.get(key)
    if value is not None and not isinstance(value, kind):
        raise InputError(f"`{key}` of {owner} is not a {'list' if kind is list else 'mapping'}")
    return value or kind()


def _parameters(block: dict[str, Any], owner: str) -> dict[str, str]:
    values = _part(block, "parameters", dict, owner).items()
    return {key: str(value) for key, value in values if isinstance(value, (str, int, float))}


def _coordinate(states: dict[str, Any]) -> tuple[float, float]:
    place = states.get("coordinate")
    if isinstance(place, list) and [isinstance(x, (int, float)) for x in place] == [True, True]:
        return place[0], place[1]
    return 0, 0


def _blocks(data: dict[str, Any], root: Any, text: str) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    listed = _part(data, "blocks", list, "the flowgraph")
    nodes = child(root, "blocks").value if listed else []
    for index, block in enumerate(listed):
        name, key = (block.get(each) if isinstance(block, dict) else 0 for each in ("name", "id"))
        if not (isinstance(name, str) and isinstance(key, str)):
            raise InputError(f"block number {index + 1} lacks a name or an id")
        states = _part(block, "states", dict, name)
        if states.get("state") == "disabled":
            continue
        if name in blocks:
            raise InputError(f"two enabled blocks are named {name}")
        node = child(nodes[index], "id")
        start, quote = node.start_mark.index, node.style or ""
        # An anchor may stand for the ids of several blocks.
        if text[start : node.end_mark.index] != f"{quote}{key}{quote}":
            raise InputError(f"the id of {name} is not plain text: save the file in Companion")
        parameters = _parameters(block, name)
        bypassed, has_bus = states.get("state") == "bypassed", bool(states.get("bus_sink"))
        place = _coordinate(states)
        blocks[name] = Block(name, key, parameters, bypassed, has_bus, place, nodes[index])
    return blocks


def _connection(parts: Any, number: int) -> tuple[Port, Port]:
    if isinstance(parts, dict):
        parts = [parts.get(key) for key in CONNECTION_KEYS]
    if not isinstance(parts, list) or [isinstance(x, (str, int)) for x in parts] != [True] * 4:
        raise InputError(f"connection number {number} does not name two blocks and their ports")
    source, output, sink, port = map(str, parts)
    return (source, output), (sink, port)
