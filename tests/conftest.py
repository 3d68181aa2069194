# SPDX-License-Identifier: GPL-3.0-or-later
import ctypes
import gc
import os
import sys
from pathlib import Path

import pytest

# Loaded first, the tests' build of libgpufft takes the place of the product's.
LAZY_LIBRARY = os.environ.get("GPUFFT_LAZY_LIBRARY")
LAZY = ctypes.CDLL(LAZY_LIBRARY) if LAZY_LIBRARY else None

from gnuradio import gpufft  # noqa: E402


def require(name):
    if name == "lazy":
        if not LAZY:
            pytest.skip("GPUFFT_LAZY_LIBRARY is not set")
        LAZY.gpufft_lazy_reset(1)
    if name == "cuda" and gpufft.no_gpu_reason():
        stop = pytest.fail if os.environ.get("GPUFFT_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"no GPU: {gpufft.no_gpu_reason()}")
    return name


@pytest.fixture(params=["cpu", "lazy", "cuda"])
def device(request):
    return require(request.param)


@pytest.fixture(params=["lazy", "cuda"])
def gpu(request):
    """A device with memory of its own."""
    return require(request.param)


@pytest.fixture
def cuda():
    return require("cuda")


@pytest.fixture
def lazy():
    """The controls of tests/lazy/lazy.h."""
    require("lazy")
    yield LAZY
    LAZY.gpufft_lazy_reset(1)


@pytest.fixture(autouse=True)
def no_window_outlives_its_test():
    """Else the collector may delete one while it is being painted, or from another thread."""
    yield
    qt = sys.modules.get("PyQt5.QtWidgets")
    if qt and qt.QApplication.instance() and qt.QApplication.topLevelWidgets():
        for window in qt.QApplication.topLevelWidgets():
            window.hide()
        gc.collect()


@pytest.fixture
def recordings():
    folder = os.environ.get("GPUFFT_RECORDINGS")
    if not folder:
        pytest.skip("GPUFFT_RECORDINGS is not set")
    return Path(folder)
