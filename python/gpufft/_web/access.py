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
from pathlib import Path
from urllib.parse import quote

from ..io._errors import OptionError, option

TOKEN_VARIABLE = "GPUFFT_TOKEN"
MIN_TOKEN_LENGTH = 16
MAX_TOKEN_LENGTH = 256
_MAKE_A_TOKEN = "python3 -c 'import secrets; print(secrets.token_urlsafe())' > token"


def read_token(file: Path | None) -> str:
    """From the file, or else from the environment. Empty if there is none."""
    if file:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            token = text.read(4 * MAX_TOKEN_LENGTH).strip()
    elif not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
        return ""
    if not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},{MAX_TOKEN_LENGTH}}}", token):
        raise OptionError(
            f"{file or TOKEN_VARIABLE} must hold a token of {MIN_TOKEN_LENGTH} to "
            f"{MAX_TOKEN_LENGTH} ASCII characters with no space; to make one: {_MAKE_A_TOKEN}"
        )
    return token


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

    def answers_to(self, host_header: str) -> bool:
        """Another site can point its own name at this machine, and so pass for the page's origin.

        The port is not compared, since a tunnel changes it.
        """
        match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", host_header.lower())
        if not match:
            return False
        name = match[1] or match[2]
        if name in ("localhost", self.host.lower()):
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

    def url(self, listener: socket.socket) -> str:
        bound, port = listener.getsockname()[:2]
        host = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else self.host
        query = f"?token={quote(self.token, safe='')}" if self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def listen(host: str, port: int, token: str) -> tuple[socket.socket, Access]:
    host = host.removeprefix("[").removesuffix("]")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError) as error:
        raise OptionError(f"{option('host', host)} is not an address or a known name") from error
    access = Access(host, ipaddress.ip_address(address[0]).is_loopback, token)
    if not (access.loopback or token):
        raise OptionError(
            f"other machines can reach {host}, so it needs a token: make one with "
            f"{_MAKE_A_TOKEN}, and give {option('token_file', 'token')} or set {TOKEN_VARIABLE}"
        )
    try:
        return socket.create_server(address, family=family), access
    except OSError as error:
        raise OSError(
            f"cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}; "
            f"choose another {option('port')} or {option('host')}"
        ) from error
