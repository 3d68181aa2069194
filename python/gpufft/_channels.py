# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of stock's hierarchical blocks that take channels out of a band."""

from __future__ import annotations

from collections.abc import Sequence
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
    """Wraps a block whose filter has a branch for each of `channels`."""

    def __init__(self, block: Any, channels: int, ports: int) -> None:
        self.pfb, self._channels = block, int(channels)
        super().__init__(f"pfb_{type(self).__name__}", [block], ports)

    @classmethod
    def _given_or_designed(cls, taps: Any, channels: int, atten: float) -> Any:
        if not channels >= 1:
            raise ValueError(f"the channels must number at least 1, not {channels}")
        return cls.create_taps(channels, atten) if taps is None or len(taps) == 0 else taps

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
        prototype = self._given_or_designed(taps, numchans, atten)
        options.update(oversample_rate=oversample_rate, split=True)
        super().__init__(_blocks.channelizer(numchans, prototype, **options), numchans, numchans)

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


class channelizer_hier_ccf(Composite):
    """A channelizer that gives `outchans`. Stock's `n_filterbanks` changes nothing."""

    def __init__(
        self,
        n_chans: int,
        n_filterbanks: int = 1,
        taps: ArrayLike | None = None,
        outchans: Sequence[int] | None = None,
        atten: float = 100,
        bw: float = 1.0,
        tb: float = 0.2,
        ripple: float = 0.1,
        **options: Any,
    ) -> None:
        if not n_chans >= 1:
            raise ValueError(f"n_chans must be at least 1, not {n_chans}")
        self._channels = int(n_chans)
        if taps is None:
            taps = self.create_taps(n_chans, atten, bw, tb, ripple)
        options.update(channel_map=outchans, split=True, advance=1)
        self._bank = _blocks.channelizer(n_chans, self._reversed(taps), **options)
        super().__init__("pfb_channelizer_hier_ccf", [self._bank], len(self._bank.channel_map()))

    def _reversed(self, taps: Any) -> list[float]:
        """Stock fills its branches up, and gives their first taps the oldest samples."""
        return [*taps, *[0.0] * (-len(taps) % self._channels)][::-1]

    @staticmethod
    def create_taps(
        n_chans: int, atten: float = 100, bw: float = 1.0, tb: float = 0.2, ripple: float = 0.1
    ) -> list[float]:
        """Stock's low-pass, whose `bw` and `tb` are in channels."""
        return list(_stock("channelizer_hier_ccf").create_taps(n_chans, atten, bw, tb, ripple))

    def set_taps(self, taps: ArrayLike | None) -> None:
        """Safe while running; the output has no gap."""
        self._bank.set_taps(self._reversed(() if taps is None else taps))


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
        prototype = self._given_or_designed(taps, decim, atten)
        block = _blocks._polyphase_translator(decim, prototype, channel, **options)
        super().__init__(block, decim, 1)

    def set_channel(self, chan: int) -> None:
        """Channels repeat, so `decim` is channel 0 again."""
        self.pfb.set_center_freq(chan)


class freq_xlating_fft_filter_ccc(Composite):
    """Moves `center_freq` to 0 Hz, filters and decimates."""

    def __init__(
        self, decim: int, taps: ArrayLike, center_freq: float, samp_rate: float, **options: Any
    ) -> None:
        self._filter = _blocks._fft_translator(decim, taps, center_freq, samp_rate, **options)
        super().__init__(type(self).__name__, [self._filter])
        self.decim, self.taps, self.center_freq, self.samp_rate = (
            decim,
            taps,
            center_freq,
            samp_rate,
        )

    def set_taps(self, taps: ArrayLike) -> None:
        """Safe while running; the output has no gap."""
        self._filter.set_taps(taps)
        self.taps = taps

    def set_center_freq(self, center_freq: float) -> None:
        """Applies from the next output."""
        self._filter.set_center_freq(center_freq)
        self.center_freq = self._filter.center_freq()

    def set_nthreads(self, nthreads: int) -> None:
        """Changes nothing."""

    def declare_sample_delay(self, samp_delay: int) -> None:
        """Moves tags on by so many samples of the input."""
        self._filter.declare_sample_delay(samp_delay)
