# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft serve`, and the same server beside another command."""

from __future__ import annotations

import argparse
import logging
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._base import OptionError
from .._web import TOKEN_VARIABLE, Access, listen, made_token, read_token, serving, warn_if_public
from .arguments import flag

log = logging.getLogger(__name__)

DEFAULT_PORT = 8073
DEFAULT_HOST = "127.0.0.1"

_EXAMPLES = f"""examples:
  gpufft serve roof.db
  gpufft serve roof.db mast.db --port 8080
  gpufft serve roof.db --host 0.0.0.0 --tls-cert roof.crt --tls-key roof.key

The first line of output is the address to open, with the token that viewers need.
The port is {DEFAULT_PORT} unless you give one."""


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 1 << 16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("browser view")
    group.add_argument("--port", type=_port, help="serve on this port; 0 takes a free one")
    group.add_argument(
        "--host",
        metavar="ADDRESS",
        help=f"listen here; 0.0.0.0 lets other machines in (default: {DEFAULT_HOST})",
    )
    group.add_argument(
        "--token-file",
        metavar="FILE",
        type=Path,
        help=f"holds the viewers' token (default: ${TOKEN_VARIABLE}, or one is made)",
    )
    group.add_argument(
        "--tls-cert", metavar="FILE", type=Path, help="serve HTTPS with this certificate, as PEM"
    )
    group.add_argument(
        "--tls-key", metavar="FILE", type=Path, help="its private key (default: in the same file)"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stores", metavar="STORE", nargs="+", type=Path, help="one for each sensor")
    add_server_arguments(parser)
    parser.set_defaults(port=DEFAULT_PORT)
    parser.epilog = _EXAMPLES


def _listen(stores: Sequence[Path], args: argparse.Namespace) -> tuple[socket.socket, Access]:
    certificate, key = str(args.tls_cert or ""), str(args.tls_key or args.tls_cert or "")
    if key and not certificate:
        raise OptionError("--tls-key needs --tls-cert")
    if certificate:
        from .._web import tls_context

        tls_context(certificate, key)
        warn_if_public(Path(key))
    token = read_token(args.token_file) or made_token(stores)
    listener, rules = listen(args.host or DEFAULT_HOST, args.port, token, certificate, key)
    if not (rules.loopback or certificate):
        log.warning("without --tls-cert, whoever can read the network sees the token and the data")
    return listener, rules


def run(args: argparse.Namespace) -> int:
    from .._store import open_store
    from .._web import serve

    for path in args.stores:
        with open_store(path):
            pass
    listener, rules = _listen(args.stores, args)
    with listener:
        serve(args.stores, listener, rules, lambda: print(rules.url(listener), flush=True))
    return 0


@contextmanager
def beside(store_path: str | Path, args: argparse.Namespace) -> Iterator[None]:
    """Serves the store, which need not exist yet, if `args` has a port."""
    if args.port is None:
        for key in ("host", "token_file", "tls_cert", "tls_key"):
            if vars(args)[key]:
                raise OptionError(f"{flag(key)} is for the browser view: give --port too")
        yield
        return
    listener, rules = _listen([Path(store_path)], args)
    url = rules.url(listener)
    with serving(Path(store_path), listener, rules):
        print(url, flush=True)
        yield
