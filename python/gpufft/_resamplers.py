# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of the resamplers in gnuradio.filter.pfb."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _blocks
from ._composite import Composite

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class _Polyphase(Composite):
    pfb: Any

    def set_taps(self, taps: ArrayLike) -> None:
        """Safe while running; the output has no gap."""
        self.pfb.set_taps(taps)

    def declare_sample_delay(self, delay: int) -> None:
        """Moves tags on by `delay` items of the input."""
        self.pfb.declare_sample_delay(delay)


class interpolator_ccf(_Polyphase):
    """Gives `interp` items for each, with stock's design of taps where none are given."""

    def __init__(self, interp: int, taps: Any = None, atten: float = 100, **options: Any) -> None:
        if not interp >= 1:
            raise ValueError(f"interp must be at least 1, not {interp}")
        if taps is None or len(taps) == 0:
            taps = self.create_taps(interp, atten)
        self.pfb = _blocks.interp_fir_filter_ccf(interp, taps, **options)
        super().__init__("pfb_interpolator_ccf", [self.pfb])

    @staticmethod
    def create_taps(interp: int, atten: float = 100) -> list[float]:
        """Stock's low-pass for this interpolation."""
        from gnuradio.filter import pfb

        return list(pfb.interpolator_ccf.create_taps(interp, atten))


class _Resampler(_Polyphase):
    """The block of its name with pfb_ before it. Where no taps are given, they are stock's."""

    def __init__(
        self, rate: float, taps: Any = None, flt_size: int = 32, atten: float = 100, **options: Any
    ) -> None:
        if taps is None or len(taps) == 0:
            if not (rate > 0 and flt_size >= 1):
                raise ValueError(f"rate and flt_size must be positive, not {rate} and {flt_size}")
            taps = self.create_taps(rate, flt_size, atten)
        name = f"pfb_{type(self).__name__}"
        self.pfb = getattr(_blocks, name)(rate, taps, flt_size, **options)
        super().__init__(name, [self.pfb])

    @classmethod
    def create_taps(cls, rate: float, flt_size: int = 32, atten: float = 100) -> list[float]:
        """Stock's low-pass for this rate."""
        from gnuradio.filter import pfb

        return list(getattr(pfb, cls.__name__).create_taps(rate, flt_size, atten))

    def set_rate(self, rate: float) -> None:
        """The taps stay as they are."""
        self.pfb.set_rate(rate)


class arb_resampler_ccc(_Resampler):
    """Gives `rate` complex items for each, through complex taps."""


class arb_resampler_ccf(_Resampler):
    """Gives `rate` complex items for each, through real taps."""


class arb_resampler_fff(_Resampler):
    """Gives `rate` real items for each."""
