# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the browser view's server on loopback, and asks it what its page asks."""

import os
import shutil
import ssl
import struct
import subprocess
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPMessage, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from command_runner import COMMAND, strict_json
from graphs import PATIENCE_S

TOKEN = "a;token=of&this#test"


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


class Viewer:
    def __init__(self, url, process=None):
        self.url, self.port, self.process = url, urlsplit(url).port, process
        self.tls = None

    def with_token(self, path):
        return f"{path}{'&' if '?' in path else '?'}{urlsplit(self.url).query}"

    def connection(self):
        kind = partial(HTTPSConnection, context=self.tls) if self.tls else HTTPConnection
        return kind("127.0.0.1", self.port, timeout=PATIENCE_S)

    def get(self, path, headers=None, method="GET", token=True):
        with closing(self.connection()) as connection:
            target = self.with_token(path) if token else path
            connection.request(method, target, headers=headers or {})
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


def certified(folder, name="roof"):
    """The flags for a certificate such as the guide makes, and a client's trust in it."""
    if not shutil.which("openssl"):
        pytest.skip("no openssl")
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
        "-subj /CN=roof -addext subjectAltName=IP:127.0.0.1"
    )
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)
    return ("--tls-cert", certificate, "--tls-key", key), trust
