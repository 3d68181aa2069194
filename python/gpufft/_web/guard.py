# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks that every request passes, and the headers that every response has."""

from __future__ import annotations

from typing import cast

from aiohttp import web

from .access import Access
from .connections import Connection

COOKIE_LIFE_S = 90 * 86400

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Server": "gpufft",
}


def connection_of(request: web.Request) -> Connection:
    return cast(Connection, request.protocol)


def _has_token(access: Access, request: web.Request) -> bool:
    if "token" in request.query:
        return access.is_token(request.query["token"])
    kept = request.cookies.get(access.cookie_name)
    return kept is not None and access.is_cookie(kept, connection_of(request).user)


def check(access: Access, request: web.Request) -> None:
    host = request.headers.get("Host", "")
    if not access.answers_to(host):
        raise web.HTTPForbidden(
            text="This server does not answer to that name. Use the address that it printed, "
            "or start it with that name as --host."
        )
    # A proxy may have taken TLS off.
    own = [f"{scheme}://{host.lower()}" for scheme in ("http", "https")]
    foreign_origin = request.headers.get("Origin", own[0]).lower() not in own
    # Browsers send no Origin for an image or a script. Another site may still link to the page.
    foreign_site = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign_origin or (foreign_site and request.path != "/"):
        raise web.HTTPForbidden(text="Other sites may not use this server.")
    if request.method not in ("GET", "HEAD"):
        raise web.HTTPMethodNotAllowed(request.method, ["GET", "HEAD"], text="It only reads.")
    if not _has_token(access, request):
        raise web.HTTPUnauthorized(
            text="This needs the token. Open the address that the server printed, "
            "which ends in ?token=..."
        )


def add_headers(access: Access, request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    if request.path == "/" and response.status == 200:
        response.headers["Set-Cookie"] = (
            f"{access.cookie_name}={access.cookie(connection_of(request).user)}; "
            f"Max-Age={COOKIE_LIFE_S}; Path=/; HttpOnly; SameSite=Strict"
            + "; Secure"
            * bool(access.certificate)
        )
