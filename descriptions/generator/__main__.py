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
OWN_DEFINITIONS = description.FOLDER.parent / "grc"
# All that lies in these is installed or compiled, so a block that has gone must not stay there.
HEADERS, DEFINITIONS, BINDINGS = "include/gnuradio/gpufft", "grc/blocks", "descriptions/bindings"


def render(template: str, **values: object) -> str:
    return str(TEMPLATES.get_template(f"{template}.mako").render(**values))


def for_companion(name: str, fields: description.Fields) -> tuple[str, str]:
    # JSON is YAML.
    return f"{DEFINITIONS}/{name}", f"# {LICENCE}\n{json.dumps(fields, indent=2)}\n"


def bindings(part: str, headers: list[description.Header], others: list[str]) -> tuple[str, str]:
    """The file of bind_PART(), which first calls those of the other parts."""
    return f"{BINDINGS}/{part}.cc", render("bindings.cc", part=part, headers=headers, others=others)


def files() -> Iterator[tuple[str, str]]:
    headers = [header for header in description.headers() if header.interfaces]
    interfaces = [each for header in headers for each in header.interfaces]
    for header in headers:
        yield f"{HEADERS}/{header.name}.h", render("header.h", header=header)
        if header.twins:
            yield f"twins/{header.name}.inc", render("factories.inc", header=header)
    # In one file, the bindings would take minutes and gigabytes to compile.
    parts = {f"{header.name}_twins": header for header in headers if header.twins}
    for part, header in parts.items():
        yield bindings(part, [header], [])
    yield bindings("described", [header for header in headers if header.own], list(parts))
    stubs = OTHER_STUBS.read_text() + render("stubs.pyi", faces=interfaces)
    yield "python/gnuradio/gpufft/_blocks.pyi", stubs

    for path in OWN_DEFINITIONS.glob("*.yml"):
        yield for_companion(path.name, companion.completed(path))
    swaps = {}
    for twin in description.twins_and_composites():
        for block in twin.companion:
            yield for_companion(f"{block.id}.block.yml", companion.definition(twin, block))
            swaps[block.id.removeprefix("gpufft_")] = companion.swap(twin, block)
    yield "python/gnuradio/gpufft/_convert/swaps.json", json.dumps(swaps, indent=2)


def main(build: Path) -> None:
    wanted = {build / name: text for name, text in files()}
    for folder in (HEADERS, DEFINITIONS, BINDINGS):
        for stale in {*build.glob(f"{folder}/*")} - wanted.keys():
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
