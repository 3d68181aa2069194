# SPDX-License-Identifier: GPL-3.0-or-later
"""PortaPack's captures: raw samples, with their rate and centre in a .TXT file beside them."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from .._base import MAX_HZ, InputError, OptionError, option, printable
from ._options import Overrides
from ._recording import Capture, Contents

log = logging.getLogger(__name__)

EXTENSIONS = (".c16", ".c8")
NOTES = ".txt"
_MAX_NOTES_BYTES = 1 << 16


def _hz(notes: str, name: str, key: str) -> float | None:
    """As in the firmware, the last line with the key counts, and 0 is not known."""
    lines = (line.partition("=") for line in notes.splitlines())
    values = [value.strip() for left, _, value in lines if left.strip().lower() == key]
    if not values:
        return None
    if not re.fullmatch("[0-9]{1,20}", values[-1]) or int(values[-1]) > MAX_HZ:
        raise InputError(
            f"{name}: {key} must be a whole number of Hz up to {MAX_HZ:g}, not {values[-1]!r:.40}"
        )
    return float(values[-1]) or None


def with_notes(raw: Contents, file: BinaryIO, given: Overrides) -> Contents:
    """`file` is the .TXT file of the samples in `raw`."""
    name = printable(Path(file.name).name)
    notes = file.read(_MAX_NOTES_BYTES).decode("utf-8-sig", "replace")
    rate_hz = given.sample_rate or _hz(notes, name, "sample_rate")
    if rate_hz is None:
        raise OptionError(
            f"{name} has no line such as sample_rate=500000, in ASCII or UTF-8: "
            f"give {option('sample_rate')}"
        )
    center_hz = given.center_freq
    try:
        center_hz = _hz(notes, name, "center_frequency") if center_hz is None else center_hz
    except InputError as error:
        log.warning("leaving out the centre in %s", error)
    encoding = f"PortaPack {raw.source.encoding.stored.name}"
    return replace(raw, encoding=encoding, sample_rate=rate_hz, captures=[Capture(0, center_hz)])
