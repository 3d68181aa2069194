# SPDX-License-Identifier: GPL-3.0-or-later
"""The display behind a real monitor, judged by what it draws."""

import gc
import subprocess
import sys
import weakref

import numpy as np
import pmt
import pytest
from display_bench import CENTER, Bench, scene
from gnuradio import blocks, gpufft, gr
from gnuradio.gpufft._qt.block import MAX_EVENTS
from graphs import run, stop, tag, until
from gui_support import application
from radios import simulated


def marker(widget):
    return widget._spectrum.marker_text.toPlainText()


def brightest(image):
    """Where an image's brightest pixel lies on its plot's axes."""
    row, column = np.unravel_index(image.image.argmax(), image.image.shape)
    point = image.transform().map(column + 0.5, row + 0.5)
    return pytest.approx(point[0], abs=3e3), pytest.approx(point[1], abs=3e-3)


def event(**fields):
    return pmt.to_pmt(
        {"sample_start": 0, "sample_count": 1, "freq_lower_hz": 0, "freq_upper_hz": 1, **fields}
    )


@pytest.mark.parametrize(
    ("unit", "level"),
    [("dBFS", "-20.0 dBFS"), ("dBFS/Hz", "-51.8 dBFS/Hz"), ("power", "0.01 power")],
)
def test_axes_and_unit_come_from_the_monitor(unit, level):
    tags = [tag(0, "rx_time", pmt.make_tuple(pmt.from_uint64(1_700_000_000), pmt.from_double(0.5)))]
    widget = Bench(scene(), tags, unit=unit, average=255).show()
    assert marker(widget) == f"433.100 MHz, {level}"
    assert widget._spectrum.item.getAxis("left").labelText == f"Level ({unit})"
    assert widget._waterfall.view.viewRange()[0] == pytest.approx([432487500, 433511500], abs=1)
    assert widget._status.text().endswith("RBW 1.50 kHz    2023-11-14 22:13:20 UTC")


def test_a_burst_narrower_and_shorter_than_a_pixel_is_drawn_where_it_was():
    samples = scene(1 << 19, tone_hz=0) - 0.1
    samples[409600 : 409600 + 8192] += scene(8192, tone_hz=-300e3)
    bench = Bench(samples, size=8192, traces=["mean", "max"], average=1, display={"waterfall_s": 5})
    widget = bench.show()

    frequencies, levels = widget._spectrum.curves["max hold"].getData()
    assert len(levels) < 900
    assert np.nanmax(levels) == pytest.approx(-20, abs=0.1)
    assert frequencies[np.nanargmax(levels)] == pytest.approx(CENTER - 300e3, abs=2e3)
    freq_hz, time_s = brightest(widget._waterfall.image)
    assert freq_hz == CENTER - 300e3
    assert time_s.expected == pytest.approx(0.4 - 0.512, abs=0.04)


def test_a_rate_that_cannot_be_drawn_is_a_warning_until_it_is_changed():
    bench = Bench(scene())
    widget = bench.show()
    for rate_hz, words in ((1e-9, "cannot be told apart"), (1.024e6, "RBW 1.50 kHz")):
        bench.source.set_data(scene(), [tag(0, "rx_rate", rate_hz)])
        run(bench.flowgraph)
        assert words in bench.draw()._status.text()
    assert marker(widget) == "433.100 MHz, -20.0 dBFS"


def test_a_retune_moves_the_axes_and_keeps_the_zoom():
    bench = Bench(scene())
    widget = bench.show()
    widget._spectrum.view.setXRange(CENTER + 50e3, CENTER + 250e3, padding=0)

    bench.source.set_data(scene(tone_hz=200e3), [tag(0, "rx_freq", 2.4e9)])
    run(bench.flowgraph)
    bench.draw()

    assert marker(widget) == "2.400200 GHz, -20.0 dBFS"
    for plot in widget._plots:
        assert plot.view.viewRange()[0] == pytest.approx([2.4e9 + 50e3, 2.4e9 + 250e3], abs=1)
    frequencies, levels = widget._spectrum.curves["max hold"].getData()
    assert levels[np.abs(frequencies - 2.4001e9) < 5e3].max() < -70


def test_old_lines_stay_at_their_frequencies_after_a_retune_in_mid_row():
    samples = np.concatenate([scene(61440 + 1700), scene(61440, tone_hz=0) - 0.1])
    bench = Bench(samples, [tag(61440 + 1700, "rx_freq", CENTER + 300e3)])
    widget = bench.show()
    freq_hz, time_s = brightest(widget._waterfall.image)
    assert freq_hz == CENTER + 100e3
    assert -0.123 < time_s.expected < -0.06
    assert np.nanmax(widget._spectrum.curves["max hold"].getData()[1]) < -70


def test_the_marker_keeps_to_the_zoom_until_that_is_reset():
    bench = Bench(scene() + scene(tone_hz=-250e3) / 10, average=255)
    widget = bench.show()
    widget._waterfall.view.setXRange(CENTER - 300e3, CENTER, padding=0)
    assert marker(bench.draw()) == "432.750 MHz, -40.0 dBFS"
    widget._reset_zoom()
    assert marker(bench.draw()) == "433.100 MHz, -20.0 dBFS"


def test_traces_are_known_by_their_tags_and_levels_can_be_fixed():
    display = {"traces": ["mean", "max", "min"], "min_db": -133, "max_db": 7}
    bench = Bench(scene(), traces=["occupancy", "min", "max"], threshold=-40, display=display)
    widget = bench.show()
    curves = widget._spectrum.curves
    assert not curves["mean"].isVisible()
    assert np.nanmedian(curves["max"].getData()[1] - curves["min"].getData()[1]) > 20
    assert np.nanmax(widget._occupancy.curve.getData()[1]) == 100
    assert widget._spectrum.view.viewRange()[1] == [-133, 7]


def test_persistence_lies_at_the_tones_frequency_and_level():
    widget = Bench(scene(), persistence_rate_hz=50, window="boxcar").show()
    freq_hz, level = brightest(widget._spectrum.persistence)
    assert freq_hz == CENTER + 100e3
    assert level.expected == pytest.approx(-20, abs=1.1)


def test_an_event_is_boxed_even_if_it_comes_after_the_last_row():
    bench = Bench(scene())
    widget = bench.show()
    band = {"freq_lower_hz": CENTER - 2e5, "freq_upper_hz": CENTER + 1e5}
    bench.post("events", event(sample_start=30720, sample_count=51200, **band))
    frequencies, times = bench.draw()._waterfall.boxes.getData()
    assert [np.nanmin(frequencies), np.nanmax(frequencies)] == pytest.approx(
        list(band.values()), abs=6e3
    )
    assert [np.nanmin(times), np.nanmax(times)] == pytest.approx([-0.098, -0.048], abs=4e-3)

    widget._switches["events"].click()
    assert len(bench.draw()._waterfall.boxes.getData()[0]) == 0


def test_pause_freezes_the_picture():
    bench = Bench(scene())
    widget = bench.show()
    widget._pause.click()
    bench.source.set_data(scene(tone_hz=200e3), [])
    run(bench.flowgraph)
    assert marker(bench.draw()).startswith("433.100 MHz")
    widget._pause.click()
    assert marker(bench.draw()).startswith("433.200 MHz")


@pytest.mark.parametrize("unit", ["dBFS", "power"])
def test_silence_draws(unit):
    widget = Bench(np.zeros(1 << 14), unit=unit, persistence_rate_hz=200).show()
    low, high = widget._spectrum.view.viewRange()[1]
    assert low < widget._spectrum.curves["mean"].getData()[1][0] < high


def test_rows_keep_coming_after_lock_and_unlock():
    bench = Bench(scene())
    bench.source.set_repeat(True)
    bench.flowgraph.start()
    for _ in range(3):
        bench.flowgraph.lock()
        bench.flowgraph.unlock()
        last = bench.display._history.take()
        until(lambda last=last: bench.display._history.take() is not last)
    stop(bench.flowgraph)
    assert bench.display.error() == ""


def test_a_window_that_never_draws_holds_up_no_rows_and_no_messages():
    bench = Bench(scene(), persistence_rate_hz=100)
    bench.source.set_repeat(True)
    bench.flowgraph.start()
    message = event()
    for _ in range(5 * MAX_EVENTS):
        bench.post("events", message)
    until(lambda: bench.monitor.rows() > 2000)
    until(lambda: bench.display.nmsgs(pmt.intern("events")) == 0)
    stop(bench.flowgraph)
    assert [len(queue) for queue in bench.display._unread.values()] == [1, MAX_EVENTS]


@pytest.mark.parametrize("port", ["events", "persistence"])
@pytest.mark.parametrize("message", [pmt.from_long(3), pmt.to_pmt({"level": 1}), pmt.PMT_NIL])
def test_a_message_of_another_kind_is_reported_and_the_picture_stays(port, message):
    bench = Bench(scene(1 << 13))
    widget = bench.show()
    bench.post(port, message)
    assert f'a message on "{port}" was ignored' in bench.draw()._status.text()
    assert marker(widget).startswith("433.100 MHz")


def test_rows_without_tags_are_consumed_and_explained():
    display, flowgraph = gpufft.spectrum_display(16), gr.top_block()
    flowgraph.connect(blocks.vector_source_f([0] * 1600, vlen=16), display)
    run(flowgraph)
    assert "spectrum_monitor" in display.error()


@pytest.mark.parametrize(
    "arguments",
    [
        {"bins": 0},
        {"bins": 1024.0},
        {"bins": 1 << 40},
        {"traces": []},
        {"traces": "mean"},
        {"traces": ["mean", "peak"]},
        {"traces": ["max", "max"]},
        {"waterfall_s": 0},
        {"refresh_rate_hz": float("nan")},
        {"max_db": "high"},
        {"min_db": 0, "max_db": -10},
    ],
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        gpufft.spectrum_display(**{"bins": 1024, **arguments})


@pytest.mark.parametrize(
    ("hidden", "message"),
    [(["PyQt5", "pyqtgraph"], "needs PyQt and pyqtgraph"), ([], "make a QApplication")],
)
def test_only_the_widget_needs_qt(hidden, message):
    if not hidden:
        application()
    program = f"""
import sys
sys.modules.update(dict.fromkeys({hidden}))
from gnuradio import gpufft
display = gpufft.spectrum_display(gpufft.optimal_size(1021))
print("made")
display.widget()
"""
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, "made\n")
    assert message in result.stderr


def test_a_stitched_sweep_is_drawn_over_its_whole_range_and_time():
    application()
    args = simulated({101.7e6: -20}, block=4096)
    source = gpufft.radio_source(args, 2e6, sweep=(100e6, 104e6), sweeps=3, dwell_s=0.002)
    monitor = gpufft.spectrum_monitor(256, 2e6, format=source.format(), window="flattop")
    stitcher, display = gpufft.spectrum_stitcher(256, 100e6, 104e6), gpufft.spectrum_display(256)
    graph = gr.top_block()
    graph.connect(source, monitor, stitcher, display)
    run(graph)
    display.widget()._refresh()
    display.widget().grab()
    picture = display._history.take()
    band, levels = picture.next_row.band, picture.live["mean"]
    assert (band.low_hz, band.high_hz, display.error()) == (100e6, 104e6, "")
    assert band.center_hz(levels.argmax(), 256) == pytest.approx(101.7e6, abs=20e3)
    assert picture.elapsed_s > 3 * source.tunings() * 0.011


@pytest.mark.parametrize("method", ["paint", "boundingRect"])
def test_a_window_that_the_program_dropped_is_not_collected_while_it_draws(monkeypatch, method):
    # Importing pyqtgraph keeps its caller's variables alive.
    application()
    gc.collect()
    widget = Bench(scene(1 << 13)).show()
    alive, seen = weakref.ref(widget), []

    original = getattr(type(widget._waterfall.boxes), method)

    def collect(*arguments):
        gc.collect()
        seen.append(alive() is not None)
        return original(*arguments)

    monkeypatch.setattr(f"pyqtgraph.PlotCurveItem.{method}", collect)
    widget._spectrum.curves["mean"].update()
    gc.disable()
    try:
        del widget
        application().processEvents()
    finally:
        gc.enable()
    assert set(seen) == {True}
