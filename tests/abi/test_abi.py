# SPDX-License-Identifier: GPL-3.0-or-later
"""The ABI number tells the truth. See docs/reference/compatibility.md."""

import difflib
import re
import shutil

import pytest

pytest.importorskip("clang.cindex")

import record  # noqa: E402


@pytest.fixture(scope="module")
def present():
    return record.facts()


def test_the_headers_are_as_recorded(present):
    number = record.current_number()
    changes = difflib.unified_diff(record.stored(number), present, n=0, lineterm="")
    changes = "\n".join(line for line in changes if re.match(r"[-+]\w", line))
    if changes:
        pytest.fail(
            f"The headers differ from the record of ABI {number}:\n{changes}\n"
            f"Run `./dev abi`, and commit tests/abi/{number}.txt.",
            pytrace=False,
        )


@pytest.mark.parametrize("number", sorted(record.released_numbers()))
def test_released_fields_and_values_keep_their_places(present, number):
    """Source that lists a struct's fields in order must still mean the same."""
    released, now = (
        re.findall(r"^\S+ (?:field|value) \d+: \w+", "\n".join(lines), re.MULTILINE)
        for lines in (record.stored(number), present)
    )
    assert released
    assert record.lost(released, now) == [], "new ones go at the end"


SAMPLE = """
extern "C" int count(int of);
typedef enum { RED, GREEN } colour;
enum { SIDES = 2 };
typedef struct { double size[SIDES]; bool flag; } config;
namespace gr { template <class T> struct block { virtual T get() = 0; static void make(int); }; }
"""


@pytest.mark.parametrize(
    "old, new, breaks",
    [
        ("bool flag;", "bool flag; bool in_the_padding;", True),
        ("SIDES = 2", "SIDES = 3", True),
        ("static void", "virtual void set(); static void", True),
        ("make(int)", "make(int, int = 0)", True),
        ("int of", "long of", True),
        ("RED,", "BLUE, RED,", True),
        ("GREEN", "GREEN, BLUE", False),
        ("static void", "static void other(); static void", False),
        ("namespace", "int more(); struct c { int i; virtual void f(); }; namespace", False),
        ("int of", "int /* A comment. */ renamed", False),
    ],
)
def test_which_changes_need_a_new_number(tmp_path, old, new, breaks):
    records = []
    for text in (SAMPLE, SAMPLE.replace(old, new)):
        (tmp_path / "sample.h").write_text(text)
        records.append(record.facts_of(tmp_path))
    assert bool(record.lost(*records)) == breaks


def test_a_released_record_is_not_rewritten(tmp_path, monkeypatch):
    shutil.copy(record.HERE / "0.txt", tmp_path)
    monkeypatch.setattr(record, "HERE", tmp_path)
    monkeypatch.setattr(record, "current_number", lambda: 0)
    before = record.stored(0)
    monkeypatch.setattr(record, "facts", lambda: before[1:])
    with pytest.raises(SystemExit, match="Set GPUFFT_ABI to 1"):
        record.main()
    assert record.stored(0) == before
