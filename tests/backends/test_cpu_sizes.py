# SPDX-License-Identifier: GPL-3.0-or-later
"""Long transforms on the CPU, which it cuts into rows and columns."""

import numpy as np
import pytest
from gnuradio import gpufft
from signals import error, noise

SIZES = [
    40000,  # The last rows and the last strip are both short.
    1 << 16,
    3**10,  # Every other frame starts off the boundary.
    2 * 3**10,  # So does every other row.
    64 * 1009,  # A prime number of columns.
    37 * 1201,  # A prime number of rows too.
    1 << 20,
    2 * 131071,  # No factor suits.
]


@pytest.mark.parametrize("forward", [True, False])
@pytest.mark.parametrize("size", SIZES)
def test_long_frames_match_numpy_and_leave_their_input(size, forward):
    x = noise((3, size))
    exact = x.astype(np.complex128)
    expected = np.fft.fft(exact) if forward else np.fft.ifft(exact) * size
    assert error(gpufft.Transform(size, forward=forward, device="cpu")(x), expected) < 2e-6
    assert np.array_equal(x, exact)


@pytest.mark.parametrize("size", [40000, 3**10])
def test_long_frames_transform_in_place(size):
    x = noise((3, size))
    expected = np.fft.fft(x.astype(np.complex128))
    gpufft.Transform(size, device="cpu")(x, out=x)
    assert error(x, expected) < 2e-6


@pytest.mark.parametrize("spoiler", [np.nan, np.inf])
def test_a_spoiled_long_frame_spoils_all_its_bins_and_no_other_frame(spoiler):
    x = noise((3, 40000))
    expected = np.fft.fft(x.astype(np.complex128))
    x[1, 12345] = spoiler
    y = gpufft.Transform(40000, device="cpu")(x)
    assert not np.isfinite(y[1]).any()
    assert error(y[::2], expected[::2]) < 2e-6
