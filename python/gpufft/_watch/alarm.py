# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the user's command for each onset, one at a time, and never holds the sensor up."""

from __future__ import annotations

import json
import logging
import math
import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from queue import Full, Queue
from typing import Any

import pmt

from .._base import format_time, is_spur

log = logging.getLogger(__name__)

MOST_WAITING = 1000
TIMEOUT_S = 60.0


def _as_json(message: Any, name: str) -> bytes:
    event = pmt.to_python(message)
    event["time"] = format_time(sum(event["time"]))
    return json.dumps({"sensor": name, **event}, sort_keys=True).encode() + b"\n"


class Alarm:
    def __init__(self, command: list[str], interval_s: float, name: str) -> None:
        self._command, self._interval_s, self._name = command, interval_s, name
        self._waiting: Queue[Any] = Queue(MOST_WAITING)
        self._taken_s = -math.inf
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self.dropped = self.failures = 0
        threading.Thread(target=self._serve, daemon=True).start()

    def take(self, message: Any) -> None:
        if is_spur(message) or time.monotonic() < self._taken_s + self._interval_s:
            return
        self._taken_s = time.monotonic()
        try:
            self._waiting.put_nowait(message)
        except Full:
            self.dropped += 1

    @property
    def busy(self) -> bool:
        return self._waiting.unfinished_tasks > 0

    def close(self) -> None:
        """Ends a command that is still running."""
        with self._lock:
            self._closed = True
            self._kill()
        with suppress(Full):
            self._waiting.put_nowait(None)

    def _kill(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _run(self, message: Any) -> str:
        """Gives what went wrong, or ""."""
        with self._lock:
            if self._closed:
                return ""
            # In a session of its own, so that what it starts can be ended with it.
            self._process = process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, start_new_session=True
            )
        with process:
            try:
                process.communicate(_as_json(message, self._name), TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self._kill()
                return f"it was ended after {TIMEOUT_S:g} s"
        return f"its status was {process.returncode}" if process.returncode else ""

    def _serve(self) -> None:
        last = ""
        while not self._closed and (message := self._waiting.get()) is not None:
            try:
                failure = self._run(message)
            except OSError as error:
                failure = str(error)
            if failure and not self._closed:
                self.failures += 1
                if failure != last:
                    log.warning("the alarm %s failed: %s", self._command[0], failure)
            last = failure
            self._waiting.task_done()
