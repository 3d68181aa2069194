# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user does first with an install: a flowgraph, the command, and Companion's blocks."""

import importlib.util
import inspect
import json
import os
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import numpy as np
from gnuradio import blocks, gpufft, gr
from gnuradio.grc.core.platform import Platform

CHECKOUT = Path(__file__).resolve().parents[2]


def a_flowgraph_runs():
    x = np.random.default_rng(1).standard_normal((5, 128)).view(complex)
    source, sink = blocks.vector_source_c(x.ravel(), vlen=64), blocks.vector_sink_c(64)
    block = gpufft.fft_vcc(64, True, [])
    top = gr.top_block()
    top.connect(source, block, sink)
    top.run()
    np.testing.assert_allclose(sink.data(), np.fft.fft(x).ravel(), atol=1e-4)


def the_command_finds_a_tone():
    np.exp(2j * np.pi * np.arange(1 << 16) / 8).astype(np.complex64).tofile("tone.cf32")
    subprocess.run(["gpufft", "info"], check=True)
    spectrum = ["gpufft", "spectrum", "tone.cf32", "--rate", "1M", "--center", "0"]
    summary = json.loads(subprocess.check_output([*spectrum, "--json", "--png", "tone.png"]))
    assert abs(summary["peaks"][0]["freq_hz"] - 125e3) < summary["rbw_hz"], summary
    assert Path("tone.png").stat().st_size > 0
    subprocess.run(["gpufft", "bench", "--only", "fft/1024$", "--seconds", "0.05"], check=True)


def the_sensor_keeps_and_serves_a_store():
    watch = ["gpufft", "watch", "tone.cf32", "--rate", "1M", "--center", "0", "--store", "s.db"]
    subprocess.run(watch, check=True)
    report = json.loads(subprocess.check_output(["gpufft", "report", "s.db", "--json"]))
    assert any(abs(each["peak_freq_hz"] - 125e3) < 1e3 for each in report["signals"]), report
    if not importlib.util.find_spec("aiohttp"):
        return
    with subprocess.Popen(
        ["gpufft", "serve", "s.db", "--port", "0"], stdout=subprocess.PIPE
    ) as server:
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<html" in opener.open(server.stdout.readline().decode().strip()).read()
        finally:
            server.terminate()


def the_command_converts_and_scans():
    stock = CHECKOUT / "examples/stock_spectrometer.grc"
    subprocess.run(["gpufft", "convert", stock, "-o", "gpu.grc"], check=True)
    assert "gpufft_fft_vxx" in Path("gpu.grc").read_text()
    scan = ["gpufft", "scan", "soapy:driver=gpufft_sim", "--range", "99M:101M", "--sweeps", "1"]
    # SoapySDR then loads none of the machine's drivers.
    done = subprocess.run(
        [*scan, "--json"],
        env={**os.environ, "SOAPY_SDR_ROOT": os.devnull},
        capture_output=True,
        text=True,
    )
    if "install libsoapysdr" not in done.stderr:
        assert done.returncode == 0, done.stderr
        assert abs(json.loads(done.stdout)["peaks"][0]["freq_hz"] - 100.1e6) < 1e4


def companion_has_every_block():
    takes_prefix = "install_prefix" in inspect.signature(Platform.Config).parameters
    prefix = {"install_prefix": gr.prefix()} if takes_prefix else {}
    platform = Platform(prefs=gr.prefs(), version=gr.version(), **prefix)
    platform.build_library()
    wanted = {path.name.split(".")[0] for path in (CHECKOUT / "grc").glob("*.block.yml")}
    wanted |= {"gpufft_fft_vxx", "gpufft_blocks_integrate_xx"}  # The build generates the twins'.
    assert wanted <= set(platform.blocks), wanted - set(platform.blocks)


assert CHECKOUT not in Path(gpufft.__file__).resolve().parents, gpufft.__file__
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["XDG_STATE_HOME"] = folder
    a_flowgraph_runs()
    the_command_finds_a_tone()
    the_sensor_keeps_and_serves_a_store()
    the_command_converts_and_scans()
    companion_has_every_block()
print(f"The install in {Path(gpufft.__file__).parent} works")
