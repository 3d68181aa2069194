# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs that Companion saved. They hold every new block, with every parameter."""

import inspect
import runpy
from pathlib import Path

import numpy as np
import pytest
import scene
import yaml
from gnuradio import gpufft, gr
from gnuradio.fft import window
from gnuradio.filter import firdes
from gnuradio.grc.core.platform import Platform
from pytest import approx
from scene import BURSTS, RATE, assert_close
from scipy import signal


@pytest.fixture(scope="module")
def platform():
    takes_prefix = "install_prefix" in inspect.signature(Platform.Config).parameters
    prefix = {"install_prefix": gr.prefix()} if takes_prefix else {}
    made = Platform(prefs=gr.prefs(), version=gr.version(), **prefix)
    made.build_library()
    return made


def generated(platform, name):
    """Companion drops a parameter that it does not know, and resets an option, without a word."""
    graph = platform.make_flow_graph(str(Path(f"{name}.grc").resolve()))
    graph.rewrite()
    graph.validate()
    assert graph.get_error_messages() == []
    saved = yaml.safe_load(Path(f"{name}.grc").read_text())
    assert len(graph.connections) == len(saved["connections"])
    for block in saved["blocks"]:
        if block["id"].startswith("gpufft"):
            params, wanted = graph.get_block(block["name"]).params, block["parameters"]
            assert {key: params[key].get_value() for key in wanted} == wanted
    platform.Generator(graph, str(Path.cwd())).write()
    return f"{name}.py"


def test_the_twins(platform):
    (scene.counts().astype(np.int16) * 256).tofile("scene.cs16")
    graph = runpy.run_path(generated(platform, "twins"))["twins"]()
    graph.run()

    x = scene.samples().astype(complex)
    y = x * x.conj() * x + 6j * x.conj()
    y = np.concatenate([np.zeros(2), y])[:4000][1::2]
    power = signal.lfilter([0.25], [1, -0.75], (abs(y) ** 2).reshape(-1, 5, 4).sum(1), axis=0)
    assert_close(graph.levels.data(), 10 * np.log10(power) + 3)

    low_pass = firdes.low_pass(1, RATE, 4000, 1000, window.WIN_HANN, 6.76)
    y = signal.lfilter(low_pass, 1, x)
    y = signal.lfilter(firdes.root_raised_cosine(1, RATE, 8000, 0.35, 21), 1, y)
    y = y * np.exp(-2j * np.pi * 2048 / RATE * np.arange(len(y)))
    assert_close(graph.envelope.data(), abs(signal.lfilter([0.5, 1, 0.5], 1, y)[::4]))
    assert_close(graph.negated.data(), -x.real)


def test_the_sensor(platform):
    graph = runpy.run_path(generated(platform, "sensor"))["sensor"]()
    graph.run()
    with gpufft.open_store("mine.db") as store:
        assert store.runs()[0].settings["antenna"] == "whip"
        for burst in BURSTS:
            scene.assert_holds(store.recording(scene.the_event(store.events(), burst).id), burst)
    assert len(Path("mine.csv").read_text().splitlines()) == scene.SECONDS
    assert np.median(np.abs(graph.tone.data())) == approx(0.25, abs=0.02)
    graph.set_channel_hz(BURSTS[0].hz)
    assert list(graph.tuner.frequencies()) == [BURSTS[0].hz]


def test_the_radio_the_packets_and_the_display(platform):
    source = Path(generated(platform, "receiving")).read_text()
    compile(source, "receiving.py", "exec")
    for name in ("radio_source", "spectrum_stitcher", "spectrum_display", "packet_source"):
        assert f"{name}(" in source
