# SPDX-License-Identifier: GPL-3.0-or-later
"""The formulas of from-stock.md, read from the page, turn stock's levels into the monitor's."""

import re
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, fft, gpufft, gr
from gnuradio.fft import logpwrfft
from graphs import Capture, run, source, stop, through
from gui_support import application, draw_until

PAGE = (Path(__file__).parents[2] / "docs/guide/from-stock.md").read_text()
PROSE = " ".join(PAGE.split())
CHAIN, INTEGRATED, LOGPWRFFT, QT_SINK = re.findall(r"^\| .* \| `(.*)` \| `(.*)` \|$", PAGE, re.M)
UNITS = ["dBFS", "dBFS/Hz"]

N, RATE, FRAMES, TONE_BIN = 250, 48e3, 40, 30
HARRIS = fft.window.blackmanharris(N)
WINDOWS = {"none": [], "hann": fft.window.hann(N), "harris": HARRIS}
NOISE = np.random.default_rng(0).standard_normal(2 * N * FRAMES).view(np.complex128) / np.sqrt(2)
TONE = np.exp(2j * np.pi * TONE_BIN / N * np.arange(N * FRAMES))
# A little noise under the tone keeps the other bins clear of rounding error.
SIGNALS = {"tone": (TONE + 0.01 * NOISE).astype(np.complex64), "noise": NOISE.astype(np.complex64)}

each_signal = pytest.mark.parametrize("samples", SIGNALS.values(), ids=SIGNALS)
each_window = pytest.mark.parametrize("window", WINDOWS.values(), ids=WINDOWS)
each_unit = pytest.mark.parametrize("unit", UNITS)


def to_subtract(row, unit, window, **more):
    w = np.array(window or np.ones(N))
    names = {"log10": np.log10, "sum": np.sum, "w": w, "N": N, "rate": RATE, **more}
    return eval(row[UNITS.index(unit)].replace("^", "**"), names)


def figure(pattern):
    """The number that the page gives where the pattern has #, as it is rounded there."""
    return pytest.approx(float(re.search(pattern.replace("#", r"(-?\d+\.\d)"), PROSE)[1]), abs=0.06)


def ours(samples, window, unit="dBFS", average=1, **keywords):
    monitor = gpufft.spectrum_monitor(
        N, RATE, window=window, overlap=0, average=average, unit=unit, **keywords
    )
    return through(monitor, samples, np.float32)


def stock(samples, *chain):
    graph = gr.top_block()
    graph.connect(source(samples, chain[0]), *chain)
    capture = Capture(graph, chain[-1], np.float32)
    run(graph)
    return capture.items()


def power(window, transform=fft.fft_vcc):
    return transform(N, True, window, True), blocks.complex_to_mag_squared(N)


def db():
    return blocks.nlog10_ff(10, N, 0)


def log_power_fft(samples, ref_scale=2, window=None):
    block = logpwrfft.logpwrfft_c(RATE, N, ref_scale, RATE / N, 1, False, window, shift=True)
    return stock(samples, block)


def assert_same(converted, expected):
    """To 0.02 dB, but for the rounding of single precision, which shows in a deep null."""
    assert converted.shape == expected.shape
    converted, expected = 10 ** (converted / 20), 10 ** (expected / 20)
    np.testing.assert_allclose(converted, expected, 0.0023, 2e-7 * expected.max())


@each_signal
@each_window
@each_unit
def test_the_plain_chain(samples, window, unit):
    levels = stock(samples, *power(window), db())
    assert_same(levels - to_subtract(CHAIN, unit, window), ours(samples, window, unit))


@each_signal
@each_window
@each_unit
def test_the_chain_with_integrate(samples, window, unit):
    levels = stock(samples, *power(window), blocks.integrate_ff(8, N), db())
    assert_same(levels - to_subtract(INTEGRATED, unit, window, M=8), ours(samples, window, unit, 8))


@each_signal
@each_unit
@pytest.mark.parametrize(("ref_scale", "make_window"), [(2, None), (0.3, fft.window.hann)])
def test_logpwrfft(samples, unit, ref_scale, make_window):
    window = make_window(N) if make_window else HARRIS
    levels = log_power_fft(samples, ref_scale, make_window)
    difference = to_subtract(LOGPWRFFT, unit, window, ref_scale=ref_scale)
    assert_same(levels - difference, ours(samples, window, unit))


def test_the_converted_levels_are_the_signals_own():
    tone, noise = (stock(each, *power(HARRIS), db()) for each in SIGNALS.values())
    assert tone.max() - to_subtract(CHAIN, "dBFS", HARRIS) == pytest.approx(0, abs=0.05)
    density = 10 ** ((noise - to_subtract(CHAIN, "dBFS/Hz", HARRIS)) / 10)
    assert density.mean() * RATE == pytest.approx(1, rel=0.05)
    assert log_power_fft(SIGNALS["tone"]).max() == figure("reads # dB in `logpwrfft`")
    assert to_subtract(QT_SINK, "dBFS", HARRIS) == figure("and # dB in the Frequency Sink")


def qt_sink_draws_above(frame, levels_db, normalized):
    """For each level, whether the sink's trace of a repeated frame passes it. It has no output."""
    application()
    qtgui, sip = pytest.importorskip("gnuradio.qtgui"), pytest.importorskip("PyQt5.sip")
    from PyQt5.QtGui import QImage
    from PyQt5.QtWidgets import QWidget

    sink = qtgui.freq_sink_c(N, fft.window.WIN_BLACKMAN_hARRIS, 0, RATE, "")
    sink.set_fft_window_normalized(normalized)
    sink.set_line_color(0, "magenta")
    sink.disable_legend()
    widget = sip.wrapinstance(sink.qwidget(), QWidget)
    widget.resize(600, 400)

    def draws_above(level_db):
        sink.set_y_axis(level_db, level_db + 1)
        image = widget.grab().toImage().convertToFormat(QImage.Format_RGB32)
        pixels = np.frombuffer(image.constBits().asstring(image.byteCount()), np.uint32)
        return bool((pixels == 0xFFFF00FF).any())

    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(frame, True), blocks.throttle(8, RATE), sink)
    graph.start()
    try:
        # Before any samples have come, the trace lies far below these levels.
        draw_until(lambda: draws_above(min(levels_db) - 10))
    finally:
        stop(graph)
    return [draws_above(level_db) for level_db in levels_db]


@each_signal
@each_unit
@pytest.mark.parametrize("normalized", [False, True])
def test_the_qt_frequency_sink(samples, unit, normalized):
    frame = 1000 * samples[:N]
    row = LOGPWRFFT if normalized else QT_SINK
    peak_db = ours(frame, HARRIS, unit).max() + to_subtract(row, unit, HARRIS, ref_scale=2)
    assert qt_sink_draws_above(frame, [peak_db - 0.1, peak_db + 0.1], normalized) == [True, False]


@each_signal
@pytest.mark.parametrize(
    ("format", "dtype", "make", "words"),
    [
        ("cs16", np.int16, blocks.interleaved_short_to_complex, "a further # dB"),
        ("cs8", np.int8, blocks.interleaved_char_to_complex, "or # dB for `interleaved_char"),
    ],
)
def test_unscaled_integers(samples, format, dtype, make, words):
    integers = np.round(30 * samples.view(np.float32)).astype(dtype)
    framer = blocks.stream_to_vector(gr.sizeof_gr_complex, N)
    levels = stock(integers, make(True), framer, *power(HARRIS), db())
    converted = levels - to_subtract(CHAIN, "dBFS", HARRIS)
    assert converted - ours(integers, HARRIS, format=format) == figure(words)


@each_signal
def test_real_samples(samples):
    levels = stock(samples.real, *power(HARRIS, fft.fft_vfc), blocks.integrate_ff(8, N), db())
    upper_half = np.fft.ifftshift(levels, axes=1)[:, : N // 2 + 1]
    converted = upper_half - to_subtract(INTEGRATED, "dBFS", HARRIS, M=8)
    to_add = ours(samples.real, HARRIS, average=8, format="f32") - converted
    assert to_add[:, 1:-1] == figure("Add # dB, except")
    assert to_add[:, [0, -1]] == pytest.approx(0, abs=0.02)


def test_a_mean_of_db_shows_noise_too_low_but_not_a_tone():
    def shortfall(samples):
        frames = len(samples) // N
        total = stock(samples, *power([]), db(), blocks.integrate_ff(frames, N))
        return ours(samples, [], average=frames) - total / frames + to_subtract(CHAIN, "dBFS", [])

    noise = np.random.default_rng(1).standard_normal(2 * N * 2000, np.float32).view(np.complex64)
    assert shortfall(noise).mean() == figure("noise # dB too low")
    assert shortfall(SIGNALS["tone"])[0, N // 2 + TONE_BIN] == pytest.approx(0, abs=0.02)
