# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft watch`: the engine's flowgraph with a store behind it, kept going for good."""

from .sensor import Sensor
from .settings import Settings
