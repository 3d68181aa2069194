# SPDX-License-Identifier: GPL-3.0-or-later
"""recording_source, judged by the values and the metadata that its files were made from."""

import gc
import os
import threading
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gpufft, gr
from gnuradio.gpufft.io import _inflated
from graphs import Capture, finish, run, until
from pytest import approx
from recorder_files import record_meta, sigmf_archive, stamp
from recording_files import (
    SIGMF_TYPES,
    chunk,
    format_chunk,
    metadata,
    noise,
    random_samples,
    riff,
    write_sigmf,
)

NOON = 1_700_049_600
OWN_FORMATS = {"ci16_le": "cs16", "ci8": "cs8", "cu8": "cu8", "ri16_le": "s16"}
# At 1 MS/s: a stamp that agrees with the count, a loss of five samples, a retune and a pause.
CAPTURES = [
    {"sample_start": 0, "frequency": 1e8, "datetime": "2023-11-15T12:00:00Z"},
    {"sample_start": 1000, "frequency": 1e8, "datetime": "2023-11-15T12:00:00.001Z"},
    {"sample_start": 3000, "global_index": 3005, "header_bytes": 3},
    {"sample_start": 5000, "frequency": 2e8},
    {"sample_start": 7000, "frequency": 2e8, "datetime": "2023-11-15T12:01:00Z"},
]


def write_captures(folder, datatype="cf32_le"):
    stored, _ = random_samples(datatype, 9000)
    cut = len(stored) // 3
    return write_sigmf(folder, stored[:cut] + b"abc" + stored[cut:], metadata(datatype, CAPTURES))


def played(*path, dtype=np.uint8, tags=False):
    graph = gr.top_block()
    if len(path) > 1:
        graph.connect(*path)
    capture = Capture(graph, path[-1], dtype, tags=tags)
    run(graph)
    assert path[0].error() == ""
    return capture


def floats_of(source):
    return played(source, dtype=np.complex64 if source.format() == "cf32" else np.float32).items()


@pytest.mark.parametrize("datatype", SIGMF_TYPES)
def test_every_type_comes_in_its_own_format_or_as_floats(tmp_path, device, datatype):
    stored, values = random_samples(datatype, 3 * 7001)
    path = write_sigmf(tmp_path, stored, metadata(datatype))
    source, floats = gpufft.recording_source(path, device=device), datatype[0].strip("r") + "f32"
    assert (source.format(), source.sample_rate()) == (OWN_FORMATS.get(datatype, floats), 1e6)
    if datatype in OWN_FORMATS:
        assert played(source).items().tobytes() == stored
        source = gpufft.recording_source(path, output_format=floats, device=device)
    np.testing.assert_allclose(floats_of(source).ravel(), values, rtol=2e-7)

    path = write_sigmf(tmp_path, stored, metadata(datatype, num_channels=3))
    source = gpufft.recording_source(path, channel=1, device=device)
    np.testing.assert_allclose(floats_of(source).ravel(), values[1::3], rtol=2e-7)


def test_24_bits_stay_on_the_device_through_many_turns_of_the_rings(tmp_path, device):
    pytest.importorskip("soundfile")
    counts = np.random.default_rng(0).integers(-(2**23), 2**23, 2 * 100003, np.int32)
    data = counts.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
    (path := tmp_path / "a.wav").write_bytes(riff(format_chunk(24), chunk(b"data", data)))
    source = gpufft.recording_source(path, repeat=True, device=device, ring_bytes=1 << 20)
    steps = gpufft.conjugate_cc(device=device), gpufft.head(8, 700000, device=device)
    found = played(source, *steps, dtype=np.complex64).items().ravel()
    assert np.array_equal(found, np.resize((counts / 2**23).view(complex).conj(), 700000))
    assert source.bytes_downloaded() == steps[0].bytes_uploaded() == 0


def test_each_capture_of_each_pass_has_true_tags(tmp_path):
    source = gpufft.recording_source(write_captures(tmp_path), repeat=True)
    capture = played(source, blocks.head(8, 18000), tags=True)
    times_s = {0: 0, 1000: 0.001, 3000: 0.003005, 5000: 0.005005, 7000: 60, 8999: 60.001999}
    places = [start + at for start in (0, 9000) for at in times_s]
    assert capture.tags("rx_rate") == dict.fromkeys(places, 1e6)
    assert capture.tags("rx_freq") == {at: 1e8 if at % 9000 < 5000 else 2e8 for at in places}
    found = {at: whole - NOON + part for at, (whole, part) in capture.tags("rx_time").items()}
    assert found == approx({at: times_s[at % 9000] for at in places}, abs=1e-9)


@pytest.mark.parametrize("datatype", ["ci8", "cu16_be", "rf64_le"])
def test_a_monitor_gives_the_rows_of_analyze(tmp_path, device, datatype):
    path = write_captures(tmp_path, datatype)
    settings = {"average": 1000, "unit": "power", "device": device}
    source = gpufft.recording_source(path, device=device)
    monitor = gpufft.spectrum_monitor(256, 1e6, format=source.format(), **settings)
    capture = played(source, monitor, dtype=np.float32, tags=True)
    assert list(capture.tags("sample_start").values()) == [0, 3000, 5000, 7000]
    frames = np.array(list(capture.tags("frames").values()))
    means = [np.average(capture.items()[rows], 0, frames[rows]) for rows in ([0, 1], [2, 3])]
    found = gpufft.analyze(path, fft_size=256, **settings)
    np.testing.assert_allclose(found.mean, np.concatenate(means), rtol=1e-5)


@pytest.mark.parametrize("date", [None, NOON])
def test_no_row_spans_a_repeat(tmp_path, date):
    noise(1000).tofile(path := tmp_path / "a.cf32")
    source = gpufft.recording_source(path, sample_rate="1k", time=date, repeat=True)
    monitor = gpufft.spectrum_monitor(256, 1e3)
    capture = played(source, blocks.head(8, 3000), monitor, tags=True)
    assert list(capture.tags("sample_start").values()) == [0, 1000, 2000]
    assert set(capture.tags("rx_time").values()) == {(date or 0, 0)}


def test_a_second_run_says_again_where_the_recording_stands(tmp_path):
    noise(1 << 20).tofile(path := tmp_path / "a.cf32")
    source, graph = gpufft.recording_source(path, sample_rate=1, device="cpu"), gr.top_block()
    graph.connect(source, blocks.head(8, 1), blocks.null_sink(8))
    run(graph)
    written = source.nitems_written(0)
    graph.disconnect_all()
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, blocks.head(8, 1), sink)
    run(graph)
    tags = {str(each.key): pmt.to_python(each.value) for each in sink.tags()}
    assert tags == {"rx_rate": 1, "rx_time": (written, 0)}


def test_a_paced_recording_is_never_early(tmp_path):
    noise(300).tofile(path := tmp_path / "a.cf32")
    began_s = time.monotonic()
    found = floats_of(gpufft.recording_source(path, sample_rate=1000, pace=True))
    assert time.monotonic() - began_s >= 0.3
    assert np.array_equal(found.ravel(), noise(300))


def test_a_pipe_is_unpacked_and_has_no_clock(device):
    stored, values = random_samples("ci32_be", 500)
    reading, writing = os.pipe()
    described = {"format": "ci32_be", "sample_rate": 1e6, "device": device}
    with pytest.raises(ValueError, match="repeat needs a file"):
        gpufft.recording_source(f"/dev/fd/{reading}", repeat=True, **described)
    graph = gr.top_block()
    capture = Capture(graph, gpufft.recording_source(f"/dev/fd/{reading}", **described), tags=True)
    graph.start()
    os.write(writing, stored)
    os.close(writing)
    finish(graph)
    os.close(reading)
    np.testing.assert_allclose(capture.items().ravel(), values, rtol=2e-7)
    assert (capture.tags("rx_rate"), capture.tags("rx_time")) == ({0: 1e6}, {})


@pytest.mark.parametrize(("kind", "datatype"), [("gz", "cf32_le"), ("zip", "ci32_be")])
def test_a_compressed_archive_plays_and_repeats_as_its_pair_does(tmp_path, device, kind, datatype):
    pair = write_captures(tmp_path, datatype)
    members = pair.with_suffix(".sigmf-data").read_bytes() + b"cut", pair.read_bytes()
    packed = sigmf_archive(tmp_path / f"a.sigmf.{kind}", *members)
    threads = set(threading.enumerate())
    for repeat in (False, True):
        found, expected = (
            played(
                gpufft.recording_source(path, repeat=repeat, device=device),
                blocks.head(8, 100000),
                tags=True,
            )
            for path in (packed, pair)
        )
        assert np.array_equal(found.items(), expected.items())
        assert len(found.items()) == (100000 if repeat else 9000)
        for key in ("rx_rate", "rx_freq", "rx_time"):
            assert found.tags(key) == expected.tags(key)
    del found
    gpufft.recording_source(packed, repeat=True)
    until(lambda: gc.collect() >= 0 and threads >= set(threading.enumerate()))


def test_a_compressed_archive_that_shrinks_ends_the_stream_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(_inflated, "_KEPT_BLOCKS", 1)
    samples = noise(1 << 19)
    path = sigmf_archive(tmp_path / "a.sigmf.gz", samples, metadata())
    source, graph = gpufft.recording_source(path), gr.top_block()
    os.truncate(path, 3 << 20)
    capture = Capture(graph, source)
    run(graph)
    found = capture.items().ravel()
    assert 0 < len(found) < len(samples) and np.array_equal(found, samples[: len(found)])
    assert "cut short" in source.error()


def test_what_file_meta_sink_recorded_plays_with_true_times(tmp_path):
    tags = [(0, "rx_time", stamp(NOON, 0.123456789)), (0, "rx_freq", 1e8), (1500, "rx_freq", 2e8)]
    path = record_meta(tmp_path / "take", noise(4000), tags)
    capture = played(gpufft.recording_source(path), dtype=np.complex64, tags=True)
    assert np.array_equal(capture.items().ravel(), noise(4000))
    assert capture.tags("rx_freq") == {0: 1e8, 1500: 2e8}
    found = {at: whole - NOON + part for at, (whole, part) in capture.tags("rx_time").items()}
    assert found == approx({0: 0.123456789, 1500: 0.124956789}, abs=1e-12)


def test_a_format_that_the_recording_cannot_give_is_refused(tmp_path):
    path = write_captures(tmp_path, "cu8")
    with pytest.raises(ValueError, match="must be cf32 or cu8 for take.sigmf-meta, not cs8"):
        gpufft.recording_source(path, output_format="cs8")
