# SPDX-License-Identifier: GPL-3.0-or-later
"""The server's life: it starts, admits a bounded number of requests, and ends on a signal."""

from __future__ import annotations

import asyncio
import logging
import signal
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

try:
    from aiohttp import web
    from aiohttp.http import HttpProcessingError
except ImportError as error:
    raise ImportError("the browser view needs aiohttp: install python3-aiohttp") from error

from . import guard
from .access import Access
from .connections import Connections
from .queries import UNREADABLE
from .routes import Routes
from .sharing import BusyError
from .tls import tls_context

MAX_REQUESTS = 64
MAX_LOGGED_IN_AN_HOUR = 10
_SENDERS_FAULTS = (HttpProcessingError, ConnectionError)

log = logging.getLogger(__name__)


class _Ration(logging.Filter):
    """Whatever fault a connection can cause, anyone could fill the log with it."""

    def __init__(self) -> None:
        super().__init__()
        self._passed_s: deque[float] = deque(maxlen=MAX_LOGGED_IN_AN_HOUR)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and isinstance(record.exc_info[1], _SENDERS_FAULTS):
            return False
        now_s = time.monotonic()
        if len(self._passed_s) == self._passed_s.maxlen and now_s < self._passed_s[0] + 3600:
            return False
        self._passed_s.append(now_s)
        return True


def _application(routes: Routes, access: Access, active: set[Any]) -> web.Application:
    """`active` holds the tasks that are answering."""

    @web.middleware
    async def admit(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        guard.check(access, request)
        task = asyncio.current_task()
        active.add(task)
        try:
            with guard.connection_of(request).answering():
                if len(active) > MAX_REQUESTS:
                    raise BusyError
                return await handler(request)
        except BusyError as error:
            raise web.HTTPServiceUnavailable(text="The server is busy.") from error
        except UNREADABLE as error:
            raise web.HTTPServiceUnavailable(text=ascii(str(error))[1:-1]) from error
        except ValueError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        finally:
            active.discard(task)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        guard.add_headers(access, request, response)

    application = web.Application(middlewares=[admit])
    application.add_routes(routes.table())
    application.on_response_prepare.append(add_headers)
    return application


def serve(
    stores: Sequence[Path],
    listener: socket.socket,
    access: Access,
    ready: Callable[[], None],
    lifeline: int | None = None,
) -> None:
    """Serves until SIGINT or SIGTERM, or until the descriptor `lifeline` can be read."""

    async def main() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for each in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(each, stop.set)
        if lifeline is not None:
            loop.add_reader(lifeline, stop.set)
        routes = Routes(stores)
        active: set[Any] = set()
        runner = web.AppRunner(_application(routes, access, active))
        await runner.setup()
        assert runner.server
        # An access log would hold the token.
        connections = Connections(runner.server, tls, access_log=None, logger=log)
        accepting = loop.create_task(connections.accept(listener))
        accepting.add_done_callback(lambda _: stop.set())
        try:
            ready()
            await stop.wait()
            if accepting.done():
                accepting.result()
        finally:
            # Otherwise the end would wait for the slowest viewer.
            for task in (accepting, *active):
                task.cancel()
            await runner.cleanup()
            routes.close()

    tls = tls_context(access.certificate, access.key) if access.certificate else None
    ration = _Ration()
    for logger in (log, logging.getLogger("asyncio")):
        logger.addFilter(ration)
    asyncio.run(main())
