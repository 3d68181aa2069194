# SPDX-License-Identifier: GPL-3.0-or-later
"""Who is let in, and what a viewer can do to the server."""

import os
import resource
import socket
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from gnuradio.gpufft._web.access import Access
from graphs import PATIENCE_S, until
from stores import START, make_store
from viewers import TOKEN, certified, served, started

pytest.importorskip("aiohttp")

LARGE = f"/api/0/spectra?since={START}&until={START + 600}&bins=2048"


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
    request = f"GET {viewer.with_token(path)} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    connection.sendall(request.encode() * 3)
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


def test_it_listens_on_loopback_and_forbids_other_hosts_content(viewer):
    assert viewer.url.startswith(f"http://127.0.0.1:{viewer.port}/?token=")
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
        ({"Host": "localhost:9", "Origin": "https://localhost:9"}, 200),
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


def patched(store, *statements, flags=()):
    """A server with other limits."""
    script = (
        "import resource",
        "from gnuradio.gpufft._cli import main",
        "from gnuradio.gpufft._web import connections, routes",
        *statements,
        f"main({list(map(str, ['serve', store, '--port', 0, *flags]))})",
    )
    return started(sys.executable, "-c", "\n".join(script))


def sockets(viewer):
    links = []
    for each in Path(f"/proc/{viewer.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.append(os.readlink(each))
    return {link for link in links if link.startswith("socket:")}


def connected(viewer, opened, sent=b""):
    connection = socket.create_connection(("127.0.0.1", viewer.port), PATIENCE_S)
    opened.enter_context(connection)
    with suppress(ConnectionError):
        connection.sendall(sent)
    return connection


def ended_quietly(viewer):
    viewer.process.terminate()
    return viewer.process.communicate(timeout=25) == ("", "") and viewer.process.returncode == 0


def test_a_viewer_who_stops_reading_is_dropped(store):
    with patched(store, "routes.SEND_PATIENCE_S = 0.2") as viewer:
        idle = sockets(viewer)
        with stop_reading(viewer):
            until(lambda: sockets(viewer) == idle)
            assert viewer.get("/").status == 200


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 2048:
        pytest.skip("too few files may be open")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize(("files", "tls"), [(1024, False), (64, False), (1024, True)])
def test_1040_idle_connections_keep_no_viewer_out(store, tmp_path, many_files, files, tls):
    limits = (
        f"resource.setrlimit(resource.RLIMIT_NOFILE, ({files}, {files}))",
        "connections.STRANGER_PATIENCE_S = connections.VIEWER_PATIENCE_S = 1e4",
    )
    flags, context = certified(tmp_path) if tls else ((), None)
    halves = [b"", b"\x16\x03\x01\x02"] if tls else [b"", b"GET / HT", b"GET / HTTP/1.1\r\n\r\n"]
    with patched(store, *limits, flags=flags) as viewer, ExitStack() as opened:
        viewer.tls = context
        earlier = opened.enter_context(closing(viewer.connection()))

        def ask_again():
            earlier.request("GET", viewer.with_token(f"/api/0/count?until={START}"))
            return earlier.getresponse().read()

        assert ask_again() == b"0"
        for index in range(1040):
            connected(viewer, opened, halves[index % len(halves)])
        assert viewer.ask("sensors")[0]["file"] == "roof.db"
        assert ask_again() == b"0"
        assert len(sockets(viewer)) < files / 4 + 16
        assert ended_quietly(viewer)


def test_connections_that_are_silent_slow_refused_or_done_are_dropped(store):
    patience = "connections.STRANGER_PATIENCE_S = connections.VIEWER_PATIENCE_S = 0.5"
    with patched(store, patience) as viewer, ExitStack() as opened:
        idle = sockets(viewer)
        head = "GET {} HTTP/1.1\r\nHost: localhost\r\n"
        good = head.format(viewer.with_token("/"))
        for sent in ("", good + "\r\n", good + "Content-Length: 9\r\n\r\nhalf"):
            connected(viewer, opened, sent.encode())
        slow, refused = connected(viewer, opened, good.encode() + b"A: "), connected(viewer, opened)

        def dropped():
            for connection, more in ((slow, "a"), (refused, head.format("/") + "\r\n")):
                with suppress(ConnectionError):
                    connection.sendall(more.encode())
            return sockets(viewer) == idle

        assert connected(viewer, opened).recv(1) == b""
        until(dropped)
        assert ended_quietly(viewer)


def test_endless_headers_are_cut_off_and_the_log_is_bounded(store):
    fault = "async def fail(*_): raise KeyError\nroutes.Routes._sensors = fail"
    with patched(store, fault, "connections.STRANGER_PATIENCE_S = 1e4") as viewer:
        with ExitStack() as opened, pytest.raises(ConnectionError):
            connection = connected(viewer, opened, b"GET / HTTP/1.1\r\n")
            for _ in range(10_000):
                connection.sendall(b"A: " + 4000 * b"a" + b"\r\n")
        assert {viewer.get("/api/sensors").status for _ in range(30)} == {500}
        viewer.process.terminate()
        assert viewer.process.communicate(timeout=25)[1].count("gpufft: error") == 10
