# SPDX-License-Identifier: GPL-3.0-or-later
"""A SoapySDR radio as an input."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._arrays import pinned_empty
from .._base import OptionError, option, printable
from ._options import Overrides
from ._sample_types import Bytes, Encoding, SampleType

log = logging.getLogger(__name__)

SCHEME = "soapy:"
_RUN_SAMPLES = 1 << 20

OnBreak = Callable[[int, float, "tuple[int, float]"], None]
"""Is told a sample's number, its centre, and its time as whole seconds and seconds since then."""


@dataclass(frozen=True)
class Sweep:
    low_hz: float
    high_hz: float
    dwell_s: float
    usable: float
    sweeps: int
    bins: int
    """Of the whole range."""


@contextmanager
def refusals_as_options() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise OptionError(str(error)) from error


def refuse_its_options(given: Overrides) -> None:
    """For any other input."""
    if (given.gain, given.settle, given.freq_offset) != (None, None, None):
        raise OptionError(
            f"{option('gain')}, {option('settle')} and {option('freq_offset')} are for a radio, "
            f"{SCHEME}ARGS"
        )


def tuning_keywords(given: Overrides) -> dict[str, Any]:
    """For radio_source."""
    gains = dict(given.gain or ())
    return {"gain": gains.pop("", None), "gains": gains, "freq_offset": given.freq_offset or 0}


class Radio:
    """Samples that come once, when they come, with a stamp after each break."""

    samples = None

    def __init__(self, name: str, given: Overrides) -> None:
        if given.center_freq is None:
            raise OptionError(f"a radio needs a centre: give {option('center_freq', '100M')}")
        if given.time is not None:
            raise OptionError(f"a radio's samples are dated as they come: omit {option('time')}")
        self.name = printable(name)
        with refusals_as_options():
            self._radio = _core.Radio(
                name.removeprefix(SCHEME),
                given.sample_rate or 0,
                given.format.name if given.format else "",
                given.channel or 0,
                # The C layer would read 0 as its default.
                0 if given.settle is None else given.settle or sys.float_info.min,
                given.freq_offset or 0,
            )
            for element, db in given.gain or ():
                self._radio.set_gain(element, db)
            self._radio.tune(given.center_freq)
        info = self.info()
        self.encoding = Encoding(SampleType.parse(info.format))
        label = printable(info.name.decode(errors="replace"))
        self.description = f"{label}, {info.format}, gain {info.gain_db:g} dB"
        self.sweep: Sweep | None = None
        self.time: float | None = None
        """Of the first sample that was given."""
        self.lost_samples = 0
        self.failed = False
        """Whether a fault, which has been logged, ended its samples."""

    def info(self) -> _core.RadioInfo:
        if "_radio" not in vars(self):
            raise ValueError("the radio is closed")
        return self._radio.info()

    def start_sweep(self, sweep: Sweep) -> None:
        with refusals_as_options():
            self._radio.sweep(
                sweep.low_hz, sweep.high_hz, sweep.dwell_s, sweep.usable, sweep.sweeps
            )
        self.sweep = sweep

    def runs(
        self, first: int, end: int, device: str, on_break: OnBreak
    ) -> Generator[Bytes, None, None]:
        """As read_runs(). During a sweep, `end` also counts the samples that are left out."""
        rate_hz, sample_bytes = self.info().sample_rate_hz, self.encoding.bytes
        run, spare = pinned_empty((2, _RUN_SAMPLES * sample_bytes), np.uint8, device=device)
        at, unsaid, ended = 0, None, False
        self.time, self.failed = None, False
        try:
            while at < end and not ended:
                wanted = (first if at < first else end) - at
                count, ended, center_hz, time = self._radio.read(run[: wanted * sample_bytes])
                unsaid = (at, *time) if time else unsaid
                if unsaid and count and at >= first:
                    whole_s, since_s = unsaid[1], unsaid[2] + (at - unsaid[0]) / rate_hz
                    self.time, unsaid = self.time or whole_s + since_s, None
                    if self.sweep and (whole_s + since_s - self.time) * rate_hz >= end:
                        break
                    on_break(at - first, center_hz, (whole_s, since_s))
                yield run[: count * sample_bytes * (at >= first)]
                at += count
                run, spare = (spare, run) if count else (run, spare)
        except RuntimeError as fault:
            # What has come is still worth its outputs.
            if self.time is None:
                raise
            log.error("%s", fault)
            self.failed = True
        finally:
            self._radio.stop()
            info = self.info()
            self.lost_samples = info.lost_samples
            if info.overflows:
                log.warning(
                    "the radio overflowed %d time(s), which lost about %d samples: lower %s",
                    *(info.overflows, info.lost_samples, option("sample_rate")),
                )

    def close(self) -> None:
        vars(self).pop("_radio", None)
