# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of events, and what is said of the samples that spoil them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt
from numpy.typing import NDArray

from .._blocks import _EVENT, _KINDS

NOISE, SPUR = "noise", "spur"
_WORDS = np.array(_KINDS)
_SHOWN = {"kind": _WORDS.dtype, "overloaded": np.dtype(bool), "unfinished": np.dtype(bool)}


def event_fields(names: Sequence[str]) -> list[tuple[str, np.dtype[Any]]]:
    """As users get them. A record of the library's has only numbers."""
    return [(name, _SHOWN.get(name, _EVENT[name])) for name in names]


def shown_events(records: NDArray[Any], names: Sequence[str]) -> NDArray[Any]:
    """Those fields of the library's records, as users get them."""
    events = records[list(names)].astype(event_fields(names))
    events["kind"] = _WORDS[records["kind"]]
    return events


def is_kind(records: Any, kind: str) -> Any:
    """Of the library's records."""
    return records["kind"] == _KINDS.index(kind)


def is_spur(message: Any) -> bool:
    return bool(pmt.eq(pmt.dict_ref(message, pmt.intern("kind"), pmt.PMT_NIL), pmt.intern(SPUR)))


def sample_warnings(clipped_samples: int | None, crowded_samples: int) -> list[str]:
    clipped = f"{clipped_samples} sample(s) were clipped, which makes false signals: lower the gain"
    crowded = f"{crowded_samples} sample(s) held too many signals to give each an event of its own"
    return [clipped] * bool(clipped_samples) + [crowded] * bool(crowded_samples)
