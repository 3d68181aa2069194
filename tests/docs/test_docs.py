# SPDX-License-Identifier: GPL-3.0-or-later
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def lines_of(code):
    return "\n".join(line.strip() for line in code.strip().splitlines())


def test_the_manuals_code_comes_from_the_examples():
    examples = [
        lines_of(path.read_text())
        for kind in ("py", "c")
        for path in ROOT.glob(f"examples/*.{kind}")
    ]
    quoted = [
        code
        for page in PAGES
        for code in re.findall(r"```(?:python|c)\n(.*?)```", page.read_text(), re.S)
    ]
    assert quoted
    for code in quoted:
        assert any(lines_of(code) in example for example in examples), code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
