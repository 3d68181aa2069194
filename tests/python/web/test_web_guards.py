# SPDX-License-Identifier: GPL-3.0-or-later
"""Who is let in, and what a viewer can do to the server."""

import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from command_runner import refusal
from gnuradio.gpufft._web.access import Access, read_token
from graphs import PATIENCE_S, until
from stores import START, make_store
from viewers import TOKEN, served, started

pytest.importorskip("aiohttp")

LARGE = f"/api/0/spectra?since={START}&until={START + 600}&bins=2048"


@pytest.fixture(autouse=True)
def no_token_of_the_user(monkeypatch):
    monkeypatch.delenv("GPUFFT_TOKEN", raising=False)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("guards") / "roof.db"
    make_store(path, 600, bins=2048)
    return path


@pytest.fixture(scope="module")
def viewer(store):
    with served(store) as viewer:
        yield viewer


def stop_reading(viewer, path=LARGE):
    """A connection that asks for far more than its buffers hold, and takes only the status."""
    connection = socket.socket()
    connection.settimeout(PATIENCE_S)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", viewer.port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 3)
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


def test_it_listens_on_loopback_and_forbids_other_hosts_content(viewer):
    assert viewer.url == f"http://127.0.0.1:{viewer.port}/"
    for path in ("/", "/api/sensors", "/missing"):
        policy = viewer.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert not any(word in policy for word in ("unsafe", "*", "http", "data:"))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "localhost@rebound.example"}, 403),
        ({"Host": ""}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_host_and_origin_are_checked(viewer, headers, status):
    assert viewer.get("/api/sensors", headers).status == status


def test_beyond_loopback_it_answers_to_addresses_and_its_own_names(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Roof")
    access = Access("sensor.example", loopback=False, token=TOKEN)
    assert all(map(access.answers_to, ["192.0.2.7:80", "roof.local:80", "sensor.example"]))
    assert not any(map(access.answers_to, ["rebound.example", "roofs", "a.sensor.example"]))


def test_it_only_reads(viewer):
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert viewer.get("/api/0/events", method=method).status == 405
    assert viewer.get("/", method="HEAD")[::2] == (200, b"")


def test_no_path_that_a_request_names_is_served(viewer, store):
    paths = ["/static/../server.py", "/static/..%2Fserver.py", "/static/", f"/static/{store}"]
    paths += [str(store), "/api/0/iq/..%2Froof.db", "/api/1/events", "/api/-1/events"]
    assert [viewer.get(path).status for path in paths] == [404] * len(paths)


def test_a_token_is_needed_for_everything_and_then_kept_in_a_cookie(store):
    with served(store, GPUFFT_TOKEN=TOKEN) as viewer:
        for path in ("/", "/static/main.js", "/api/sensors", "/api/0/iq/1", "/?token=%FF%C3%A9"):
            reply = viewer.get(path)
            assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
        first = f"/?{urlsplit(viewer.url).query}"
        assert viewer.get(first[:-1]).status == 401
        assert viewer.get(first, {"Host": "rebound.example"}).status == 403
        cookie, *attributes = viewer.get(first).headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
        assert viewer.get("/api/sensors", {"Cookie": cookie}).status == 200
        assert viewer.get("/api/sensors", {"Cookie": cookie[:-1]}).status == 401


def test_a_token_file_may_be_saved_by_any_editor_but_not_be_weak(store, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUFFT_TOKEN", "the file goes before this")
    file = tmp_path / "token"
    file.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    assert read_token(file) == TOKEN
    for text in ("", "short", f"{TOKEN}\n{TOKEN}"):
        file.write_text(text)
        assert "to make one" in refusal(2, "serve", store, "--port", 0, "--token-file", file)


def test_an_address_that_others_reach_is_refused_without_a_token(store, monkeypatch):
    monkeypatch.delattr(socket, "create_server")
    line = refusal(2, "serve", store, "--host", "0.0.0.0")
    assert "needs a token" in line and "--token-file" in line and "secrets" in line


def test_viewers_who_stall_or_vanish_hold_up_neither_others_nor_a_writer_nor_the_end(store):
    with served(store) as viewer, ExitStack() as stalled:
        for _ in range(5):
            stalled.enter_context(stop_reading(viewer))
            stop_reading(viewer).close()
        with socket.create_connection(("127.0.0.1", viewer.port), PATIENCE_S) as garbled:
            garbled.sendall(b"\x16\x03\x01 no HTTP\r\n\r\n")
            assert b" 400 " in garbled.recv(100)
        make_store(store, 2, start=START + 600, bins=2048)
        until(lambda: viewer.ask("0/live")["until"] == START + 602)
        viewer.process.terminate()
        assert viewer.process.communicate(timeout=25) == ("", "")
        assert viewer.process.returncode == 0


def test_a_viewer_who_stops_reading_is_dropped(store):
    script = f"""
from gnuradio.gpufft._cli.main import main
from gnuradio.gpufft._web import routes
routes.SEND_PATIENCE_S = 0.2
main(["serve", {str(store)!r}, "--port", "0"])"""

    def sockets():
        links = []
        for each in Path(f"/proc/{viewer.process.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                links.append(os.readlink(each))
        return {link for link in links if link.startswith("socket:")}

    with started(sys.executable, "-c", script) as viewer:
        idle = sockets()
        with stop_reading(viewer):
            until(lambda: sockets() == idle)
            assert viewer.get("/").status == 200
