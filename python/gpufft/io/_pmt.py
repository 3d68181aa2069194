# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio's serialized dictionaries. Its own reader allocates whatever length a file claims."""

from __future__ import annotations

import struct
from typing import Any

_SYMBOL, _NULL, _PAIR, _DICT, _UNIFORM_VECTOR = 2, 6, 7, 9, 10
_SEQUENCES = (8, 12)
_CONSTANTS = {0: True, 1: False, _NULL: None}
_NUMBERS = {3: struct.Struct(">i"), 4: struct.Struct(">d"), 11: struct.Struct(">Q")}
_NUMBERS |= {13: struct.Struct(">q"), 5: struct.Struct(">16s")}
_ELEMENT_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)
_LENGTH, _VECTOR_LEAD = struct.Struct(">I"), struct.Struct(">BIB")


def _read(stored: bytes, at: int) -> tuple[Any, int]:
    """A value, and where it ends.

    A symbol is bytes, and a chain of pairs is a list of its elements and then its tail. Complex
    numbers and uniform vectors are only stepped over.
    """
    tag = stored[at]
    if tag == _SYMBOL:
        end = at + 3 + (stored[at + 1] << 8 | stored[at + 2])
        return stored[at + 3 : end], end
    if number := _NUMBERS.get(tag):
        return number.unpack_from(stored, at + 1)[0], at + 1 + number.size
    if tag in _CONSTANTS:
        return _CONSTANTS[tag], at + 1
    if tag == _UNIFORM_VECTOR:
        kind, count, padding = _VECTOR_LEAD.unpack_from(stored, at + 1)
        return None, at + 1 + _VECTOR_LEAD.size + padding + count * _ELEMENT_BYTES[kind]
    values = []
    if tag in _SEQUENCES:
        (count,), at = _LENGTH.unpack_from(stored, at + 1), at + 1 + _LENGTH.size
        for _ in range(count):
            value, at = _read(stored, at)
            values.append(value)
        return tuple(values), at
    if tag not in (_PAIR, _DICT):
        raise ValueError(f"unknown tag {tag}")
    while stored[at] in (_PAIR, _DICT):
        value, at = _read(stored, at + 1)
        values.append(value)
    tail, at = _read(stored, at)
    return [*values, tail], at


def read_dictionary(stored: bytes) -> dict[bytes, Any] | None:
    """The entries that are named by symbols, or None unless `stored` starts with a dictionary."""
    try:
        chain, end = _read(stored, 0)
        if end > len(stored) or stored[0] not in (_NULL, _PAIR, _DICT):
            return None
        # A value that is itself a chain goes on from its key's, and is left out.
        return {
            entry[0]: entry[1]
            for entry in (chain or [])[:-1]
            if type(entry[0]) is bytes and len(entry) == 2
        }
    except (IndexError, TypeError, ValueError, RecursionError, struct.error):
        return None
