# SPDX-License-Identifier: GPL-3.0-or-later
"""A run, and what its settings say of it."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from sqlite3 import Connection
from typing import Any, NamedTuple


def gain_of(settings: Mapping[str, Any]) -> float | None:
    """As the radio took it, or else as it was typed."""
    for key in ("gain_db", "gain"):
        with suppress(KeyError, TypeError, ValueError):
            if math.isfinite(gain_db := float(settings[key])):
                return round(gain_db, 2)
    return None


class Run(NamedTuple):
    """One sink's time of writing, by its host's clock, with what the sink was given.

    ``alive`` is renewed every second. ``ended`` is None while it writes, and if it was killed.
    """

    id: int
    name: str
    settings: dict[str, Any]
    started: float
    alive: float
    ended: float | None
    step_s: float

    @property
    def gain_db(self) -> float | None:
        """The radio's gain, or None if that is not known."""
        return gain_of(self.settings)


def read_runs(db: Connection, limit: int = -1, having: str = "") -> list[Run]:
    """The newest first. `having` is a setting that they must have."""
    rows = db.execute(
        f"SELECT {', '.join(Run._fields)} FROM runs WHERE instr(settings, ?) "
        "ORDER BY id DESC LIMIT ?",
        (having, limit),
    )
    runs = (Run(key, name, json.loads(text), *rest) for key, name, text, *rest in rows)
    return [each for each in runs if not having or having in each.settings]
