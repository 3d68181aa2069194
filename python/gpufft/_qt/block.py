# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's side of the flowgraph: it takes all that arrives, and draws nothing."""

from __future__ import annotations

import math
import numbers
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, TypeVar

import numpy as np
import pmt
from gnuradio import gr

from .._base import Levels
from . import messages
from .history import History, Picture, Row
from .messages import MAX_EVENTS, Event, Persistence, Pmt

if TYPE_CHECKING:
    from .widget import DisplayWidget

T = TypeVar("T")

TRACES = ("mean", "max", "min", "occupancy")
MAX_BINS = 1 << 26

# Rows gather in rings of this size while the window's thread holds Python's lock.
RING_BYTES = 32 << 20

UNTAGGED = (
    "the input has no gpufft_row tag: connect it to an output of a spectrum_monitor, and turn on"
    " Pass Tags in any ZeroMQ block between them"
)
UNDRAWN = "the rows are not drawn"
# A display that joins a stream late sees rows before it sees the monitor repeat their tags.
TAG_WAIT_S = 2.0


def _check_number(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


class spectrum_display(gr.sync_block):
    """Shows a spectrum_monitor's rows: traces, a waterfall, events, markers and band power.

    There is one input of `bins` floats for each of `traces`, and the message inputs "persistence"
    and "events". Axes and unit come from the rows' tags. The waterfall spans `waterfall_s` seconds
    of the stream. `min_db` and `max_db` fix the ends of the level axis; None follows the signal.
    """

    def __init__(
        self,
        bins: int,
        *,
        traces: Sequence[str] = ("mean",),
        title: str = "",
        waterfall_s: float = 10.0,
        min_db: float | None = None,
        max_db: float | None = None,
        refresh_rate_hz: float = 20.0,
    ) -> None:
        if not isinstance(bins, (int, np.integer)) or not 1 <= bins <= MAX_BINS:
            raise ValueError(f"bins must be a whole number from 1 to {MAX_BINS}, not {bins!r}")
        if not traces or len(set(traces) & set(TRACES)) != len(traces):
            raise ValueError(
                f"traces must be a list of one or more of {', '.join(TRACES)}, each at most once,"
                f" not {traces!r}"
            )
        _check_number("waterfall_s", waterfall_s, 1e-6, 1e7)
        _check_number("refresh_rate_hz", refresh_rate_hz, 0.01, 240)
        for name, level in (("min_db", min_db), ("max_db", max_db)):
            if level is not None:
                _check_number(name, level, -400, 400)
        if min_db is not None and max_db is not None and min_db >= max_db:
            raise ValueError(f"min_db ({min_db:g}) must be below max_db ({max_db:g})")

        super().__init__("spectrum_display", [(np.float32, (int(bins),))] * len(traces), None)
        self._bins = int(bins)
        self._traces = list(traces)
        self._title = title
        self._limits_db = (min_db, max_db)
        self._refresh_rate_hz = refresh_rate_hz
        self._history = History(waterfall_s)
        self._next_row: Row | str | None = None
        self._untagged_since_s: float | None = None
        self._error = ""
        self._widget: DisplayWidget | None = None

        self._unread: dict[str, deque[Pmt]] = {
            "persistence": deque(maxlen=1),
            "events": deque(maxlen=MAX_EVENTS),
        }
        for port, handler in (("persistence", self._on_persistence), ("events", self._on_event)):
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)
        self._ask_for_large_rings()

    def widget(self) -> DisplayWidget:
        """The QWidget to put in a layout, or to show. A QApplication must exist first."""
        if self._widget is None:
            try:
                from .widget import DisplayWidget
            except ImportError as error:
                raise ImportError(f"spectrum_display needs PyQt and pyqtgraph: {error}") from error
            self._widget = DisplayWidget(
                self, self._title, self._history.waterfall_s, self._limits_db, self._refresh_rate_hz
            )
        return self._widget

    def clear_holds(self) -> None:
        """Starts the max hold and the min hold again with the next row."""
        self._history.clear_holds()

    def error(self) -> str:
        """Why rows or messages are not shown, or "". The block runs on regardless."""
        return self._error

    def __reduce__(self) -> NoReturn:
        # The oldest protocols would abort the interpreter in GNU Radio's part of the block.
        raise TypeError("cannot pickle 'spectrum_display' object")

    def start(self) -> bool:
        # The rings exist by now, and a multiple of 1 leaves no row waiting for others.
        self.set_output_multiple(1)
        return True

    def stop(self) -> bool:
        if self._untagged_since_s is not None:
            self._report(UNTAGGED)
        self._ask_for_large_rings()
        return True

    def work(self, input_items: Sequence[Levels], output_items: Sequence[Levels]) -> int:
        count = len(input_items[0])
        tagged = self._read_tags(count)
        bounds = sorted({0, *tagged, count})
        for begin, end in zip(bounds, bounds[1:]):
            first = tagged.get(begin, self._next_row)
            if first is None:
                self._untagged_since_s = self._untagged_since_s or time.monotonic()
                if time.monotonic() - self._untagged_since_s > TAG_WAIT_S:
                    self._report(UNTAGGED)
                continue
            self._untagged_since_s = None
            if isinstance(first, str):
                self._report(first)
                self._next_row = first
                continue
            if self._error.startswith((UNTAGGED, UNDRAWN)):
                self._error = ""
            rows = {name: items[begin:end] for name, items in zip(self._traces, input_items)}
            self._history.add(first, rows)
            self._next_row = first.after(end - begin)
        return count

    def _ask_for_large_rings(self) -> None:
        self.set_output_multiple(min(math.ceil(RING_BYTES / 2 / (4 * self._bins)), 1 << 15))

    def _tags(self, port: int, count: int, key: str) -> dict[int, Pmt]:
        start = self.nitems_read(port)
        tags = self.get_tags_in_range(port, start, start + count, pmt.intern(key))
        return {tag.offset - start: tag.value for tag in tags}

    def _read_tags(self, count: int) -> dict[int, Row | str]:
        """Each tagged row, or why it and those that follow cannot be drawn."""
        descriptions = self._tags(0, count, "gpufft_row")
        if not descriptions:
            return {}
        # The tags name each input's trace, so that inputs in another order still draw right.
        for port in range(len(self._traces)):
            description = next(iter(self._tags(port, count, "gpufft_row").values()), None)
            if description is not None:
                with suppress(*messages.MALFORMED):
                    self._traces[port] = messages.read_trace(description)
        times = self._tags(0, count, "rx_time")
        rows: dict[int, Row | str] = {}
        for index, description in descriptions.items():
            try:
                rows[index] = messages.read_row(description, times.get(index), self._bins)
            except messages.MALFORMED as error:
                rows[index] = f"{UNDRAWN}: {error}"
        return rows

    def _report(self, error: str) -> None:
        if not self._error:
            gr.logger(self.alias()).warn(error)
        self._error = error

    def _on_persistence(self, message: Pmt) -> None:
        self._unread["persistence"].append(message)
        self._drain("persistence")

    def _on_event(self, message: Pmt) -> None:
        self._unread["events"].append(message)
        self._drain("events")

    def _drain(self, port: str) -> None:
        """Empties the port's queue in one turn of Python's lock, rather than one for each."""
        name, pop, keep = pmt.intern(port), self.delete_head_nowait, self._unread[port].append
        while (message := pop(name)) is not None:
            keep(message)

    def _read(self, port: str, read: Callable[[Pmt], T]) -> Iterator[T]:
        # The last events of a finite stream arrive after this block's thread has ended.
        self._drain(port)
        unread = self._unread[port]
        for _ in range(len(unread)):
            try:
                yield read(unread.popleft())
            except messages.MALFORMED as error:
                self._report(f'a message on "{port}" was ignored: {error}')

    def _total_every_row(self, wanted: bool) -> None:
        self._history.totals_every_row = wanted

    def _take(self) -> tuple[Picture | None, Persistence | None, list[Event]]:
        """For the widget: the latest picture, and the messages since the last call."""
        persistence = next(self._read("persistence", messages.read_persistence), None)
        if persistence and self._error.startswith('a message on "persistence"'):
            self._error = ""
        events = filter(None, self._read("events", messages.read_event))
        return self._history.take(), persistence, list(events)
