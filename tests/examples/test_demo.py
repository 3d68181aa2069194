# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/demo.py, which `./dev demo` runs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_runner import COMMAND
from graphs import until
from radios import simulated, why_there_is_none
from recording_files import tone
from viewers import started


@pytest.mark.parametrize("own_recording", [False, True])
def test_the_demo_names_its_device_and_replaces_its_picture(tmp_path, own_recording):
    pytest.importorskip("matplotlib")
    command = [sys.executable, Path(__file__).parents[2] / "examples/demo.py"]
    strongest = "-750.0 kHz"
    if own_recording:
        tone(100001, 1 / 4).tofile(tmp_path / "take.bin")
        command += ["take.bin", "--format", "cf32", "--rate", "1M"]
        strongest = "+250.0 kHz"
    (tmp_path / "demo.png").write_text("from the run before")
    out = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert re.search(r"Ran on +(cpu|cuda:\d|opencl:\d), at", out)
    assert strongest in out
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
    assert why_there_is_none() or re.search(r"2 sweeps of.*Peaks +100.\d+ MHz +-8.0", out, re.S)
    assert out.splitlines()[-1].split()[:4] == ["./dev", "run", "gpufft", "watch"]
    if shutil.which("grcc"):
        assert out.count(" is now gpufft_") == 6
        rates = re.findall(r"^(?:Stock|Converted) +(\d+) MS/s", out, re.M)
        assert [int(rate) > 0 for rate in rates] == [True, True]
        assert float(re.search(r"They agree +to (\S+)", out)[1]) < 1e-5
        assert ("No GPU was used" in out) == ("Ran on       cpu" in out)


def test_the_command_that_the_demo_ends_with_serves_the_simulated_radio(tmp_path, monkeypatch):
    simulated()
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    from demo import WATCH

    (tmp_path / "build").mkdir()
    monkeypatch.chdir(tmp_path)
    with started(*COMMAND, *WATCH.split(), "--port", 0) as viewer:
        until(lambda: "extent" in viewer.ask("sensors")[0])
        found = viewer.ask("0/spectra", low=100e6, high=100.2e6, lines=1, bins=1)
    assert found["max"].item() == pytest.approx(-8, abs=1.5)
