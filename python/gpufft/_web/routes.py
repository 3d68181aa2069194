# SPDX-License-Identifier: GPL-3.0-or-later
"""Answers requests: the page's files, queries of a store, and an event's IQ."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import closing
from pathlib import Path

from aiohttp import web

from . import queries
from .download import Download
from .sharing import Shared

TICK_S = 0.5
SEND_PATIENCE_S = 30.0
_PIECE_BYTES = 1 << 16

_JSON, _BINARY = "application/json", "application/octet-stream"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_ANSWERS: dict[str, tuple[queries.Answer, str]] = {
    "spectra": (queries.spectra, _BINARY),
    "events": (queries.events, _JSON),
    "count": (queries.count, _JSON),
    "occupancy": (queries.occupancy, _JSON),
    "coverage": (queries.coverage, _JSON),
    "health": (queries.health, _JSON),
    "recordings": (queries.recordings, _JSON),
}


async def _stream(
    request: web.Request, pieces: AsyncIterator[bytes], size_bytes: int, headers: dict[str, str]
) -> web.StreamResponse:
    """Sends no faster than the viewer reads, and drops one who has stopped reading."""
    response = web.StreamResponse(headers=headers)
    response.content_length = size_bytes
    try:
        await response.prepare(request)
        if request.method != "HEAD":
            async for piece in pieces:
                await asyncio.wait_for(response.write(piece), SEND_PATIENCE_S)
    except (asyncio.TimeoutError, OSError):
        if request.transport:
            request.transport.abort()
    return response


async def _send(request: web.Request, body: bytes, content_type: str) -> web.StreamResponse:
    async def pieces() -> AsyncIterator[bytes]:
        for start in range(0, len(body), _PIECE_BYTES):
            yield body[start : start + _PIECE_BYTES]

    return await _stream(request, pieces(), len(body), {"Content-Type": content_type})


class Routes:
    def __init__(self, stores: Sequence[Path]) -> None:
        self._stores = tuple(stores)
        # Apart, so that a month's query holds up nobody's live view.
        self._newest = Shared(workers=1, keep_s=TICK_S / 2)
        self._history = Shared(workers=2, keep_s=1.0)
        self._files = {
            path.name: (path.read_bytes(), _TYPES[path.suffix])
            for path in Path(__file__).with_name("static").iterdir()
            if path.suffix in _TYPES and path.is_file()
        }

    def table(self) -> list[web.RouteDef]:
        store = "/api/{store:[0-9]{1,6}}"
        return [
            web.get("/", self._file),
            web.get("/static/{name}", self._file),
            web.get("/api/sensors", self._sensors),
            web.get(store + "/live", self._live),
            web.get(store + "/iq/{event:[0-9]{1,18}}", self._iq),
            web.get(store + "/{answer:" + "|".join(_ANSWERS) + "}", self._answer),
        ]

    def close(self) -> None:
        self._newest.close()
        self._history.close()

    def _store(self, request: web.Request) -> Path:
        index = int(request.match_info["store"])
        if index >= len(self._stores):
            raise web.HTTPNotFound(text="There is no such sensor.")
        return self._stores[index]

    async def _file(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info.get("name", "index.html")
        if name not in self._files:
            raise web.HTTPNotFound
        return await _send(request, *self._files[name])

    async def _sensors(self, request: web.Request) -> web.StreamResponse:
        query = queries.Query.parse(request.query)
        body = await self._newest.call(queries.sensors, self._stores, query)
        return await _send(request, body, _JSON)

    async def _live(self, request: web.Request) -> web.StreamResponse:
        """Answers at the next tick. That puts all viewers in step, so they ask the same."""
        path, query = self._store(request), queries.Query.parse(request.query)
        await asyncio.sleep(-asyncio.get_running_loop().time() % TICK_S)
        body = await self._newest.call(queries.ask, path, queries.live, query)
        return await _send(request, body, _BINARY)

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        path, query = self._store(request), queries.Query.parse(request.query)
        answer, content_type = _ANSWERS[request.match_info["answer"]]
        body = await self._history.call(queries.ask, path, answer, query)
        return await _send(request, body, content_type)

    async def _iq(self, request: web.Request) -> web.StreamResponse:
        event_id = int(request.match_info["event"])
        try:
            download = await asyncio.to_thread(Download, self._store(request), event_id)
        except LookupError as error:
            raise web.HTTPNotFound(text=str(error)) from error

        async def pieces() -> AsyncIterator[bytes]:
            source = download.pieces()
            while (piece := await asyncio.to_thread(next, source, None)) is not None:
                yield piece

        headers = {
            "Content-Type": "application/x-tar",
            "Content-Disposition": f'attachment; filename="{download.name}"',
        }
        with closing(download):
            return await _stream(request, pieces(), download.size_bytes, headers)
