# SPDX-License-Identifier: GPL-3.0-or-later
"""What an analysis gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import SPUR, event_fields
from .._blocks import _PEAK, _READING


def _some_fields(record: np.dtype[Any], names: str) -> np.dtype[Any]:
    return np.dtype([(name, record[name]) for name in names.split()])


PEAK = _some_fields(_PEAK, "freq_hz level")
BURST = np.dtype(
    event_fields(
        "sample_start sample_count freq_lower_hz freq_upper_hz peak_freq_hz level snr_db time "
        "occupied_bandwidth_hz power center_hz kind overloaded".split()
    )
)
CHANNEL = _some_fields(_READING, "sample_start sample_count center_hz width_hz power occupancy")


@dataclass(frozen=True, eq=False)
class Waterfall:
    """Level by time and frequency, over one band."""

    levels: NDArray[np.float64] = field(repr=False)
    """By line and column. A cell holds its highest level in any frame, or NaN if it has none."""
    freq_lower_hz: float
    """The lower edge of the first column."""
    freq_upper_hz: float
    """The upper edge of the last column."""
    line_samples: int
    """The samples in a line. The first line starts at the analysis's ``sample_start``."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """What :func:`analyze` found.

    Levels are in :attr:`unit`, frequencies are absolute, and samples keep the recording's numbers.
    """

    name: str
    """What to call the input in a title."""
    samples: int
    """How many samples were analysed."""
    sample_start: int
    """The number of the first of them."""
    sample_rate: float
    """In samples a second."""
    center_freq: float
    """In Hz, at the first sample. It is 0 if it is not known."""
    center_known: bool
    """If this is false, the frequencies of IQ samples are offsets from the centre."""
    one_sided: bool
    """Whether the samples were real, so that the spectrum starts at the centre."""
    time: float | None
    """Of the first sample, in seconds since 1970 in UTC, or None if it is not known."""
    fft_size: int
    """The samples in a frame, as given or chosen."""
    overlap: float
    """The share of a frame that the next one repeats."""
    window: str
    """The window's name."""
    average: int
    """The frames in a row, as given or chosen. The rows' detector times bursts to one row."""
    unit: str
    """Of every level: ``"dBFS"``, ``"dBFS/Hz"``, ``"power"`` or ``"power/Hz"``."""
    bin_hz: float
    """The distance between bins."""
    rbw_hz: float
    """The window's noise bandwidth."""
    noise_floor: float
    """The level of noise: its median over frequency, averaged over time."""
    spoiled_frames: int
    """How many frames were left out for holding NaN or Inf."""
    device: str
    """What ran the transforms, such as ``"cpu"`` or ``"cuda:0"``."""
    elapsed_s: float
    """The time from the first read to the last row."""
    interrupted: bool
    """Whether ``progress`` stopped the reading of a file or an array before its end."""
    center_freqs: NDArray[np.float64] = field(repr=False)
    """Each tuning's centre, ascending. The next four arrays hold their bins in this order."""
    freq_hz: NDArray[np.float64] = field(repr=False)
    """Each bin's centre."""
    mean: NDArray[np.float64] = field(repr=False)
    """Each bin's mean power over the whole input."""
    max: NDArray[np.float64] = field(repr=False)
    """Each bin's highest level in any frame."""
    min: NDArray[np.float64] = field(repr=False)
    """Each bin's lowest level in any frame."""
    peaks: np.recarray[Any, Any] = field(repr=False)
    """The peaks of the mean, strongest first, with the fields ``freq_hz`` and ``level``."""
    bursts: np.recarray[Any, Any] = field(repr=False)
    """Every burst, earliest first, with the fields ``sample_start``, ``sample_count``,
    ``freq_lower_hz``, ``freq_upper_hz``, ``peak_freq_hz``, ``level``, ``snr_db``, ``time``,
    ``occupied_bandwidth_hz``, ``power``, ``center_hz``, ``kind`` and ``overloaded``. The time is in
    seconds since 1970, or NaN if it is not known. The power is in dBFS, or is linear if the unit
    is, and is never a density. The kind is ``"burst"``, ``"steady"``, ``"noise"`` or ``"spur"``."""
    waterfalls: list[Waterfall] = field(repr=False)
    """One, or up to four if tunings lie far apart. There are none if none was asked for."""
    channels: np.recarray[Any, Any] = field(repr=False)
    """A reading of each channel that the input holds, or one for each ``report_interval``, with
    the fields ``sample_start``, ``sample_count``, ``center_hz``, ``width_hz``, ``power`` and
    ``occupancy``. The power is as a burst's, and the occupancy is a share of the time."""
    lost_samples: int = 0
    """How many samples are known to be missing between those that were analysed."""
    clipped_samples: int | None = None
    """How many samples were at the converter's limit. The rows' detector does not count them."""
    crowded_samples: int = 0
    """How many samples held too many signals to give each an event of its own."""

    @property
    def duration_s(self) -> float:
        """How long the analysed samples last."""
        return self.samples / self.sample_rate


@dataclass(frozen=True, eq=False)
class Scan(Analysis):
    """The analysis of a sweep. Its samples count the time that the sweeps took."""

    low_hz: float = 0
    high_hz: float = 0
    sweeps: int = 0
    sweep_s: float = 0
    tunings: int = 0
    dwell_s: float = 0


def sweep_facts(result: Analysis) -> dict[str, Any]:
    """What a scan has beyond any other analysis."""
    if not isinstance(result, Scan):
        return {}
    return {name: getattr(result, name) for name in (*Scan.__annotations__, "bin_hz")}


def each_burst(result: Analysis) -> Iterator[Any]:
    """As tuples, made a few at a time, as there may be millions."""
    for first in range(0, len(result.bursts), 4096):
        yield from result.bursts[first : first + 4096].tolist()


def count_spurs(result: Analysis) -> int:
    return int(np.count_nonzero(result.bursts["kind"] == SPUR))


def strongest_bursts(result: Analysis, count: int) -> Any:
    """In the order of their starts, and with no spur."""
    real = np.flatnonzero(result.bursts["kind"] != SPUR)
    return result.bursts[np.sort(real[np.argsort(result.bursts["level"][real])[-count:]])]
