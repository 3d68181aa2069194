# SPDX-License-Identifier: GPL-3.0-or-later
"""A .grc file as text: what it says, and the same text with some ids changed."""

from __future__ import annotations

import io
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._base import InputError

try:
    import yaml  # type: ignore[import-untyped, unused-ignore]
except ImportError as error:
    raise ImportError("converting a flowgraph needs PyYAML: install python3-yaml") from error

MAX_BYTES = 4 << 20
# Version 2 of the format may name the parts of a connection.
_CONNECTION_KEYS = ("src_blk_id", "src_port_id", "snk_blk_id", "snk_port_id")
_NEWEST_FORMAT = 2

Port = tuple[str, str]


@dataclass(frozen=True)
class Block:
    name: str
    id: str
    parameters: dict[str, str]
    bypassed: bool
    id_start: int
    """Where the id stands in the text."""


@dataclass(frozen=True)
class Saved:
    text: str
    from_xml: bool
    options: dict[str, str]
    blocks: dict[str, Block]
    """By name, in the file's order, less those that are disabled."""
    connections: list[tuple[Port, Port]]

    def with_prefix(self, prefix: str, names: Collection[str]) -> str:
        """The text, with `prefix` before the id of each of these blocks."""
        cuts = sorted(self.blocks[name].id_start for name in names)
        return prefix.join(self.text[start:end] for start, end in zip([0, *cuts], [*cuts, None]))


def read(file: BinaryIO) -> Saved:
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB, the limit for a flowgraph")
    from_xml = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    try:
        text = _yaml_of_xml(content) if from_xml else content.decode()
        # PyYAML's parser in Python counts characters, and survives any depth of nesting.
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        data = root and loader.construct_document(root)
    except UnicodeDecodeError as error:
        raise InputError(f"it is not UTF-8 text, at byte {error.start}") from error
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
    return Saved(text, from_xml, options, _blocks(data, root, text), connections)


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


def _child(mapping: Any, key: str) -> Any:
    return [value for name, value in mapping.value if name.value == key][-1]


def _blocks(data: dict[str, Any], root: Any, text: str) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    listed = _part(data, "blocks", list, "the flowgraph")
    nodes = _child(root, "blocks").value if listed else []
    for index, block in enumerate(listed):
        name, key = (block.get(each) if isinstance(block, dict) else 0 for each in ("name", "id"))
        if not (isinstance(name, str) and isinstance(key, str)):
            raise InputError(f"block number {index + 1} lacks a name or an id")
        state = _part(block, "states", dict, name).get("state")
        if state == "disabled":
            continue
        if name in blocks:
            raise InputError(f"two enabled blocks are named {name}")
        node = _child(nodes[index], "id")
        start, quote = node.start_mark.index, node.style or ""
        # An anchor may stand for the ids of several blocks.
        if text[start : node.end_mark.index] != f"{quote}{key}{quote}":
            raise InputError(f"the id of {name} is not plain text: save the file in Companion")
        parameters = _parameters(block, name)
        blocks[name] = Block(name, key, parameters, state == "bypassed", start + len(quote))
    return blocks


def _connection(parts: Any, number: int) -> tuple[Port, Port]:
    if isinstance(parts, dict):
        parts = [parts.get(key) for key in _CONNECTION_KEYS]
    if not isinstance(parts, list) or [isinstance(x, (str, int)) for x in parts] != [True] * 4:
        raise InputError(f"connection number {number} does not name two blocks and their ports")
    source, output, sink, port = map(str, parts)
    return (source, output), (sink, port)
