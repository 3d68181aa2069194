# SPDX-License-Identifier: GPL-3.0-or-later
"""What a file twins/NAME.yml holds. Its keys are the fields of Header, Twin and Companion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

from .declarations import Argument, Method

FOLDER = Path(__file__).parents[1]
Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Companion:
    """A block in Companion. Its parameters' ids and defaults, ports and imports are stock's."""

    id: str
    """Stock's, with gpufft_ before it."""
    label: str
    parameters: Sequence[str | Fields]
    """Each as Companion has it, or as a key of parameters.yml."""
    call: str
    """The constructor's call, less the module and the keywords."""
    then: Sequence[str] = ()
    """Calls of the new block's methods."""
    callbacks: Sequence[str] = ()
    inputs: Sequence[Fields] = ({},)
    outputs: Sequence[Fields] = ({},)
    """A port is a stream of the parameters `type` and `vlen`, unless it says otherwise."""
    asserts: Sequence[str] = ()
    imports: Sequence[str] = ("from gnuradio import blocks",)
    help: str = ""
    """If the twin's would not do."""

    # For the converter.
    is_fft: bool = False
    """It pays by itself. Other blocks pay only in company."""
    stock_type: str = ""
    """Stock's default for `type`, if it is not our first option."""
    items_in: str = ""
    items_out: str = ""
    """The parameters by which it lowers the rate, if they are not `decim` and `interp`."""


@dataclass(frozen=True)
class Twin:
    """A C++ class, with the arguments and methods of stock's. Declarations are written in C++."""

    name: str
    kind: str
    """Its place in Companion's tree, and its row in the manual."""
    help: str
    make: Sequence[str]
    """The arguments of make(), less the options."""
    mechanism: str
    """The hand-written class that does the work. It takes a name, `given`, and the options."""
    companion: Sequence[Companion]
    given: str = ""
    """If it is not the arguments of make()."""
    methods: Mapping[str, str | None] = field(default_factory=dict)
    """Each with its help, if it needs any."""
    ratio: str = ""
    """`decimation` or `interpolation`, if stock's base class has that method."""
    template: Sequence[str] = ()
    variants: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a template: each block's name, with its types."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Further names that Python has for its blocks."""
    options: str = "device_options"
    keywords: Mapping[str, str] = field(default_factory=dict)
    """The fields that `options` adds to device_options, each with its help."""
    manual: str = ""
    """A link from docs/reference/ to more about it."""

    def blocks(self) -> Iterator[Block]:
        for name, arguments in (self.variants or {self.name: ()}).items():
            types = dict(zip(self.template, arguments))
            yield Block(
                name,
                [Argument.parse(each, types) for each in self.make],
                [Argument.parse(each, types) for each in self.keywords],
                [Method.parse(each, help or "", types) for each, help in self.methods.items()],
            )


@dataclass(frozen=True)
class Block:
    """A twin's declarations, with the types of one variant filled in."""

    name: str
    arguments: list[Argument]
    keywords: list[Argument]
    methods: list[Method]


@dataclass(frozen=True)
class Header:
    """The twins of <gnuradio/gpufft/NAME.h>. Their mechanisms' file includes twins/NAME.inc."""

    name: str
    help: str
    twins: Sequence[Twin]


def read(path: Path) -> Header:
    try:
        fields = yaml.safe_load(path.read_text())
        twins = [
            Twin(**each | {"companion": [Companion(**block) for block in each["companion"]]})
            for each in fields["twins"]
        ]
        return Header(path.stem, **fields | {"twins": twins})
    except (KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        raise ValueError(f"{path} is not as description.py says: {error}") from None


def headers() -> list[Header]:
    return [read(path) for path in sorted(FOLDER.glob("*.yml"))]


def twins() -> list[Twin]:
    return [twin for header in headers() for twin in header.twins]
