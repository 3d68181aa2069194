# SPDX-License-Identifier: GPL-3.0-or-later
"""How the server starts and ends, alone and beside a sensor."""

import argparse
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from command_runner import COMMAND, refusal
from gnuradio.gpufft._cli.serve import beside
from graphs import PATIENCE_S, until
from stores import make_store
from viewers import TOKEN, Viewer, served, started

pytest.importorskip("aiohttp")

SENSOR = """
import argparse, sys
from gnuradio.gpufft._cli.serve import beside
flags = argparse.Namespace(port=0, host=None, token_file=None, tls_cert=None, tls_key=None)
with beside(sys.argv[1], flags):
    input()"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.delenv("GPUFFT_TOKEN", raising=False)
    make_store(tmp_path / "roof.db", 4)
    return tmp_path / "roof.db"


def flags(port=0, host=None):
    return argparse.Namespace(port=port, host=host, token_file=None, tls_cert=None, tls_key=None)


def test_ctrl_c_ends_it_well_and_the_store_is_as_it_was(store):
    before = store.read_bytes()
    with served(store) as viewer:
        assert viewer.ask("0/count") == 50
        viewer.process.send_signal(signal.SIGINT)
        assert viewer.process.communicate(timeout=PATIENCE_S) == ("", "")
        assert viewer.process.returncode == 0
    assert (store.read_bytes(), list(store.parent.iterdir())) == (before, [store])


def test_what_keeps_it_from_starting_is_named(store):
    assert "missing.db" in refusal(1, "serve", store, store.with_name("missing.db"), "--port", 0)
    assert "no gpufft store" in refusal(1, "serve", __file__, "--port", 0)
    assert "65535" in refusal(2, "serve", store, "--port", 65536)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "already in use" in refusal(1, "serve", store, "--port", port)
        with pytest.raises(OSError, match="already in use"), beside(store, flags(port)):
            pass
    with pytest.raises(ValueError, match="--port"), beside(store, flags(None, "localhost")):
        pass


def test_without_aiohttp_it_says_what_to_install(store, tmp_path, monkeypatch):
    (tmp_path / "aiohttp.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RuntimeError, match="install python3-aiohttp"), beside(store, flags()):
        pass
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = subprocess.run([*COMMAND, "serve", store, "--port", "0"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "install python3-aiohttp" in done.stderr


def test_beside_a_sensor_it_waits_for_the_store_and_then_frees_its_port(store, capsys):
    late = store.with_name("late.db")
    with beside(late, flags()):
        viewer = Viewer(capsys.readouterr().out.strip())
        assert viewer.ask("sensors")[0]["state"] == "unreadable"
        make_store(late, 4)
        until(lambda: viewer.ask("sensors")[0]["state"] == "stopped")
    socket.create_server(("127.0.0.1", viewer.port)).close()


def test_beside_a_sensor_it_yields_the_cpu_and_ends_when_that_is_killed(store):
    with started(sys.executable, "-c", SENSOR, store, GPUFFT_TOKEN=TOKEN) as viewer:
        parent = viewer.process.pid
        (child,) = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        niceness = os.getpriority(os.PRIO_PROCESS, parent)
        assert os.getpriority(os.PRIO_PROCESS, int(child)) >= min(niceness + 10, 19)
        assert TOKEN not in Path(f"/proc/{child}/cmdline").read_text()
        assert viewer.get("/api/sensors", token=False).status == 401
        viewer.process.kill()
        # The server holds the same standard error, which thus ends only when both have.
        assert viewer.process.communicate(timeout=PATIENCE_S) == ("", "")
