# SPDX-License-Identifier: GPL-3.0-or-later
"""What is made of the twins' descriptions. The tests of the blocks judge the twins themselves."""

import pytest
from generator import description, manual
from generator.__main__ import main


def test_the_manual_lists_the_described_twins():
    assert manual.PAGE.read_text() == manual.page(), "run ./dev twins"


def test_a_second_run_touches_nothing_but_what_is_stale(tmp_path):
    def dates():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}

    main(tmp_path)
    first = dates()
    (tmp_path / "grc/blocks/gpufft_gone.block.yml").touch()
    main(tmp_path)
    assert dates() == first


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  ratio:", "  raito:", "averaging.yml.*raito"),
        ("    label: Integrate\n", "", "averaging.yml.*label"),
        ("int decim,", "long decim,", "long decim"),
        ("set_taps(double alpha)", "set_taps", "void set_taps"),
    ],
)
def test_a_mistake_in_a_description_is_named(tmp_path, monkeypatch, old, new, words):
    text = (description.FOLDER / "averaging.yml").read_text()
    (tmp_path / "averaging.yml").write_text(text.replace(old, new))
    monkeypatch.setattr(description, "FOLDER", tmp_path)
    with pytest.raises(ValueError, match=words):
        main(tmp_path / "build")
