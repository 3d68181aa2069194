# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's side of long work: a progress bar, and Ctrl-C."""

from __future__ import annotations

import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import Any

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Progress:
    """While it is open, a first Ctrl-C asks for a stop and a second ends the process."""

    def __init__(self, samples: int | None) -> None:
        self.stopped = False
        self._bar: Any = None
        if sys.stderr.isatty():
            with suppress(ImportError):
                from tqdm import tqdm

                self._bar = tqdm(total=samples, unit="S", unit_scale=True, delay=1, leave=False)
        self._handlers = {each: signal.signal(each, self._stop) for each in _STOP_SIGNALS}

    def _stop(self, _number: int, _frame: FrameType | None) -> None:
        self.stopped = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def go_on(self, samples: int) -> bool:
        if self._bar is not None:
            self._bar.update(samples - self._bar.n)
        return not self.stopped

    def hide_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def close(self) -> None:
        self.hide_bar()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
