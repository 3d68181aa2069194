# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual's commands and code do what it says. `./dev docs` checks its links."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest
from radios import simulated

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
BLOCK = re.compile(r"^```(console|python|c)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)


def lines_of(code):
    return "\n".join(line.strip() for line in code.strip().splitlines())


EXAMPLES = [lines_of(path.read_text()) for path in ROOT.glob("examples/*.[cp]*")]


def samples(page):
    """Each block's language, code and output, unless it is quoted from an example."""
    return [
        block
        for block in BLOCK.findall(page.read_text())
        if not any(lines_of(block[1]) in example for example in EXAMPLES)
    ]


def assert_shown(printed, shown):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    subprocess.run([sys.executable, ROOT / "examples/make_capture.py"], cwd=folder, check=True)
    return list(folder.iterdir())


@pytest.mark.parametrize("page", filter(samples, PAGES), ids=lambda page: page.stem)
def test_a_page_prints_what_it_shows(page, capture, tmp_path, monkeypatch, capsys):
    if "gpufft_sim" in page.read_text():
        simulated()
    for path in (*capture, ROOT / "examples"):
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUFFT_DEVICE", "cpu")
    script = {}
    for language, code, shown in samples(page):
        assert language != "c", f"C must be quoted from an example:\n{code}"
        if language == "python":
            exec(code, script)
            assert_shown(capsys.readouterr().out, shown)
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.M):
            assert_shown(subprocess.check_output(command, shell=True, text=True), shown)


def test_make_capture_replaces_no_recording(tmp_path):
    (tmp_path / "capture.sigmf-data").write_text("mine")
    command = [sys.executable, ROOT / "examples/make_capture.py"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
