# SPDX-License-Identifier: GPL-3.0-or-later
"""What the readers of every format return."""

from __future__ import annotations

import logging
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._base import InputError, format_si, option, printable
from ._options import Overrides
from ._sources import FileSource, Source

log = logging.getLogger(__name__)


@dataclass
class Capture:
    """A stretch of a recording that ends at a retune, a loss or a new time stamp."""

    sample_start: int = 0
    """The number of its first sample."""
    center_freq: float | None = None
    """In Hz, or None if it is not known."""
    time: float | None = None
    """Of its first sample, in seconds since 1970 in UTC, or None if it is not known."""
    lost_samples: int = 0
    """How many samples are known to be missing just before it."""
    # What `time` lacks of a stamp that is finer than a float.
    _rounded_s: float = field(default=0.0, init=False, repr=False, compare=False)

    def _set_time(self, whole_s: float, fraction_s: float) -> None:
        self.time = whole_s + fraction_s
        self._rounded_s = whole_s - self.time + fraction_s


def note_rate_change(from_hz: float, to_hz: float, sample: int, given: Overrides) -> None:
    """Refuses it, unless a rate was given."""
    change = (
        f"the rate changes from {format_si(from_hz, 'S/s', 10)} to "
        f"{format_si(to_hz, 'S/s', 10)} at sample {sample}"
    )
    if not given.sample_rate:
        mend = f"give {option('sample_rate')}, and use only the part that has that rate"
        raise InputError(f"{change}, but a recording is read at one rate: {mend}")
    log.warning("%s, but all of it is read at the rate that was given", change)


@dataclass
class Contents:
    """What a file says of itself."""

    source: Source
    encoding: str
    sample_rate: float | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture()])
    sigmf: dict[str, Any] = field(default_factory=dict)
    """Its own SigMF metadata, if it has any."""
    sigmf_offset: int = 0
    """The number that the metadata gives to the first sample."""


class Recording:
    """An open recording, as :func:`open_recording` returns it.

    Use it in a ``with`` statement, or call :meth:`close`.
    """

    path: Path | None
    """The file that was named, or None for standard input or the network."""
    encoding: str
    """How the samples are stored, for people to read, such as ``"SigMF ci16_le"``."""
    samples: int | None
    """How many samples it holds, or None for a pipe."""
    sample_rate: float
    """In samples a second."""
    captures: list[Capture]
    """Its stretches in order. The first starts at sample 0."""
    dtype: np.dtype[Any]
    """What :meth:`read` gives: ``complex64`` for IQ, and ``float32`` for real samples."""

    def __init__(
        self,
        path: Path | None,
        contents: Contents,
        sample_rate: float,
        overrides: Overrides,
        files: Sequence[BinaryIO],
    ) -> None:
        source = contents.source
        self.path = path
        self.encoding = contents.encoding
        self.samples = source.samples
        self.sample_rate = sample_rate
        self.captures = contents.captures
        self.dtype = np.dtype(np.complex64 if source.encoding.stored.is_complex else np.float32)
        self._contents, self._source = contents, source
        self._overrides = overrides
        self._files = files

    @property
    def name(self) -> str:
        """What to call it in a title or a message."""
        if self.path:
            return printable(self.path.name)
        return self._source.name

    @property
    def center_freq(self) -> float | None:
        """The first capture's centre in Hz, or None if it is not known."""
        return self.captures[0].center_freq

    def read(self, start: int = 0, count: int | None = None) -> NDArray[Any]:
        """Reads samples as floats, with an integer's full scale as 1.

        Several threads may read at once. A compressed archive is quickest to read in order.

        :param start: The number of the first sample.
        :param count: How many to read at most. None reads to the end.
        :return: A new array of :attr:`dtype`. It is shorter than ``count`` if the recording ends.
        :raises ValueError: If an argument is negative, or the recording is closed or is a pipe.
        :raises OSError: If the file cannot be read, or has become shorter.
        """
        source = self._source
        if not isinstance(source, FileSource):
            raise InputError("a pipe cannot be read by position: give it to analyze()")
        start = operator.index(start)
        count = source.samples if count is None else operator.index(count)
        if min(start, count) < 0:
            raise ValueError(f"start and count must not be negative, but are {start} and {count}")
        start = min(start, source.samples)
        samples = np.empty(min(count, source.samples - start), self.dtype)
        source.read(start, samples.view(np.float32))
        return samples

    def close(self) -> None:
        """Closes its files. Its attributes stay as they are."""
        for file in self._files:
            file.close()
        self._source.close()

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        length = "a pipe" if self.samples is None else f"{self.samples} samples"
        return f"<Recording {self.name}: {self.encoding}, {length} at {self.sample_rate:.10g} S/s>"
