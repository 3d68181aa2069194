# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one of GNU Radio's qa_*.py files with each twin in the place of its stock block.

As a script: stock_qa.py DEVICE FILE RESULT. RESULT gets, as JSON, each test that made a twin, with
its failure or "".
"""

import ctypes
import importlib
import json
import os
import sys
import unittest
from pathlib import Path

MODULES = ["blocks", "filter", "analog", "fft", "fft.logpwrfft"]


def stock_places():
    """Each module and name of a stock block that has a twin."""
    from gnuradio import gpufft

    modules = [importlib.import_module(f"gnuradio.{name}") for name in MODULES]
    names = [name for name, value in vars(gpufft).items() if callable(value) and name[0] != "_"]
    return [(module, name) for module in modules for name in names if hasattr(module, name)]


def swap(device, made):
    from gnuradio import gpufft

    def maker(name):
        def make(*arguments, **keywords):
            made.append(name)
            return getattr(gpufft, name)(*arguments, **keywords, device=device)

        return make

    for module, name in stock_places():
        setattr(module, name, maker(name))


def each_test(suite):
    for member in suite:
        yield from each_test(member) if isinstance(member, unittest.TestSuite) else [member]


def main(device, path, result_path):
    # Loaded first, the tests' build of libgpufft takes the place of the product's.
    if library := os.environ.get("GPUFFT_LAZY_LIBRARY"):
        ctypes.CDLL(library)
    made, results = [], {}
    swap(device, made)
    sys.path.append(str(path.parent))
    module = importlib.import_module(path.stem)
    for test in each_test(unittest.defaultTestLoader.loadTestsFromModule(module)):
        name = f"{path.stem}.{test.id().rpartition('.')[2]}"
        result_path.write_text(json.dumps({**results, name: "it never ended"}))
        made.clear()
        outcome = test.run()
        if made and not outcome.skipped:
            results[name] = "".join(text for _, text in outcome.errors + outcome.failures)
    result_path.write_text(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
