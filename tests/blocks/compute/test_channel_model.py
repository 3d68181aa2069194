# SPDX-License-Identifier: GPL-3.0-or-later
"""The twin of gr-channels' Channel Model, beside stock's."""

import numpy as np
import pytest
from gnuradio import channels, gpufft
from graphs import tag
from signals import noise
from twins import C, assert_same, outcome, without_ragged_end


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        (0.3, 1 / 64, 1.0, [1, 0.5j, -0.2], 5),
        (0.1, -1 / 8, 1.25, [2j], 9, True),
        (1, 0, 1, [], 1),
    ],
)
def test_the_samples_and_the_tags_are_stocks(device, arguments):
    both = gpufft.channel_model(*arguments, device=device), channels.channel_model(*arguments)
    (ours, our_tags), (theirs, their_tags) = (
        outcome(each, [noise(5003)], C, [tag(100, "mark", 1)])[0] for each in both
    )
    assert_same(*without_ragged_end(ours, theirs, 32))
    assert our_tags == their_tags


def test_a_setter_is_read_back_unless_it_was_refused(capfd):
    block = gpufft.channel_model(device="cpu")
    block.set_noise_voltage(0.5)
    block.set_taps([1j])
    for offset, epsilon in ((0.25, 1.5), (np.nan, 0)):
        block.set_frequency_offset(offset)
        block.set_timing_offset(epsilon)
    assert "refused" in "".join(capfd.readouterr())
    assert block.noise_voltage() == channels.channel_model(0.5).noise_voltage()
    assert block.taps() == [1j, 0]
    assert (block.frequency_offset(), block.timing_offset()) == (0.25, 1.5)
