# SPDX-License-Identifier: GPL-3.0-or-later
"""Frequencies, durations and times, as people type and read them."""

import math
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

MAX_HZ = 1e12
MIN_RATE_HZ = 1e-3
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MAX_TIME_S = datetime(3000, 1, 2, tzinfo=timezone.utc).timestamp()

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*"
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_SECONDS = {"": "1", "s": "1", "us": "1e-6", "µs": "1e-6", "ms": "1e-3"}
_SECONDS |= {"min": "60", "h": "3600", "d": "86400"}


def parse_hz(text: str) -> float:
    """Reads 2.4M, 250k, 433.92MHz, 20MS/s or 1e6. As in rtl_sdr, m means mega too."""
    match = re.fullmatch(_NUMBER + r"([kmg]?)(?:hz|sps|s/s)?", text.strip(), re.IGNORECASE)
    if not match:
        raise ValueError(f"{text!r} is not a number such as 2.4M, 250k or 1e6")
    return float(Decimal(match[1]) * _PREFIXES[match[2].lower()])


def parse_bytes(text: str) -> float:
    """Reads 500M, 2GB or 1e9, in powers of 1000."""
    match = re.fullmatch(_NUMBER + r"([kmgt]?)b?", text.strip(), re.IGNORECASE)
    if not match:
        raise ValueError(f"{text!r} is not a size such as 500M, 2GB or 1e9")
    return float(Decimal(match[1]) * {**_PREFIXES, "t": 10**12}[match[2].lower()])


def parse_seconds(text: str) -> float:
    """Reads 1.5, 30ms, 10min, 2h or 1:30:00."""
    if clock := re.fullmatch(r"(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)", text.strip()):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    match = re.fullmatch(_NUMBER + r"(\w*)", text.strip())
    if not match or match[2] not in _SECONDS:
        raise ValueError(f"{text!r} is not a time such as 1.5, 30ms, 10min, 2h or 1:30:00")
    return float(Decimal(match[1]) * Decimal(_SECONDS[match[2]]))


def parse_time(text: str) -> float:
    """Seconds since 1970 of an ISO 8601 time, which is in UTC unless it has an offset."""
    match = re.fullmatch(
        r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::((?:[0-5]\d|60)(?:\.\d+)?))?"
        r" ?(?:Z|UTC|([-+]\d\d):?(\d\d)?)?",
        text.strip().upper().replace(",", "."),
    )
    if not match:
        raise ValueError(f"{text!r} is not a time such as 2025-11-15T17:34:32Z")
    # Seconds are added apart: datetime takes neither a leap second nor nine decimals.
    minute = datetime.fromisoformat(f"{match[1]}T{match[2]}{match[4] or '+00'}:{match[5] or '00'}")
    if not 1970 <= minute.year < 3000 or minute < EPOCH:
        raise ValueError(f"{text!r} is not between the years 1970 and 3000")
    return minute.timestamp() + float(match[3] or 0)


def format_time(time_s: float) -> str:
    """The form that SigMF asks for."""
    return (EPOCH + timedelta(seconds=time_s)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def format_second(time_s: float) -> str:
    """For people."""
    return f"{format_time(time_s)[:19].replace('T', ' ')} UTC"


def si_prefix(value: float) -> tuple[float, str]:
    """The factor and the prefix that leave `value` with one to three digits before the point."""
    for factor, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= factor:
            return factor, prefix
    return 1.0, ""


def format_si(value: float, unit: str, digits: int = 4) -> str:
    factor, prefix = si_prefix(value)
    return f"{value / factor:.{digits}g} {prefix}{unit}"


def format_hz(freq_hz: float, step_hz: float) -> str:
    """A frequency with the decimals that tell it from one `step_hz` away."""
    factor, prefix = si_prefix(freq_hz)
    decimals = max(0, math.ceil(math.log10(factor / step_hz) - 1e-9))
    return f"{round(float(freq_hz) / factor, decimals) + 0.0:.{decimals}f} {prefix}Hz"


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit, in seconds and by name, that suits a span."""
    for least, factor, name in ((3 * 86400, 86400, "d"), (7200, 3600, "h"), (600, 60, "min")):
        if seconds >= least:
            return factor, name
    if seconds >= 1 or seconds == 0:
        return 1.0, "s"
    return (1e-3, "ms") if seconds >= 1e-3 else (1e-6, "µs")


def format_seconds(seconds: float) -> str:
    factor, name = time_unit(seconds)
    return f"{seconds / factor:.4g} {name}"
