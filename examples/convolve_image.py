#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds faint spots in a noisy image by 2-D convolution with their shape. No flowgraph runs."""

import numpy as np
from gnuradio import gpufft
from numpy.typing import NDArray

Image = NDArray[np.float32]

SPOTS = [(120, 640), (300, 200), (510, 415)]
RADIUS = 15


def convolve(image: Image, kernel: Image) -> Image:
    """The same as scipy.signal.convolve2d(image, kernel, mode="same")."""
    # Padding keeps the edges from wrapping round, and a size of small primes is the fastest.
    shape = [gpufft.optimal_size(n + k - 1) for n, k in zip(image.shape, kernel.shape)]
    forward = gpufft.Transform(shape, kind="r2c")
    inverse = gpufft.Transform(shape, kind="c2r", forward=False)

    batch = np.zeros((2, *shape), np.float32)
    batch[0, : image.shape[0], : image.shape[1]] = image
    batch[1, : kernel.shape[0], : kernel.shape[1]] = kernel
    spectra = forward(batch)
    full: Image = inverse(spectra[0] * spectra[1]) / batch[0].size

    top, left = ((k - 1) // 2 for k in kernel.shape)
    return full[top : top + image.shape[0], left : left + image.shape[1]]


def around(row: int, column: int) -> tuple[slice, slice]:
    return np.s_[row - RADIUS : row + RADIUS + 1, column - RADIUS : column + RADIUS + 1]


def main() -> None:
    profile = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / 5) ** 2)
    spot = np.outer(profile, profile).astype(np.float32)
    image = np.random.default_rng(1).standard_normal((600, 800), np.float32)
    for row, column in SPOTS:
        image[around(row, column)] += 1.5 * spot

    # With this scale the noise keeps a deviation of 1.
    filtered = convolve(image, spot / np.linalg.norm(spot))
    while (height := filtered.max()) > 6:
        row, column = divmod(int(filtered.argmax()), filtered.shape[1])
        print(f"Spot at row {row}, column {column}: {height:.1f} deviations above the noise")
        filtered[around(row, column)] = 0


if __name__ == "__main__":
    main()
