# SPDX-License-Identifier: GPL-3.0-or-later
# The build adds the stubs of the described blocks to these.
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import ArrayLike, NDArray

from ._core import _Encoding, _Extent, _Stamp

class _block(gr.basic_block):
    def error(self) -> str: ...

class _device_block(_block):
    def device(self) -> str: ...
    def bytes_uploaded(self) -> int: ...
    def bytes_downloaded(self) -> int: ...

class _recording_source(_device_block):
    def __init__(
        self,
        descriptor: int,
        name: str,
        extents: Sequence[_Extent],
        encoding: _Encoding,
        sample_rate: float,
        stamps: Sequence[_Stamp],
        *,
        repeat: bool = False,
        pace: bool = False,
        output_format: str = "",
        nthreads: int = 0,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def format(self) -> str: ...
    def sample_rate(self) -> float: ...

class _array_block(_device_block):
    def __init__(
        self,
        function: Callable[[list[int], list[int], int], None],
        input_bytes: Sequence[int],
        output_bytes: Sequence[int],
        *,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...

_GAP_S: float
_EVENT: np.dtype[Any]
_KINDS: list[str]
"""What an event's `kind` stands for."""
_READING: np.dtype[Any]
_PEAK: np.dtype[Any]
_SPECTRUM: np.dtype[Any]

class _Findings:
    """What a detector or a finder finds from now on, as lib/internal/records.h describes."""

    def __init__(self, detector: _block) -> None: ...
    def take_events(self) -> NDArray[Any]: ...
    def take_readings(self) -> NDArray[Any]: ...
    def peaks(self) -> NDArray[Any]:
        """Of the latest report."""
    def noise_floor(self) -> float:
        """The mean over all reports, or NaN."""

def _peaks_in(detector: _block, mean: ArrayLike, row: _control.Row) -> NDArray[Any]: ...

class _store_feed(_block):
    def __init__(
        self,
        bins: int,
        step_s: float,
        write: Callable[[Callable[[], tuple[Any, ...]]], None],
        first_sample: int = 0,
        end_sample: int = ...,
    ) -> None: ...

def _fft_translator(
    decim: int, taps: ArrayLike, center_freq: float, samp_rate: float, **options: Any
) -> Any: ...
def _polyphase_translator(decim: int, taps: ArrayLike, channel: float, **options: Any) -> Any: ...

class _control:
    """A submodule, for the commands' engine. lib/blocks/engine.h describes its functions."""

    MAX_MONITOR_SAMPLE_BYTES: int
    MAX_SWEEP_BINS: int
    @staticmethod
    def make_array_source(
        stored: NDArray[np.uint8],
        sample_bytes: int,
        rate_hz: float,
        stamp: _Stamp,
        ring_bytes: int,
    ) -> _block: ...
    @staticmethod
    def keep_logs(on: bool) -> None: ...
    @staticmethod
    def take_log(block: _block) -> tuple[list[tuple[bool, bytes]], bytes, bool]: ...
    @staticmethod
    def take_only(
        source: _block,
        skipped_samples: int,
        samples: int | None,
        seconds: float,
        time_s: float | None,
        keeps_rate: bool,
    ) -> None: ...
    @staticmethod
    def finish(source: _block) -> None: ...
    @staticmethod
    def lost_samples(source: _block) -> int: ...
    @staticmethod
    def seconds_reading(source: _block) -> float: ...
    @staticmethod
    def number_from(monitor: _block, first_sample: int) -> None: ...
    @staticmethod
    def fix_calls(monitor: _block, samples: int, rows: int) -> None: ...
    @staticmethod
    def ignore_pauses(sink: _block) -> None: ...
    @staticmethod
    def keep_on_host(sink: _block) -> None: ...
    @staticmethod
    def make_optional(sink: _block) -> None: ...

    class Row:
        center_hz: float

    class Totals:
        time_at_0: float | None
        stepped_samples: int
        sample_end: int
        def __init__(self, bins: int) -> None: ...
        def __len__(self) -> int: ...
        def sink(self, bins: int) -> _block: ...
        def take(self) -> tuple[_control.Row, NDArray[np.float32]] | None: ...

    class Waterfalls:
        def __init__(
            self,
            bins: int,
            bands: Sequence[tuple[int, float, float]],
            lines: int,
            line_samples: int,
            first_sample: int,
        ) -> None:
            """A band is its columns and its two edges."""
        def sink(self, bins: int) -> _block: ...
        def read(self, index: int) -> tuple[NDArray[np.float32], int]:
            """The cells, negative where empty, and the samples in a line."""
