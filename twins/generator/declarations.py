# SPDX-License-Identifier: GPL-3.0-or-later
"""The C++ declarations of a description, and how Python sees each type."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Crossing:
    """How a value comes from Python. In a conversion, {0} is its name."""

    annotation: str
    taken_as: str
    conversion: str = "{0}"


# A count or a list is taken as any object, so that a refusal names it.
OBJECT = "const py::object &"
CROSSINGS = {
    "bool": Crossing("bool", "bool"),
    "float": Crossing("float", "float"),
    "double": Crossing("float", "double"),
    "gr_complex": Crossing("complex", "gr_complex"),
    "int": Crossing("int", OBJECT, 'whole<int>({0}, "{0}")'),
    "unsigned": Crossing("int", OBJECT, 'whole<unsigned>({0}, "{0}")'),
    "size_t": Crossing("int", OBJECT, 'whole<size_t>({0}, "{0}")'),
    "int64_t": Crossing("int", OBJECT, 'item_count<int64_t>({0}, "{0}")'),
    "uint64_t": Crossing("int", OBJECT, 'item_count<uint64_t>({0}, "{0}")'),
    "const std::vector<float> &": Crossing("ArrayLike", OBJECT, 'numbers<float>({0}, "{0}")'),
    "const std::vector<gr_complex> &": Crossing(
        "ArrayLike", OBJECT, 'numbers<gr_complex>({0}, "{0}")'
    ),
    "const char *": Crossing("str | PathLike[str]", "const std::filesystem::path &", "{0}.c_str()"),
    "pmt::pmt_t": Crossing("object", "const pmt::pmt_t &"),
}
RESULTS = {
    "void": "None",
    "std::vector<float>": "list[float]",
    "std::vector<gr_complex>": "list[complex]",
    **{name: crossing.annotation for name, crossing in CROSSINGS.items()},
}


def _parts(pattern: str, declaration: str, types: Mapping[str, str]) -> tuple[str, ...]:
    words = re.split(r"(\w+)", declaration)
    match = re.fullmatch(pattern, "".join(types.get(word, word) for word in words))
    if not match:
        raise ValueError(f"cannot read the declaration {declaration!r}")
    return match.groups("")


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    default: str
    crossing: Crossing

    @staticmethod
    def parse(declaration: str, types: Mapping[str, str], of_setter: bool = False) -> Argument:
        kind, name, default = _parts(r"(.+?) ?\b(\w+)(?: = (.+))?", declaration, types)
        if kind not in CROSSINGS:
            raise ValueError(f"the type of {declaration!r} needs a row in declarations.py")
        crossing = CROSSINGS[kind]
        if of_setter and crossing.annotation == "int":
            crossing = Crossing("int", "double", f"nearest_whole<{kind}>({{0}})")
        return Argument(kind, name, default, crossing)


@dataclass(frozen=True)
class Method:
    name: str
    arguments: list[Argument]
    result: str
    """As Python annotates it."""
    help: str

    @staticmethod
    def parse(declaration: str, help: str, types: Mapping[str, str]) -> Method:
        result, name, listed = _parts(r"(.+) (\w+)\((.*)\)(?: const)?", declaration, types)
        if result not in RESULTS:
            raise ValueError(f"the result of {declaration!r} needs a row in declarations.py")
        setter = name.startswith("set_")
        arguments = [Argument.parse(each, types, setter) for each in listed.split(", ") if each]
        return Method(name, arguments, RESULTS[result], help)
