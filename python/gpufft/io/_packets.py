# SPDX-License-Identifier: GPL-3.0-or-later
"""What captures and the network share: samples in packets, with the marks between them."""

from __future__ import annotations

import logging
from typing import NamedTuple

from .. import _core
from ._errors import OptionError, option
from ._options import Overrides
from ._recording import Capture
from ._sample_types import Bytes

log = logging.getLogger(__name__)


class Mark(NamedTuple):
    """As gpufft_packet_mark. A rate or a centre of 0 is not known."""

    offset: int
    is_break: bool
    lost_samples: int
    time: tuple[int, float]
    rate_hz: float
    center_hz: float

    def capture(self, sample_start: int) -> Capture:
        capture = Capture(sample_start, self.center_hz or None, lost_samples=self.lost_samples)
        capture._set_time(*self.time)
        return capture


def read_packets(
    packets: _core.PacketReceiver | _core.PacketFile, out: Bytes
) -> tuple[int, list[Mark]]:
    count, marks, warnings = packets.read(out)
    for warning in warnings:
        log.warning("%s", warning)
    return count, list(map(Mark._make, marks))


def vita49_format(given: Overrides) -> str | None:
    """What to assume where no context packet gives the bits."""
    name = given.format.name.removesuffix("_be") if given.format else None
    if name not in (None, "cs16", "cs8"):
        raise OptionError(f"VITA 49 samples are integers: leave out {option('format', name)}")
    return name


def sum_up(counts: _core.PacketCounts) -> None:
    kinds = {kind: getattr(counts, kind) for kind in ("lost", "late", "repeated", "malformed")}
    if counts.lost_samples or any(kinds.values()):
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        log.warning("packets: %s; %d samples are missing", listed, counts.lost_samples)
