# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads recordings, such as SigMF, WAV and raw files, and pipes, without a flowgraph."""

from ._inputs import open_recording
from ._recording import Capture, Recording

__all__ = ["Capture", "Recording", "open_recording"]
