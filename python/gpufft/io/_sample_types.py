# SPDX-License-Identifier: GPL-3.0-or-later
"""How samples are stored, and how those that the monitor cannot unpack become floats."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_UHD_NAMES = {"fc64": "cf64", "fc32": "cf32", "sc16": "cs16", "sc8": "cs8"}
_MONITOR_FORMATS = {"cf32", "cs16", "cs8", "cu8", "f32", "s16"}


@dataclass(frozen=True)
class SampleType:
    component: np.dtype[Any]
    is_complex: bool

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
        order = ">" if match[3] == "_be" else "<"
        kind = match[2][0].replace("s", "i")
        return cls(np.dtype(f"{order}{kind}{int(match[2][1:]) // 8}"), match[1] == "c")

    @property
    def components(self) -> int:
        return 2 if self.is_complex else 1

    @property
    def bytes(self) -> int:
        return self.components * self.component.itemsize

    @property
    def name(self) -> str:
        kind = self.component.kind.replace("i", "s")
        order = "_be" if self.component.str[0] == ">" else ""
        return f"{'c' * self.is_complex}{kind}{8 * self.component.itemsize}{order}"

    @property
    def sigmf_name(self) -> str:
        order = {"<": "_le", ">": "_be", "|": ""}[self.component.str[0]]
        bits = 8 * self.component.itemsize
        return f"{'c' if self.is_complex else 'r'}{self.component.kind}{bits}{order}"

    @property
    def delivered(self) -> SampleType:
        """The type that the monitor gets: this one in the host's byte order, or else floats."""
        native = SampleType(self.component.newbyteorder("="), self.is_complex)
        if native.name in _MONITOR_FORMATS:
            return native
        return SampleType(np.dtype(np.float32), self.is_complex)

    def deliver(self, stored: Bytes, channels: int, channel: int, out: Bytes) -> None:
        """Writes one channel of `stored` as `delivered`, with integers at full scale as 1."""
        source = stored.view(self.component).reshape(-1, channels, self.components)[:, channel]
        target = out.view(self.delivered.component).reshape(-1, self.components)[: len(source)]
        # A double too large for a float becomes Inf, which the monitor counts as spoiled.
        with np.errstate(over="ignore", invalid="ignore"):
            if self.component.kind == target.dtype.kind:
                target[:] = source
                return
            full_scale = 2.0 ** (8 * self.component.itemsize - 1)
            if self.component.kind == "u":
                np.subtract(source, full_scale - 0.5, out=target, dtype=np.float64)
            else:
                target[:] = source
            target *= 1 / full_scale
