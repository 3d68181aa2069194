# SPDX-License-Identifier: GPL-3.0-or-later
"""A SoapySDR radio as an input."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from .. import _blocks
from .._base import OptionError, making_blocks, option, printable
from ._options import Overrides
from ._player import Part
from ._sample_types import Encoding, SampleType
from ._sources import Source

SCHEME = "soapy:"


@dataclass(frozen=True)
class Sweep:
    low_hz: float
    high_hz: float
    dwell_s: float
    usable: float
    sweeps: int
    bins: int
    """Of the whole range."""


def refuse_its_options(given: Overrides) -> None:
    """For any other input."""
    if (given.gain, given.settle, given.freq_offset) != (None, None, None):
        raise OptionError(
            f"{option('gain')}, {option('settle')} and {option('freq_offset')} are for a radio, "
            f"{SCHEME}ARGS"
        )


class Radio(Source):
    def __init__(self, name: str, given: Overrides) -> None:
        if given.center_freq is None:
            raise OptionError(f"a radio needs a centre: give {option('center_freq', '100M')}")
        if given.time is not None:
            raise OptionError(f"a radio's samples are dated as they come: omit {option('time')}")
        gains = dict(given.gain or ())
        settle: dict[str, Any] = {} if given.settle is None else {"settle_s": given.settle}
        self._open = partial(
            _blocks.radio_source,
            name.removeprefix(SCHEME),
            given.sample_rate or 0,
            format=given.format.name if given.format else None,
            channel=given.channel or 0,
            gain=gains.pop("", None),
            gains=gains,
            freq_offset=given.freq_offset or 0,
            device="cpu",
            **settle,
        )
        with making_blocks():
            radio = self._open(center_freq=given.center_freq)
        self._block: _blocks.radio_source | None = radio
        self.name, self.encoding = printable(name), Encoding(SampleType.parse(radio.format()))
        self.description = f"{printable(radio.label())}, {radio.format()}, gain {radio.gain():g} dB"
        self.bandwidth_hz = radio.bandwidth()
        self.sweep: Sweep | None = None

    @property
    def block(self) -> _blocks.radio_source:
        if self._block is None:
            raise ValueError("the radio is closed")
        return self._block

    def start_sweep(self, sweep: Sweep) -> None:
        with making_blocks():
            self._block = self._open(
                sweep=(sweep.low_hz, sweep.high_hz),
                dwell_s=sweep.dwell_s,
                usable=sweep.usable,
                sweeps=sweep.sweeps,
            )
        self.sweep = sweep

    def play(self, part: Part, **options: Any) -> Any:
        # The time of a sweep also passes between its tunings.
        seconds = part.samples / part.rate_hz if self.sweep and part.samples else math.inf
        _blocks._control.take_only(self.block, part.first, part.samples, seconds, None, False)
        return self.block

    def counters(self) -> dict[str, Callable[[], int]]:
        return {"overflow(s) of the radio": self.block.overflows}

    def close(self) -> None:
        self._block = None
