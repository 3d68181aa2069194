# SPDX-License-Identifier: GPL-3.0-or-later
"""Command lines. check_stored.py has those of watch, report and survey."""

import json
import subprocess
import urllib.request
from pathlib import Path

import pytest
import scene
import yaml
from pytest import approx
from scene import BURSTS, RATE, N, command


def test_the_detectors_flags():
    flags = (
        f"--fft-size {N} --average 8 --false-alarm-rate 1e-10 --min-snr 6 --hysteresis 3 "
        "--max-gap 10ms --max-gap-hz 128 --min-duration 0.1 --max-duration 1min --floor-time 20 "
        "--floor-width 0.5 --max-peaks 1 --exclude 433.924M:433.926M --exclude-dc 200 "
        f"--exclude-edge 500 --mask-points 433M:-35,434M:-30 --channels {BURSTS[0].hz}:1k "
        "--report-interval 3s"
    )
    found = json.loads(command(f"spectrum scene.sigmf-meta {flags} --json"))
    burst = scene.the_event(found["bursts"], BURSTS[0])
    assert scene.seconds(burst["time"]) == approx(scene.DATE_S + BURSTS[0].start_s, abs=0.1)
    assert all(abs(each["peak_freq_hz"] - BURSTS[1].hz) > 300 for each in found["bursts"])
    assert [peak["freq_hz"] for peak in found["peaks"]] == [scene.TONE_HZ]
    assert found["lost_samples"] == 0
    first = found["channels"][0]
    assert (first["center_hz"], first["width_hz"], first["sample_start"]) == (BURSTS[0].hz, 1000, 0)
    assert first["sample_count"] == approx(3 * RATE, rel=0.05)
    assert first["occupancy"] == approx(1 / 6, abs=0.05)
    assert first["power"] == approx(BURSTS[0].db - 7.8, abs=0.5)


def test_extract():
    names = command("extract scene.sigmf-meta --out cut --pad 20ms --min-width 1k --max-bytes 10M")
    assert set(names.split()) == {str(path) for path in Path("cut").glob("*.sigmf-data")}
    for burst in BURSTS:
        scene.assert_holds(scene.the_recording("cut", burst), burst)
    command("extract scene.sigmf-meta --out full --max-bytes 4096", status=1)


@scene.needs_radio
def test_scan():
    flags = "--rate 2.4M --gain 20 --settle 10ms --dwell 20ms --usable 0.7 --bin-width 10k"
    line = f"scan soapy:{scene.RADIO} --range 99M:102M --sweeps 2 {flags} --csv fm.csv --json"
    found = json.loads(command(line))
    assert found["peaks"][0]["freq_hz"] == approx(scene.STATION_HZ, abs=40e3)
    assert found["peaks"][0]["level"] == approx(scene.STATION_DB, abs=1)
    assert (found["low_hz"], found["high_hz"], found["sweeps"]) == (99e6, 102e6, 2)
    assert found["bin_hz"] <= 10e3 and found["sweep_s"] >= found["tunings"] * found["dwell_s"] > 0
    edges = Path("fm.csv").read_text().split(", ")[2:4]
    assert list(map(float, edges)) == approx([99e6, 102e6], abs=10e3)


@scene.needs_radio
def test_a_radio_on_one_tuning():
    flags = "--center 100M --rate 2.4M --gain 20 --duration 0.1 --window flattop --exclude-dc 20k"
    found = json.loads(command(f"spectrum soapy:{scene.RADIO} {flags} --json"))
    assert found["peaks"][0]["freq_hz"] == approx(scene.STATION_HZ, abs=40e3)
    assert found["peaks"][0]["level"] == approx(scene.STATION_DB, abs=1)


def test_convert():
    before = Path("stock.grc").read_text()
    command("convert stock.grc -o converted.grc")
    stock, converted = (
        {block["name"]: block["id"] for block in yaml.safe_load(text)["blocks"]}
        for text in (before, Path("converted.grc").read_text())
    )
    for name in ("frames", "transform", "power", "total"):
        assert converted[name] == f"gpufft_{stock[name]}"
    assert converted.keys() == stock.keys() and Path("stock.grc").read_text() == before


def test_serve_prints_an_address_that_opens():
    pytest.importorskip("aiohttp")
    Path("token").write_text("a-token-of-more-than-16-characters\n")
    Path("token").chmod(0o600)
    line = "gpufft serve roof.db sweep.db --host 127.0.0.1 --port 0 --token-file token"
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    with subprocess.Popen(line.split(), stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            with urllib.request.build_opener(*handlers).open(address, timeout=60) as page:
                assert b"<html" in page.read()
        finally:
            server.terminate()
    assert server.returncode == 0
