# SPDX-License-Identifier: GPL-3.0-or-later
"""The twin of gr-channels' basic simulator of a channel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from gnuradio import gr

from . import _blocks
from ._composite import Composite


def _padded(taps: Sequence[complex]) -> list[complex]:
    """Stock's filter has two taps at least, so none at all are silence."""
    return [*taps, *[0j] * (2 - len(taps))]


class channel_model(Composite):
    """Gives a stream a clock error, echoes, a frequency offset and noise, in that order."""

    def __init__(
        self,
        noise_voltage: float = 0.0,
        frequency_offset: float = 0.0,
        epsilon: float = 1.0,
        taps: Sequence[complex] = (1,),
        noise_seed: float = 0,
        block_tags: bool = False,
        **options: Any,
    ) -> None:
        from gnuradio import analog  # Most flowgraphs start without it.

        self._frequency_offset = frequency_offset
        self._clock = _blocks.mmse_resampler_cc(0, epsilon, **options)
        self._echoes = _blocks.fir_filter_ccc(1, _padded(taps), **options)
        self._mixer = _blocks.rotator_cc(math.tau * frequency_offset, **options)
        self._noise = analog.fastnoise_source_c(analog.GR_GAUSSIAN, noise_voltage, int(noise_seed))
        gates = [_blocks.tag_gate(gr.sizeof_gr_complex, **options)] if block_tags else []
        adder = _blocks.add_cc(**options)
        super().__init__("channel_model", [*gates, self._clock, self._echoes, self._mixer, adder])
        self.connect(self._noise, (adder, 1))

    def set_noise_voltage(self, noise_voltage: float) -> None:
        """The RMS of the noise."""
        self._noise.set_amplitude(noise_voltage)

    def set_frequency_offset(self, frequency_offset: float) -> None:
        """In cycles a sample. Keeps the phase."""
        self._mixer.set_phase_inc(math.tau * frequency_offset)
        if math.isfinite(frequency_offset):  # The mixer has refused any other.
            self._frequency_offset = frequency_offset

    def set_taps(self, taps: Sequence[complex]) -> None:
        """Safe while running; the output has no gap."""
        self._echoes.set_taps(_padded(taps))

    def set_timing_offset(self, epsilon: float) -> None:
        """The samples that it takes for each that it gives."""
        self._clock.set_resamp_ratio(epsilon)

    def noise_voltage(self) -> float:
        """As stock gives it: the RMS of the noise's real part."""
        return float(self._noise.amplitude())

    def frequency_offset(self) -> float:
        """In cycles a sample."""
        return self._frequency_offset

    def taps(self) -> list[complex]:
        """Those of the echoes."""
        return list(self._echoes.taps())

    def timing_offset(self) -> float:
        """The samples that it takes for each that it gives."""
        return float(self._clock.resamp_ratio())
