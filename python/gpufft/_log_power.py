# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of logpwrfft, and of the decimator with which it begins."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from gnuradio import gr

from . import _blocks
from ._composite import Composite

MOST_DECIMATION = 2**31 - 1


def _whole(decimation: float) -> int:
    if not math.isfinite(decimation):
        raise ValueError(f"the rates must give a finite decimation, not {decimation}")
    return min(max(round(decimation), 1), MOST_DECIMATION)


class _Decimating(Composite):
    """Keeps some of a stream's frames, and passes them through `steps`."""

    def __init__(
        self,
        item_size: int,
        length: int,
        rates: tuple[float, float],
        steps: Sequence[Any],
        options: dict[str, Any],
    ) -> None:
        grouper = _blocks.stream_to_vector(item_size, length, **options)
        self._length, (self._sample_rate, self._vec_rate) = length, rates
        self._decimation = _whole(self._ratio())
        self.one_in_n = _blocks.keep_one_in_n(item_size * length, self._decimation, **options)
        super().__init__(type(self).__name__, [grouper, self.one_in_n, *steps])

    def _ratio(self) -> float:
        return self._sample_rate / self._length / self._vec_rate if self._vec_rate else math.inf

    def set_sample_rate(self, sample_rate: float) -> None:
        """Chooses the decimation anew."""
        self._sample_rate = sample_rate
        self.set_decimation(self._ratio())

    def set_vec_rate(self, vec_rate: float) -> None:
        """Chooses the decimation that comes nearest to so many frames each second."""
        self._vec_rate = vec_rate
        self.set_decimation(self._ratio())

    def set_decimation(self, decim: float) -> None:
        """Keeps the last of each `decim` frames, counted from the next."""
        try:
            self._decimation = _whole(decim)
        except ValueError as refusal:
            self._refuse("decimation", refusal)
        else:
            self.one_in_n.set_n(self._decimation)

    def sample_rate(self) -> float:
        """The rate of its input, as it was told."""
        return self._sample_rate

    def decimation(self) -> int:
        """The frames that it takes for each one that it keeps."""
        return self._decimation

    def frame_rate(self) -> float:
        """The frames that it really keeps each second."""
        return self._sample_rate / self._length / self._decimation


class stream_to_vector_decimator(_Decimating):
    """Groups items into vectors of `vec_len`, and passes about `vec_rate` of those each second."""

    def __init__(
        self, item_size: int, sample_rate: float, vec_rate: float, vec_len: int, **options: Any
    ) -> None:
        super().__init__(item_size, vec_len, (sample_rate, vec_rate), (), options)


class _LogPower(_Decimating):
    _item_size: int
    _transform: Callable[..., Any]

    def __init__(
        self,
        sample_rate: float,
        fft_size: int,
        ref_scale: float,
        frame_rate: float,
        avg_alpha: float,
        average: bool,
        win: Callable[[int], Sequence[float]] | None = None,
        shift: bool = False,
        **options: Any,
    ) -> None:
        from gnuradio.fft import window  # Most flowgraphs start without it.

        if not ref_scale > 0:
            raise ValueError(f"ref_scale must be above 0, not {ref_scale}")
        if not fft_size >= 1:
            raise ValueError(f"fft_size must be at least 1, not {fft_size}")
        taps = (win or window.blackmanharris)(fft_size)
        full_scale = fft_size * math.fsum(tap * tap for tap in taps) * (ref_scale / 2) ** 2
        if not full_scale > 0:
            raise ValueError("win must give a window that is not all zeros")
        self._average, self._avg_alpha = average, avg_alpha
        self._smoother = _blocks.single_pole_iir_filter_ff(self._alpha(), fft_size, **options)
        steps = [
            self._transform(fft_size, True, taps, shift, **options),
            _blocks.complex_to_mag_squared(fft_size, **options),
            self._smoother,
            _blocks.nlog10_ff(10, fft_size, -10 * math.log10(full_scale), **options),
        ]
        super().__init__(self._item_size, fft_size, (sample_rate, frame_rate), steps, options)

    def _alpha(self) -> float:
        return self._avg_alpha if self._average else 1.0

    def set_average(self, average: bool) -> None:
        """Switches the smoothing from spectrum to spectrum on or off."""
        self._average = average
        self._smoother.set_taps(self._alpha())

    def set_avg_alpha(self, avg_alpha: float) -> None:
        """The newest spectrum's share, from 0 to 1."""
        self._avg_alpha = avg_alpha
        self._smoother.set_taps(self._alpha())

    def average(self) -> bool:
        """Whether it smooths."""
        return self._average

    def avg_alpha(self) -> float:
        """The newest spectrum's share, if it smooths."""
        return self._avg_alpha


class logpwrfft_c(_LogPower):
    """Gives about `frame_rate` power spectra of complex samples each second, in dB."""

    _item_size, _transform = gr.sizeof_gr_complex, _blocks.fft_vcc


class logpwrfft_f(_LogPower):
    """Gives about `frame_rate` power spectra of real samples each second, in dB."""

    _item_size, _transform = gr.sizeof_float, _blocks.fft_vfc
