# SPDX-License-Identifier: GPL-3.0-or-later
"""A build with the default options needs no JIT on any GPU that its toolkit knows."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not (shutil.which("nvcc") and shutil.which("cmake")), reason="no nvcc or cmake")
def test_every_gpu_gets_machine_code_and_later_ones_ptx(tmp_path):
    if subprocess.call(["pkg-config", "--exists", "fftw3f", "volk"]):
        pytest.skip("the headers of FFTW or VOLK are not installed")
    environment = {name: value for name, value in os.environ.items() if name != "CUDAARCHS"}
    options = ["-DENABLE_CUDA=ON", "-DENABLE_GNURADIO=OFF", "-DBUILD_TESTING=OFF"]
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *options], env=environment, check=True)
    commands = json.loads((tmp_path / "compile_commands.json").read_text())
    kernels = [each["command"] for each in commands if each["file"].endswith(".cu")]

    listed = subprocess.check_output([kernels[0].split()[0], "--list-gpu-code"], text=True)
    known = set(listed.split())
    assert "sm_87" in known
    newest = max(int(name.removeprefix("sm_")) for name in known)
    for command in kernels:
        codes = ",".join(re.findall(r"code=\[(.*?)\]", command))
        assert set(codes.split(",")) == known | {f"compute_{newest}"}
