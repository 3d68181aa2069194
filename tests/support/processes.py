# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a few lines in a Python of their own."""

import os
import signal
import subprocess
import sys
import textwrap

from graphs import PATIENCE_S

PRELUDE = """
import ctypes, os, sys, threading
if os.environ.get("GPUFFT_LAZY_LIBRARY"):
    ctypes.CDLL(os.environ["GPUFFT_LAZY_LIBRARY"])
import numpy as np
from gnuradio import blocks, fft, gpufft, gr
"""


def python(*parts, **environment):
    """What the lines print. They must end well, and whatever they started ends with them."""
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + "\n".join(map(textwrap.dedent, parts))],
        env={**os.environ, "GPUFFT_DEVICE": "cpu", **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0, output
    return output
