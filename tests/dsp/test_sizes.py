# SPDX-License-Identifier: GPL-3.0-or-later
import bisect

import numpy as np
import pytest
from gnuradio import gpufft


def good_sizes():
    sizes = [1]
    for prime in (2, 3, 5, 7):
        sizes = [
            size * prime**power
            for size in sizes
            for power in range(64)
            if size * prime**power < 2**64
        ]
    return sorted(sizes)


def test_optimal_size_matches_brute_force():
    good = good_sizes()
    random = np.random.default_rng(0)
    large = [
        int(n) >> int(shift)
        for n, shift in zip(
            random.integers(0, good[-1], 500, np.uint64), random.integers(0, 50, 500)
        )
    ]
    for n in [*range(5000), *large, good[-2] + 1, good[-1]]:
        assert gpufft.optimal_size(n) == good[bisect.bisect_left(good, n)]
    for n in (good[-1] + 1, 2**64 - 1, 2**64):
        with pytest.raises(ValueError, match="64 bits"):
            gpufft.optimal_size(n)


def test_size_class_follows_the_largest_prime():
    classes = {
        "small_primes": [1, 1000, 2**63, 7**22],
        "other_primes": [11, 127 * 1024, 127**9],
        "bluestein": [131, 1009, 65537, 2**64 - 59],
    }
    for name, sizes in classes.items():
        assert {gpufft.size_class(n) for n in sizes} == {name}
