# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of an analysis. One that fails does not cost the others: a pipe is read only once."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from .._base import OptionError, figure_module, option, replacing
from ..io import Recording
from ._annotations import annotation_writer
from ._result import Analysis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Writer = Callable[[Analysis, BinaryIO], None]


class OutputError(OSError):
    """An output of :func:`analyze` could not be written. The others were."""

    analysis: Analysis
    """What was found, so that it is not lost."""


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


def write_outputs(writers: list[tuple[Path, Writer]], log_failure: str, result: Analysis) -> None:
    failures = [log_failure] if log_failure else []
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
