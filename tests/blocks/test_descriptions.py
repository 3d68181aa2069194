# SPDX-License-Identifier: GPL-3.0-or-later
"""What is made of the blocks' descriptions. Their own tests judge the blocks themselves."""

import pytest
from generator import description, manual
from generator.__main__ import main

TWIN, OWN = "twins/averaging.yml", "spectrum_monitor.yml"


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
    ("name", "old", "new", "words"),
    [
        (TWIN, "  ratio:", "  raito:", "averaging.yml.*raito"),
        (TWIN, "    label: Integrate\n", "", "averaging.yml.*label"),
        (TWIN, "int decim,", "long decim,", "long decim"),
        (TWIN, "set_taps(double alpha)", "set_taps", "void set_taps"),
        (TWIN, "  mechanism:", "  # mechanism:", "averaging.yml.*needs a kind and a mechanism"),
        (OWN, "keywords:", "keyword:", "spectrum_monitor.yml.*keyword"),
        (OWN, "as levels", "as level", "'level' in .*threshold"),
        (OWN, "keeps_gil: [bins]", "keeps_gil: [bin]", "spectrum_monitor does not declare bin"),
        (OWN, "average_s: average}", "average_s: mean}", "spectrum_monitor does not declare mean"),
    ],
)
def test_a_mistake_in_a_description_is_named(tmp_path, monkeypatch, name, old, new, words):
    text = (description.FOLDER / name).read_text()
    (tmp_path / "twins").mkdir()
    (tmp_path / name).write_text(text.replace(old, new))
    monkeypatch.setattr(description, "FOLDER", tmp_path)
    with pytest.raises(ValueError, match=words):
        main(tmp_path / "build")
