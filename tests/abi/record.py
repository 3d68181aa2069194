# SPDX-License-Identifier: GPL-3.0-or-later
"""Records what a compiled program relies on in the public headers. Run it as ./dev abi.

A record has one fact to a line. A struct's or a class's own line counts its fields and virtual
methods, so one more of either changes that line, while a new function, struct or class only adds
lines. A released ABI may therefore gain lines, but never lose one.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from clang.cindex import CursorKind, Diagnostic, Index, TranslationUnit

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CLASSES = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL, CursorKind.CLASS_TEMPLATE)
METHODS = (CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
ALIASES = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)


def current_number():
    return int(re.search(r"set\(GPUFFT_ABI (\d+)\)", (ROOT / "CMakeLists.txt").read_text())[1])


def released_numbers():
    return {int(path.read_text()) for path in ROOT.glob("tests/released/*/abi-number")}


def stored(number):
    path = HERE / f"{number}.txt"
    return path.read_text().splitlines() if path.exists() else []


def _name(cursor):
    """A C struct or enum goes by the name of its typedef."""
    return cursor.spelling or cursor.type.spelling


def _class_facts(cursor, name):
    members = list(cursor.get_children())
    bases = [each for each in members if each.kind == CursorKind.CXX_BASE_SPECIFIER]
    fields = [each for each in members if each.kind == CursorKind.FIELD_DECL]
    virtuals = [each for each in members if each.kind in METHODS and each.is_virtual_method()]
    yield f"{name}: {len(bases)} bases, {len(fields)} fields, {len(virtuals)} virtual methods"
    for place, base in enumerate(bases):
        yield f"{name} base {place}: {' '.join(token.spelling for token in base.get_tokens())}"
    for place, field in enumerate(fields):
        width = f" : {field.get_bitfield_width()}" if field.is_bitfield() else ""
        yield f"{name} field {place}: {field.spelling}: {field.type.spelling}{width}"
    for place, method in enumerate(virtuals):
        yield f"{name} virtual {place}: {method.spelling}: {method.type.spelling}"
    yield from _facts((each for each in members if each not in virtuals), f"{name}::")


def _facts(cursors, scope=""):
    for cursor in cursors:
        name = scope + _name(cursor)
        if cursor.kind == CursorKind.NAMESPACE:
            yield from _facts(cursor.get_children(), f"{name}::")
        elif cursor.kind == CursorKind.UNEXPOSED_DECL:  # extern "C"
            yield from _facts(cursor.get_children(), scope)
        elif cursor.kind in (*CLASSES, CursorKind.UNION_DECL) and cursor.is_definition():
            yield from _class_facts(cursor, name)
        elif cursor.kind == CursorKind.ENUM_DECL:
            for constant in cursor.get_children():
                yield f"{name} value {constant.enum_value}: {constant.spelling}"
        elif cursor.kind in (CursorKind.FUNCTION_DECL, CursorKind.VAR_DECL, *METHODS):
            yield f"{name}: {cursor.type.spelling}"
        elif cursor.kind in ALIASES:
            target = cursor.underlying_typedef_type.spelling
            if target.split()[-1] != name:
                yield f"{name} = {target}"


def facts():
    """The record of the headers that are installed, of which most of the blocks' are generated."""
    with tempfile.TemporaryDirectory() as folder:
        generate = [sys.executable, "-Bm", "generator", folder]
        subprocess.run(generate, cwd=ROOT / "descriptions", check=True)
        shutil.copytree(ROOT / "include", Path(folder, "include"), dirs_exist_ok=True)
        return facts_of(Path(folder, "include"))


def facts_of(include):
    """The record of the headers in a folder."""
    source = "".join(f'#include "{path}"\n' for path in sorted(include.rglob("*.h")))
    unit = Index.create().parse(
        "all.cc",
        ["-std=c++17", f"-I{include}"],
        [("all.cc", source)],
        TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    errors = [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]
    if errors:
        raise RuntimeError("\n".join(errors))
    ours = (
        cursor
        for cursor in unit.cursor.get_children()
        if str(cursor.location.file).startswith(f"{include}{os.sep}")
    )
    # Sorted by name, with field 10 after field 9.
    return sorted(set(_facts(ours)), key=lambda line: re.sub(r"\d+", lambda n: n[0].zfill(3), line))


def lost(before, after):
    return [line for line in before if line not in after]


def main():
    number, present = current_number(), facts()
    if number in released_numbers() and (broken := lost(stored(number), present)):
        sys.exit(
            f"ABI {number} is released, and the headers no longer say:\n  "
            + "\n  ".join(broken)
            + f"\nSet GPUFFT_ABI to {number + 1} in CMakeLists.txt, and run ./dev abi again."
        )
    (HERE / f"{number}.txt").write_text("".join(f"{line}\n" for line in present))


if __name__ == "__main__":
    main()
