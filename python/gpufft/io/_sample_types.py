# SPDX-License-Identifier: GPL-3.0-or-later
"""How samples are stored."""

from __future__ import annotations

import re
import sys
from dataclasses import astuple, dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_UHD_NAMES = {"fc64": "cf64", "fc32": "cf32", "sc16": "cs16", "sc8": "cs8"}


@dataclass(frozen=True)
class SampleType:
    """A sample's value is (stored - zero) / full_scale, in each of its components."""

    kind: str
    """Of a component: "f" for a float, and "i" or "u" for a signed or an unsigned integer."""
    bits: int
    is_complex: bool
    big_endian: bool = False
    zero: float = 0.0
    full_scale: float = 1.0
    names_order: bool = field(default=False, compare=False)
    """The name that it was parsed from ends in _le or _be."""

    @classmethod
    def usual(cls, kind: str, bits: int, is_complex: bool, big_endian: bool = False) -> SampleType:
        """Integers fill their range, and unsigned ones are centred on its middle."""
        full_scale = 1.0 if kind == "f" else 2.0 ** (bits - 1)
        zero = full_scale - 0.5 if kind == "u" else 0.0
        return cls(kind, bits, is_complex, big_endian and bits > 8, zero, full_scale)

    @classmethod
    def parse(cls, name: str) -> SampleType:
        """Takes our names (cs16), SigMF's (ci16_le) and UHD's (sc16), in any letter case."""
        plain = name.strip().lower()
        match = re.fullmatch(
            r"([cr]?)(f32|f64|[siu](?:8|16|32))(_le|_be)?", _UHD_NAMES.get(plain, plain)
        )
        if not match:
            raise ValueError(
                f"{name!r} is not a sample format such as cu8, cs8, cs16, cf32, s16, f32 or ci32_be"
            )
        kind, bits = match[2][0].replace("s", "i"), int(match[2][1:])
        usual = cls.usual(kind, bits, match[1] == "c", match[3] == "_be")
        return replace(usual, names_order=bool(match[3]))

    @property
    def components(self) -> int:
        return 2 if self.is_complex else 1

    @property
    def bytes(self) -> int:
        return self.components * self.bits // 8

    @property
    def name(self) -> str:
        kind = self.kind.replace("i", "s")
        return f"{'c' * self.is_complex}{kind}{self.bits}{'_be' * self.big_endian}"

    @property
    def sigmf_name(self) -> str:
        order = "" if self.bits == 8 else "_be" if self.big_endian else "_le"
        return f"{'c' if self.is_complex else 'r'}{self.kind}{self.bits}{order}"


@dataclass(frozen=True)
class Encoding:
    """One channel of interleaved samples."""

    stored: SampleType
    channels: int = 1
    channel: int = 0

    @property
    def bytes(self) -> int:
        """From one sample of the channel to its next."""
        return self.channels * self.stored.bytes

    @property
    def unpacked(self) -> Encoding:
        return Encoding(SampleType.usual("f", 32, self.stored.is_complex, sys.byteorder == "big"))

    @property
    def fields(self) -> tuple[int, int, bool, bool, float, float, int, int]:
        """As the bindings take it."""
        kind, *rest, _ = astuple(self.stored)
        return ("iuf".index(kind), *rest, self.channels, self.channel)
