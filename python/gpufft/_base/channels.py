# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells of channels that were asked for, and have no reading."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from .checks import Pairs
from .quantities import format_si

log = logging.getLogger(__name__)


def unseen_channels(listed: Pairs | None, seen: Iterable[Any]) -> list[tuple[float, float]]:
    """Each once. What is `seen` has the fields center_hz and width_hz."""
    return sorted(set(listed or ()) - {(each["center_hz"], each["width_hz"]) for each in seen})


def warn_of_channels(unseen: list[tuple[float, float]], what_of_them: str) -> None:
    """The centre's unit shows an M that was forgotten."""
    if unseen:
        first = format_si(unseen[0][0], "Hz", 10)
        log.warning("%d channel(s) %s, such as %s", len(unseen), what_of_them, first)
