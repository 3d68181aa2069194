# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the server listens, and whom it lets in."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import os
import re
import socket
from dataclasses import dataclass
from urllib.parse import quote

from .._base import OptionError, option


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Access:
    host: str
    """As the user named it."""
    loopback: bool
    token: str
    certificate: str = ""
    """The file for TLS. Empty for plain HTTP."""
    key: str = ""

    def answers_to(self, host_header: str) -> bool:
        """Another site can point its own name at this machine, and so pass for the page's origin.

        The port is not compared, since a tunnel changes it.
        """
        match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", host_header.lower())
        if not match:
            return False
        name = match[1] or match[2]
        # With TLS, the browser has compared the name with the certificate.
        if self.certificate or name in ("localhost", self.host.lower()):
            return True
        if address := _ip(name):
            return address.is_loopback or not self.loopback
        machine = socket.gethostname().lower()
        return not self.loopback and name.partition(".")[0] == machine.partition(".")[0]

    def is_token(self, text: str) -> bool:
        return hmac.compare_digest(_digest(text), _digest(self.token))

    @property
    def cookie_name(self) -> str:
        """Browsers share cookies between ports, so each token has a name of its own."""
        return f"gpufft-{_digest('name ' + self.token)[:8]}"

    def cookie(self, user: str) -> str:
        """Browsers also send it to any other port of the host, and so to other users' servers.

        So it is not the token, and holds only for the user of this machine who was given it.
        """
        return hmac.new(self.token.encode(), f"cookie {user}".encode(), "sha256").hexdigest()

    def is_cookie(self, text: str, user: str) -> bool:
        return hmac.compare_digest(_digest(text), _digest(self.cookie(user)))

    def url(self, listener: socket.socket) -> str:
        bound, port = listener.getsockname()[:2]
        host = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else self.host
        scheme, token = "https" if self.certificate else "http", quote(self.token, safe="")
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"


def listen(
    host: str, port: int, token: str, certificate: str, key: str
) -> tuple[socket.socket, Access]:
    host = host.removeprefix("[").removesuffix("]")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError) as error:
        raise OptionError(f"{option('host', host)} is not an address or a known name") from error
    access = Access(host, ipaddress.ip_address(address[0]).is_loopback, token, certificate, key)
    try:
        return socket.create_server(address, family=family, backlog=socket.SOMAXCONN), access
    except OSError as error:
        raise OSError(
            f"cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}; "
            f"choose another {option('port')} or {option('host')}"
        ) from error
