# SPDX-License-Identifier: GPL-3.0-or-later
"""The element-wise twins at their edges: rounding, ties, NaN, optional ports and long vectors."""

import numpy as np
import pytest
from gnuradio import gpufft
from graphs import tag, through
from signals import error, noise
from twins import C, F, Stock, Twins, assert_same, outcome


@pytest.mark.parametrize(
    ("name", "dtype", "of_nan"),
    [
        ("float_to_short", np.int16, 32767),
        ("float_to_char", np.int8, 127),
        ("float_to_uchar", np.uint8, 0),
        ("float_to_int", np.int32, -(2**31)),
    ],
)
def test_floats_round_to_even_and_saturate(device, name, dtype, of_nan):
    limits = np.iinfo(dtype)
    near = np.add.outer([0, limits.min, limits.max], np.arange(-4, 4, 0.25)).ravel()
    x = F([*[np.nan] * 64, *near, 2**31 - 128, 1e30, -1e30, np.inf, -np.inf])
    ours, theirs = (
        through(getattr(kit, name)(), x, dtype).ravel() for kit in (Twins(device), Stock())
    )
    rounded = np.clip(np.rint(x.astype(float)), limits.min, limits.max)
    assert np.array_equal(ours, np.nan_to_num(rounded, nan=of_nan))
    assert np.array_equal(ours[64:-4], theirs[64:-4])


def test_float_to_uchar_has_the_scale_and_bias_of_later_releases(device):
    block, x = Twins(device).float_to_uchar(3, 2, 7), F(np.arange(-300, 300) / 4)
    assert np.array_equal(through(block, x, np.uint8).ravel(), np.rint(2 * x + 7).clip(0, 255))
    block.set_scale(-4)
    block.set_bias(128)
    assert (block.scale(), block.bias()) == (-4, 128)
    assert np.array_equal(through(block, x, np.uint8).ravel(), (128 - 4 * x).clip(0, 255))


@pytest.mark.parametrize("name", ["complex_to_float", "complex_to_magphase"])
def test_a_second_output_has_stocks_items_and_tags(device, name):
    ours, theirs = (
        outcome(getattr(kit, name)(3), [noise(3003)], F, [tag(7, "mark", 1)], outputs=2)[1]
        for kit in (Twins(device), Stock())
    )
    assert_same(ours[0], theirs[0])
    assert ours[1] == theirs[1] != []


def test_the_ports_in_use_may_change_between_runs(device):
    x = noise(100)
    split, join = Twins(device).complex_to_magphase(), Twins(device).magphase_to_complex()
    for ports in (1, 2, 1):
        parts = [items for items, _ in outcome(split, [x], F, outputs=ports)]
        assert error(outcome(join, parts, C)[0][0].ravel(), x if ports == 2 else abs(x)) < 1e-6


def test_angles_are_exact_all_round_and_stocks_at_zeros_and_nan(device):
    x = C(np.exp(1j * np.linspace(-3.14159, 3.14159, 20001)) * np.logspace(-30, 30, 20001))
    angles = through(gpufft.complex_to_arg(device=device), x, F).ravel()
    assert abs(angles - np.angle(x.astype(complex))).max() < 6e-7
    odd = [0.0, -0.0, 1, -1, np.inf, np.nan]
    x = F([[a, b] for a in odd for b in odd]).view(C)
    ours, theirs = (through(kit.complex_to_arg(), x, F) for kit in (Twins(device), Stock()))
    assert np.allclose(ours, theirs, equal_nan=True)


def test_a_large_angle_loses_no_precision(device):
    angles = F([*noise(500, F) * np.logspace(-3, 11, 500), np.nan, np.inf])
    ((items, _),) = outcome(Twins(device).magphase_to_complex(), [np.ones(502, F), angles], C)
    assert abs(items[:500, 0] - np.exp(1j * angles[:500].astype(float))).max() < 2e-6
    assert np.isnan(items[500:]).all()


@pytest.mark.parametrize(("length", "inputs"), [(1, 3), (64, 1), (65, 32), (4099, 2), (70001, 1)])
def test_extremes_are_stocks_with_ties_and_nan(device, length, inputs):
    arrays = [np.round(2 * noise((12, length), F, seed)) for seed in range(inputs)]
    for array in arrays:
        array[0], array[1], array[2] = -np.inf, np.inf, np.nan
    arrays[0][3, 0] = arrays[-1][4, 0] = arrays[0][5, length // 2] = np.nan
    arrays[-1][6, -1] = 99
    for name, dtype, outputs in [("argmax_fs", np.int16, 2), ("max_ff", F, 1), ("min_ff", F, 1)]:
        ours, theirs = (
            [items for items, _ in outcome(getattr(kit, name)(length), arrays, dtype, (), outputs)]
            for kit in (Twins(device), Stock())
        )
        assert np.array_equal(ours, theirs, equal_nan=True)
