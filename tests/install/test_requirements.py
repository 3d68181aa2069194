# SPDX-License-Identifier: GPL-3.0-or-later
"""Each way to install brings all that the product loads as it runs."""

import ast
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# GNU Radio's own packages bring the first four, and distributed brings Dask.
BROUGHT = {"gnuradio", "pmt", "numpy", "PyQt5", "dask"}
# They come with NVIDIA's driver, and with this module.
OWN = {"libcuda", "libgpufft-simulator"}
DEBIAN = {"libpcap": "libpcap0.8"}
CONDA = {"matplotlib": "matplotlib-base", "soundfile": "pysoundfile", "yaml": "pyyaml"}


@pytest.fixture(scope="module")
def loaded():
    if sys.version_info < (3, 11):
        pytest.skip("this Python lacks some of the standard modules")
    names = set()
    for path in (ROOT / "python").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module.partition(".")[0])
    for path in (ROOT / "lib").rglob("*.c"):
        names |= set(re.findall(r'dlopen\("([\w-]+)\.so', path.read_text()))
    assert {"libpcap", "aiohttp"} <= names
    return names - sys.stdlib_module_names - BROUGHT - OWN


def words(file, pattern):
    return set(re.findall(r"[\w.+-]+", re.search(pattern, (ROOT / file).read_text(), re.S)[1]))


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("dev", r"(run_packages=.*?)\ntest_packages="),
        ("cmake/Packaging.cmake", r"(set\(recommends .*)"),
        ("docs/guide/installing.md", r"sudo apt install (.*?)\ncmake"),
    ],
)
def test_on_debian(loaded, file, pattern):
    # Debian 12's Python has tomllib.
    packages = {DEBIAN.get(each, f"python3-{each}") for each in loaded - {"tomli"}}
    assert (packages | {"soapysdr-module-all"}) - words(file, pattern) == set()


def test_with_conda(loaded):
    packages = {CONDA.get(each, each) for each in loaded}
    assert packages - words("environment.yml", r"# To run(.*?)# To test") == set()
