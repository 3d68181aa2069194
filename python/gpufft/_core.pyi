# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

# First sample, length, lower, upper and peak frequency, level, SNR, and the time or NaN.
_Event = tuple[int, int, float, float, float, float, float, float, float, float]

# Of gpufft_encoding: number, bits, is_complex, big_endian, zero, full_scale, channels and channel.
_Encoding = tuple[int, int, bool, bool, float, float, int, int]
# Offset and size, in bytes.
_Extent = tuple[int, int]
# First sample, centre, and the time as whole seconds and seconds since then.
_Stamp = tuple[int, float | None, tuple[int, float] | None]
# Of gpufft_packet_mark: offset, is_break, lost_samples, time, rate and centre.
_Mark = tuple[int, bool, int, tuple[int, float], float, float]

MAX_MONITOR_SAMPLE_BYTES: int
MAX_SWEEP_BINS: int

class DeviceInfo:
    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def memory_bytes(self) -> int: ...

def devices() -> list[DeviceInfo]: ...
def no_gpu_reason() -> str: ...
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
        threads: int,
        device: str,
        /,
    ) -> None: ...
    def run(self, x: int, y: int, series: int, samples: int, output: int, /) -> None: ...

class Reader:
    def __init__(self, descriptor: int, item_bytes: int, extents: Sequence[_Extent]) -> None: ...
    def read(
        self, first: int, most: int, ring: NDArray[np.uint8], place: int, count: int
    ) -> tuple[int, bool, int]:
        """As gpufft_reader_read(), with `count` free items from `place` on."""
    def rest(self) -> None: ...
    def read_at(self, first: int, out: NDArray[np.uint8]) -> None: ...

class PacketCounts:
    @property
    def lost_samples(self) -> int: ...
    @property
    def lost(self) -> int: ...
    @property
    def late(self) -> int: ...
    @property
    def repeated(self) -> int: ...
    @property
    def malformed(self) -> int: ...

class PacketInfo:
    @property
    def port(self) -> int: ...
    @property
    def counts(self) -> PacketCounts: ...
    @property
    def has_begun(self) -> bool: ...
    @property
    def bits(self) -> int: ...
    @property
    def sample_rate(self) -> float: ...
    @property
    def center_freq(self) -> float: ...

class PacketReceiver:
    def __init__(
        self,
        host: str,
        port: int,
        format: str,
        stated: Mapping[str, object],
        *,
        protocol: str = "vita49",
        stream_id: int | None = None,
        interface: str = "",
        buffer_bytes: int = 0,
    ) -> None: ...
    def read(self, out: NDArray[np.uint8]) -> tuple[int, list[_Mark], list[str]]:
        """The samples written, their marks, and warnings."""
    def skip_backlog(self) -> bool: ...
    def await_stream(self) -> list[str]:
        """Warnings."""
    def set_format(self, format: str) -> None: ...
    def close(self) -> None: ...
    @property
    def info(self) -> PacketInfo: ...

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
    def sample_rate(self) -> float: ...

def survey_packets(descriptor: int) -> list[PacketStream]: ...

class PacketFile:
    def __init__(
        self, descriptor: int, stream: PacketStream, format: str, stated: Mapping[str, object]
    ) -> None: ...
    def read(self, out: NDArray[np.uint8]) -> tuple[int, list[_Mark], list[str]]: ...
    @property
    def counts(self) -> PacketCounts: ...

class Unpacker:
    def __init__(self, encoding: _Encoding) -> None: ...
    def process(self, stored: NDArray[np.uint8], out: NDArray[np.float32]) -> None: ...

class Rows:
    def __init__(self, bins: int, capacity: int, device: str) -> None: ...
    def clear(self) -> None: ...
    def __len__(self) -> int: ...
    def traces(self) -> NDArray[np.float32]:
        """A copy, by trace (mean, max, min), row and bin."""

class Monitor:
    def __init__(
        self,
        fft_size: int,
        sample_rate: float,
        *,
        encoding: _Encoding,
        window: str,
        overlap: float,
        average: int,
        unit: str,
        nthreads: int,
        device: str,
        detect_stalls: bool,
    ) -> None: ...
    def begin(self, time_s: float | None, stamps: Sequence[_Stamp]) -> None: ...
    def add_stamps(self, stamps: Sequence[_Stamp]) -> None:
        """For samples that are still to be processed."""
    def process(self, samples: NDArray[np.uint8], rows: Rows) -> int:
        """Adds to `rows`, and returns how many samples it consumed.

        Both are in use until the next call of this or of wait() returns.
        """
    def wait(self) -> None: ...
    def flush(self, rows: Rows) -> None: ...
    @property
    def device(self) -> str: ...
    @property
    def bins(self) -> int: ...
    @property
    def hop(self) -> int: ...
    @property
    def first_bin_hz(self) -> float: ...
    @property
    def bin_hz(self) -> float: ...
    @property
    def rbw_hz(self) -> float: ...
    @property
    def row_open(self) -> bool: ...
    @property
    def spoiled_frames(self) -> int: ...

class RadioInfo:
    name: bytes
    format: str
    sample_rate_hz: float
    center_freq_hz: float
    gain_db: float
    bandwidth_hz: float
    tunings: int
    overflows: int
    lost_samples: int

class Radio:
    def __init__(
        self,
        args: str,
        sample_rate: float,
        format: str,
        channel: int,
        settle_s: float,
        freq_offset: float,
    ) -> None: ...
    def info(self) -> RadioInfo: ...
    def tune(self, hz: float) -> None: ...
    def set_gain(self, name: str, db: float) -> None:
        """With no name, the overall gain."""
    def sweep(
        self, low_hz: float, high_hz: float, dwell_s: float, usable: float, sweeps: int
    ) -> None: ...
    def read(self, out: NDArray[np.uint8]) -> tuple[int, bool, float, tuple[int, float] | None]:
        """The samples, whether they are the last, their centre, and their time after a break."""
    def stop(self) -> None: ...

class StitcherInfo:
    bins: int
    bin_hz: float
    sweeps: int
    unseen_bins: int

class Stitcher:
    samples: int
    sample_end: int
    def __init__(
        self, bins: int, low_hz: float, high_hz: float, usable: float, output_bins: int
    ) -> None: ...
    def info(self) -> StitcherInfo: ...
    def process(self, rows: Rows, out: Rows) -> None: ...
    def flush(self, out: Rows) -> None: ...

class Detector:
    def __init__(self, bins: int, **config: object) -> None: ...
    def process(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...
    def take_events(self) -> list[tuple[_Event, bool]]:
        """Each with whether it is unfinished."""
    def take_readings(self) -> list[tuple[int, int, int, float, float]]:
        """First sample, samples, the channel's index, power and occupancy."""
    @property
    def peaks(self) -> list[tuple[float, float]]:
        """Frequency and level."""
    @property
    def noise_floor(self) -> float: ...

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
    def reset(self, next_sample: int) -> None:
        """Rows count their samples from there."""
    def process(self, samples: NDArray[np.uint8]) -> None: ...
    def follow(self, rows: Rows) -> None: ...
    def end(self) -> None: ...
    def reach(self, event: _Event, center_hz: float) -> int:
        """The samples beyond its padding that a burst depends on."""
    def save(
        self, event: _Event, center_hz: float, unfinished: bool, writer: BurstWriter
    ) -> tuple[str | None, str | None] | None:
        """None while it waits. Then its name if it was written, and the cause if it was lost."""

class BurstWriter:
    def __init__(self, folder: bytes, max_bytes: int, unit: str) -> None: ...

class CsvLog:
    def __init__(self, path: bytes, bins: int, append: bool, interval_s: float) -> None: ...
    def process(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...

def sigmf_extension() -> str: ...

class AnnotationLog:
    def __init__(self, path: bytes, metadata: str) -> None: ...
    def add(self, event: _Event, unit: str) -> None: ...
    def add_json(self, sample_start: int, members: str) -> None: ...
    def flush(self) -> None:
        """Also removes the hidden copy."""

class Totals:
    def __init__(self, bins: int) -> None: ...
    def process(self, rows: Rows) -> None: ...
    def centers_hz(self) -> list[float]: ...
    def take(self, center_hz: float) -> Rows: ...

class Summary:
    def __init__(self, bins: int, step_s: float, first_sample: int, end_sample: int) -> None: ...
    def process(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...
    def take(self) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """The spectra and the levels of a store's Batch, as flat arrays."""

class Waterfall:
    def __init__(
        self, lines: int, columns: int, lower_hz: float, upper_hz: float, line_samples: int
    ) -> None: ...
    def process(self, rows: Rows) -> None: ...
    def read(self) -> tuple[NDArray[np.float32], int]:
        """The cells, negative where empty, and the samples in a line."""
