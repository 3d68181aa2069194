# SPDX-License-Identifier: GPL-3.0-or-later
"""The C and C++ programs, built against what pkg-config and CMake find."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["transforms", "streams", "monitoring"])
def test_a_c_program_builds_with_pkg_config(name):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gpufft"], text=True)
    strict = ["-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types"]
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", *strict]
    subprocess.check_call([*compiler, HERE / f"c/{name}.c", *shlex.split(flags), "-lm", "-o", name])
    subprocess.check_call([f"./{name}"])


def test_c_and_cxx_programs_build_with_cmake():
    subprocess.check_call(["cmake", "-S", HERE / "cxx", "-B", "build"])
    subprocess.check_call(["cmake", "--build", "build"])
    subprocess.check_call(["build/streams"])
    subprocess.check_call(["build/flowgraphs"])
