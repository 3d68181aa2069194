# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft serve`, and the same server beside another command."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._web import access
from .._web.process import serving
from ..io._errors import OptionError

DEFAULT_PORT = 8073
DEFAULT_HOST = "127.0.0.1"

_EXAMPLES = f"""examples:
  gpufft serve roof.db
  gpufft serve roof.db mast.db --port 8080
  gpufft serve roof.db --host 0.0.0.0 --token-file token

The first line of output is the address to open. The port is {DEFAULT_PORT} unless you give one."""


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
        help=f"listen here; any address but loopback needs a token (default: {DEFAULT_HOST})",
    )
    group.add_argument(
        "--token-file",
        metavar="FILE",
        type=Path,
        help=f"holds the secret that viewers need (default: ${access.TOKEN_VARIABLE}, or none)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stores", metavar="STORE", nargs="+", type=Path, help="one for each sensor")
    add_server_arguments(parser)
    parser.set_defaults(port=DEFAULT_PORT)
    parser.epilog = _EXAMPLES


def run(args: argparse.Namespace) -> int:
    from .._store import open_store
    from .._web.server import serve

    token = access.read_token(args.token_file)
    listener, rules = access.listen(args.host or DEFAULT_HOST, args.port, token)
    with listener:
        for path in args.stores:
            with open_store(path):
                pass
        serve(args.stores, listener, rules, lambda: print(rules.url(listener), flush=True))
    return 0


@contextmanager
def beside(store_path: str | Path, args: argparse.Namespace) -> Iterator[None]:
    """Serves the store, which need not exist yet, if `args` has a port."""
    if args.port is None:
        if args.host or args.token_file:
            raise OptionError("--host and --token-file are for the browser view: give --port too")
        yield
        return
    token = access.read_token(args.token_file)
    listener, rules = access.listen(args.host or DEFAULT_HOST, args.port, token)
    url = rules.url(listener)
    with serving(Path(store_path), listener, rules):
        print(url, flush=True)
        yield
