# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks that every request passes, and the headers that every response has."""

from __future__ import annotations

from urllib.parse import quote, unquote

from aiohttp import web

from .access import Access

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


def _has_token(access: Access, request: web.Request) -> bool:
    kept = unquote(request.cookies.get(access.cookie_name, ""))
    return access.is_token(request.query.get("token", kept))


def check(access: Access, request: web.Request) -> None:
    host = request.headers.get("Host", "")
    if not access.answers_to(host):
        raise web.HTTPForbidden(
            text="This server does not answer to that name. Use the address that it printed, "
            "or start it with that name as --host."
        )
    foreign_origin = request.headers.get("Origin", f"http://{host}").lower() != (
        f"http://{host.lower()}"
    )
    # Browsers send no Origin for an image or a script. Another site may still link to the page.
    foreign_site = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign_origin or (foreign_site and request.path != "/"):
        raise web.HTTPForbidden(text="Other sites may not use this server.")
    if request.method not in ("GET", "HEAD"):
        raise web.HTTPMethodNotAllowed(request.method, ["GET", "HEAD"], text="It only reads.")
    if access.token and not _has_token(access, request):
        raise web.HTTPUnauthorized(
            text="This needs the token. Open the address that the server printed, "
            "which ends in ?token=..."
        )


def add_headers(access: Access, request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    if access.token and request.path == "/" and response.status == 200:
        response.headers["Set-Cookie"] = (
            f"{access.cookie_name}={quote(access.token, safe='')}; "
            f"Max-Age={COOKIE_LIFE_S}; Path=/; HttpOnly; SameSite=Strict"
        )
