# SPDX-License-Identifier: GPL-3.0-or-later
"""Batched FFTs on the GPU, or on the CPU where there is none."""

from . import _core
from ._arrays import pinned_empty
from ._core import DeviceInfo, devices, no_gpu_reason
from ._sizes import optimal_size, size_class
from ._transform import Transform

__version__ = _core.version()
