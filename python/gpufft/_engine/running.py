# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph of our blocks, and the one loop that runs it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pmt
from gnuradio import gr

from .._base import making_blocks, relay_log

Block = TypeVar("Block")

# The caller is asked ever less often, down to this. The flowgraph's end is seen at once.
_TICK_S = (0.001, 0.05)


class _Listener(gr.basic_block):
    def __init__(self, take: Callable[[Any], None]) -> None:
        super().__init__("listener", None, None)
        self._take, self._port = take, pmt.intern("in")
        self.message_port_register_in(self._port)
        self.set_msg_handler(self._port, self.take)

    def take(self, message: Any) -> None:
        self._take(message)
        self.drain()

    def drain(self) -> None:
        """The last messages of a stream may come after this block's thread has ended."""
        while (message := self.delete_head_nowait(self._port)) is not None:
            self._take(message)


class Flowgraph:
    """Its blocks log through Python, from the thread that runs it."""

    def __init__(self) -> None:
        self._top = gr.top_block("gpufft")
        self._members: list[tuple[Any, bool]] = []
        self._listeners: list[_Listener] = []
        self.has_started = False
        self.faults: dict[Any, Exception] = {}
        """By the block that each has ended."""

    def add(self, make: Callable[[], Block], *inputs: Any, is_heard: bool = True) -> Block:
        """Makes a block, with these outputs of others as its inputs."""
        with making_blocks():
            block = make()
        self._members.append((block, is_heard))
        for port, each in enumerate(inputs):
            self._top.connect(each, (block, port))
        return block

    def send(self, sender: Any, port: str, taker: Any) -> None:
        """Messages, between two ports of one name."""
        self._top.msg_connect(sender, port, taker, port)

    def listen(self, sender: Any, port: str, take: Callable[[Any], None]) -> None:
        """`take` gets each message, on another thread."""
        self._listeners.append(_Listener(take))
        self._top.msg_connect(sender, port, self._listeners[-1], "in")

    def _relay_logs(self) -> None:
        for block, is_heard in self._members:
            if fault := relay_log(block, is_heard):
                self.faults.setdefault(block, fault)

    def _run(self, go_on: Callable[[], bool], finish: Callable[[], None]) -> None:
        """`finish` ends the source. Stopping the flowgraph would drop what waits in its rings."""
        ended = threading.Event()

        def run() -> None:
            try:
                self._top.start()
                self.has_started = True
                gr.top_block_wait_unlocked(self._top._impl)
            except Exception as fault:
                self.faults[self._top] = fault
            ended.set()

        if not go_on():
            finish()
        # On a thread of its own, no Ctrl-C can leave the flowgraph half started.
        runner, began_s = threading.Thread(target=run, daemon=True), time.monotonic()
        runner.start()
        try:
            while not ended.wait(
                min(max((time.monotonic() - began_s) / 4, _TICK_S[0]), _TICK_S[1])
            ):
                self._relay_logs()
                if not go_on():
                    break
        finally:
            finish()
            ended.wait()
            runner.join()
            for listener in self._listeners:
                listener.drain()
            self._relay_logs()

    def close(self) -> None:
        """Lets go of its blocks, as a radio stays open for as long as one is held."""
        self._top.disconnect_all()
        vars(self).clear()
