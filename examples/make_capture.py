#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the demo's scene as the SigMF recording `capture`, on which the manual's guides run."""

import json
import sys
from pathlib import Path

from demo import SCENE_RATE_HZ, make_scene


def main() -> None:
    data, meta = Path("capture.sigmf-data"), Path("capture.sigmf-meta")
    if data.exists() or meta.exists():
        sys.exit("make_capture: this folder already has a recording named capture")
    about = {"core:datatype": "cf32_le", "core:sample_rate": SCENE_RATE_HZ, "core:version": "1.0.0"}
    capture = {
        "core:sample_start": 0,
        "core:frequency": 433.92e6,
        "core:datetime": "2025-11-15T17:34:32Z",
    }
    make_scene().tofile(data)
    meta.write_text(json.dumps({"global": about, "captures": [capture], "annotations": []}))
    print(f"Wrote {meta} and {data}")


if __name__ == "__main__":
    main()
