# SPDX-License-Identifier: GPL-3.0-or-later
"""radio_source on the simulated radio, judged by fitting the carriers that its tags imply."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, gpufft
from graphs import stop, until
from logs import log_of
from radios import STEP_HZ, simulated
from reception import RATE, SWEEP, Received, seconds_between

SWEEPING = {"center_freq": None, "sweep": SWEEP}


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"block": 65536, "stamps": "counted"},  # RTL-SDR
        {"block": 1024, "tune_s": 0.01},
        {"flushes": 1, "tune_s": 0.02},  # Airspy
        {"block": 2000, "stamps": "true", "latency_s": 0.04},  # UHD, far away
        {"block": 65536, "mtu": 1024},
        {"block": 65536, "waits": 1},
        {"flushes": 1, "tune_s": 0.02, "key": "Airspy"},
        {"block": 65536, "latency_s": 0.05},
        {"block": 131072, "datagram": 714, "link_hz": 1.2e6},  # SoapyRemote, on a slow network
        {"block": 131072, "datagram": 714, "link_hz": 5e6, "stamps": "counted", "key": "RTLSDR"},
    ],
    ids=str,
)
def test_a_sweep_gives_whole_dwells_with_no_stale_sample(habits):
    got = Received(habits, sweep=SWEEP, sweeps=2, dwell_s=0.004).run()
    stretches, tunings = got.stretches(), got.source.tunings()
    centers = [center_hz for _, center_hz, _, _ in stretches]
    assert centers == 2 * sorted(centers[:tunings]) and tunings == 4
    assert all(center_hz % STEP_HZ == 0 for center_hz in centers)
    assert [len(samples) for *_, samples in stretches] == [4000] * 8
    got.assert_clean()
    for before, after in zip(stretches, stretches[1:]):
        assert seconds_between(before[2], after[2]) > 0
    assert (got.source.error(), got.source.overflows()) == ("", 0)


def test_the_simulated_radio_shows_a_settling_time_that_is_too_short():
    got = Received({"lock_s": 0.2}, sweep=SWEEP, sweeps=1, dwell_s=0.004).run()
    assert max(got.fit(hz, samples)[1] for _, hz, _, samples in got.stretches()) > 5


@pytest.mark.parametrize(
    ("habits", "options", "expected"),
    [
        ({}, {}, "cs8"),
        ({"full_scale": 32767}, {}, "cs16"),
        ({"full_scale": 2048}, {}, "cf32"),
        ({}, {"format": "cs16"}, "cs16"),
    ],
)
def test_levels_are_right_in_the_radios_own_format_and_tags_state_what_it_took(
    habits, options, expected
):
    began_s = time.time()
    got = Received(habits, 20000, center_freq=100.1e6, gain=13.8, **options).run()
    ((_, center_hz, date, samples),) = got.stretches()
    assert got.source.format() == expected
    assert center_hz == got.source.center_freq() == round(100.1e6 / STEP_HZ) * STEP_HZ
    assert 0 < got.source.sample_rate() - RATE < 1 and got.source.gain() == 14
    assert began_s < sum(date) < time.time()
    amplitudes, left = got.fit(center_hz, samples)
    assert 20 * np.log10(abs(amplitudes[99.94e6])) == pytest.approx(-20, abs=0.1) and left < 2.2


@pytest.mark.parametrize(
    ("habits", "amplitude"), [({"antenna": "LOAD"}, 0), ({"preamp": "true"}, 0.1)]
)
def test_the_arguments_choose_an_antenna_and_write_settings(habits, amplitude):
    got = Received(habits, 20000, center_freq=100.1e6, gain=4).run()
    ((_, center_hz, _, samples),) = got.stretches()
    assert abs(got.fit(center_hz, samples)[0][99.94e6]) == pytest.approx(amplitude, abs=0.002)


@pytest.mark.parametrize(("own", "chosen"), [(2.4e6, 2.4e6), (0, 10e6), (30e6, 10e6)])
def test_with_no_rate_the_driver_has_its_own_if_the_radio_takes_that(own, chosen):
    source = gpufft.radio_source(simulated(own_rate=own), 0, center_freq=1e8)
    assert source.sample_rate() == pytest.approx(chosen)


def test_ppm_corrects_the_crystal():
    got = Received({"crystal_ppm": 60, "ppm": 60}, 20000, center_freq=100.1e6).run()
    got.assert_clean()
    assert got.source.center_freq() == pytest.approx(100.1e6, abs=STEP_HZ / 2)


@pytest.mark.parametrize("stamps", ["none", "counted", "true"])
def test_an_overflow_is_a_counted_break_with_the_time_after_it(stamps):
    got = Received({"overflow_s": 0.3, "stamps": stamps}, 450000, center_freq=100.1e6).run()
    (_, _, first, before), (_, _, second, _) = got.stretches()
    got.assert_clean()
    lost = seconds_between(first, second) * got.source.sample_rate() - len(before)
    assert got.source.overflows() == 1
    if stamps == "none":
        assert got.source.lost_samples() >= 2 * 16384
    else:
        assert got.source.lost_samples() == round(lost) == 3 * 16384


def test_a_flowgraph_that_falls_behind_the_radio_loses_samples_at_tagged_breaks():
    got = Received({"queue": 2, "block": 4096}, center_freq=100.1e6, ring_bytes=65536)
    got.graph.connect(got.source, blocks.throttle(2, RATE / 20), blocks.null_sink(2))
    got.graph.start()
    until(lambda: len(got.capture.tags("rx_time")) >= 3)
    stop(got.graph)
    assert got.source.overflows() >= 2 and got.source.lost_samples() > 0
    got.assert_clean()


def test_setters_and_unlock_are_breaks_with_no_stale_sample():
    got = Received(center_freq=100.1e6)
    got.graph.start()
    for change in (
        lambda: got.source.set_center_freq(101e6),
        lambda: got.source.set_gain(8),
        lambda: stop(got.graph),
    ):
        known = got.source.nitems_written(0)
        until(lambda known=known: got.count() > known + 40000)
        change()
    got.assert_clean()
    assert [round(center_hz / 1e5) for _, center_hz, _, _ in got.stretches()] == [1001, 1010, 1010]

    got.graph.start()
    until(lambda: len(got.capture.tag_sink.tags()) == 12)
    got.graph.lock()
    got.graph.unlock()
    until(lambda: len(got.capture.tag_sink.tags()) == 15)
    stop(got.graph)


def test_a_value_that_a_slider_must_not_have_is_a_warning_and_changes_nothing():
    code = f"""
source = gpufft.radio_source({simulated(reach="24e6:2e9")!r}, 1e6, center_freq=99999999, gain=7)
graph = gr.top_block()
graph.connect(source, blocks.null_sink(2))
graph.start()
for value in (-1, 3e9, 1e30, float("nan")):
    source.set_center_freq(value)
    source.set_gain(value)
    source.set_gain("TUNER", value)
source.set_gain("LNA", 3)
known = source.nitems_written(0)
while source.nitems_written(0) < known + 100000 and not source.error():
    time.sleep(0.01)
graph.stop()
graph.wait()
print(f"left at {{source.center_freq():.0f}} and {{source.gain()}}{{source.error()}}.")
"""
    log = log_of("import time; from gnuradio import blocks, gr" + code)
    assert log.count(" was refused: ") == 13 and "left at 99999999 and 7.0." in log


def test_a_sweep_goes_on_after_a_centre_that_the_tuner_refuses():
    got = Received({"reach": "24e6:2e9"}, sweep=SWEEP, sweeps=3, dwell_s=0.004)
    got.graph.start()
    until(got.count)
    got.source.set_center_freq(3e9)
    got.graph.wait()
    assert (got.source.error(), got.count()) == ("", 3 * 4 * 4000)
    got.assert_clean()


def test_a_radio_serves_the_latest_source_unless_another_is_streaming():
    first, second = Received(center_freq=100.1e6), Received(center_freq=101e6)
    assert "opened again" in first.run().source.error()
    second.graph.start()
    until(second.count)
    del first
    with pytest.raises(RuntimeError, match="streaming to another source"):
        Received(center_freq=102e6)
    stop(second.graph)
    assert second.source.error() == ""
    second.assert_clean()


def test_a_second_run_sweeps_again(device):
    got = Received(sweep=SWEEP, sweeps=1, dwell_s=0.001, device=device).run().run()
    assert got.capture.count() == 2 * 4 * 1000


@pytest.mark.parametrize(("code", "cause"), [(0, "no samples for 2 s"), (-2, "STREAM_ERROR")])
def test_an_unplugged_radio_is_a_fault_that_ends_the_stream(code, cause):
    got = Received({"unplug_s": 0.3, "unplug_code": code}, center_freq=1e8).run()
    assert cause in got.source.error() and "Simulated radio" in got.source.error()
    assert "unplugged" in got.source.error()


@pytest.mark.parametrize("asked", ["driver=rtlsdr", "serial=2", "driver=gpufft_sim,serial=2"])
def test_a_missing_radio_lists_those_that_are_there(asked):
    simulated()
    listed = r"cannot be opened .*finds driver=gpufft_sim,serial=1 \(Simulated radio\)$"
    with pytest.raises(RuntimeError, match=f'"{asked}" {listed}'):
        gpufft.radio_source(asked, RATE, center_freq=1e8)


def test_the_simulated_radio_never_stands_in_for_a_missing_one():
    simulated()
    assert "finds none" in log_of("gpufft.radio_source('', 0, center_freq=1e8)")


@pytest.mark.skipif(Path(sys.prefix, "conda-meta").exists(), reason="conda's RPATH hides nothing")
def test_without_soapysdr_the_module_imports_and_the_source_says_what_to_install(tmp_path):
    (tmp_path / f"libgpufft-soapy-{gpufft.__version__}.so").write_text("It does not load.")
    code = "gpufft.spectrum_stitcher(8, 1, 2); gpufft.radio_source('', 0, center_freq=1e8)"
    folders = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")]))
    assert "install libsoapysdr" in log_of(code, LD_LIBRARY_PATH=folders)


@pytest.mark.parametrize(
    ("habits", "options", "named"),
    [
        ({}, {"center_freq": None}, "either center_freq or sweep"),
        ({}, {"sweep": SWEEP}, "either center_freq or sweep"),
        ({}, {"center_freq": 1e6}, "no centre frequency of 1000000: it takes 24000000 to"),
        ({}, {"center_freq": np.nan}, "centre frequency must be finite"),
        ({}, {"sample_rate": 40e6}, "no sample rate of 40000000.*100000 to 20000000"),
        ({}, {"sample_rate": -1}, "sample_rate"),
        ({}, {"gain": 41}, "no gain of 41: it takes 0 to 40"),
        ({}, {"gains": {"LNA": 3}}, r'no gain named "LNA": it has TUNER \(0 to 40\)'),
        ({}, {"gains": {"tuner": 41}}, "no TUNER gain of 41: it takes 0 to 40"),
        ({}, {"freq_offset": np.inf}, "freq_offset"),
        ({}, {"freq_offset": -9e9}, "no centre frequency of 100000000: it takes 9024000000 to"),
        ({"reach": "3e8:4e9", "silent": 1}, {"center_freq": 2e8}, "did not tune to 200000000 Hz"),
        ({"like": "airspy"}, {"sample_rate": 4e6}, "it takes 2500000, 10000000"),
        ({"like": "sdrplay", "bandwidth": 2e5}, {**SWEEPING, "sample_rate": 4e6}, "lower the rate"),
        ({}, {"channel": 1}, "channel must be below 1"),
        ({}, {"format": "f32"}, "format must be"),
        ({}, {"settle_s": -1}, "settle_s"),
        ({"antenna": "TX"}, {}, "that antenna: its antennas are RX and LOAD"),
        ({"bandwidth": "5e3"}, {}, "that bandwidth"),
        ({"ppm": "1O"}, {}, "ppm must be a plain number"),
        ({"full_scale": 2048}, {"format": "cs16"}, "full scale of 2048"),
        ({}, {"center_freq": None, "sweep": (2e8, 1e8)}, "low_hz must be below"),
        ({}, {"center_freq": None, "sweep": (1e8,)}, "pair"),
        ({}, {"center_freq": None, "sweep": (5.9e9, 6.1e9)}, "no centre frequency of 600"),
        ({}, {"center_freq": None, "sweep": (1e8, 1e12)}, "may have 65536"),
        ({}, {**SWEEPING, "dwell_s": 0}, "dwell_s"),
        ({}, {**SWEEPING, "usable": 0.3}, "usable"),
    ],
)
def test_a_bad_argument_is_refused_by_name(habits, options, named):
    options = {"sample_rate": RATE, "center_freq": 1e8, "device": "cpu", **options}
    with pytest.raises(ValueError, match=named):
        gpufft.radio_source(simulated(**habits), **options)
