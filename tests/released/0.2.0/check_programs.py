# SPDX-License-Identifier: GPL-3.0-or-later
"""The C and C++ programs, built against what pkg-config and CMake find."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import scene

HERE = Path(__file__).parent


def run_in_c(name):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gpufft"], text=True)
    strict = ["-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types"]
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", *strict]
    subprocess.check_call([*compiler, HERE / f"c/{name}.c", *shlex.split(flags), "-lm", "-o", name])
    subprocess.check_call([f"./{name}"])


@pytest.mark.parametrize(
    "name", ["steps", "packets", pytest.param("sweep", marks=scene.needs_radio)]
)
def test_a_c_program(name):
    Path("context.bin").write_bytes(scene.difi_packets()[0])
    Path("samples.bin").write_bytes(scene.difi_packets()[1])
    run_in_c(name)


def test_a_c_program_keeps_bursts():
    run_in_c("keeping")
    scene.assert_holds(scene.the_recording("kept", scene.BURSTS[0]), scene.BURSTS[0])
    meta = json.loads(Path("events.sigmf-meta").read_text())
    assert [each["core:label"] for each in meta["annotations"]] == ["mine", "burst"]
    assert meta["captures"][0]["core:frequency"] == scene.CENTER


def test_a_cxx_program():
    subprocess.check_call(["cmake", "-S", HERE / "cxx", "-B", "build"])
    subprocess.check_call(["cmake", "--build", "build"])
    subprocess.check_call(["build/flowgraphs"])
    scene.assert_holds(scene.the_recording("kept", scene.BURSTS[0]), scene.BURSTS[0])
