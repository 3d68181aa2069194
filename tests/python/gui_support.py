# SPDX-License-Identifier: GPL-3.0-or-later
"""Compiles Companion's files, and runs Qt with no screen."""

import functools
import importlib.util
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def environment():
    return {**os.environ, "GRC_BLOCKS_PATH": str(ROOT / "grc"), "QT_QPA_PLATFORM": "offscreen"}


@functools.cache
def application():
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    pytest.importorskip("pyqtgraph")
    return widgets.QApplication(["tests", "-platform", "offscreen"])


def wait_until(condition, step=lambda: None):
    """Polls for a result that is true. The deadline only guards against a hang."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        step()
        time.sleep(0.01)
    return result


def draw_until(condition):
    return wait_until(condition, application().processEvents)


def grcc(files, folder):
    if not shutil.which("grcc"):
        pytest.skip("grcc is not installed")
    command = ["grcc", "-o", folder, *files]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
