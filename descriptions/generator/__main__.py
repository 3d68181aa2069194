# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the blocks' files into a build tree: python3 -m generator BUILD_FOLDER."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from mako.lookup import TemplateLookup

from . import companion, description

TEMPLATES = TemplateLookup([str(Path(__file__).with_name("templates"))], strict_undefined=True)
LICENCE = "SPDX-License-Identifier: GPL-3.0-or-later"
OTHER_STUBS = description.FOLDER.parent / "python/gpufft/_blocks.pyi"
# All that lies in these is installed, so a block that has gone must not stay there.
HEADERS, DEFINITIONS = "include/gnuradio/gpufft", "grc/blocks"


def render(template: str, **values: object) -> str:
    return str(TEMPLATES.get_template(f"{template}.mako").render(**values))


def files() -> Iterator[tuple[str, str]]:
    headers = description.headers()
    interfaces = [each for header in headers for each in header.interfaces]
    for header in headers:
        yield f"{HEADERS}/{header.name}.h", render("header.h", header=header)
        if header.twins:
            yield f"twins/{header.name}.inc", render("factories.inc", header=header)
    yield "descriptions/bindings.inc", render("bindings.inc", headers=headers, faces=interfaces)
    stubs = OTHER_STUBS.read_text() + render("stubs.pyi", faces=interfaces)
    yield "python/gnuradio/gpufft/_blocks.pyi", stubs

    swaps = {}
    for twin in (each for header in headers for each in header.twins):
        for block in twin.companion:
            # JSON is YAML.
            text = json.dumps(companion.definition(twin, block), indent=2)
            yield f"{DEFINITIONS}/{block.id}.block.yml", f"# {LICENCE}\n{text}\n"
            swaps[block.id.removeprefix("gpufft_")] = companion.swap(block)
    yield "python/gnuradio/gpufft/_convert/swaps.json", json.dumps(swaps, indent=2)


def main(build: Path) -> None:
    wanted = {build / name: text for name, text in files()}
    for stale in {*build.glob(f"{HEADERS}/*"), *build.glob(f"{DEFINITIONS}/*")} - wanted.keys():
        stale.unlink()
    for path, text in wanted.items():
        # A file that keeps its date compiles nothing again.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # A link would lead the text into the source.
            path.write_text(text)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except ValueError as error:
        sys.exit(str(error))
