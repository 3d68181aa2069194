# SPDX-License-Identifier: GPL-3.0-or-later
"""What the readers of every format return."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import UsageError, printable
from ._sample_types import SampleType
from ._sources import Pipe, Source

MAX_CHANNELS = 65536


@dataclass(frozen=True)
class Overrides:
    """What the user said about the input. It wins over what the input says."""

    format: SampleType | None = None
    rate: float | None = None
    center: float | None = None
    time: float | None = None
    channel: int | None = None

    def choose_channel(self, channels: int) -> int:
        if self.channel is None and channels > 1:
            raise UsageError(
                f"the input has {channels} channels: choose one with --channel 0 to {channels - 1}"
            )
        if (self.channel or 0) >= channels:
            raise UsageError(f"--channel must be below {channels}, the input's number of channels")
        return self.channel or 0


@dataclass
class Capture:
    """The stream breaks here: it was retuned, or samples were lost."""

    sample_start: int = 0
    center_hz: float | None = None
    time_s: float | None = None
    """Of its first sample, since 1970."""
    lost_samples: int = 0
    """Missing just before it."""


@dataclass
class Contents:
    """What a file says of itself."""

    source: Source | Pipe
    encoding: str
    """For people: "SigMF ci16_le"."""
    sample_rate_hz: float | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture()])
    """In order; the first starts at sample 0."""
    sigmf: dict[str, Any] = field(default_factory=dict)
    """Its own SigMF metadata, or else the fields that describe how it is stored."""
    sigmf_offset: int = 0
    """The number that the metadata gives to the first sample."""


@dataclass(frozen=True)
class Recording:
    """An input with its rate and its centres settled."""

    path: Path | None
    """None for standard input."""
    contents: Contents
    sample_rate_hz: float
    descriptors: list[int]
    """Of every file that it is read from."""

    @property
    def name(self) -> str:
        return printable(self.path.name) if self.path else "standard input"

    @property
    def samples(self) -> int | None:
        """None for a pipe."""
        source = self.contents.source
        return None if isinstance(source, Pipe) else source.samples
