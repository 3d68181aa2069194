# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of gr-analog's hierarchical receivers of AM and FM."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _blocks
from ._composite import Composite

BROADCAST_TAU_S = 75e-6
BROADCAST_DEVIATION_HZ = 75e3
# Of the equiripple audio filters.
RIPPLE_DB, ATTENUATION_DB = 0.1, 60


def _designs() -> Any:
    from gnuradio import filter  # Most flowgraphs start without it.

    return filter


def _gain(rate: float, deviation: float) -> float:
    if not deviation:
        raise ValueError("the deviation must not be 0")
    return rate / (2 * math.pi * deviation)


def _audio_steps(
    rate: float, decimation: int, taps: Sequence[float], tau: float, step: int, **options: Any
) -> tuple[Any, Any]:
    """The audio filter, and the pole of a de-emphasis that sees one of each `step` samples.

    By the bilinear transform, de-emphasis is that pole and the mean of two of its samples. The
    filter takes over the mean.
    """
    if not tau * rate / step >= 2 / math.pi:
        raise ValueError(f"a tau of {tau} s is too short for a rate of {rate / step} Hz")
    slope = math.tan(step / (2 * tau * rate))
    merged = (np.pad(taps, (0, step)) + np.pad(taps, (step, 0))) / 2
    return (
        _blocks.fir_filter_fff(decimation, merged, **options),
        _blocks.single_pole_iir_filter_ff(2 * slope / (1 + slope), **options),
    )


class fm_deemph(Composite):
    """Undoes the boost that an FM transmitter gives to high audio frequencies."""

    def __init__(self, fs: float, tau: float = BROADCAST_TAU_S, **options: Any) -> None:
        super().__init__("fm_deemph", _audio_steps(fs, 1, [1.0], tau, 1, **options))


class wfm_rcv(Composite):
    """Gives the mono audio of broadcast FM, at `quad_rate` over `audio_decimation`."""

    def __init__(
        self,
        quad_rate: float,
        audio_decimation: int,
        deemph_tau: float = BROADCAST_TAU_S,
        **options: Any,
    ) -> None:
        if not audio_decimation == int(audio_decimation) >= 1:
            raise ValueError(f"audio_decimation must be a count, not {audio_decimation}")
        decimation = int(audio_decimation)
        audio_rate = quad_rate / decimation
        width = audio_rate / 32
        taps = _designs().firdes.low_pass(1, quad_rate, audio_rate / 2 - width, width)
        gain = _gain(quad_rate, BROADCAST_DEVIATION_HZ)
        self.fm_demod = _blocks.quadrature_demod_cf(gain, **options)
        self.audio_filter, self.deemph = _audio_steps(
            quad_rate, decimation, taps, deemph_tau, decimation, **options
        )
        super().__init__("wfm_rcv", [self.fm_demod, self.audio_filter, self.deemph])


class nbfm_rx(Composite):
    """Gives the speech of narrow FM. `quad_rate` must be a multiple of `audio_rate`."""

    def __init__(
        self,
        audio_rate: int,
        quad_rate: int,
        tau: float = BROADCAST_TAU_S,
        max_dev: float = 5e3,
        **options: Any,
    ) -> None:
        self._rate = rate = int(quad_rate)
        if audio_rate < 1 or rate % int(audio_rate):
            raise ValueError(f"quad_rate must be a multiple of audio_rate, which is {audio_rate}")
        taps = _designs().firdes.low_pass(1, rate, 2700, 500)
        self.quad_demod = _blocks.quadrature_demod_cf(_gain(rate, max_dev), **options)
        decimation = rate // int(audio_rate)
        self.audio_filter, self.deemph = _audio_steps(rate, decimation, taps, tau, 1, **options)
        super().__init__("nbfm_rx", [self.quad_demod, self.deemph, self.audio_filter])

    def set_max_deviation(self, max_dev: float) -> None:
        """The deviation, in Hz, that gives an output of 1."""
        try:
            self.quad_demod.set_gain(_gain(self._rate, max_dev))
        except ValueError as refusal:
            self._refuse("deviation", refusal)


class fm_demod_cf(Composite):
    """Gives the audio of FM, with a filter of your choice. A `tau` of 0 is no de-emphasis."""

    def __init__(
        self,
        channel_rate: float,
        audio_decim: int,
        deviation: float,
        audio_pass: float,
        audio_stop: float,
        gain: float = 1.0,
        tau: float | None = BROADCAST_TAU_S,
        **options: Any,
    ) -> None:
        taps = _designs().optfir.low_pass(
            gain, channel_rate, audio_pass, audio_stop, RIPPLE_DB, ATTENUATION_DB
        )
        if tau and tau > 0:
            steps = [*reversed(_audio_steps(channel_rate, audio_decim, taps, tau, 1, **options))]
        else:
            steps = [_blocks.fir_filter_fff(audio_decim, taps, **options)]
        demodulator = _blocks.quadrature_demod_cf(_gain(channel_rate, deviation), **options)
        super().__init__("fm_demod_cf", [demodulator, *steps])


class am_demod_cf(Composite):
    """Gives the audio of AM whose carrier has an amplitude of 1."""

    def __init__(
        self,
        channel_rate: float,
        audio_decim: int,
        audio_pass: float,
        audio_stop: float,
        **options: Any,
    ) -> None:
        taps = _designs().optfir.low_pass(
            0.5, channel_rate, audio_pass, audio_stop, RIPPLE_DB, ATTENUATION_DB
        )
        steps = [
            _blocks.complex_to_mag(**options),
            _blocks.add_const_ff(-1, **options),
            _blocks.fir_filter_fff(audio_decim, taps, **options),
        ]
        super().__init__("am_demod_cf", steps)
