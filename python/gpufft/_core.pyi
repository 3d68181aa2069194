# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The fields of a record, by name.
_Event = dict[str, float]

# Of gpufft_encoding: number, bits, is_complex, big_endian, zero, full_scale, channels and channel.
_Encoding = tuple[int, int, bool, bool, float, float, int, int]
# Offset and size, in bytes.
_Extent = tuple[int, int]
# First sample, centre, and the time as whole seconds and seconds since then.
_Stamp = tuple[int, float | None, tuple[int, float] | None]
# Of gpufft_packet_mark: offset, is_break, lost_samples, time, rate and centre.
_Mark = tuple[int, bool, int, tuple[int, float], float, float]

class DeviceInfo:
    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def memory_bytes(self) -> int: ...

def devices() -> list[DeviceInfo]: ...
def no_gpu_reason() -> str: ...
def test_device(name: str, /) -> str:
    """Runs the self-test, and gives what went wrong, if anything."""

def device_name(wanted: str, /) -> str:
    """The one that is meant, such as "cuda:0" for "auto"."""

def version() -> str: ...
def optimal_size(n: int, /) -> int: ...
def size_class(n: int, /) -> int: ...

# As in lib/internal/levels.h. A band is the outer edges of the bins on an array's last axis.
_Band = tuple[float, float]
_Levels = NDArray[np.float32]

class Merger:
    """Cells by line and bin, which take in rows as a trace does. They start as NaN."""

    cells: _Levels
    def __init__(self, trace: str, bins: int, lines: int = 1) -> None: ...
    def add(
        self,
        rows: _Levels,
        weight: float = 1,
        db: bool = False,
        lines: tuple[int, int] = (0, 1),
        first_bin: int = 0,
    ) -> None: ...

def regrid(
    rows: ArrayLike, band: _Band, onto: _Band, columns: int, lowest: bool = False
) -> _Levels: ...
def bins_in(band: _Band, bins: int, part: _Band, /) -> slice: ...
def find_peaks(levels_db: _Levels, prominence_db: float, /) -> list[int]: ...
def strongest_peaks(
    hz_and_levels: Sequence[tuple[float, float]], apart_hz: float, most: int, /
) -> list[tuple[float, float]]: ...
def measure_band(power: _Levels, band: _Band, part: _Band, share: float, /) -> tuple[float, _Band]:
    """The sum of the part's bins, and where `share` of it lies."""

def read_channels(
    power: _Levels, occupancy: _Levels, band: _Band, channels: ArrayLike, /
) -> NDArray[np.float64]:
    """For each centre and width: its bins' sum and highest occupancy, or NaN if it is not held."""

def join_channel_means(rows: ArrayLike, db: bool, /) -> NDArray[np.float64]: ...

class PinnedMemory:
    def __init__(self, size_bytes: int, device: str, /) -> None: ...

class Plan:
    def __init__(
        self,
        shape: Sequence[int],
        kind: int,
        double_precision: bool,
        inverse: bool,
        threads: int,
        device: str,
        /,
    ) -> None: ...
    def device(self) -> str: ...
    def run(self, source: int, target: int, frames: int, /) -> None: ...
    def enqueue(self, source: int, target: int, frames: int, stream: int, /) -> None: ...

class Periodogram:
    def __init__(
        self,
        window: NDArray[np.float64],
        hop: int,
        fft_size: int,
        detrend: int,
        result: int,
        double_precision: bool,
        real: bool,
        one_sided: bool,
        mean: bool,
        median: bool,
        threads: int,
        device: str,
        /,
    ) -> None: ...
    def run(self, x: int, y: int, series: int, samples: int, output: int, /) -> None: ...
    def run_strided(
        self, x: NDArray[Any], y: NDArray[Any] | None, samples: int, output: int, /
    ) -> None: ...

class Reader:
    def __init__(self, descriptor: int, item_bytes: int, extents: Sequence[_Extent]) -> None: ...
    def read_at(self, first: int, out: NDArray[np.uint8]) -> None: ...

class PacketStream:
    @property
    def stream_id(self) -> int: ...
    @property
    def address(self) -> str: ...
    @property
    def port(self) -> int: ...
    @property
    def bits(self) -> int: ...
    @property
    def most_bits(self) -> int: ...
    @property
    def seems_floats(self) -> bool: ...
    @property
    def refusal(self) -> str | None: ...
    @property
    def bandwidth(self) -> float: ...
    @property
    def sample_rate(self) -> float: ...

def packet_streams(descriptor: int) -> list[PacketStream]: ...

class PacketFile:
    def __init__(
        self, descriptor: int, stream: PacketStream, format: str, stated: Mapping[str, object]
    ) -> None: ...
    def read(self, out: NDArray[np.uint8]) -> tuple[int, list[_Mark], list[str]]:
        """The samples written, their marks, and warnings."""
    def counts(self) -> tuple[int, int, int, int, int]:
        """The packets that were lost, late, repeated and malformed, and the samples lost."""

class Unpacker:
    def __init__(self, encoding: _Encoding) -> None: ...
    def process(self, stored: NDArray[np.uint8], out: NDArray[np.float32]) -> None: ...

class Extractor:
    def __init__(
        self,
        sample_rate: float,
        *,
        format: str,
        history_s: float,
        pad_s: float,
        min_width_hz: float,
        nthreads: int,
        device: str,
    ) -> None: ...
    def reset(self, next_sample: int) -> None: ...
    def process(self, samples: NDArray[np.uint8]) -> None: ...
    def end(self) -> None: ...
    def reach(self, event: _Event, center_hz: float) -> int:
        """The samples beyond its padding that a burst depends on."""
    def save(
        self, event: _Event, center_hz: float, writer: BurstWriter
    ) -> tuple[str | None, str | None]:
        """After end(): its name if it was written, and the cause if it was lost."""

class BurstWriter:
    def __init__(self, folder: bytes, max_bytes: int, unit: str) -> None: ...

def sigmf_extension() -> str: ...

class AnnotationLog:
    def __init__(self, path: bytes, metadata: str) -> None: ...
    def add(self, event: _Event, unit: str) -> None: ...
    def add_json(self, sample_start: int, members: str) -> None: ...
    def flush(self) -> None:
        """Also removes the hidden copy."""
