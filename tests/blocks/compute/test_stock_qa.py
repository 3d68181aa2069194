# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio's own tests pass with the twins swapped in, but for the differences listed here."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import stock_qa

SOURCE = os.environ.get("GPUFFT_GNURADIO_SOURCE")
PATIENCE_S = 60

# Each test that a twin fails, and the row of docs/reference/twins.md that says why.
DIFFERENCES = {
    "qa_block_behavior.test_000": "Rings",
    "qa_keep_m_in_n.test_003": "A bad argument",
    "qa_rational_resampler.test_001_interp": "A resampler's last few items",
    **dict.fromkeys([f"qa_agc.test_00{case}" for case in (1, 2, 4)], "Sines, in `sig_source`"),
    **dict.fromkeys(
        [f"qa_fractional_resampler.test_00{case}" for case in ("3_ff", "4_cc")],
        "`mmse_resampler`'s second input",
    ),
    **dict.fromkeys(
        [f"qa_fft_filter.test_{types}_00{case}" for types in ("ccc", "ccf") for case in (5, 6)],
        "The FFT filter's last partial block",
    ),
}


def files_with_twins():
    named = re.compile(rf"\.({'|'.join(name for _, name in stock_qa.stock_places())})\b")
    parts = ("blocks", "filter", "analog", "fft")
    paths = [path for part in parts for path in Path(SOURCE).glob(f"gr-{part}/python/*/qa_*.py")]
    assert paths, f"{SOURCE} is not GNU Radio's source"
    return sorted(path for path in paths if named.search(path.read_text()))


@pytest.mark.skipif(not SOURCE, reason="GPUFFT_GNURADIO_SOURCE is not set")
@pytest.mark.parametrize("path", files_with_twins() if SOURCE else [Path()], ids=lambda p: p.stem)
def test_gnu_radio_s_own_tests_pass(device, path, tmp_path):
    result = tmp_path / "result.json"
    command = [sys.executable, "-B", stock_qa.__file__, device, path, result]
    env = {**os.environ, "srcdir": str(path.parent)}
    subprocess.run(command, cwd=tmp_path, env=env, timeout=PATIENCE_S, check=True)
    outcomes = json.loads(result.read_text())
    faults = [
        f"{name}\n{text}" for name, text in outcomes.items() if text and name not in DIFFERENCES
    ]
    assert not faults, "\n".join(faults)
