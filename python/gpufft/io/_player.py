# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that plays part of a file, or a pipe."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Protocol

from .. import _blocks
from ._sample_types import Bytes, Encoding


class Part(NamedTuple):
    """What a block is to give of a source."""

    name: str
    rate_hz: float
    stamps: list[Any]
    """They count from `first`."""
    first: int
    samples: int | None
    """None goes on to a live source's end."""
    keeps_rate: bool = True
    """It ends where a sender changes its rate."""


class Place(NamedTuple):
    """Where a block can read samples by itself."""

    extents: list[tuple[int, int]]
    descriptor: int


Runs = Callable[[], Iterator[Bytes]]
"""For samples that only Python can read. A run may be empty, so that its reader can stop."""


class Stored(Protocol):
    encoding: Encoding

    def locate(self, part: Part) -> Place | Runs: ...


def _pour(
    runs: Runs,
    into: socket.socket,
    repeat: bool,
    on_fault: Callable[[Exception], None],
    held: ExitStack,
) -> None:
    """Until the end, or until the block is gone. Then it closes `held`."""
    with held, suppress(ConnectionError):
        try:
            while True:
                for run in runs():
                    into.sendall(run.data, socket.MSG_NOSIGNAL)
                if not repeat:
                    break
        except ConnectionError:
            raise
        except (OSError, ValueError) as error:
            on_fault(error)
        # Closing would not end the stream while a forked process still holds the socket.
        into.shutdown(socket.SHUT_WR)


class Player(_blocks._recording_source):
    def __init__(
        self,
        source: Stored,
        part: Part,
        held: ExitStack | None = None,
        on_fault: Callable[[Exception], None] = lambda _: None,
        **options: Any,
    ) -> None:
        """`held` is closed as soon as the source is no longer needed."""
        with held or ExitStack() as stack:
            place = found = source.locate(part)
            if not isinstance(place, Place):
                # The block reads this as a pipe, and takes the extent for the length of a pass.
                reading, writing = map(stack.enter_context, socket.socketpair())
                writing.setblocking(True)
                place = Place([(0, (part.samples or 0) * source.encoding.bytes)], reading.fileno())
            super().__init__(
                name=part.name,
                encoding=source.encoding.fields,
                sample_rate=part.rate_hz,
                stamps=part.stamps,
                **place._asdict(),
                **options,
            )
            self._pouring: tuple[threading.Thread, socket.socket] | None = None
            faults: list[Exception] = []
            self._faults = faults
            if not isinstance(found, Place):
                reading.close()

                def note(error: Exception) -> None:
                    faults.append(error)
                    on_fault(error)

                arguments = (found, writing, options.get("repeat"), note, stack.pop_all())
                self._pouring = threading.Thread(target=_pour, args=arguments, daemon=True), writing
                self._pouring[0].start()

    def error(self) -> str:
        """Why the stream ended early, or "" if it has not."""
        return super().error() or "".join(map(str, self._faults))

    def _let_go(self) -> Exception | None:
        """Reads the source no more. Gives the fault that Python met in reading it."""
        if self._pouring:
            thread, writing = self._pouring
            with suppress(OSError):
                writing.shutdown(socket.SHUT_RDWR)
            thread.join()
        return self._faults[0] if self._faults else None
