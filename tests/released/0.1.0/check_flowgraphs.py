# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs that Companion saved. They set every parameter, and choose every listed option."""

import inspect
import runpy
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scene
import yaml
from gnuradio import gr
from gnuradio.grc.core.platform import Platform
from pytest import approx
from scene import BURST_BIN, FORMATS, TONE_BIN, WINDOWS, N, assert_close, frames
from scipy import signal

TAPS = [0.25, 0.5, 1, 0.125]


@pytest.fixture(scope="module")
def platform():
    takes_prefix = "install_prefix" in inspect.signature(Platform.Config).parameters
    prefix = {"install_prefix": gr.prefix()} if takes_prefix else {}
    made = Platform(prefs=gr.prefs(), version=gr.version(), **prefix)
    made.build_library()
    return made


@pytest.mark.parametrize("name", ["computing", "logging_", "viewing"])
def test_companion_opens_it_whole(platform, name):
    """Companion drops a parameter that it does not know, and resets an option, without a word."""
    graph = platform.make_flow_graph(str(Path(f"{name}.grc").resolve()))
    graph.rewrite()
    graph.validate()
    assert graph.get_error_messages() == []
    saved = yaml.safe_load(Path(f"{name}.grc").read_text())
    assert len(graph.connections) == len(saved["connections"])
    for block in saved["blocks"]:
        if block["id"].startswith("gpufft"):
            params = graph.get_block(block["name"]).params
            assert {key: params[key].get_value() for key in block["parameters"]} == block[
                "parameters"
            ]


def compiled(name):
    for format in FORMATS:
        scene.encoded(format)[0].tofile(f"scene.{format}")
    subprocess.check_call(["grcc", "-o", ".", f"{name}.grc"])
    return runpy.run_path(f"{name}.py")[name]()


def test_the_blocks_that_compute():
    graph = compiled("computing")
    graph.run()

    def output(name):
        return np.array(getattr(graph, f"{name}_0").data())

    x, window = scene.samples(), signal.get_window("hann", N, fftbins=False)
    assert_close(output("fft_complex"), np.fft.fftshift(np.fft.fft(frames(x) * window), -1))
    assert_close(output("fft_float"), N * np.fft.ifft(frames(x.real)))
    assert_close(output("nd_forward"), np.fft.fftshift(np.fft.fft2(x.reshape(-1, 4, 6)), (1, 2)))
    assert_close(output("nd_reverse"), 24 * np.fft.ifft2(x.reshape(-1, 4, 6)))
    for kind, samples, gain in [("ccc", x, 1j), ("ccf", x, 1), ("fff", x.real, 1)]:
        assert_close(output(f"filter_{kind}"), gain * signal.lfilter(TAPS, 1, samples)[::3])

    for index, (format, window) in enumerate(zip(FORMATS, WINDOWS)):
        x = scene.encoded(format)[1]
        window = signal.get_window(window, N)
        spectra = np.fft.fft(frames(x, hop=96) * window)[:, : N if index < 4 else N // 2 + 1]
        spectra = np.fft.fftshift(spectra, -1) if index < 2 else spectra
        y = output(f"stream_{format}")
        assert_close(
            10 ** (y / 10) if index % 3 == 2 else y, abs(spectra) ** 2 if index % 3 else spectra
        )

        # The units are dBFS, dBFS/Hz, power and power/Hz in turn, with 10 dB of calibration.
        options = {"detrend": False, "return_onesided": index >= 4, "noverlap": N // 4}
        scaling = "density" if index % 2 else "spectrum"
        power = signal.welch(x[: 7 * 96 + N], scene.RATE, window, scaling=scaling, **options)[1]
        monitor = getattr(graph, f"monitor_{format}")
        y = output(f"monitor_{format}")[: monitor.bins()]
        assert (monitor.center_freq(), monitor.error()) == (scene.CENTER, "")
        assert_close(
            10 ** (y / 10) if index % 4 < 2 else y,
            10 * (np.fft.fftshift(power) if index < 4 else power),
        )

        if index < 4:
            turn = np.exp(-2j * np.pi * np.array([3, 1]) / 4)
            mixed = x[:, None] * turn ** (np.arange(len(x))[:, None] % 4)
            wanted = turn**3 * signal.lfilter(TAPS, 1, mixed, axis=0)[1::2]
            assert_close(output(f"channelizer_{format}"), wanted)

    # The generated setters call the blocks' own.
    graph.set_center(5e6)
    graph.set_gain(2)
    assert graph.filter_fff.taps() == [2 * tap for tap in TAPS]
    graph.run()
    assert graph.monitor_cf32.center_freq() == 5e6


def test_the_detector_and_the_sinks():
    before = Path("sink.csv").read_text()
    graph = compiled("logging_")
    graph.run()

    assert Path("sink.csv").read_text().startswith(before)
    assert scene.read_log("sink.csv")[1][:, TONE_BIN] == approx([scene.TONE_DB] * 6, abs=0.1)
    levels = scene.read_log("command.csv")[1]
    assert levels[:, BURST_BIN] == approx([scene.BURST_DB], abs=0.2)
    shutil.copy("scene.sigmf-data", "cs8.sigmf-data")
    scene.annotated_burst("cs8.sigmf-meta")
    written = [scene.read_json(f"{format}.sigmf-meta")["global"] for format in FORMATS]
    datatypes = ["cf32_le", "ci16_le", "ci8", "cu8", "rf32_le", "ri16_le"]
    assert [each["core:datatype"] for each in written] == datatypes
    assert written[0]["core:description"] == "A made scene"


def test_the_display(application):
    graph = compiled("viewing")
    graph.show()
    graph.start()
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and graph.display.nitems_read(0) < 48:
        application.processEvents()
    graph.stop()
    graph.wait()
    assert graph.display.widget().isVisible()
    assert (graph.display.error(), graph.monitor.rows()) == ("", 48)
    graph.hide()
