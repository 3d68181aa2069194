# SPDX-License-Identifier: GPL-3.0-or-later
"""What analyze() must hide of the flowgraph that it runs."""

import os
import threading

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft._engine import batching
from recording_files import noise, tone


def test_a_device_that_fails_at_any_call_raises_or_gives_the_right_answer(lazy, capfd):
    samples = noise(20000)
    keywords = {"sample_rate": 1e6, "average": 4, "device": "lazy"}
    expected, failures = gpufft.analyze(samples, **keywords).mean, 0
    for call in range(1, 1000, 7):
        lazy.gpufft_lazy_reset(1)
        lazy.gpufft_lazy_fail_call(call)
        try:
            np.testing.assert_allclose(gpufft.analyze(samples, **keywords).mean, expected, 1e-5)
        except RuntimeError:
            failures += 1
        if not lazy.gpufft_lazy_has_failed() & 1:
            break
    assert failures > 5
    assert capfd.readouterr().out == ""


def test_what_a_block_says_goes_to_the_logger_and_not_to_standard_output(caplog, capfd):
    reading, writing = os.pipe()
    os.write(writing, noise(1000).tobytes() + b"abc")
    os.close(writing)
    assert gpufft.analyze(f"/dev/fd/{reading}", format="cf32", rate=1).samples == 1000
    os.close(reading)
    assert "leaving out its 3 byte(s)" in caplog.text and capfd.readouterr().out == ""


def test_a_pipe_that_is_stopped_within_a_sample_goes_on_from_there():
    stored = tone(2000, 1 / 4).tobytes()
    reading, writing = os.pipe()
    with gpufft.open_recording(f"/dev/fd/{reading}", format="cf32", sample_rate=1000) as pipe:
        os.write(writing, stored[:8003])
        first = gpufft.analyze(pipe, fft_size=64, progress=lambda done, _: done < 1000)
        os.write(writing, stored[8003:])
        os.close(writing)
        second = gpufft.analyze(pipe, fft_size=64)
    os.close(reading)
    assert (first.samples, second.samples) == (1000, 1000)
    assert second.mean.max() == pytest.approx(first.mean.max(), abs=1e-3)


def test_an_exception_from_progress_leaves_no_thread_behind():
    def progress(done, total):
        raise KeyboardInterrupt

    strided = np.broadcast_to(np.complex64(1), 1 << 40)
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        gpufft.analyze(strided, sample_rate=1e6, average=4, progress=progress)
    assert threading.active_count() <= before


def test_a_run_that_gives_no_row_leaves_no_log(tmp_path):
    with pytest.raises(ValueError, match="NaN"):
        gpufft.analyze(np.full(1000, np.nan), sample_rate=1, csv=tmp_path / "log.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("average", [1, 50, 5000])
def test_a_file_of_many_rings_gives_the_same_bits_in_every_run(
    tmp_path, monkeypatch, device, average
):
    monkeypatch.setattr(batching, "_RING_BYTES", (1 << 16, 1 << 16))
    parts = np.random.default_rng(0).integers(-99, 99, 1_000_002, np.int8)
    parts.tofile(path := tmp_path / "a.bin")
    keywords = {"format": "cs8", "rate": 1e6, "fft_size": 256, "average": average, "device": device}
    array, first, *others = (gpufft.analyze(each, **keywords) for each in (parts, path, path, path))
    assert first.samples == array.samples == 500_001
    np.testing.assert_allclose(first.mean, array.mean, atol=1e-4)
    for each in others:
        assert np.array_equal(each.mean, first.mean) and each.noise_floor == first.noise_floor
