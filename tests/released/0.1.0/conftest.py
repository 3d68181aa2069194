# SPDX-License-Identifier: GPL-3.0-or-later
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each check runs in a copy of the stored files."""
    shutil.copytree(Path(__file__).parent / "stored", tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")


@pytest.fixture(scope="session")
def application():
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    pytest.importorskip("pyqtgraph")
    return widgets.QApplication([sys.argv[0], "-platform", "offscreen"])
