# SPDX-License-Identifier: GPL-3.0-or-later
"""All that a sensor is told."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._engine import Extraction, Options, SweepOptions
from ..io import Overrides


@dataclass(frozen=True)
class Settings:
    input: str
    described: Overrides
    options: Options
    sweep: SweepOptions | None
    extraction: Extraction | None
    store: Path
    step_s: float
    store_bytes: int
    name: str
    alarm: list[str]
    alarm_interval_s: float
    shown: dict[str, Any]
    """What the store keeps of them, for anyone to read."""
