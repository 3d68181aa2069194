# SPDX-License-Identifier: GPL-3.0-or-later
"""How samples are stored, and how those that the monitor cannot unpack become floats."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_UHD_NAMES = {"fc64": "cf64", "fc32": "cf32", "sc16": "cs16", "sc8": "cs8"}
_MONITOR_FORMATS = {"cf32", "cs16", "cs8", "cu8", "f32", "s16"}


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
        return cls.usual(kind, bits, match[1] == "c", match[3] == "_be")

    @property
    def component(self) -> np.dtype[Any]:
        if self.bits == 24:
            halves = [("high", "i1"), ("low", ">u2")], [("low", "<u2"), ("high", "i1")]
            return np.dtype(halves[not self.big_endian])
        return np.dtype(f"{'>' if self.big_endian else '<'}{self.kind}{self.bits // 8}")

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

    @property
    def delivered(self) -> SampleType:
        """The type that the monitor gets: this one in little-endian order, or else floats."""
        usual = SampleType.usual(self.kind, self.bits, self.is_complex)
        if usual.name in _MONITOR_FORMATS and usual == replace(self, big_endian=False):
            return usual
        return SampleType.usual("f", 32, self.is_complex)

    def deliver(self, stored: Bytes, channels: int, channel: int, out: Bytes) -> None:
        """Writes one channel of `stored` as `delivered`."""
        source = stored.view(self.component).reshape(-1, channels, self.components)[:, channel]
        target = out.view(self.delivered.component).reshape(-1, self.components)[: len(source)]
        self._convert(source, target)

    def as_floats(self, stored: Bytes) -> NDArray[Any]:
        values = stored.view(self.component)
        if values.dtype != np.float32:
            values, source = np.empty(len(values), np.float32), values
            self._convert(source, values)
        return values.view(np.complex64) if self.is_complex else values

    def _convert(self, source: NDArray[Any], target: NDArray[Any]) -> None:
        if self.kind == target.dtype.kind:
            # A double too large for a float becomes Inf, which the monitor counts as spoiled.
            with np.errstate(over="ignore", invalid="ignore"):
                target[:] = source
            return
        if self.bits == 24:
            np.multiply(source["high"], np.float32(1 << 16), out=target, dtype=np.float32)
            target += source["low"]
        elif self.zero:
            exact = np.float32 if self.bits <= 16 else np.float64
            np.subtract(source, self.zero, out=target, dtype=exact)
        else:
            target[:] = source
        target *= 1 / self.full_scale
