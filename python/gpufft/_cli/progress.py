# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's side of long work: a progress bar, and Ctrl-C."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import Any


class Progress:
    """From its first call until it is closed, a signal asks for a stop. A second Ctrl-C kills."""

    def __init__(self, unit: str = "S") -> None:
        self._unit = unit
        self._stopped = False
        self._bar: Any = None
        self._handlers: dict[signal.Signals, Any] = {}

    def _begin(self, total: int | None) -> None:
        if sys.stderr.isatty():
            with suppress(ImportError):
                from tqdm import tqdm

                self._bar = tqdm(
                    total=total, unit=self._unit, unit_scale=True, delay=1, leave=False
                )
        stops = [signal.SIGINT, signal.SIGTERM]
        # Under nohup, the run is meant to outlive its terminal.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            stops.append(signal.SIGHUP)
        self._handlers = {each: signal.signal(each, self._stop) for each in stops}

    def _stop(self, _number: int, _frame: FrameType | None) -> None:
        self._stopped = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def __call__(self, done: int, total: int | None) -> bool:
        if not self._handlers:
            self._begin(total)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        if done == total:
            self._hide_bar()
        return not self._stopped

    def make_room(self) -> None:
        """For a line of text. The bar comes back by itself."""
        if self._bar is not None:
            self._bar.clear()

    def _hide_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def close(self) -> None:
        self._hide_bar()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
