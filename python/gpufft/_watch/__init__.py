# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft watch`: a flowgraph of the public blocks, and the loop that keeps it going."""

from .graph import MAX_DURATION_S
from .sensor import Sensor
from .settings import Settings
