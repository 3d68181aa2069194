# SPDX-License-Identifier: GPL-3.0-or-later
"""Levels in dB, or as power."""

from typing import Any

import numpy as np


def to_db(power: Any) -> Any:
    return 10 * np.log10(np.maximum(np.asarray(power, np.float64), 1e-30))


def is_db(unit: str) -> bool:
    return unit.startswith("dB")


def in_unit(power: Any, unit: str) -> Any:
    return to_db(power) if is_db(unit) else np.asarray(power, np.float64)
