# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the browser view's server on loopback, and asks it what its page asks."""

import http.client
import os
import struct
import subprocess
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from command_runner import COMMAND, strict_json
from graphs import PATIENCE_S

TOKEN = "a;token=of&this#test"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Viewer:
    def __init__(self, url, process=None):
        self.url, self.port, self.process = url, urlsplit(url).port, process

    def get(self, path, headers=None, method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        with closing(connection):
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def ask(self, what, **fields):
        """The answer of a route, with any spectra in dB."""
        reply = self.get(f"/api/{what}?{urlencode(fields)}")
        assert reply.status == 200, reply.body
        if reply.headers["Content-Type"] == "application/json":
            return strict_json(reply.body)
        (size,) = struct.unpack_from("<I", reply.body)
        answer = strict_json(reply.body[4 : 4 + size])
        cells = np.frombuffer(reply.body[4 + size :], "<i2")
        cells = cells.reshape(2, len(answer["time"]), answer["bins"])
        answer["mean"], answer["max"] = np.where(cells == -32768, np.nan, cells / 100)
        return answer


@contextmanager
def started(*command, **environment):
    """A viewer of the address that the command prints first."""
    pytest.importorskip("aiohttp")
    environment = os.environ | {"GPUFFT_TOKEN": ""} | environment
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), env=environment, text=True, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield Viewer(url, process)
        finally:
            process.kill()


def served(*arguments, **environment):
    return started(*COMMAND, "serve", "--port", 0, *arguments, **environment)
