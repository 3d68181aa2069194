# SPDX-License-Identifier: GPL-3.0-or-later
"""The server's life: it starts, admits a bounded number of requests, and ends on a signal."""

from __future__ import annotations

import asyncio
import logging
import signal
import socket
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
from .queries import UNREADABLE
from .routes import Routes
from .sharing import BusyError

MAX_REQUESTS = 64

log = logging.getLogger(__name__)
# A malformed request is its sender's fault, and anyone could fill the log with them.
log.addFilter(lambda record: not isinstance((record.exc_info or [0, 0])[1], HttpProcessingError))


def _application(routes: Routes, access: Access) -> web.Application:
    active: set[Any] = set()

    @web.middleware
    async def admit(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        guard.check(access, request)
        task = asyncio.current_task()
        active.add(task)
        try:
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

    async def drop_viewers(_: web.Application) -> None:
        """Otherwise the end would wait for the slowest of them."""
        for task in active:
            task.cancel()

    application = web.Application(middlewares=[admit])
    application.add_routes(routes.table())
    application.on_response_prepare.append(add_headers)
    application.on_shutdown.append(drop_viewers)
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
        # An access log would hold the token.
        runner = web.AppRunner(_application(routes, access), access_log=None, logger=log)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            ready()
            await stop.wait()
        finally:
            await runner.cleanup()
            routes.close()

    asyncio.run(main())
