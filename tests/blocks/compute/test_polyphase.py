# SPDX-License-Identifier: GPL-3.0-or-later
"""taps_per_bin, against NumPy."""

import numpy as np
import pytest
from gnuradio import gpufft, gr
from graphs import Capture, feed, run, through
from scipy import signal
from signals import error, noise


def prototype(name, size, taps):
    return signal.get_window(name, taps * size) * np.sinc(np.arange(taps * size) / size - taps / 2)


def spectra(x, window, size, hop):
    frames = np.lib.stride_tricks.sliding_window_view(x, len(window))[::hop] * window
    folded = frames.reshape(len(frames), -1, size).sum(1)
    return np.fft.fftshift(np.fft.fft(folded), 1) if np.iscomplexobj(x) else np.fft.rfft(folded)


def samples(sample_format, count):
    """As the block takes them, and their values."""
    if sample_format == "cs16":
        pairs = np.random.default_rng(0).integers(-9999, 9999, (count, 2), np.int16)
        return pairs, pairs @ [1, 1j] / 32768
    x = noise(count, np.complex64 if sample_format == "cf32" else np.float32)
    return x, x


@pytest.mark.parametrize("sample_format", ["cf32", "cs16", "f32"])
@pytest.mark.parametrize(("size", "taps", "overlap"), [(256, 4, 0), (35, 3, 0.5), (1000, 8, 0.25)])
def test_a_frame_is_windowed_folded_and_transformed(device, sample_format, size, taps, overlap):
    (raw, x), hop = samples(sample_format, 60001), size - int(overlap * size)
    options = {"format": sample_format, "overlap": overlap, "taps_per_bin": taps, "device": device}
    expected = spectra(x, prototype("hamming", size, taps), size, hop)
    block = gpufft.stream_fft(size, window="hamming", **options)
    assert error(through(block, raw, call_items=1777), expected) < 2e-6

    window = noise(size * taps, np.float32)
    block.set_window(window)
    assert error(through(block, raw), spectra(x, window.astype(float), size, hop)) < 2e-6

    monitor = gpufft.spectrum_monitor(
        size, 1, window="hamming", average=10**6, unit="power", **options
    )
    power = np.mean(abs(expected) ** 2, 0) / prototype("hamming", size, taps).sum() ** 2
    if sample_format == "f32":
        power[1 : (size + 1) // 2] *= 2
    assert error(through(monitor, raw, np.float32)[0], power) < 1e-5


def test_levels_stay_calibrated_and_a_tone_stays_in_its_bin(device):
    size, rate, n = 1024, 2e6, np.arange(400_000)
    options = {"taps_per_bin": 4, "average": 10**6, "device": device}

    def row(x, unit):
        block = gpufft.spectrum_monitor(size, rate, unit=unit, **options)
        return through(block, x.astype(np.complex64), np.float32)[0]

    on_bin, beside = (row(np.exp(2j * np.pi * k / size * n), "dBFS") for k in (100, 100.25))
    assert on_bin[612] == pytest.approx(0, abs=1e-3)
    assert beside[612] > -1
    assert np.delete(beside, [612, 613]).max() < -40
    x = noise(len(n))
    assert row(x, "power/Hz").mean() * rate == pytest.approx(np.mean(abs(x) ** 2), rel=0.01)


def test_rows_span_whole_frames(device):
    graph = gr.top_block()
    block = gpufft.spectrum_monitor(64, 1e3, overlap=0, average=5, taps_per_bin=4, device=device)
    feed(graph, noise(64 * 13), block)
    capture = Capture(graph, block, np.float32, tags=True)
    run(graph)
    row = capture.tags("gpufft_row")[0]
    assert (capture.count(), row["sample_count"], row["sample_step"]) == (2, 64 * 8, 64 * 5)
    assert block.min_burst_s() == (256 + 63) / 1e3


def test_taps_must_span_the_frame():
    with pytest.raises(ValueError, match=r"taps_per_bin times fft_size \(32\)"):
        gpufft.stream_fft(8, window=[1] * 8, taps_per_bin=4)
