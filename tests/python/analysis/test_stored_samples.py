# SPDX-License-Identifier: GPL-3.0-or-later
"""analyze() takes samples to the device as they are stored, and reads captures as tags."""

import os

import numpy as np
import pytest
from gnuradio import gpufft
from recording_files import SIGMF_TYPES, metadata, noise, random_samples, write_sigmf
from scipy import signal


def welch(values, size):
    real = not np.iscomplexobj(values)
    _, power = signal.welch(values, 1, "hann", size, None, None, False, real, "spectrum")
    return power if real else np.fft.fftshift(power)


@pytest.mark.parametrize(
    ("datatype", "channels", "size"),
    [(each, 1, 1024) for each in SIGMF_TYPES]
    + [("ci8", 3, 1024), ("ru8", 5, 101), ("cf32_le", 4, 100), ("ci16_be", 9, 1024)],
)
def test_any_stored_type_gives_scipys_spectrum(tmp_path, device, datatype, channels, size):
    stored, values = random_samples(datatype, channels * 30011)
    path = write_sigmf(tmp_path, stored, metadata(datatype, num_channels=channels))
    found = gpufft.analyze(
        path, channel=channels - 1, fft_size=size, start=3e-6, unit="power", device=device
    )
    expected = welch(values[channels - 1 :: channels][3:], size)
    np.testing.assert_allclose(found.mean, expected, rtol=1e-4)


def test_a_double_too_large_for_a_float_spoils_only_its_frames(device):
    samples = noise(4096).astype(">c16")
    samples[1000] = 1e300
    found = gpufft.analyze(samples, sample_rate=1, fft_size=256, device=device)
    assert found.spoiled_frames == 2
    assert np.isfinite(found.mean).all()


def test_captures_that_agree_with_the_count_are_no_break(tmp_path, device):
    captures = [
        {"sample_start": start, "frequency": 1e8, "datetime": f"2023-11-15T12:00:00.{start:06}Z"}
        for start in range(0, 20000, 363)
    ]
    path = write_sigmf(tmp_path, noise(20000), metadata(captures=captures))
    found = gpufft.analyze(path, fft_size=1024, unit="power", device=device)
    np.testing.assert_allclose(found.mean, welch(noise(20000), 1024), rtol=1e-4)


@pytest.mark.parametrize("date", [{}, {"datetime": "2023-11-15T12:00:00.1Z"}])
def test_a_loss_too_short_for_a_float_of_seconds_is_a_break(tmp_path, date):
    captures = [{"sample_start": 0, **date}, {"sample_start": 1500, "global_index": 1505}]
    path = write_sigmf(tmp_path, noise(3000), metadata(captures=captures, sample_rate=1e8))
    found = gpufft.analyze(path, fft_size=1024, unit="power")
    halves = [welch(half, 1024) for half in np.split(noise(3000), 2)]
    np.testing.assert_allclose(found.mean, np.mean(halves, 0), rtol=1e-3)


def test_a_file_that_shrinks_is_an_error(tmp_path):
    noise(9000).tofile(path := tmp_path / "a.cf32")
    with gpufft.open_recording(path, sample_rate=1) as recording:
        os.truncate(path, 40000)
        for use in gpufft.analyze, gpufft.io.Recording.read:
            with pytest.raises(OSError, match="became shorter"):
                use(recording)
