# SPDX-License-Identifier: GPL-3.0-or-later
"""Accepts connections, and drops those that hold a place without being answered.

A *stranger* is a connection that has not yet shown the token. It may be silent, in the middle of
TLS's handshake or of a request, or be refused again and again.
"""

from __future__ import annotations

import asyncio
import resource
import socket
import ssl
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, cast

from aiohttp import web

MAX_CONNECTIONS = 256
STRANGER_PATIENCE_S = 10.0
VIEWER_PATIENCE_S = 30.0
# aiohttp would keep any number of headers, and of requests that wait their turn.
MAX_UNANSWERED_BYTES = 1 << 17
_BUFFERED_BYTES = 1 << 16
_RETRY_S = 0.1


def _as_in_proc(family: int, address: Any) -> str:
    packed = socket.inet_pton(family, address[0].partition("%")[0])
    words = "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed))
    return f"{words}:{address[1]:04X}"


class Connection(web.RequestHandler):
    def __init__(self, server: web.Server, accepted: socket.socket, **options: Any) -> None:
        super().__init__(server, loop=asyncio.get_running_loop(), **options)
        self.socket = accepted
        self.is_stranger = True
        self.deadline: asyncio.TimerHandle | None = None
        """None while it is being answered, and once it has been dropped."""
        self._unanswered_bytes = 0
        self._drop_after(STRANGER_PATIENCE_S)

    def _drop_after(self, seconds: float | None) -> None:
        if self.deadline:
            self.deadline.cancel()
        loop = asyncio.get_running_loop()
        self.deadline = None if seconds is None else loop.call_later(seconds, self.drop)

    def drop(self) -> None:
        self._drop_after(None)
        if self.transport:
            self.transport.abort()
        else:
            # The handshake that holds the socket then fails, and closes it.
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)

    def data_received(self, data: bytes) -> None:
        self._unanswered_bytes += len(data)
        if self._unanswered_bytes > MAX_UNANSWERED_BYTES:
            self.drop()
        else:
            super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._drop_after(None)
        super().connection_lost(exc)

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Around the answer to a request that has the token."""
        self.is_stranger, self._unanswered_bytes = False, 0
        self._drop_after(None)
        if self.transport:
            # TLS would keep more than a slow viewer reads before it counts as idle.
            self.transport.set_write_buffer_limits(_BUFFERED_BYTES)
        try:
            yield
        finally:
            self._drop_after(VIEWER_PATIENCE_S)

    @cached_property
    def user(self) -> str:
        """The number of the user at the other end. Empty if that is on another machine."""
        with suppress(OSError):
            family = self.socket.family
            theirs = _as_in_proc(family, self.socket.getpeername())
            ours = _as_in_proc(family, self.socket.getsockname())
            for table in ("/proc/net/tcp", "/proc/net/tcp6"):
                with open(table) as rows:
                    for row in map(str.split, rows):
                        if row[1].endswith(theirs) and row[2].endswith(ours):
                            return row[7]
        return ""


class Connections:
    def __init__(self, server: web.Server, tls: ssl.SSLContext | None, **options: Any) -> None:
        self._server, self._tls, self._options = server, tls, options
        self._open: dict[Connection, asyncio.Task[None]] = {}
        # The rest of the descriptors are for stores and recordings.
        self._most = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4)

    async def accept(self, listener: socket.socket) -> None:
        """Until it is cancelled, which drops them all."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        try:
            while True:
                try:
                    accepted, _ = await loop.sock_accept(listener)
                except OSError:
                    await asyncio.sleep(_RETRY_S)
                    continue
                self._make_room()
                connection = Connection(self._server, accepted, **self._options)
                self._open[connection] = loop.create_task(self._start(connection))
                # In a flood, accepting never waits, and nothing else would run.
                await asyncio.sleep(0)
        finally:
            for connection in self._open:
                connection.drop()

    async def _start(self, connection: Connection) -> None:
        loop = cast(asyncio.BaseEventLoop, asyncio.get_running_loop())
        try:
            await loop.connect_accepted_socket(lambda: connection, connection.socket, ssl=self._tls)
        except OSError:
            connection.drop()
            connection.socket.close()

    def _make_room(self) -> None:
        """The oldest stranger goes, or else the viewer who has been idle longest."""
        if len(self._open) < self._most:
            return
        self._open = {each: task for each, task in self._open.items() if each.socket.fileno() >= 0}
        idle = {
            each: (not each.is_stranger, each.deadline.when())
            for each in self._open
            if each.deadline
        }
        if idle and len(self._open) >= self._most:
            min(idle, key=idle.__getitem__).drop()
