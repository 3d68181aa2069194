# SPDX-License-Identifier: GPL-3.0-or-later
"""The server in a process of its own, so that viewers take neither a sensor's GIL nor its CPU."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from .access import Access

NICENESS = 15
_END_PATIENCE_S = 5.0
# A Ctrl-C during the imports is the parent's to report, and the current folder is not searched.
_CHILD = f"""import sys
sys.path[:] = sys.argv[1:]
import signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from {__name__} import child
child()"""


@contextmanager
def serving(store: Path, listener: socket.socket, access: Access) -> Iterator[None]:
    """Enters when the server answers. The listener is handed over, and closed here."""
    orders = {"store": str(store), "listener": listener.fileno(), "access": asdict(access)}
    with listener:
        process = subprocess.Popen(
            [sys.executable, "-c", _CHILD, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            bufsize=0,
        )
    with process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(orders).encode() + b"\n")
            if (reply := process.stdout.readline()) != b"\n":
                raise RuntimeError(reply.decode().strip() or "the server ended as it started")
            yield
        finally:
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_END_PATIENCE_S)
            process.kill()


def child() -> None:
    """Replies with an empty line or an error. It ends with its input, however the parent ends."""
    if not (line := sys.stdin.readline()):
        return
    orders = json.loads(line)
    try:
        from .server import serve
    except ImportError as error:
        print(error)
        return
    os.nice(NICENESS)
    serve(
        [Path(orders["store"])],
        socket.socket(fileno=orders["listener"]),
        Access(**orders["access"]),
        ready=lambda: print(flush=True),
        lifeline=sys.stdin.fileno(),
    )
    # The sensor waits for this process, which has written nothing, and Python is slow to end.
    os._exit(0)
