# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks, from Python."""

import shutil
import time
from pathlib import Path

import numpy as np
import pmt
import pytest
import scene
from gnuradio import blocks, gpufft, gr
from pytest import approx
from scene import (
    BURST_BIN,
    CENTER,
    FORMATS,
    RATE,
    TONE_BIN,
    WINDOWS,
    N,
    assert_close,
    frames,
    samples,
)
from scipy import signal

DEVICE = {"device": "auto", "ring_bytes": 1 << 20, "max_wait_s": 0.001}
TRACES = ["mean", "max", "min", "occupancy"]
TAPS = signal.firwin(33, 0.2)


def source_for(block, x, tags=()):
    item_bytes = block.input_signature().sizeof_stream_item(0)
    return blocks.vector_source_b(x.view(np.uint8).tolist(), False, item_bytes, tags)


def sink_for(block):
    return blocks.vector_sink_f(block.output_signature().sizeof_stream_item(0) // 4)


def through(block, x, dtype=np.complex64):
    graph, sink = gr.top_block(), sink_for(block)
    graph.connect(source_for(block, x), block, sink)
    graph.run()
    assert block.error() == ""
    on_cpu = block.device() == "cpu"
    assert (block.bytes_uploaded() == 0) == (block.bytes_downloaded() == 0) == on_cpu
    return np.array(sink.data(), np.float32).view(dtype)


def messages(debug):
    """The scheduler may end a block before it has read its last messages."""
    found = [debug.get_message(index) for index in range(debug.num_messages())]
    while (message := debug.delete_head_nowait(pmt.intern("store"))) is not None:
        found.append(message)
    return [pmt.to_python(message) for message in found]


def tag(offset, key, value):
    return gr.python_to_tag({"offset": offset, "key": pmt.intern(key), "value": value})


@pytest.mark.parametrize("make, format", [(gpufft.fft_vcc, "cf32"), (gpufft.fft_vfc, "f32")])
def test_fft(make, format):
    raw, x = scene.encoded(format)
    window = signal.get_window("hann", N)
    block = make(N, True, window, True, 2)
    assert block.nthreads() == 2
    assert_close(through(block, raw), np.fft.fftshift(np.fft.fft(frames(x) * window), -1))
    assert_close(through(make(N, True, []), raw), np.fft.fft(frames(x)))

    block = make(fft_size=N, forward=False, window=[], shift=False, nthreads=1, **DEVICE)
    block.set_nthreads(n=2)
    assert not block.set_window([1.0]) and block.set_window(window=window)
    assert_close(through(block, raw), N * np.fft.ifft(frames(x) * window))


@pytest.mark.parametrize(
    "make, format, taps",
    [
        (gpufft.fft_filter_ccc, "cf32", TAPS * (1 + 2j)),
        (gpufft.fft_filter_ccf, "cf32", TAPS),
        (gpufft.fft_filter_fff, "f32", TAPS),
    ],
)
def test_filter(make, format, taps):
    raw, x = scene.encoded(format)
    wanted = np.convolve(x, taps)[: len(x)]
    assert_close(through(make(3, taps, 2), raw, x.dtype), wanted[::3])
    block = make(decimation=1, taps=[1], nthreads=1, **DEVICE)
    block.set_taps(taps=taps)
    block.set_nthreads(n=2)
    assert block.nthreads() == 2
    assert_close(block.taps(), taps)
    assert_close(through(block, raw, x.dtype), wanted)


def test_fft_nd():
    x = samples().reshape(-1, 4, 6)
    assert_close(through(gpufft.fft_nd([4, 6], True), samples()), np.fft.fft2(x))
    block = gpufft.fft_nd(shape=(4, 6), forward=False, shift=True, nthreads=2, **DEVICE)
    assert_close(through(block, samples()), 24 * np.fft.ifft2(np.fft.ifftshift(x, (1, 2))))


@pytest.mark.parametrize("format, window", zip(FORMATS, WINDOWS))
def test_stream_fft_takes_each_format_and_window(format, window):
    raw, x = scene.encoded(format)
    block = gpufft.stream_fft(
        fft_size=N,
        format=format,
        overlap=0.25,
        window=window,
        shift=False,
        output="power",
        nthreads=2,
        **DEVICE,
    )
    assert block.bins() == (N if format.startswith("c") else N // 2 + 1)
    spectra = np.fft.fft(frames(x, hop=96) * signal.get_window(window, N))
    assert_close(through(block, raw, np.float32), abs(spectra[:, : block.bins()]) ** 2)


def test_stream_fft_outputs():
    wanted = np.fft.fftshift(np.fft.fft(frames(samples())), -1)
    assert_close(through(gpufft.stream_fft(N), samples()), wanted)
    block = gpufft.stream_fft(N, output="db")
    block.set_window(window=np.full(N, 2.0))
    assert_close(10 ** (through(block, samples(), np.float32) / 20), 2 * abs(wanted))


def test_channelizer():
    def channels(x, hop, chosen):
        turn = np.exp(-2j * np.pi * np.array(chosen) / 8)
        mixed = x[:, None] * turn ** (np.arange(len(x))[:, None] % 8)
        return turn ** (hop + 1) * signal.lfilter(TAPS, 1, mixed, axis=0)[hop - 1 :: hop]

    assert_close(through(gpufft.channelizer(8, TAPS), samples()), channels(samples(), 8, range(8)))
    raw, x = scene.encoded("cs8")
    options = {"oversample_rate": 2, "format": "cs8", "channel_map": [6, 1], "nthreads": 2}
    block = gpufft.channelizer(channels=8, taps=TAPS, **options, **DEVICE)
    assert_close(through(block, raw), channels(x, 4, [6, 1]))


@pytest.mark.parametrize("unit", ["dBFS", "dBFS/Hz", "power", "power/Hz", None])
def test_the_monitor_is_welch(unit):
    monitor = gpufft.spectrum_monitor(N, RATE, **({"unit": unit} if unit else {}))
    levels = through(monitor, samples(), np.float32)[:N]
    scaling = "density" if unit and unit.endswith("Hz") else "spectrum"
    options = {"nperseg": N, "detrend": False, "return_onesided": False, "scaling": scaling}
    wanted = np.fft.fftshift(signal.welch(samples()[: 65 * N // 2], RATE, **options)[1])
    assert_close(levels if unit and "power" in unit else 10 ** (levels / 10), wanted)


def test_the_monitors_keywords_tags_and_persistence():
    monitor = gpufft.spectrum_monitor(
        fft_size=N,
        sample_rate=1e6,
        format="cs8",
        center_freq=5e6,
        window="flattop",
        overlap=0,
        average=8,
        traces=TRACES,
        unit="dBFS",
        calibration_db=10,
        threshold=[0] * N,
        settle=1024,
        display_bins=N // 2,
        persistence_rate_hz=0.01,
        persistence_decay_s=0,
        persistence_min_db=-100,
        persistence_max_db=10,
        persistence_levels=11,
        persistence_bins=16,
        nthreads=2,
        **DEVICE,
    )
    stamp = pmt.make_tuple(pmt.from_uint64(scene.DATE_S), pmt.from_double(0.5))
    tags = [tag(2048, "rx_freq", pmt.from_double(CENTER)), tag(2048, "rx_time", stamp)]
    tags.append(tag(2048, "rx_rate", pmt.from_double(RATE)))
    graph, pictures = gr.top_block(), blocks.message_debug()
    sinks = [sink_for(monitor) for _ in TRACES]
    graph.connect(source_for(monitor, scene.encoded("cs8")[0], tags), monitor)
    for port, sink in enumerate(sinks):
        graph.connect((monitor, port), sink)
    graph.msg_connect(monitor, "persistence", pictures, "store")
    graph.run()

    assert (monitor.rows(), monitor.frames()) == (47, 47 * 8)
    assert (monitor.breaks(), monitor.spoiled_frames(), monitor.bins()) == (1, 0, N // 2)
    mean, high, low, share = (np.reshape(sink.data(), (47, N // 2)) for sink in sinks)
    assert mean[:, TONE_BIN // 2] == approx(scene.TONE_DB + 10, abs=0.3)
    assert (low <= mean).all() and (mean <= high).all()
    assert np.flatnonzero(share[:, BURST_BIN // 2]).tolist() == [23, 24, 25, 26]

    tagged = {str(each.key): each.value for each in sinks[1].tags() if each.offset == 2}
    keys = ["rx_freq", "rx_rate", "sample_start", "frames", "rx_time", "gpufft_row"]
    *values, row = (pmt.to_python(tagged[key]) for key in keys)
    assert values == [CENTER, RATE, 3072, 8, (scene.DATE_S, 0.5625)]
    wanted = {
        "sample_start": 3072,
        "sample_count": 1024,
        "sample_step": 1024,
        "frames": 8,
        "independent_frames": approx(8),
        "center_freq_hz": CENTER,
        "sample_rate_hz": RATE,
        "first_bin_hz": CENTER - RATE / 2 + 64,
        "bin_hz": 256,
        "rbw_hz": approx(3.77 * 128, rel=1e-3),
        "fft_size": N,
        "unit": "dBFS",
        "trace": "max",
        "one_sided": False,
        "after_break": True,
    }
    assert {key: row[key] for key in wanted} == wanted

    about, counts = messages(pictures)[-1]
    wanted = {"bins": 16, "levels": 11, "min_db": -100, "max_db": 10, "unit": "dBFS"}
    wanted |= {"bin_hz": 1024, "first_bin_hz": CENTER - RATE / 2 + 448}
    wanted |= {"frames": 45 * 8, "samples": scene.SAMPLES}
    assert {key: about[key] for key in wanted} == wanted
    assert np.flatnonzero(np.reshape(counts, (11, 16))[10]).tolist() == [3, 4]


def test_the_monitors_setters_and_getters():
    monitor = gpufft.spectrum_monitor(N, 1, traces=["occupancy"], threshold=100)
    monitor.set_center_freq(center_freq=CENTER)
    monitor.set_sample_rate(sample_rate=RATE)
    monitor.set_average(average=767)
    monitor.set_threshold(threshold=-15)
    assert through(monitor, samples(), np.float32)[TONE_BIN] == 1
    assert (monitor.center_freq(), monitor.sample_rate(), monitor.average()) == (CENTER, RATE, 767)
    assert monitor.frequencies()[[BURST_BIN, TONE_BIN]].tolist() == [scene.BURST_HZ, scene.TONE_HZ]
    assert monitor.rbw_hz() == approx(1.5 * RATE / N)
    assert monitor.min_burst_s() == approx((N + N // 2 - 1) / RATE)


def test_the_monitor_obeys_messages():
    monitor = gpufft.spectrum_monitor(N, RATE, traces=["occupancy"], threshold=100)
    graph, sink = gr.top_block(), sink_for(monitor)
    graph.connect(blocks.vector_source_c(samples(), True), blocks.throttle(8, 1e5), monitor, sink)
    graph.start()
    port = pmt.intern("cmd")
    monitor._post(port, pmt.to_pmt({"freq": 5e6, "rate": 2e6, "average": 3, "gain": 1}))
    monitor._post(port, pmt.cons(pmt.intern("threshold"), pmt.from_double(-15)))
    monitor._post(port, pmt.to_pmt({"time": float(scene.DATE_S)}))
    deadline = time.monotonic() + 60
    dates = []
    while time.monotonic() < deadline and not (dates and sink.data()[TONE_BIN - N :][:1] == [1]):
        time.sleep(0.02)
        dates = [pmt.to_python(each.value) for each in sink.tags() if str(each.key) == "rx_time"]
    graph.stop()
    graph.wait()
    assert (monitor.center_freq(), monitor.sample_rate(), monitor.average()) == (5e6, 2e6, 3)
    assert dates[0][0] == scene.DATE_S and sink.data()[TONE_BIN - N] == 1


def watch(*readers):
    """A graph in which the readers get the scene's rows."""
    monitor = gpufft.spectrum_monitor(N, RATE, center_freq=CENTER, average=8, overlap=0)
    monitor.set_time(time_s=scene.DATE_S)
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(samples()), monitor)
    for reader in readers:
        graph.connect(monitor, reader)
    return graph


@pytest.mark.parametrize("mask", [None, -30])
def test_the_detectors_keywords_and_messages(mask):
    detector = gpufft.burst_detector(
        bins=N,
        false_alarm_rate=1e-10,
        min_snr_db=10,
        mask=mask,
        hysteresis_db=3,
        max_gap_s=0.1,
        max_gap_hz=128,
        min_duration_s=0.1,
        max_duration_s=1,
        floor_time_s=20,
        floor_width=0.25,
        report_interval_s=100,
        max_peaks=1,
        channels=[(1e6, 1e3), (scene.BURST_HZ, 640)],
    )
    graph = watch(detector)
    ports = {port: blocks.message_debug() for port in ("events", "peaks", "channels")}
    for port, debug in ports.items():
        graph.msg_connect(detector, port, debug, "store")
    graph.run()
    assert detector.error() == ""
    events, (peaks,), (channels,) = map(messages, ports.values())

    floor_db = 10 * np.log10(scene.NOISE_POWER * 1.5 / N)
    keys = ("sample_start", "sample_count", "freq_lower_hz", "freq_upper_hz")
    burst = scene.the_burst(events, *keys)
    assert (burst["peak_freq_hz"], burst["duration_s"]) == (scene.BURST_HZ, 0.25)
    assert burst["level"] == approx(scene.BURST_DB, abs=0.1)
    assert burst["snr_db"] == approx(scene.BURST_DB - floor_db, abs=2)
    assert burst["time"] == (scene.DATE_S + 1, 0.5) and not burst["unfinished"]
    assert any(each["unfinished"] for each in events if each["peak_freq_hz"] == scene.TONE_HZ)
    for each in (burst, peaks, channels):
        assert (each["center_freq_hz"], each["sample_rate_hz"]) == (CENTER, RATE)
        assert each["unit"] == "dBFS" and each["time_known"]

    assert peaks["noise_floor"] == approx(floor_db, abs=1)
    assert list(peaks["freq_hz"]) == [scene.TONE_HZ]
    assert peaks["level"][0] == approx(scene.TONE_DB, abs=0.1)
    assert peaks["snr_db"][0] == approx(scene.TONE_DB - floor_db, abs=2)
    listed = [list(channels[key]) for key in ("index", "center_hz", "width_hz")]
    assert listed == [[1], [scene.BURST_HZ], [640]]
    assert channels["power"][0] == approx(scene.BURST_DB - 10 * np.log10(12), abs=0.2)
    assert channels["occupancy"][0] == approx(1 / 12, abs=0.03)


def test_the_csv_sink_goes_on_in_a_stored_log():
    before = Path("sink.csv").read_text()
    with pytest.raises(Exception, match="sink.csv"):
        gpufft.spectrum_csv_sink(N, "sink.csv")
    sinks = [
        gpufft.spectrum_csv_sink(N, Path("sink.csv"), append=True),
        gpufft.spectrum_csv_sink(bins=N, path="command.csv", overwrite=True, interval_s=3),
    ]
    watch(*sinks).run()
    assert [sink.error() for sink in sinks] == ["", ""]
    assert Path("sink.csv").read_text().startswith(before)
    stamps, levels = scene.read_log("sink.csv")
    assert stamps[3:] == [f"2023-11-14T22:13:{second}" for second in (20, 21, 22)]
    assert levels[3:] == approx(levels[:3], abs=0.02)
    assert scene.read_log("command.csv")[1][:, TONE_BIN] == approx([scene.TONE_DB], abs=0.1)


def test_the_annotation_sink_writes_what_it_wrote():
    with pytest.raises(Exception, match="sink.sigmf-meta"):
        gpufft.annotation_sink("sink.sigmf-meta")
    sink = gpufft.annotation_sink(
        path="scene.sigmf-meta", overwrite=True, format="cs8", description='The "north" mast'
    )
    detector = gpufft.burst_detector(N, max_duration_s=1)
    graph = watch(detector)
    graph.msg_connect(detector, "events", sink, "events")
    graph.run()
    assert sink.error() == ""

    shutil.copy("scene.sigmf-data", "sink.sigmf-data")
    burst, stored = map(scene.annotated_burst, ["scene.sigmf-meta", "sink.sigmf-meta"])
    assert stored.keys() <= burst.keys()
    assert burst["gpufft:datetime"].startswith("2023-11-14T22:13:21.5")
    assert (burst["gpufft:peak_freq_hz"], burst["gpufft:unit"]) == (scene.BURST_HZ, "dBFS")
    assert burst["gpufft:level"] == approx(stored["gpufft:level"], abs=0.1)
    assert burst["gpufft:snr_db"] == approx(stored["gpufft:snr_db"], abs=2)
    written = scene.read_json("scene.sigmf-meta")
    assert any(each.get("gpufft:unfinished") for each in written["annotations"])
    assert written["global"]["core:datatype"] == "ci8"
    assert written["global"]["core:description"] == 'The "north" mast'


def test_the_display_draws_rows(application):
    display = gpufft.spectrum_display(
        bins=N,
        traces=["mean"],
        title="Roof",
        waterfall_s=3,
        min_db=-80,
        max_db=0,
        refresh_rate_hz=100,
    )
    widget = display.widget()
    widget.show()
    application.processEvents()
    blank = widget.grab().toImage()
    detector = gpufft.burst_detector(N)
    graph = watch(display, detector)
    graph.msg_connect(detector, "events", display, "events")
    graph.run()
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and widget.grab().toImage() == blank:
        application.processEvents()
    assert widget.grab().toImage() != blank and display.error() == ""
    display.clear_holds()
    widget.hide()
    assert gpufft.spectrum_display(N).error() == ""
