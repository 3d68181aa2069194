# SPDX-License-Identifier: GPL-3.0-or-later
import os
import shutil

import pytest
import scene

# SoapySDR then finds none of the machine's drivers, which would search its buses and its network.
os.environ["SOAPY_SDR_ROOT"] = os.devnull
os.environ.pop("SOAPY_SDR_PLUGIN_PATH", None)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each check runs in a copy of the stored files, beside the scene."""
    shutil.copytree(scene.STORED, tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")
    scene.record("scene")
