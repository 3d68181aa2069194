# SPDX-License-Identifier: GPL-3.0-or-later
"""What a description holds. Each that has a C++ class gives the header <gnuradio/gpufft/NAME.h>.

NAME.yml has one block of our own, and its keys are the fields of Interface. The keys of
twins/NAME.yml are the fields of Header, Twin, Composite and Companion.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import yaml  # type: ignore[import-untyped, unused-ignore]

from .crossings import CROSSINGS, STOCK_CROSSINGS, Crossing
from .declarations import Argument, Method, Reader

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
    flags: Sequence[str] = ()
    """Such as `throttle`, by which Companion knows that a flowgraph is paced."""
    help: str = ""
    """If the twin's would not do."""

    is_fft: bool = False
    """It pays by itself. The help of other blocks says that they pay only in company."""

    # For the converter. Expressions are Python over the parameters, and an enum is its text.
    stock_type: str = ""
    """Stock's default for `type`, if it is not our first option."""
    rate: str = ""
    """Samples out of a port for each into one, if not `interp / decim`. A vector is many."""
    work: str = ""
    """Stock's multiply-adds for each sample in, if they are more than a few."""
    lacks: Mapping[str, str] = field(default_factory=dict)
    """Conditions under which stock's must stay, each with words that follow "its twin". It also
    stays if an assert fails, or if an enum has a value that ours does not offer."""


@dataclass(frozen=True)
class Interface:
    """A C++ class, and the Python class that is made of it. Declarations are written in C++."""

    name: str
    help: str
    make: Sequence[str]
    """The arguments of make(), less the options. Python takes those after a "*" by keyword."""
    make_help: str = ""
    base: str = "device_block"
    """Or `block`, whose options have none of the fields of device_options."""
    keywords: Mapping[str, str | None] = field(default_factory=dict)
    """The fields of its options, each with its help if it needs any. They are Python's keywords."""
    keywords_help: str = ""
    after: Mapping[str, str] = field(default_factory=dict)
    """A field that Python lists out of its order, with the one that it follows there."""
    options: str = ""
    """The struct of the keywords, if it is not NAME_options."""
    needs_options: bool = False
    """make() has no default for them."""
    methods: Mapping[str, str | None] = field(default_factory=dict)
    """Each with its help, if it needs any."""
    keeps_gil: Sequence[str] = ()
    """The calls that are too short to let Python's other threads run. `make` may be one."""
    ratio: str = ""
    """`decimation` or `interpolation`, if stock's base class has that method."""
    template: Sequence[str] = ()
    variants: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a template: each block's name, with its types."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Further names that Python has for its blocks."""
    includes: Sequence[str] = ()
    preamble: str = ""
    """C++ that its declarations need before them."""

    crossings: ClassVar[Mapping[str, Crossing]] = CROSSINGS

    @property
    def on_device(self) -> bool:
        return self.base == "device_block"

    @property
    def struct(self) -> str:
        return self.options or (f"{self.name}_options" if self.keywords else "device_options")

    def blocks(self) -> Iterator[Block]:
        for name, types in (self.variants or {self.name: ()}).items():
            read = Reader(dict(zip(self.template, types)), self.crossings)
            fields = {each.name: each for each in map(read.field, self.keywords)}
            methods = [read.method(each, help or "") for each, help in self.methods.items()]
            unknown = {*self.keeps_gil} - {"make", *(each.name for each in methods)}
            if unknown := unknown | {*self.after, *self.after.values()} - fields.keys():
                raise ValueError(f"{name} does not declare {', '.join(sorted(unknown))}")
            order = list(fields)
            for moved, before in self.after.items():
                order.remove(moved)
                order.insert(order.index(before) + 1, moved)
            yield Block(
                name,
                [read.argument(each) for each in self.make if each != "*"],
                [*self.make, "*"].index("*"),
                [fields[each] for each in order],
                methods,
            )


@dataclass(frozen=True)
class Twin(Interface):
    """It has the arguments and methods of stock's, and its make() is generated too."""

    kind: str = ""
    """Its place in Companion's tree, and its row in the manual."""
    mechanism: str = ""
    """The hand-written class that does the work. It takes a name, `given`, and the options."""
    given: str = ""
    """If it is not the arguments of make()."""
    companion: Sequence[Companion] = ()
    manual: str = ""
    """A link from docs/reference/ to more about it."""

    crossings = STOCK_CROSSINGS

    def __post_init__(self) -> None:
        if not (self.kind and self.mechanism):
            raise ValueError(f"{self.name} needs a kind and a mechanism")

    @property
    def names(self) -> Sequence[str]:
        return [block.name for block in self.blocks()]


@dataclass(frozen=True)
class Composite:
    """The twin of a hierarchical block. It is written in Python, of other twins."""

    names: Sequence[str]
    """Its classes in gnuradio.gpufft. The other fields are as for a Twin."""
    kind: str
    help: str
    companion: Sequence[Companion]
    manual: str = ""


@dataclass(frozen=True)
class Block:
    """An interface's declarations, with the types of one variant filled in."""

    name: str
    arguments: list[Argument]
    positional: int
    """How many of those Python takes without their names."""
    keywords: list[Argument]
    methods: list[Method]


@dataclass(frozen=True)
class Header:
    name: str
    help: str = ""
    twins: Sequence[Twin] = ()
    """Their mechanisms' file includes twins/NAME.inc."""
    composites: Sequence[Composite] = ()
    own: Sequence[Interface] = ()

    @property
    def interfaces(self) -> list[Interface]:
        return [*self.own, *self.twins]


def read(path: Path) -> Header:
    try:
        fields = yaml.safe_load(path.read_text())
        if not fields.keys() & {"twins", "composites"}:
            return Header(path.stem, own=[Interface(path.stem, **fields)])
        for key, kind in (("twins", Twin), ("composites", Composite)):
            fields[key] = [
                kind(**each | {"companion": [Companion(**block) for block in each["companion"]]})
                for each in fields.get(key, ())
            ]
        return Header(path.stem, **fields)
    except (KeyError, TypeError, ValueError, yaml.YAMLError) as error:
        raise ValueError(f"{path} is not as description.py says: {error}") from None


def headers() -> list[Header]:
    paths = [*FOLDER.glob("*.yml"), *FOLDER.glob("twins/*.yml")]
    return [read(path) for path in sorted(paths)]


def twins() -> list[Twin]:
    return [twin for header in headers() for twin in header.twins]


def twins_and_composites() -> list[Twin | Composite]:
    return [*twins(), *(each for header in headers() for each in header.composites)]
