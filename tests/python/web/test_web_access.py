# SPDX-License-Identifier: GPL-3.0-or-later
"""The token, what another user of the machine can learn of it, and TLS."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from command_runner import COMMAND, refusal
from gnuradio.gpufft._web.tokens import made_token, read_token, warn_if_public
from graphs import PATIENCE_S
from stores import make_store
from viewers import TOKEN, certified, served, started

pytest.importorskip("aiohttp")

NOBODY = 65534
AS_NOBODY = f"""
import encodings.idna, http.client, os, sys
os.setuid({NOBODY})
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", sys.argv[2], headers=dict(Cookie=sys.argv[3]))
print(connection.getresponse().status)"""


@pytest.fixture(autouse=True)
def secret(tmp_path, monkeypatch):
    monkeypatch.delenv("GPUFFT_TOKEN", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/gpufft/secret"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("access") / "roof.db"
    make_store(path, 4)
    return path


def watching(*flags):
    described = ("--format", "cs8", "--rate", "100k", "--device", "cpu")
    return started(*COMMAND, "watch", "-", *described, "--port", 0, *flags)


def cookie_of(viewer):
    cookie, *attributes = viewer.get("/").headers["Set-Cookie"].split("; ")
    return cookie, set(attributes)


@pytest.mark.parametrize("own", ["", TOKEN])
def test_a_token_is_needed_for_everything_and_then_a_cookie_stands_for_it(store, own):
    with served(store, GPUFFT_TOKEN=own) as viewer:
        paths = ["/", "/static/main.js", "/api/sensors", "/api/0/iq/1", "/?token=", "/?token=%FF"]
        for path in [*paths, viewer.with_token("/")[:-1]]:
            reply = viewer.get(path, token=False)
            assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
        assert viewer.get("/", {"Host": "rebound.example"}).status == 403
        cookie, attributes = cookie_of(viewer)
        assert {"HttpOnly", "SameSite=Strict"} <= attributes
        assert viewer.get("/api/sensors", {"Cookie": cookie}, token=False).status == 200
        assert viewer.get("/api/sensors", {"Cookie": cookie[:-1]}, token=False).status == 401


def test_the_token_outlasts_a_restart_and_is_in_no_file_and_no_command_line(tmp_path, secret):
    with watching("--store", tmp_path / "s.db") as first:
        token, (cookie, _) = urlsplit(first.url).query.removeprefix("token="), cookie_of(first)
        parent = first.process.pid
        (child,) = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        shown = [Path(f"/proc/{each}/cmdline").read_bytes() for each in (parent, child)]
        first.process.communicate("\1" * 400_000, PATIENCE_S)
    shown += [each.read_bytes() for each in tmp_path.rglob("*") if each.is_file()]
    assert len(token) >= 32 and not any(token.encode() in each for each in shown)
    assert [each.stat().st_mode & 0o777 for each in (secret, secret.parent)] == [0o600, 0o700]
    with served(tmp_path / "s.db") as second:
        assert second.url.endswith(f"/?token={token}")
        assert second.get("/", {"Cookie": cookie}, token=False).status == 200


def test_a_token_opens_only_its_own_stores_however_they_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = Path("a.db"), Path("b.db")
    assert made_token([a, b]) == made_token([tmp_path / b, ".." / Path(tmp_path.name) / a])
    assert len({made_token(each) for each in ([a], [b], [a, b])}) == 3


@pytest.mark.parametrize(
    "spoil", [lambda path: path.chmod(0o644), lambda path: path.write_text("")]
)
def test_a_secret_that_is_damaged_or_open_to_others_is_replaced(store, secret, spoil, caplog):
    old = made_token([store])
    spoil(secret)
    assert old != made_token([store]) == made_token([store])
    assert (secret.stat().st_mode & 0o777, len(caplog.records)) == (0o600, 1)


def test_with_nowhere_to_keep_a_secret_there_is_still_a_token(store, tmp_path, caplog):
    (tmp_path / "state").touch()
    assert made_token([store]) != made_token([store])
    assert "cannot be kept" in caplog.text


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_a_cookie_that_reaches_another_user_s_port_is_of_no_use_to_them(store):
    def status(path, cookie=""):
        command = [sys.executable, "-c", AS_NOBODY, str(viewer.port), path, cookie]
        return int(subprocess.check_output(command))

    with served(store) as viewer:
        cookie, _ = cookie_of(viewer)
        assert status("/api/sensors") == status("/api/sensors", cookie) == 401
        assert status(f"/api/sensors?token={cookie.partition('=')[2]}") == 401
        assert status(viewer.with_token("/api/sensors")) == 200


def test_a_token_file_may_be_saved_by_any_editor_but_not_be_weak(store, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUFFT_TOKEN", "the file goes before this")
    file = tmp_path / "token"
    file.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    assert read_token(file) == TOKEN
    for text in ("", "short", f"{TOKEN}\n{TOKEN}"):
        file.write_text(text)
        assert "to make one" in refusal(2, "serve", store, "--port", 0, "--token-file", file)


def test_only_a_file_that_others_can_reach_and_read_is_warned_of(tmp_path, caplog):
    tmp_path.chmod(0o700)
    (tmp_path / "token").touch(0o644)
    warn_if_public(tmp_path / "token")
    assert not caplog.records
    warn_if_public(Path("/etc/passwd"))
    assert "chmod 600" in caplog.text


def assert_speaks_tls(viewer, trust):
    assert viewer.url.startswith(f"https://127.0.0.1:{viewer.port}/?token=")
    with socket.create_connection(("127.0.0.1", viewer.port), PATIENCE_S) as plain:
        plain.sendall(f"GET {viewer.with_token('/')} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert b"HTTP" not in plain.recv(100)
    viewer.tls = trust
    named = {"Host": "sensor.example:8073", "Origin": "https://sensor.example:8073"}
    assert viewer.get("/api/sensors", named).status == 200
    assert viewer.get("/api/sensors", token=False).status == 401
    assert "Secure" in cookie_of(viewer)[1]


def test_serve_speaks_tls_with_the_key_in_the_certificate_s_file(store, tmp_path):
    (_, certificate, _, key), trust = certified(tmp_path)
    key.write_bytes(certificate.read_bytes() + key.read_bytes())
    with served(store, "--tls-cert", key) as viewer:
        assert_speaks_tls(viewer, trust)
        viewer.process.terminate()
        assert viewer.process.communicate(timeout=PATIENCE_S) == ("", "")


def test_watch_speaks_tls_with_files_beside_its_settings(tmp_path):
    _, trust = certified(tmp_path)
    settings = tmp_path / "roof.toml"
    settings.write_text('store = "s.db"\ntls-cert = "roof.crt"\ntls_key = "roof.key"\n')
    with watching("--config", settings) as viewer:
        assert_speaks_tls(viewer, trust)


def test_what_is_wrong_with_a_certificate_or_a_key_is_named(store, tmp_path):
    (_, certificate, _, key), _ = certified(tmp_path)
    (*_, other), _ = certified(tmp_path, "other")
    locked = tmp_path / "locked.key"
    lock = ["openssl", "pkey", "-in", key, "-aes128", "-passout", "pass:word", "-out", locked]
    subprocess.run(lock, check=True)
    call = ("serve", store, "--port", 0)
    assert "needs --tls-cert" in refusal(2, *call, "--tls-key", key)
    assert "--tls-key" in refusal(2, *call, "--tls-cert", certificate)
    assert "PEM" in refusal(2, *call, "--tls-cert", key, "--tls-key", certificate)
    call += ("--tls-cert", certificate, "--tls-key")
    assert "not the key" in refusal(2, *call, other)
    assert "password" in refusal(2, *call, locked)
    assert "missing.key" in refusal(1, *call, tmp_path / "missing.key")
