# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of the channelizers and the decimator in gnuradio.filter.pfb."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _blocks
from ._composite import Composite

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _stock(name: str) -> Any:
    """It is imported late, since few flowgraphs need it."""
    from gnuradio.filter import pfb

    return getattr(pfb, name)


class _Bank(Composite):
    """A channelizer, with stock's design of taps where none are given."""

    def __init__(self, channels: int, taps: Any, atten: float, ports: int, **options: Any) -> None:
        if not channels >= 1:
            raise ValueError(f"the channels must number at least 1, not {channels}")
        if taps is None or len(taps) == 0:
            taps = self.create_taps(channels, atten)
        self._channels = channels
        self.pfb = _blocks.channelizer(channels, taps, **options)
        super().__init__(f"pfb_{type(self).__name__}", [self.pfb], ports)

    @staticmethod
    def create_taps(numchans: int, atten: float = 100) -> list[float]:
        """Stock's low-pass for one of so many channels."""
        return list(_stock("channelizer_ccf").create_taps(numchans, atten))

    def set_taps(self, taps: ArrayLike) -> None:
        """Safe while running; the output has no gap."""
        self.pfb.set_taps(taps)

    def declare_sample_delay(self, delay: int) -> None:
        """Moves tags on by `delay` samples of each branch of the filter."""
        self.pfb.declare_sample_delay(delay * self._channels)


class channelizer_ccf(_Bank):
    """Splits a band into `numchans` equal channels, each on its own port."""

    def __init__(
        self,
        numchans: int,
        taps: ArrayLike | None = None,
        oversample_rate: float = 1,
        atten: float = 100,
        **options: Any,
    ) -> None:
        super().__init__(
            numchans, taps, atten, numchans, oversample_rate=oversample_rate, split=True, **options
        )

    def set_channel_map(self, newmap: Any) -> None:
        """Port i gives channel `newmap[i]`. Ports past its end keep theirs."""
        self.pfb.set_channel_map(
            [*newmap, *self.pfb.channel_map()[len(newmap) :]][: self._channels]
        )

    def taps(self) -> list[list[float]]:
        """Those of each branch."""
        taps = self.pfb.taps()
        taps += [0.0] * (-len(taps) % self._channels)
        return [taps[branch :: self._channels] for branch in range(self._channels)]


class decimator_ccf(_Bank):
    """Gives one of `decim` equal channels. Stock's two choices of method change nothing."""

    def __init__(
        self,
        decim: int,
        taps: ArrayLike | None = None,
        channel: int = 0,
        atten: float = 100,
        use_fft_rotators: bool = True,
        use_fft_filters: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(decim, taps, atten, 1, channel_map=[channel % max(decim, 1)], **options)

    def set_channel(self, chan: int) -> None:
        """Channels repeat, so `decim` is channel 0 again."""
        self.pfb.set_channel_map([chan % self._channels])
