# SPDX-License-Identifier: GPL-3.0-or-later
# The build adds the twins' stubs to these.
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, overload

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

class fft_nd(_device_block):
    def __init__(
        self,
        shape: Sequence[int],
        forward: bool,
        *,
        shift: bool = False,
        nthreads: int = 1,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...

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

class packet_source(_device_block):
    def __init__(
        self,
        host: str,
        port: int,
        *,
        protocol: str = "vita49",
        format: str = "cf32",
        stream_ids: Sequence[int] | int | None = None,
        bits: int = 0,
        sample_rate: float = 0.0,
        center_freq: float = 0.0,
        interface: str = "",
        buffer_bytes: int = 0,
        byte_order: str = "auto",
        overrides: Sequence[str] = (),
        always_dated: bool = False,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def format(self) -> str: ...
    def await_stream(self, timeout_s: float) -> bool: ...
    def sample_rate(self) -> float: ...
    def center_freq(self) -> float: ...
    def port(self) -> int: ...
    def buffer_bytes(self) -> int: ...
    def packets(self) -> int: ...
    def lost_packets(self) -> int: ...
    def lost_samples(self) -> int: ...
    def late_packets(self) -> int: ...
    def repeated_packets(self) -> int: ...
    def malformed_packets(self) -> int: ...
    def other_packets(self) -> int: ...

class radio_source(_device_block):
    def __init__(
        self,
        args: str,
        sample_rate: float,
        *,
        center_freq: float | None = None,
        sweep: Sequence[float] | None = None,
        gain: float | None = None,
        dwell_s: float = 0.02,
        settle_s: float = 0.01,
        usable: float = 0.75,
        sweeps: int = 0,
        format: str | None = None,
        channel: int = 0,
        gains: dict[str, float] | None = None,
        freq_offset: float = 0.0,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def format(self) -> str: ...
    def sample_rate(self) -> float: ...
    def center_freq(self) -> float: ...
    def gain(self) -> float: ...
    def gains(self) -> dict[str, float]: ...
    def label(self) -> str: ...
    def bandwidth(self) -> float: ...
    def tunings(self) -> int: ...
    def overflows(self) -> int: ...
    def lost_samples(self) -> int: ...
    def set_center_freq(self, hz: float) -> None: ...
    @overload
    def set_gain(self, db: float, gains: dict[str, float] = ...) -> None: ...
    @overload
    def set_gain(self, name: str, db: float) -> None: ...

class spectrum_stitcher(_block):
    def __init__(
        self,
        bins: int,
        low_hz: float,
        high_hz: float,
        *,
        usable: float = 0.75,
        output_bins: int = 0,
    ) -> None: ...
    def bins(self) -> int: ...
    def frequencies(self) -> list[float]: ...
    def sweeps(self) -> int: ...
    def dropped_sweeps(self) -> int: ...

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

class downconverter(_device_block):
    def __init__(
        self,
        sample_rate: float,
        frequencies: ArrayLike,
        decimation: int,
        taps: ArrayLike | None = None,
        *,
        format: str = "cf32",
        center_freq: float = 0.0,
        split: bool = False,
        nthreads: int = 1,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def frequencies(self) -> list[float]: ...
    def center_freq(self) -> float: ...
    def output_rate(self) -> float: ...
    def taps(self) -> list[float]: ...
    def set_frequency(self, channel: int, frequency: float) -> None: ...
    def set_frequencies(self, frequencies: ArrayLike, center_freq: float | None = None) -> None: ...
    def set_center_freq(self, center_freq: float) -> None: ...

class stream_fft(_device_block):
    def __init__(
        self,
        fft_size: int,
        *,
        format: str = "cf32",
        overlap: float = 0.0,
        window: str | ArrayLike = [],
        shift: bool = True,
        output: str = "complex",
        nthreads: int = 1,
        taps_per_bin: int = 1,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def bins(self) -> int: ...
    def set_window(self, window: str | ArrayLike) -> None: ...

class channelizer(_device_block):
    def __init__(
        self,
        channels: int,
        taps: ArrayLike,
        *,
        oversample_rate: float = 1.0,
        format: str = "cf32",
        channel_map: Sequence[int] = [],
        nthreads: int = 1,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...

class spectrum_monitor(_device_block):
    def __init__(
        self,
        fft_size: int,
        sample_rate: float,
        *,
        format: str = "cf32",
        center_freq: float = 0.0,
        window: str | ArrayLike = "hann",
        overlap: float = 0.5,
        average: int = 64,
        average_s: float = 0.0,
        traces: Sequence[str] = ["mean"],
        unit: str = "dBFS",
        calibration_db: ArrayLike | None = None,
        threshold: ArrayLike | None = None,
        settle: int = 0,
        display_bins: int = 0,
        persistence_rate_hz: float = 0.0,
        persistence_decay_s: float = 1.0,
        persistence_min_db: float = -140.0,
        persistence_max_db: float = 0.0,
        persistence_levels: int = 128,
        persistence_bins: int = 1024,
        nthreads: int = 1,
        ignore_tags: Sequence[str] = [],
        taps_per_bin: int = 1,
        _encoding: _Encoding | None = None,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def bins(self) -> int: ...
    def frequencies(self) -> NDArray[np.float64]: ...
    def rbw_hz(self) -> float: ...
    def min_burst_s(self) -> float: ...
    def center_freq(self) -> float: ...
    def sample_rate(self) -> float: ...
    def average(self) -> int: ...
    def set_center_freq(self, center_freq: float) -> None: ...
    def set_sample_rate(self, sample_rate: float) -> None: ...
    def set_time(self, time_s: float) -> None: ...
    def set_average(self, average: int) -> None: ...
    def set_average_s(self, average_s: float) -> None: ...
    def set_threshold(self, threshold: ArrayLike | None) -> None: ...
    def frames(self) -> int: ...
    def spoiled_frames(self) -> int: ...
    def rows(self) -> int: ...
    def breaks(self) -> int: ...

class burst_detector(_block):
    def __init__(
        self,
        bins: int,
        *,
        false_alarm_rate: float = 1e-12,
        min_snr_db: float = 1.0,
        mask: ArrayLike | None = None,
        hysteresis_db: float = 6.0,
        max_gap_s: float = 0.0,
        max_gap_hz: float = 0.0,
        min_duration_s: float = 0.0,
        max_duration_s: float = 5.0,
        floor_time_s: float = 10.0,
        floor_width: float = 0.75,
        report_interval_s: float = 1.0,
        max_peaks: int = 10,
        channels: ArrayLike | None = None,
        mask_points: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
        exclude_dc_hz: float = 0.0,
        exclude_edge_hz: float = 0.0,
    ) -> None: ...
    def set_false_alarm_rate(self, false_alarm_rate: float) -> None: ...
    def set_min_snr_db(self, min_snr_db: float) -> None: ...
    def set_hysteresis_db(self, hysteresis_db: float) -> None: ...
    def set_exclude_dc_hz(self, exclude_dc_hz: float) -> None: ...
    def set_exclude_edge_hz(self, exclude_edge_hz: float) -> None: ...
    def set_mask(self, mask: ArrayLike | None) -> None: ...
    def set_mask_points(self, mask_points: ArrayLike | None) -> None: ...
    def set_exclude(self, exclude: ArrayLike | None) -> None: ...
    def set_channels(self, channels: ArrayLike | None) -> None: ...
    def unobserved_channels(self) -> int: ...

class spectrum_csv_sink(_block):
    def __init__(
        self,
        bins: int,
        path: str | PathLike[str],
        *,
        overwrite: bool = False,
        append: bool = False,
        interval_s: float = 1.0,
    ) -> None: ...

class annotation_sink(_block):
    def __init__(
        self,
        path: str | PathLike[str],
        *,
        overwrite: bool = False,
        format: str = "cf32",
        description: str = "",
    ) -> None: ...

_GAP_S: float
_EVENT: np.dtype[Any]
_READING: np.dtype[Any]
_PEAK: np.dtype[Any]
_SPECTRUM: np.dtype[Any]

class _Findings:
    """What a detector finds from now on. lib/internal/records.h describes the records."""

    def __init__(self, detector: burst_detector) -> None: ...
    def take_events(self) -> NDArray[Any]: ...
    def take_readings(self) -> NDArray[Any]: ...
    def peaks(self) -> NDArray[Any]:
        """Of the latest report."""
    def noise_floor(self) -> float:
        """The mean over all reports, or NaN."""

def _peaks_in(detector: burst_detector, mean: ArrayLike, row: _control.Row) -> NDArray[Any]: ...

class _store_feed(_block):
    def __init__(
        self,
        bins: int,
        step_s: float,
        write: Callable[[Callable[[], tuple[Any, ...]]], None],
        first_sample: int = 0,
        end_sample: int = ...,
    ) -> None: ...

class burst_extractor(_device_block):
    def __init__(
        self,
        sample_rate: float,
        *,
        format: str = "cf32",
        history_s: float = 0.0,
        pad_s: float = 0.01,
        min_width_hz: float = 0.0,
        nthreads: int = 1,
        device: str = "auto",
        ring_bytes: int = 0,
        max_wait_s: float = ...,
    ) -> None: ...
    def history_s(self) -> float: ...
    def bursts(self) -> int: ...
    def lost_bursts(self) -> int: ...

class burst_sigmf_sink(_block):
    def __init__(
        self, folder: str | PathLike[str], *, max_bytes: float = 1000000000, description: str = ""
    ) -> None: ...
    def recordings(self) -> int: ...
    def skipped_bursts(self) -> int: ...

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
    def number_from(monitor: _block, first_sample: int) -> None: ...
    @staticmethod
    def fix_calls(monitor: _block, samples: int, rows: int) -> None: ...
    @staticmethod
    def ignore_pauses(sink: _block) -> None: ...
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
