# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of logpwrfft and of stream_to_vector_decimator, beside stock's."""

import numpy as np
import pytest
from gnuradio import blocks, gpufft
from gnuradio.fft import logpwrfft, window
from graphs import tag
from signals import noise
from twins import C, F, outcome

SIZE = 64
SETTINGS = {"sample_rate": 64e3, "fft_size": SIZE, "ref_scale": 3, "frame_rate": 150}
GETTERS = ("sample_rate", "decimation", "frame_rate", "average", "avg_alpha")


def pair(name, device, **keywords):
    keywords = {**SETTINGS, "avg_alpha": 0.25, "average": True, **keywords}
    return getattr(gpufft, name)(device=device, **keywords), getattr(logpwrfft, name)(**keywords)


@pytest.mark.parametrize(
    ("name", "dtype", "keywords"),
    [
        ("logpwrfft_c", C, {"shift": True, "win": window.hamming}),
        ("logpwrfft_f", F, {"frame_rate": 1e6}),
    ],
)
def test_levels_counts_and_tags_are_stocks(device, name, dtype, keywords):
    x, tags = noise(100 * SIZE + 5, dtype), [tag(0, "mark", 1)]
    (ours,), (theirs,) = (outcome(each, [x], F, tags) for each in pair(name, device, **keywords))
    assert ours[0].shape == theirs[0].shape
    assert abs(ours[0] - theirs[0]).max() < 0.01
    assert ours[1] == theirs[1]


def test_setters_and_getters_are_stocks():
    both = pair("logpwrfft_c", "cpu")
    for setter, value in [
        ("sample_rate", 1e6),
        ("vec_rate", 7),
        ("decimation", 2.6),
        ("decimation", -4),
        ("average", False),
        ("avg_alpha", 0.5),
    ]:
        for block in both:
            getattr(block, f"set_{setter}")(value)
        ours, theirs = ([getattr(block, getter)() for getter in GETTERS] for block in both)
        assert ours == theirs


def test_a_rate_of_zero_is_refused(capfd):
    with pytest.raises(ValueError, match="finite decimation"):
        gpufft.stream_to_vector_decimator(8, 1e3, 0, 10, device="cpu")
    block = gpufft.stream_to_vector_decimator(8, 1e3, 20, 10, device="cpu")
    block.set_vec_rate(0)
    assert "the change of decimation was refused" in "".join(capfd.readouterr())
    assert block.decimation() == 5


def test_dropped_frames_do_not_cross_the_bus(lazy):
    block = gpufft.logpwrfft_c(**SETTINGS, avg_alpha=1, average=False, device="lazy")
    ((levels, _),) = outcome(block, [noise(700 * SIZE)], F)
    assert (block.device(), len(levels)) == (gpufft.head(8, 1, device="lazy").device(), 100)
    assert 0 <= block.bytes_uploaded() - 100 * SIZE * 8 <= SIZE * 8
    assert block.bytes_downloaded() == 100 * SIZE * 4


def test_the_decimator_keeps_stocks_vectors(device):
    x, arguments = noise(1003, F), (4, 1e3, 33, 10)
    ours = outcome(gpufft.stream_to_vector_decimator(*arguments, device=device), [x], F)
    theirs = outcome(blocks.stream_to_vector_decimator(*arguments), [x], F)
    assert np.array_equal(ours[0][0], theirs[0][0])
