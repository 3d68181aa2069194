# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of an analysis. One that fails does not cost the others: a pipe is read only once."""

from __future__ import annotations

import io
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from .. import _core
from .._base import OptionError, figure_module, is_stream, option, replacing
from ..io import Recording
from ._annotations import annotation_writer
from ._plan import Plan, log_interval_s
from ._result import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

Writer = Callable[[Analysis, BinaryIO], None]


class OutputError(OSError):
    """An output of :func:`analyze` could not be written. The others were."""

    analysis: Analysis
    """What was found, so that it is not lost."""


class CsvLog:
    """Written as the rows come. It outlasts a full disk, but a stream that fails is given up."""

    def __init__(
        self, path: Path, append: bool, recording: Recording, plan: Plan, bins: int
    ) -> None:
        self.failure: str | None = None
        self._settings = (bytes(path), bins, append, log_interval_s(plan, recording.sample_rate))
        self._may_recover, self._is_behind = path.is_file() or not path.exists(), False
        # The file that it replaces stays until there is a row to put in its place.
        self._log = _core.CsvLog(*self._settings) if append or is_stream(path) else None
        if recording.samples is not None and plan.captures[0].time is None:
            mend = option("time")
            log.info("the recording's time is not known, so the log starts from now: give %s", mend)

    def add(self, rows: _core.Rows) -> None:
        if self.failure:
            return
        try:
            self._log = self._log or _core.CsvLog(*self._settings)
            self._log.process(rows)
            self._is_behind = False
        except OSError as error:
            if not (self._log and self._may_recover):
                self.failure = str(error)
            elif not self._is_behind:
                log.warning("%s; its lines wait, and it is tried again", error)
            self._is_behind = True

    def close(self) -> None:
        try:
            if self._log and not self.failure:
                self._log.flush()
        except OSError as error:
            self.failure = str(error)
        self._log = None


def draw(analysis: Analysis) -> Figure:
    """Draws the figure of ``gpufft spectrum --png``, to show, to change or to save in any format.

    :raises ValueError: If the analysis was made with ``waterfall=False``.
    :raises ImportError: If matplotlib is missing.
    """
    if not analysis.waterfalls:
        raise OptionError("the analysis has no waterfall to draw: make it with `waterfall=True`")
    figure: Figure = figure_module("draw()", f"{__package__}._figure").draw(analysis)
    return figure


def _write_npz(result: Analysis, file: BinaryIO) -> None:
    arrays = {name: getattr(result, name) for name in ("mean", "max", "min", "freq_hz")}
    # A zip file that fails part-way prints a traceback when it is collected.
    archive = io.BytesIO()
    np.savez(archive, **arrays, center_freq=result.center_freqs)
    file.write(archive.getbuffer())


def make_writers(paths: dict[str, Path], recording: Recording) -> list[tuple[Path, Writer]]:
    """For the files that are written at the end. Keys are keywords."""
    writers: list[tuple[Path, Writer]] = []
    if path := paths.get("npz"):
        writers.append((path, _write_npz))
    if path := paths.get("annotations"):
        writers.append((path, annotation_writer(recording, path)))
    if path := paths.get("png"):
        writers.append((path, figure_module(option("png"), f"{__package__}._figure").write_png))
    return writers


def write_outputs(writers: list[tuple[Path, Writer]], csv: CsvLog | None, result: Analysis) -> None:
    failures = [csv.failure] if csv and csv.failure else []
    for path, write in writers:
        try:
            # It was there at the start, which may be days ago.
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                write(result, file)
        except OSError as error:
            failures.append(f"{path}: {error.strerror or error}")
    if failures:
        failure = OutputError("; ".join(failures))
        failure.analysis = result
        raise failure
