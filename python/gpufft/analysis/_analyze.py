# SPDX-License-Identifier: GPL-3.0-or-later
"""From a recording, a path or an array to an analysis and its files."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .._base import OptionError, check_outputs, checked, format_seconds, option
from .._engine import ANALYSIS_CHECKS, Graph, Options, make_plan
from ..io import INPUT_CHECKS, Overrides, Recording, open_array, open_recording
from ._findings import TRACES, Collector
from ._outputs import make_writers, write_outputs
from ._result import Analysis
from ._wording import in_offsets

log = logging.getLogger(__name__)


def analyze(
    source: Recording | str | os.PathLike[str] | ArrayLike,
    *,
    format: str | None = None,
    sample_rate: float | str | None = None,
    center_freq: float | str | None = None,
    rate: float | str | None = None,
    center: float | str | None = None,
    time: float | str | datetime | None = None,
    channel: int | None = None,
    bits: int | None = None,
    byte_order: str | None = None,
    gain: float | str | Mapping[str, float] | None = None,
    settle: float | str | None = None,
    freq_offset: float | str | None = None,
    start: float | str = Options.start,
    duration: float | str | None = None,
    fft_size: int | None = None,
    overlap: float | str = Options.overlap,
    window: str = Options.window,
    average: int | None = None,
    max_gap: float | str | None = None,
    false_alarm_rate: float | str = Options.false_alarm_rate,
    min_snr: float | str | None = None,
    mask: ArrayLike | str | None = None,
    mask_points: ArrayLike | str | None = None,
    hysteresis: float | str | None = None,
    max_gap_hz: float | str = Options.max_gap_hz,
    min_duration: float | str = Options.min_duration,
    max_duration: float | str | None = None,
    floor_time: float | str | None = None,
    floor_width: float | str | None = None,
    exclude: ArrayLike | str | None = None,
    exclude_dc: float | str = Options.exclude_dc,
    exclude_edge: float | str = Options.exclude_edge,
    max_peaks: int = Options.max_peaks,
    channels: ArrayLike | str | None = None,
    report_interval: float | str | None = None,
    unit: str = Options.unit,
    device: str = Options.device,
    png: str | os.PathLike[str] | None = None,
    csv: str | os.PathLike[str] | None = None,
    append: bool = False,
    annotations: str | os.PathLike[str] | None = None,
    npz: str | os.PathLike[str] | None = None,
    waterfall: bool = True,
    progress: Callable[[int, int | None], bool | None] | None = None,
) -> Analysis:
    """Finds the spectra, the noise floor, the peaks and the bursts of an input of any length.

    This is ``gpufft spectrum``, with its flags as keywords. A number may also be given as the
    flag's text, such as ``"2.4M"`` or ``"30ms"``. A file that exists is replaced, but never an
    input. Notes and warnings go to the logger ``gnuradio.gpufft``.

    The bursts are those of a :class:`signal_finder`. With ``fft_size``, ``average``, ``mask``,
    ``mask_points``, ``hysteresis`` or ``floor_time``, and in a sweep, they are those that
    a :class:`burst_detector` finds in the spectrum's rows.

    :param source: An open recording, a path as :func:`open_recording` takes it, or an array. An
        array needs ``sample_rate``, and also ``format`` unless it is one row of floats or complex
        numbers.
    :param format: As for :func:`open_recording`. This and the next eight keywords describe a path
        or an array, not an open recording.
    :param sample_rate: As for :func:`open_recording`.
    :param center_freq: As for :func:`open_recording`.
    :param rate: The flag's name for ``sample_rate``.
    :param center: The flag's name for ``center_freq``.
    :param time: As for :func:`open_recording`.
    :param channel: As for :func:`open_recording`.
    :param bits: As for :func:`open_recording`.
    :param byte_order: As for :func:`open_recording`.
    :param gain: As for :func:`open_recording`.
    :param settle: As for :func:`open_recording`.
    :param freq_offset: As for :func:`open_recording`.
    :param start: How many seconds to skip.
    :param duration: How many seconds to read at most.
    :param fft_size: The samples in a frame. None chooses from 64 to 4096, by the input's length.
    :param overlap: The share of a frame that the next one repeats.
    :param window: ``"boxcar"``, ``"hann"``, ``"hamming"``, ``"blackman"``, ``"blackmanharris"`` or
        ``"flattop"``.
    :param average: The frames in a row. Lower it to time short bursts, and raise it to find weak
        ones. None chooses by the input's length.
    :param max_gap: Joins bursts across a pause of up to this many seconds, as within a packet of
        pulses. The finder joins those by their timing without it.
    :param false_alarm_rate: The chance that a cell of noise starts a burst. It sets the threshold.
    :param min_snr: How many dB over the floor a burst must be. None is 1 for the rows' detector.
    :param mask: Your own threshold in ``unit``: one level, or one for each bin.
    :param mask_points: The same as pairs of a frequency and a level, which ascend in frequency.
    :param hysteresis: How many dB under the threshold a burst goes on. None is 6.
    :param max_gap_hz: Joins cells across a gap up to this wide.
    :param min_duration: Leaves out bursts that last fewer seconds.
    :param max_duration: Gives a burst that lasts more seconds in pieces.
    :param floor_time: How many seconds the noise floor remembers. None is 10.
    :param floor_width: A steady signal wider than this share of the band is taken for the floor.
        None is 0.75, or less if the input states a narrow bandwidth.
    :param exclude: Pairs of a lower and an upper frequency, between which nothing is sought.
    :param exclude_dc: The same, for this many Hz on each side of the centre.
    :param exclude_edge: The same, for this many Hz at each end of the band.
    :param max_peaks: How many peaks to list at most.
    :param channels: Pairs of a centre and a width, whose power and occupancy are measured.
    :param report_interval: Measures the channels anew after so many seconds, not once in all.
    :param unit: ``"dBFS"``, ``"dBFS/Hz"``, ``"power"`` or ``"power/Hz"``.
    :param device: ``"auto"``, ``"cpu"``, ``"cuda"``, ``"opencl"``, or a name from :func:`devices`.
    :param png: Where to write the figure.
    :param csv: Where to write a log in rtl_power's format, as the analysis goes.
    :param append: Whether to add to that log instead of replacing it.
    :param annotations: Where to write the recording's SigMF metadata with the bursts added.
    :param npz: Where to write ``freq_hz``, ``mean``, ``max`` and ``min`` as NumPy arrays.
    :param waterfall: False saves the time of making the waterfall, unless ``png`` needs it.
    :param progress: Is called many times a second with the samples done and their total, which
        is None while a pipe's is not known. In the last call the two are equal. If it returns
        False, the reading stops, and the analysis and its files cover what was read.
    :raises ValueError: If the input cannot be used, or a keyword is wrong or is needed.
    :raises OutputError: If an output failed after the work was done. It holds the analysis.
    :raises OSError: If a file cannot be opened or read, or an output cannot be made.
    :raises RuntimeError: If the device is missing or fails.
    :raises ImportError: If a WAV file needs ``soundfile``, or ``png`` needs ``matplotlib``.
    """
    described = {
        "format": format,
        "sample_rate": _either("sample_rate", sample_rate, "rate", rate),
        "center_freq": _either("center_freq", center_freq, "center", center),
        "time": time,
        "channel": channel,
        "bits": bits,
        "byte_order": byte_order,
        "gain": gain,
        "settle": settle,
        "freq_offset": freq_offset,
    }
    options = Options(
        **checked(
            ANALYSIS_CHECKS,
            start=start,
            duration=duration,
            fft_size=fft_size,
            overlap=overlap,
            window=window,
            average=average,
            max_gap=max_gap,
            false_alarm_rate=false_alarm_rate,
            min_snr=min_snr,
            mask=mask,
            mask_points=mask_points,
            hysteresis=hysteresis,
            max_gap_hz=max_gap_hz,
            min_duration=min_duration,
            max_duration=max_duration,
            floor_time=floor_time,
            floor_width=floor_width,
            exclude=exclude,
            exclude_dc=exclude_dc,
            exclude_edge=exclude_edge,
            max_peaks=max_peaks,
            channels=channels,
            report_interval=report_interval,
            unit=unit,
            device=device,
        )
    )
    paths = checked(ANALYSIS_CHECKS, png=png, csv=csv, annotations=annotations, npz=npz)
    if append and not csv:
        raise OptionError(f"{option('append')} needs {option('csv')}")
    with _open(source, described) as recording:
        return _analyze(recording, options, paths, append, waterfall or bool(png), progress)


def _either(keyword: str, value: Any, other_keyword: str, other: Any) -> Any:
    if value is not None and other is not None:
        raise OptionError(f"{option(keyword)} and {option(other_keyword)} are one: give only one")
    return other if value is None else value


def _open(source: Any, described: dict[str, Any]) -> AbstractContextManager[Recording]:
    if isinstance(source, (str, os.PathLike)):
        return open_recording(source, **described)
    given = checked(INPUT_CHECKS, **described)
    if not isinstance(source, Recording):
        return open_array(source, Overrides(**given))
    if given:
        raise OptionError(f"the recording is open: give {option(min(given))} to open_recording()")
    return nullcontext(source)


def _analyze(
    recording: Recording,
    options: Options,
    paths: dict[str, Path],
    append: bool,
    waterfall: bool,
    progress: Callable[[int, int | None], bool | None] | None,
) -> Analysis:
    check_outputs(paths, [os.fstat(file.fileno()) for file in recording._files])
    plan = make_plan(recording, options)
    writers = make_writers(paths, recording)
    with (
        Graph(recording, plan, TRACES, linear=True) as graph,
        closing(Collector(graph, waterfall)) as collector,
    ):
        graph.check_channels()
        csv = graph.add_csv_log(paths["csv"], append) if "csv" in paths else None
        if csv and recording.samples is not None and plan.captures[0].time is None:
            mend = option("time")
            log.info("the recording's time is not known, so the log starts from now: give %s", mend)

        def go_on(samples: int) -> bool:
            collector.gather()
            return progress is None or progress(samples, plan.samples) not in (False,)

        graph.run(go_on)
        is_whole = graph.conclude()
        result = collector.result(recording, not is_whole)
        log_failure = csv.error() if csv else ""
    if progress:
        progress(result.samples, result.samples)

    if result.spoiled_frames:
        log.warning("left out %d frame(s) that hold NaN or Inf", result.spoiled_frames)
    if in_offsets(result):
        mend = option("center_freq")
        log.info("the centre is not known, so frequencies are offsets: give %s", mend)
    if result.interrupted:
        done = format_seconds(result.duration_s)
        log.warning("interrupted: the outputs cover only the first %s", done)
    write_outputs(writers, log_failure, result)
    return result
