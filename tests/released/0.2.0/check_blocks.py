# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks, from Python."""

import os
import socket
import time

import numpy as np
import pmt
import pytest
import scene
from gnuradio import blocks, filter, gpufft, gr
from pytest import approx
from scene import BURSTS, CENTER, DATE_S, RATE, SAMPLES, TONE_BIN, N, assert_close, samples
from scipy import signal

DEVICE = {"device": "auto", "ring_bytes": 1 << 20, "max_wait_s": 0.001}
TAPS = signal.firwin(65, 0.05)


def sink_for(block, port=0):
    return blocks.vector_sink_f(block.output_signature().sizeof_stream_item(port) // 4)


def through(block, *inputs, outputs=1, tags=()):
    """The floats of each output."""
    graph, sinks = gr.top_block(), [sink_for(block, port) for port in range(outputs)]
    for port, x in enumerate(inputs):
        item_bytes = block.input_signature().sizeof_stream_item(port)
        source = blocks.vector_source_b(x.view(np.uint8).tolist(), False, item_bytes, tags)
        graph.connect(source, (block, port))
    for port, sink in enumerate(sinks):
        graph.connect((block, port), sink)
    graph.run()
    return np.array([sink.data() for sink in sinks], np.float32)


def tags_of(sink):
    return {str(tag.key): pmt.to_python(tag.value) for tag in sink.tags() if tag.offset == 0}


def messages(debug):
    """The scheduler may end a block before it has read its last messages."""
    found = [debug.get_message(index) for index in range(debug.num_messages())]
    while (message := debug.delete_head_nowait(pmt.intern("store"))) is not None:
        found.append(message)
    return found


def listen(graph, block, port):
    debug = blocks.message_debug()
    graph.msg_connect(block, port, debug, "store")
    return debug


# Each twin: its arguments, its number of inputs, and calls that are made before it runs.
TWINS = {
    "stream_to_vector": ({"itemsize": 8, "nitems_per_block": 4}, 1, {"decimation": ()}),
    "vector_to_stream": ({"itemsize": 8, "nitems_per_block": 4}, 1, {"interpolation": ()}),
    "head": ({"sizeof_stream_item": 8, "nitems": 5}, 1, {"set_length": (100,), "reset": ()}),
    "delay": ({"itemsize": 8, "delay": 3}, 1, {"set_dly": (3,), "dly": ()}),
    "keep_one_in_n": ({"itemsize": 8, "n": 2}, 1, {"set_n": (3,)}),
    "interleaved_short_to_complex": (
        {"vector_input": True, "swap": False, "scale_factor": 1},
        1,
        {"set_swap": (True,), "set_scale_factor": (4,)},
    ),
    "interleaved_char_to_complex": ({"vector_input": False}, 1, {"set_scale_factor": (4,)}),
    "conjugate_cc": ({}, 1, {}),
    "multiply_const_cc": ({"k": 1, "vlen": 2}, 1, {"set_k": (2j,), "k": ()}),
    "multiply_const_ff": ({"k": 1, "vlen": 2}, 1, {"set_k": (3,), "k": ()}),
    "multiply_const_vcc": ({"k": [1, 1]}, 1, {"set_k": ([2j, 3],), "k": ()}),
    "multiply_const_vff": ({"k": [1, 1]}, 1, {"set_k": ([2, 3],), "k": ()}),
    "nlog10_ff": ({"n": 10, "vlen": 2, "k": 3}, 1, {}),
    "single_pole_iir_filter_ff": ({"alpha": 1, "vlen": 2}, 1, {"set_taps": (0.25,)}),
}
for name in ("complex_to_mag", "complex_to_mag_squared", "complex_to_real"):
    TWINS[name] = ({"vlen": 2}, 1, {})
for name in ("multiply_conjugate_cc", "multiply_cc", "multiply_ff", "add_cc", "add_ff"):
    TWINS[name] = ({"vlen": 2}, 2, {})
for name in ("integrate_cc", "integrate_ff"):
    TWINS[name] = ({"decim": 4, "vlen": 2}, 1, {"decimation": ()})
for kind in ("ccc", "ccf", "fcc", "fcf"):
    TWINS[f"freq_xlating_fir_filter_{kind}"] = (
        {"decimation": 4, "taps": [1, 0.5], "center_freq": 100, "sampling_freq": RATE},
        1,
        {"center_freq": (), "taps": (), "decimation": ()},
    )


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_is_like_stock(name):
    arguments, inputs, calls = TWINS[name]
    stock = getattr(blocks if hasattr(blocks, name) else filter, name)(*arguments.values())
    twin = getattr(gpufft, name)(**arguments, **DEVICE)
    for method, values in calls.items():
        assert getattr(twin, method)(*values) == getattr(stock, method)(*values)
    x = np.random.RandomState(0).uniform(0.1, 1, (inputs, 2400)).astype(np.float32)
    assert_close(through(twin, *x), through(stock, *x), 1e-3)
    assert twin.error() == ""


def test_file_source():
    source = gpufft.file_source(itemsize=4, filename="scene.sigmf-meta", nthreads=2, **DEVICE)
    source.open("scene.sigmf-data", False, 0, 0)
    assert source.seek(SAMPLES // 2 - 10, os.SEEK_SET)
    assert through(source).tobytes() == scene.counts()[-40:].tobytes()
    source.close()

    samples().tofile("scene.cf32")
    source = gpufft.file_source(8, "scene.cf32", repeat=True, offset=5, len=10)
    source.set_begin_tag(pmt.intern("again"))
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, blocks.head(8, 20), sink)
    graph.run()
    assert_close(sink.data(), np.tile(samples()[5:15], 2))
    assert [tag.offset for tag in sink.tags() if str(tag.key) == "again"] == [0, 10]


def test_recording_source():
    assert gpufft.recording_source("scene.sigmf-meta").format() == "cs8"
    options = {"repeat": False, "pace": False, "output_format": "cf32", "center_freq": 5e6}
    source = gpufft.recording_source("scene.sigmf-meta", nthreads=1, **options, **DEVICE)
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, sink)
    graph.run()
    assert_close(sink.data(), samples())
    tags = tags_of(sink)
    assert [tags["rx_rate"], tags["rx_freq"], tags["rx_time"]] == [RATE, 5e6, (DATE_S, 0)]
    assert (source.sample_rate(), source.error()) == (RATE, "")


def test_array_block():
    def step(inputs, outputs):
        outputs[0][...] = abs(inputs[0]).sum(axis=1)

    block = gpufft.array_block(step, in_sig=[(np.complex64, 4)], out_sig=[np.float32], device="cpu")
    assert_close(through(block, samples()), abs(samples()).reshape(-1, 4).sum(axis=1))


def test_downconverter():
    frequencies = [scene.TONE_HZ, BURSTS[0].hz]
    block = gpufft.downconverter(
        sample_rate=RATE,
        frequencies=[CENTER, CENTER],
        decimation=4,
        taps=TAPS,
        **{"format": "cs8", "center_freq": CENTER + 1, "split": True, "nthreads": 2, **DEVICE},
    )
    block.set_center_freq(CENTER)
    block.set_frequencies([frequencies[0], CENTER])
    block.set_frequency(1, frequencies[1])
    assert (list(block.frequencies()), block.center_freq()) == (frequencies, CENTER)
    assert block.output_rate() == RATE / 4
    assert_close(block.taps(), TAPS)
    for y, hz in zip(through(block, scene.counts(), outputs=2).view(np.complex64), frequencies):
        mixed = samples() * np.exp(-2j * np.pi * (hz - CENTER) * np.arange(SAMPLES) / RATE)
        assert_close(abs(y), abs(signal.lfilter(TAPS, 1, mixed)[::4]), 1e-2)

    vectors = through(gpufft.downconverter(RATE, [2048, 7000], 16), samples()).view(np.complex64)
    assert np.median(abs(vectors.reshape(-1, 2)), axis=0) == approx([0.25, 0], abs=0.02)


def test_polyphase_spectra_and_ignored_tags():
    x, window = samples()[: 4 * N], np.sinc(np.arange(4 * N) / N - 2)
    block = gpufft.stream_fft(N, shift=False, taps_per_bin=4)
    assert_close(
        through(block, x).view(np.complex64), np.fft.fft((x * window).reshape(4, N).sum(0))
    )

    monitor = gpufft.spectrum_monitor(N, RATE, taps_per_bin=4, ignore_tags=["rx_rate"])
    tag = gr.python_to_tag({"offset": 0, "key": pmt.intern("rx_rate"), "value": pmt.to_pmt(1e6)})
    assert through(monitor, samples(), tags=[tag])[0, TONE_BIN] == approx(scene.TONE_DB, abs=0.1)
    assert monitor.sample_rate() == RATE


def test_from_samples_to_recordings_and_a_store():
    source = gpufft.recording_source("scene.sigmf-meta")
    monitor = gpufft.spectrum_monitor(N, RATE, format="cs8", average=8, traces=["mean", "max"])
    detector = gpufft.burst_detector(
        N, mask_points=[(CENTER, 50)], exclude=[(0, 1e9)], exclude_dc_hz=8e3, exclude_edge_hz=8e3
    )
    detector.set_false_alarm_rate(1e-10)
    detector.set_min_snr_db(6)
    detector.set_hysteresis_db(3)
    detector.set_mask(60)
    detector.set_mask_points([(433e6, -35), (434e6, -30)])
    detector.set_exclude([(scene.TONE_HZ - 500, scene.TONE_HZ + 500)])
    detector.set_exclude_dc_hz(200)
    detector.set_exclude_edge_hz(500)
    detector.set_channels([(BURSTS[0].hz, 1000)])
    options = {"history_s": 10, "pad_s": 0.02, "min_width_hz": 1000, "nthreads": 1, **DEVICE}
    extractor = gpufft.burst_extractor(sample_rate=RATE, format="cs8", **options)
    recorder = gpufft.burst_sigmf_sink(folder="kept", max_bytes=1e7, description="A made scene")
    options = {"step_s": 0.5, "max_bytes": 1e7, "name": "mine", "settings": {"antenna": "whip"}}
    sink = gpufft.store_sink(bins=N, path="mine.db", **options)
    sink.note("A note")

    graph = gr.top_block()
    graph.connect(source, monitor, detector)
    graph.connect(source, extractor)
    for port in range(2):
        graph.connect((monitor, port), (sink, port))
    graph.msg_connect(detector, "events", extractor, "events")
    graph.msg_connect(extractor, "bursts", recorder, "bursts")
    graph.msg_connect(recorder, "recordings", sink, "recordings")
    for port in ("events", "channels"):
        graph.msg_connect(detector, port, sink, port)
    onsets, bursts = listen(graph, detector, "onsets"), listen(graph, extractor, "bursts")
    graph.run()

    assert [block.error() for block in (detector, extractor, recorder, sink)] == [""] * 4
    assert extractor.bursts() == recorder.recordings() >= 2 and extractor.history_s() >= 10
    assert extractor.lost_bursts() == recorder.skipped_bursts() == 0
    starts = [pmt.to_python(onset)["sample_start"] / RATE for onset in messages(onsets)]
    pdus = [pmt.to_python(pmt.car(pdu)) for pdu in messages(bursts)]
    with gpufft.open_store("mine.db") as store:
        for burst in BURSTS:
            assert approx(burst.start_s, abs=0.1) in starts
            pdu = scene.the_event(pdus, burst)
            assert pdu["center_freq_hz"] == approx(burst.hz, abs=600)
            assert (pdu["input_center_freq_hz"], pdu["sample_rate_hz"]) == (
                CENTER,
                RATE / pdu["decimation"],
            )
            assert pdu["sample_start"] - pdu["first_sample"] == approx(0.02 * RATE, abs=64)
            scene.assert_holds(store.recording(scene.the_event(store.events(), burst).id), burst)
        (run,) = store.runs()
        assert (run.name, run.settings["antenna"], run.step_s) == ("mine", "whip", 0.5)
        assert "A note" in [note.text for note in store.notes()]
        assert store.occupancy().occupancy == approx([BURSTS[0].length_s / 6], abs=0.03)


def test_packet_source():
    context, *packets = scene.difi_packets()[:6]
    options = {"protocol": "vita49", "format": "cf32", "stream_ids": [7], "buffer_bytes": 1 << 20}
    options |= {"bits": 16, "sample_rate": RATE, "center_freq": CENTER, "interface": ""}
    source = gpufft.packet_source(host="127.0.0.1", port=0, **options, **DEVICE)
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, sink)
    graph.start()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for packet in (context, *packets):
            sender.sendto(packet, ("127.0.0.1", source.port()))
    deadline = time.monotonic() + 60
    while len(sink.data()) < 5120 and time.monotonic() < deadline:
        time.sleep(0.01)
    graph.stop()
    graph.wait()
    assert_close(sink.data(), samples()[:5120])
    tags = tags_of(sink)
    assert [tags["rx_rate"], tags["rx_freq"], tags["rx_time"]] == [RATE, CENTER, (DATE_S, 0)]
    assert (source.packets(), source.format(), source.lost_samples()) == (5, "cf32", 0)
    for kind in ("lost", "late", "repeated", "malformed", "other"):
        assert getattr(source, f"{kind}_packets")() == 0
    assert source.buffer_bytes() > 0


@scene.needs_radio
def test_a_sweep():
    options = {"gain": 20, "settle_s": 0.01, "dwell_s": 0.02, "usable": 0.7, "sweeps": 1}
    source = gpufft.radio_source(scene.RADIO, 2.4e6, sweep=(99e6, 102e6), **options, **DEVICE)
    monitor = gpufft.spectrum_monitor(
        1024, source.sample_rate(), format=source.format(), window="flattop"
    )
    stitcher = gpufft.spectrum_stitcher(
        bins=1024, low_hz=99e6, high_hz=102e6, usable=0.7, output_bins=300
    )
    graph, rows = gr.top_block(), blocks.vector_sink_f(stitcher.bins())
    graph.connect(source, monitor, stitcher, rows)
    graph.run()
    assert (stitcher.sweeps(), stitcher.dropped_sweeps(), len(rows.data())) == (1, 0, 300)
    assert stitcher.frequencies()[np.argmax(rows.data())] == approx(scene.STATION_HZ, abs=40e3)
    assert max(rows.data()) == approx(scene.STATION_DB, abs=1)
    assert tags_of(rows)["sweep_s"] > 0 and source.tunings() >= 2


@scene.needs_radio
def test_a_radio_on_one_tuning():
    source = gpufft.radio_source(
        args=scene.RADIO, sample_rate=2.4e6, center_freq=90e6, gain=10, format="cf32", channel=0
    )
    source.set_center_freq(100e6)
    source.set_gain(20)
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, blocks.head(8, 1000), sink)
    graph.run()
    assert source.center_freq() == tags_of(sink)["rx_freq"] == approx(100e6, abs=5e3)
    assert source.gain() == 20 and source.overflows() >= 0 and source.lost_samples() >= 0
    assert 10 * np.log10(np.var(sink.data())) == approx(scene.STATION_DB, abs=1.5)
