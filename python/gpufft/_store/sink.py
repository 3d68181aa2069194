# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that writes a store."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _blocks
from .._base import (
    Check,
    OptionError,
    checked,
    format_si,
    number,
    option,
    parse_bytes,
    parse_seconds,
    whole,
)
from .cap import least_cap_bytes
from .schema import MAX_BINS
from .writer import Writer

log = logging.getLogger(__name__)


def _step(given: Any) -> float:
    step_s: float = number(parse_seconds, 0.001, 1)(given)
    if abs(1 / step_s - round(1 / step_s)) > 1e-6:
        raise ValueError(f"must divide a second, as 0.1 and 0.25 do, unlike {given}")
    return 1 / round(1 / step_s)


def _bins(given: Any) -> Any:
    """Takes 1e3, as the other blocks do."""
    return whole(1, MAX_BINS)(int(given) if isinstance(given, float) and given % 1 == 0 else given)


STORE_CHECKS: dict[str, Check] = {
    "bins": _bins,
    "step_s": _step,
    "gain_db": number(float, -1000, 1000),
    "max_bytes": lambda given: int(number(parse_bytes, 0, 2**53)(given)),
}


class store_sink(_blocks._store_feed):
    """Keeps a spectrum_monitor's rows in a store, with the messages of a finder or a detector.

    Its inputs are the monitor's mean trace and, if you like, its max and its occupancy. The message
    inputs "events" and "channels" take those ports of a signal_finder or a burst_detector, and
    "recordings" takes a burst_sigmf_sink's. A finder that reads the same output as the monitor also
    gives each bin's occupancy, by its own times. A store that is already at `path` is continued.

    `step_s` is the finest step of the spectra, and divides a second. Past `max_bytes`, what was
    written first is dropped; 0 is no cap. `name` and `settings` are kept with the run, the second
    as JSON. So is `gain_db`, the radio's gain, by which reports keep levels apart.
    """

    def __init__(
        self,
        bins: int,
        path: str | os.PathLike[str],
        *,
        step_s: float = 1.0,
        max_bytes: float = 0,
        name: str = "",
        settings: Mapping[str, Any] | None = None,
        gain_db: float | None = None,
    ) -> None:
        given = checked(STORE_CHECKS, bins=bins, step_s=step_s, max_bytes=max_bytes)
        bins, step_s, cap_bytes = given["bins"], given["step_s"], given["max_bytes"]
        if 0 < cap_bytes < least_cap_bytes(bins):
            least = format_si(least_cap_bytes(bins), "B", 10)
            raise OptionError(f"{option('max_bytes')} must be at least {least} for {bins} bins")
        described = dict(settings or {}) | checked(STORE_CHECKS, gain_db=gain_db)
        writer = Writer(Path(path), step_s, cap_bytes, str(name), described)
        super().__init__(bins, step_s, writer.write_taken)
        self._writer = writer

    def note(self, text: str) -> None:
        """Adds a dated line to the store's notes, which reports and the browser view show."""
        self._writer.note(str(text))

    def set_gain_db(self, gain_db: float | None) -> None:
        """Says that the radio's gain has changed, which begins a new run. None is not known."""
        try:
            given = checked(STORE_CHECKS, gain_db=gain_db)
        except OptionError as error:
            log.warning("%s, so the gain is stored as not known", error)
            given = {}
        self._writer.change_settings(gain_db=given.get("gain_db"))

    def error(self) -> str:
        """The fault that ended the block, or else why it cannot write just now, or ""."""
        return super().error() or self._writer.failure
