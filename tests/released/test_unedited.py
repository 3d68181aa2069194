# SPDX-License-Identifier: GPL-3.0-or-later
"""A release's folder stays as it was written. tests/install/run runs what is in it."""

import hashlib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASES = sorted({path.name.removesuffix(".sha256") for path in HERE.glob("[0-9]*")})


@pytest.mark.parametrize("release", RELEASES)
def test_nothing_is_changed_added_or_removed(release):
    found = {
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(HERE)}"
        for path in (HERE / release).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    recorded = set((HERE / f"{release}.sha256").read_text().splitlines())
    assert found == recorded, "users' programs cannot be edited either: mend the product instead"
