# SPDX-License-Identifier: GPL-3.0-or-later
"""Rewrites the manual's table of twins. Run it as ./dev twins."""

from __future__ import annotations

import re

from . import description

PAGE = description.FOLDER.parent / "docs/reference/twins.md"
HEAD = "| Kind | Twins |\n|---|---|\n"


def page() -> str:
    """The page as it should be."""
    kinds: dict[str, list[str]] = {}
    for twin in description.twins_and_composites():
        names = ", ".join(f"`{name}`" for name in twin.names)
        kinds.setdefault(twin.kind, []).append(
            f"[{names}]({twin.manual})" if twin.manual else names
        )
    rows = "".join(f"| {kind} | {', '.join(kinds[kind])} |\n" for kind in sorted(kinds))
    before, rest = PAGE.read_text().split(HEAD)
    return before + HEAD + rows + re.sub(r"\A(\|.*\n)*", "", rest)


if __name__ == "__main__":
    PAGE.write_text(page())
