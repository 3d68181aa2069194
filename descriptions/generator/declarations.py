# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the C++ declarations of a description. One may end in `as WORD`: see crossings.py."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from .crossings import RESULTS, WHOLES, Crossing

Row = TypeVar("Row")


def cpp(declaration: str) -> str:
    return re.sub(r" as \w+", "", declaration)


def _row(table: Mapping[str, Row], key: str, declaration: str) -> Row:
    if key not in table:
        raise ValueError(f"{key!r} in {declaration!r} needs a row in crossings.py")
    return table[key]


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    default: str | None
    """As C++ writes it. It is "" where that is an empty value."""
    crossing: Crossing

    @property
    def keyword(self) -> str:
        return self.crossing.keyword.format(self.name)


@dataclass(frozen=True)
class Method:
    name: str
    arguments: list[Argument]
    annotation: str
    conversion: str
    help: str


@dataclass(frozen=True)
class Reader:
    types: Mapping[str, str]
    """What a template's parameters stand for."""
    crossings: Mapping[str, Crossing]

    def _parts(self, pattern: str, declaration: str) -> tuple[str, ...]:
        filled = "".join(self.types.get(word, word) for word in re.split(r"(\w+)", declaration))
        match = re.fullmatch(pattern + r"(?: as (\w+))?", filled)
        if not match:
            raise ValueError(f"cannot read the declaration {declaration!r}")
        return match.groups("")

    def argument(self, declaration: str, of_setter: bool = False) -> Argument:
        kind, name, default, word = self._parts(r"(.+?) ?\b(\w+)(?: = (.+?))?", declaration)
        kind = re.sub(r"const (.+) &", r"\1", kind)
        crossing = _row(self.crossings, word or kind, declaration)
        if of_setter and (word or kind) in WHOLES:
            crossing = Crossing("int", "double", f"nearest_whole<{kind}>({{0}})")
        return Argument(kind, name, "" if default == "{}" else default or None, crossing)

    def field(self, declaration: str) -> Argument:
        given = self.argument(declaration)
        return Argument(given.type, given.name, given.default or "", given.crossing)

    def method(self, declaration: str, help: str) -> Method:
        result, name, listed, word = self._parts(r"(.+) (\w+)\((.*)\)(?: const)?", declaration)
        each_listed = re.findall(r"((?:<.*?>|[^,])+)(?:, |$)", listed)
        arguments = [self.argument(each, name.startswith("set_")) for each in each_listed]
        return Method(name, arguments, *_row(RESULTS, word or result, declaration), help)
