# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of gr-analog's receivers of AM and FM, beside stock's."""

import numpy as np
import pytest
from gnuradio import analog, gpufft
from twins import C, F, outcome


def modulated(count):
    """Its amplitude and its frequency both vary."""
    n = np.arange(count)
    return ((1 + 0.5 * np.sin(n / 31)) * np.exp(9j * np.sin(n / 40) + 2j * np.sin(n / 17))).astype(
        C
    )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("wfm_rcv", (240e3, 5.0)),
        ("nbfm_rx", (16000, 48000, 750e-6, 2500)),
        ("fm_demod_cf", (96e3, 2, 5e3, 3e3, 6e3, 2.0)),
        ("fm_demod_cf", (96e3, 3, 5e3, 3e3, 6e3, 2.0, 0)),
        ("am_demod_cf", (96e3, 4, 3e3, 6e3)),
    ],
)
def test_the_audio_is_stocks(device, name, arguments):
    both = getattr(gpufft, name)(*arguments, device=device), getattr(analog, name)(*arguments)
    ours, theirs = (outcome(each, [modulated(10007)], F)[0][0] for each in both)
    assert ours.shape == theirs.shape
    # Stock's arctangent is from a table.
    assert abs(ours - theirs).max() < 1e-4 * abs(theirs).max()


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("wfm_rcv", (240e3, 2.5), "audio_decimation"),
        ("wfm_rcv", (240e3, 60), "too short"),
        ("nbfm_rx", (16000, 50000), "multiple"),
        ("nbfm_rx", (16000, 48000, 75e-6, 0), "deviation"),
    ],
)
def test_a_bad_argument_is_named(name, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(gpufft, name)(*arguments, device="cpu")


def test_a_deviation_of_zero_changes_nothing(capfd):
    block = gpufft.nbfm_rx(16000, 48000, device="cpu")
    block.set_max_deviation(2500)
    block.set_max_deviation(0)
    assert "the change of deviation was refused" in "".join(capfd.readouterr())
    assert block.quad_demod.gain() == pytest.approx(48000 / (2 * np.pi * 2500))
