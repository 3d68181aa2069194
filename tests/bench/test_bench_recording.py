# SPDX-License-Identifier: GPL-3.0-or-later
"""bench/recording.py, on a small file. It checks the command's answer itself."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "bench/recording.py"


def test_it_reports_its_figures_and_leaves_no_file(tmp_path):
    flags = ["--gib", "0.0625", "--runs", "1", "--device", "cpu", "--folder", tmp_path, "--json"]
    figures = json.loads(subprocess.check_output([sys.executable, SCRIPT, *flags]))
    assert (figures["device"], figures["file_gib"]) == ("cpu", 0.0625)
    assert figures["times_stock"] == figures["samples_per_s"] / figures["stock_samples_per_s"]
    assert not list(tmp_path.iterdir())
