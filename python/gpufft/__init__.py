# SPDX-License-Identifier: GPL-3.0-or-later
"""Batched FFTs on the GPU, or on the CPU where there is none."""

from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import pinned_empty as pinned_empty
from ._blocks import *  # noqa: F403
from ._core import DeviceInfo as DeviceInfo
from ._core import devices as devices
from ._core import no_gpu_reason as no_gpu_reason
from ._sizes import optimal_size as optimal_size
from ._sizes import size_class as size_class
from ._transform import Transform as Transform

__version__ = _core.version()

if TYPE_CHECKING:
    from ._qt import spectrum_display as spectrum_display
else:

    def __getattr__(name: str) -> Any:
        # Only the display needs Qt, so it is imported when it is first asked for.
        if name != "spectrum_display":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._qt import spectrum_display

        return spectrum_display
