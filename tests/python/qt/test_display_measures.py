# SPDX-License-Identifier: GPL-3.0-or-later
"""Markers and band power, worked with the mouse behind a real monitor."""

import re

import numpy as np
import pytest
from display_bench import CENTER, RATE, Bench, scene
from graphs import run, tag
from pytest import approx
from scipy import signal

QtCore = pytest.importorskip("PyQt5.QtCore")
QtGui = pytest.importorskip("PyQt5.QtGui")

UNITS = ["dBFS", "dBFS/Hz", "power", "power/Hz"]
PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}


def tones():
    """At -20, -40 and -30 dBFS."""
    return scene() + scene(tone_hz=-250e3) / 10 + scene(tone_hz=300e3) / 10**0.5


def channel(count=1 << 17):
    """Noise in a band with gentle skirts around 100 kHz, beside a far stronger tone."""
    noise = np.random.default_rng(1).normal(0, 0.1, (count, 2)) @ [1, 1j]
    shaped = signal.sosfilt(signal.butter(4, 30e3, fs=RATE, output="sos"), noise)
    return shaped * np.exp(2j * np.pi * 100e3 / RATE * np.arange(count)) + 5 * scene(count, -300e3)


def mouse(widget, *steps, plot=None):
    """Each step is a kind of event and a frequency."""
    view, canvas, qt = (plot or widget._spectrum).view, widget._canvas, QtCore.Qt
    # The scene would drop a movement that follows another at once.
    pytest.importorskip("pyqtgraph").setConfigOption("mouseRateLimit", 0)
    for kind, freq_hz in steps:
        place = view.mapViewToScene(QtCore.QPointF(freq_hz, np.mean(view.viewRange()[1])))
        point = canvas.mapFromScene(place)
        event = QtGui.QMouseEvent(
            getattr(QtCore.QEvent, {"Hover": "MouseMove", "Move": "MouseMove"}.get(kind, kind)),
            point,
            canvas.viewport().mapToGlobal(point),
            qt.NoButton if kind in ("Hover", "Move") else qt.LeftButton,
            qt.NoButton if kind in ("Hover", "MouseButtonRelease") else qt.LeftButton,
            qt.NoModifier,
        )
        QtCore.QCoreApplication.sendEvent(canvas.viewport(), event)


def drag(widget, from_hz, to_hz):
    steps = [("Hover", from_hz), ("MouseButtonPress", from_hz), ("Move", (from_hz + to_hz) / 2)]
    mouse(widget, *steps, ("Move", to_hz), ("MouseButtonRelease", to_hz))


def double_click(widget, freq_hz, plot=None):
    kinds = ("Press", "Release", "DblClick", "Release")
    mouse(widget, *((f"MouseButton{kind}", freq_hz) for kind in kinds), plot=plot)


def press(widget, *names):
    for name in names:
        widget._markers.buttons[name].click()
    return readouts(widget)


def readouts(widget):
    shown = (marker.readout for marker in widget._markers.all if marker.readout.isVisible())
    return [readout.text().split("   ") for readout in shown]


def measure(widget, low_hz, high_hz):
    widget._band_meter.switch.setChecked(True)
    widget._band_meter.region.setRegion([low_hz, high_hz])
    return widget._band_meter.readout.text()


def level_db(text, name):
    number, unit = re.search(rf"{name} (\S+) (\S+)", text).groups()
    return float(number) if unit.startswith("dB") else 10 * np.log10(float(number))


def hertz(text, name):
    number, prefix = re.search(rf"{name} (\S+) (\w?)Hz", text).groups()
    return float(number) * PREFIXES[prefix]


def retune(bench, center_hz, samples):
    bench.source.set_data(samples, [tag(0, "rx_freq", center_hz)])
    run(bench.flowgraph)
    bench.draw()


@pytest.mark.parametrize(
    ("unit", "level"),
    list(zip(UNITS, ["-20.00 dBFS", "-51.76 dBFS/Hz", "0.01 power", "6.667e-06 power/Hz"])),
)
def test_markers_walk_the_peaks_and_a_delta_is_in_db(unit, level):
    widget = Bench(tones(), unit=unit, average=255).show()
    first = ["M1", "433.100 MHz", level, "mean"]
    assert press(widget, "Marker") == [first]
    assert press(widget, "Delta")[1] == ["M2 - M1", "0 Hz", "+0.00 dB", "mean"]
    assert press(widget, "Next peak") == [first, ["M2 - M1", "+200 kHz", "-10.00 dB", "mean"]]
    assert press(widget, "Next peak")[1] == ["M2 - M1", "-350 kHz", "-20.00 dB", "mean"]
    assert press(widget, "Next peak")[1] == ["M2 - M1", "-350 kHz", "-20.00 dB", "no further peak"]
    assert press(widget, "Right", "Right")[1][1] == "+200 kHz"
    assert press(widget, "Left")[1][1] == "0 Hz"

    widget._markers.all[0].readout.click()
    assert press(widget, "Remove") == [["M2", *first[1:]]]
    assert press(widget, "Clear markers") == []


def test_a_search_keeps_to_the_view():
    widget = Bench(tones(), average=255).show()
    widget._spectrum.view.setXRange(CENTER - 400e3, CENTER, padding=0)
    assert press(widget, "Marker")[0][1] == "432.750 MHz"
    assert press(widget, "Right")[0][1::2] == ["432.750 MHz", "no further peak"]
    widget._reset_zoom()
    assert press(widget, "To peak")[0][1] == "433.100 MHz"


def test_the_mouse_places_and_drags_a_marker_even_in_a_band_and_paused():
    bench = Bench(tones(), average=255)
    widget = bench.show()
    widget._pause.click()
    measure(widget, CENTER - 400e3, CENTER + 400e3)
    widget._spectrum.view.setXRange(CENTER - 300e3, CENTER + 150e3, padding=0)
    bench.draw()
    double_click(widget, CENTER - 250e3, widget._waterfall)
    bench.draw()
    assert hertz(" ".join(readouts(widget)[0]), "M1") == approx(CENTER - 250e3, abs=1001)
    drag(widget, CENTER - 250e3, CENTER + 100e3)
    assert hertz(" ".join(readouts(widget)[0]), "M1") == approx(CENTER + 100e3, abs=1001)
    assert widget._band_meter.region.getRegion() == (CENTER - 400e3, CENTER + 400e3)


def test_of_many_bins_in_a_pixel_a_marker_takes_the_one_that_is_drawn():
    widget = Bench(scene(), size=32768, average=7, window="boxcar").show()
    widget._markers._act(lambda: widget._markers._add_at(CENTER + 100.3e3))()
    assert readouts(widget)[0][1:3] == ["433.10000 MHz", "-20.00 dBFS"]


def test_each_marker_reads_its_own_trace():
    samples = scene()
    samples[len(samples) // 2 :] /= 10
    widget = Bench(samples, traces=["mean", "max"], average=255).show()
    press(widget, "Marker", "Delta")
    widget._markers.trace_choice.setCurrentText("max")
    widget._markers.trace_choice.activated.emit(0)
    (_, _, _, first), (_, _, above, second) = readouts(widget)
    assert (first, second) == ("mean", "max")
    assert float(above.split()[0]) == approx(-10 * np.log10(0.505), abs=0.03)


def test_a_seventh_marker_is_refused_in_words():
    shown = press(Bench(scene(1 << 13)).show(), *["Marker"] * 7)
    assert (len(shown), shown[-1][-1]) == (6, "6 markers at most")


def test_markers_and_the_band_keep_their_frequencies_through_retunes():
    bench = Bench(scene(), average=255)
    widget = bench.show()
    press(widget, "Marker")
    measure(widget, CENTER + 50e3, CENTER + 150e3)
    band = widget._band_meter.readout

    retune(bench, CENTER + 300e3, scene(tone_hz=-200e3) / 10)
    assert readouts(widget) == [["M1", "433.100 MHz", "-40.00 dBFS", "mean"]]
    assert level_db(band.text(), "Power") == approx(-40, abs=0.01)
    retune(bench, CENTER + 600e3, scene())
    assert "outside" in band.text()
    assert hertz(band.text(), "Band") == approx(CENTER + 87.5e3, abs=501)
    retune(bench, 2.4e9, scene())
    assert readouts(widget) == [["M1", "433.100 MHz", "outside this tuning"]]
    assert band.text().startswith("The band is outside")
    assert press(widget, "To peak")[0][1] == "2.400100 GHz"


@pytest.mark.parametrize(
    "options",
    [
        *({"unit": unit} for unit in UNITS),
        {"window": "flattop", "overlap": 0.75, "calibration_db": 7.0},
        {"taps_per_bin": 4, "overlap": 0},
        {"format": "f32"},
    ],
    ids=str,
)
def test_band_power_and_occupied_bandwidth_are_those_of_scipys_periodogram(options):
    real = options.get("format") == "f32"
    samples = channel().real if real else channel()
    widget = Bench(samples, average=1000, **options).show()
    text = measure(widget, CENTER + 10.3e3, CENTER + 190.6e3)

    freqs_hz, density = signal.periodogram(samples, RATE, ("tukey", 0.02), return_onesided=real)
    inside = (freqs_hz > 10.3e3) & (freqs_hz < 190.6e3)
    below = np.cumsum(density[inside]) * freqs_hz[1]
    low_hz, high_hz = freqs_hz[inside][np.searchsorted(below / below[-1], [0.005, 0.995])]
    power_db = 10 * np.log10(below[-1]) + options.get("calibration_db", 0)
    assert level_db(text, "Power") == approx(power_db, abs=0.06)
    assert level_db(text, "Density") == approx(power_db - 10 * np.log10(180.3e3), abs=0.06)
    assert hertz(text, "99% in") == approx(high_hz - low_hz, rel=0.01)
    assert hertz(text, "around") == approx(CENTER + (low_hz + high_hz) / 2, abs=1e3)
    assert re.search(r"Power \S+ (dBFS|power) ", text)
    assert text.endswith(" frames")


def test_band_power_is_the_mean_of_all_rows_since_the_last_drawing_and_not_their_highest():
    bench = Bench(scene(1 << 13), average=4)
    widget = bench.show()
    measure(widget, CENTER + 10.5e3, CENTER + 190.5e3)
    # The last row is cut short, and must weigh less.
    samples = channel(512 * 255)
    samples[:-4000] /= 10
    retune(bench, CENTER, samples)

    freqs_hz, density = signal.welch(samples, RATE, nperseg=1024, return_onesided=False)
    power = density[(freqs_hz > 10.5e3) & (freqs_hz < 190.5e3)].sum() * 1e3
    text = widget._band_meter.readout.text()
    assert level_db(text, "Power") == approx(10 * np.log10(power), abs=0.01)
    assert text.endswith(" 254 frames")


def test_the_mouse_drags_the_band_and_its_edges():
    bench = Bench(tones(), average=255)
    widget = bench.show()
    widget._band_meter.switch.click()
    bench.draw()
    drag(widget, CENTER - 50e3, CENTER + 250e3)
    assert level_db(widget._band_meter.readout.text(), "Power") == approx(-30, abs=0.01)
    bench.draw()
    drag(widget, widget._band_meter.region.getRegion()[0], CENTER)
    assert level_db(widget._band_meter.readout.text(), "Power") == approx(-19.59, abs=0.01)


def test_rows_that_hold_no_true_power_say_so():
    band = (CENTER + 10e3, CENTER + 190e3)
    assert "needs the monitor's mean" in measure(Bench(channel(), traces=["max"]).show(), *band)
    whole, reduced = (
        measure(Bench(channel(), average=255, display_bins=bins).show(), *band) for bins in (0, 100)
    )
    assert "too high" in reduced
    assert level_db(reduced, "Power") > level_db(whole, "Power") + 0.3


@pytest.mark.parametrize("unit", ["dBFS", "power"])
def test_silence_can_be_measured(unit):
    widget = Bench(np.zeros(1 << 13), unit=unit).show()
    assert press(widget, "Marker", "Next peak")[0][-1] == "no further peak"
    assert "Power" in measure(widget, CENTER, CENTER + 1e5)
    assert measure(widget, CENTER, CENTER).startswith("The band has no width")
