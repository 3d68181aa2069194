# SPDX-License-Identifier: GPL-3.0-or-later
"""Files that GNU Radio's File Meta Sink has written."""

import numpy as np
import pmt
import pytest
from gnuradio import gpufft
from gnuradio.gpufft.io import Capture, _file_meta
from recorder_files import NOON, record_meta, stamp
from recording_files import noise, random_samples, read

SAMPLES = noise(4500)
both_ways = pytest.mark.parametrize("detached", [False, True])
# At 1 kS/s: a retune with no time, a stamp that agrees with the count, and an overflow.
TAGS = [
    (0, "rx_time", stamp(NOON, 0.25)),
    (0, "rx_rate", 1000.0),
    (0, "rx_freq", 1e8),
    (300, "burst", True),
    (1500, "rx_freq", 2e8),
    (3000, "rx_time", stamp(NOON + 3, 0.25)),
    (4000, "rx_time", stamp(NOON + 4, 0.75)),
    (4000, "rx_rate", 1000.0),
]
CAPTURES = [
    Capture(0, 1e8, NOON + 0.25),
    Capture(1500, 2e8, NOON + 1.75),
    Capture(3000, 2e8, NOON + 3.25),
    Capture(4000, 2e8, NOON + 4.75, lost_samples=500),
]


@both_ways
@pytest.mark.parametrize("name", ["f32", "f64", "i32", "i16", "i8"])
@pytest.mark.parametrize("side", "cr")
def test_every_type_reads_at_its_scale(tmp_path, caplog, side, name, detached):
    data, values = random_samples(f"{side}{name}_le", 2000)
    items = np.frombuffer(data, f"{name[0]}{int(name[1:]) // 8}").reshape(2000, -1)
    recording, got = read(
        record_meta(tmp_path / "take", items, detached=detached, is_complex=side == "c")
    )
    np.testing.assert_allclose(got, values, rtol=2e-7)
    assert (recording.sample_rate, recording.captures) == (1e6, [Capture()])
    assert not caplog.records


@both_ways
def test_tags_become_captures_though_the_sinks_clock_falls_behind(tmp_path, caplog, detached):
    path = record_meta(tmp_path / "take.dat", SAMPLES, TAGS, detached=detached, segment=700)
    for name in [path, f"{path}.hdr"][: 1 + detached]:
        recording, got = read(name)
        assert np.array_equal(got, SAMPLES)
        assert (recording.sample_rate, recording.captures) == (1000, CAPTURES)
    assert not caplog.records


def test_a_clock_that_is_no_date_still_measures_a_loss(tmp_path):
    tags = [(0, "rx_time", stamp(5)), (100, "note", 1), (2500, "rx_time", stamp(7, 0.6))]
    path = record_meta(tmp_path / "take", SAMPLES, tags, rate=1000)
    assert read(path)[0].captures == [Capture(), Capture(2500, lost_samples=100)]
    assert [each.time for each in read(path, time=10)[0].captures] == [10, 12.6]


def test_a_late_centre_and_a_late_date_hold_from_the_start(tmp_path, caplog):
    tags = [(500, "rx_freq", 10**10), (2000, "rx_time", stamp(NOON))]
    recording, _ = read(record_meta(tmp_path / "take", SAMPLES, tags, rate=1000))
    assert recording.captures == [Capture(0, 1e10, NOON - 2), Capture(2000, 1e10, NOON)]
    assert not caplog.records


@both_ways
def test_the_centre_is_found_among_values_of_every_kind(tmp_path, caplog, detached):
    vectors = "u8 s8 u16 s16 u32 s32 u64 s64 f32 f64 c32 c64".split()
    values = [getattr(pmt, f"make_{each}vector")(3, 1) for each in vectors]
    values += [None, 1j, 2**40, "rx_freq", (1, "a"), [2.0, [3]], {"rx_freq": 5.0}]
    values.append(pmt.cons(pmt.PMT_T, pmt.from_uint64(1)))
    tags = [(10 * at, f"key{at}", value) for at, value in enumerate(values)]
    extra = {"site": "Zoë's roof", "rx_freq": 433.92e6}
    recording, got = read(
        record_meta(tmp_path / "a", SAMPLES, tags, extra=extra, detached=detached)
    )
    assert np.array_equal(got, SAMPLES) and not caplog.records
    assert recording.captures == [Capture(0, 433.92e6)]


def test_vectors_are_channels_or_runs_as_the_user_says(tmp_path):
    path = record_meta(
        tmp_path / "take", SAMPLES.reshape(-1, 3), [(500, "rx_freq", 5.0)], segment=99
    )
    with pytest.raises(ValueError, match=r"vectors of 3.*`format='cf32'`.*`channel`"):
        read(path)
    with pytest.raises(ValueError, match="may count items of 24 bytes or samples"):
        read(path, format="cf32")
    for keywords, expected in [
        ({"channel": 1}, SAMPLES[1::3]),
        ({"format": "cf32", "sample_rate": 1e6}, SAMPLES),
    ]:
        recording, got = read(path, **keywords)
        assert np.array_equal(got, expected) and recording.captures == [Capture(0, 5)]


def test_pairs_of_integers_are_iq_unless_a_channel_is_chosen(tmp_path):
    data, values = random_samples("ci16_le", 1500)
    path = record_meta(tmp_path / "take", np.frombuffer(data, np.int16).reshape(-1, 2))
    assert np.array_equal(read(path)[1], values)
    assert np.array_equal(read(path, channel=1)[1], values.imag)


@pytest.mark.parametrize(("extension", "dtype"), [("cs16", np.int16), ("cu8", np.int8)])
def test_the_extension_says_that_single_integers_are_iq(tmp_path, extension, dtype):
    data, values = random_samples("cu8" if extension == "cu8" else "ci16_le", 1500)
    path = tmp_path / f"take.{extension}"
    record_meta(path, np.frombuffer(data, dtype), detached=True, segment=333)
    recording, got = read(path, sample_rate=5e5)
    np.testing.assert_allclose(got, values, rtol=2e-7)
    assert recording.captures == [Capture()]


def test_a_rate_that_changes_is_refused_unless_one_is_given(tmp_path):
    path = record_meta(tmp_path / "take", SAMPLES, [(1200, "rx_rate", 2e6)])
    with pytest.raises(ValueError, match="from 1 MS/s to 2 MS/s at sample 1200"):
        read(path)
    assert read(path, sample_rate=2e6)[0].captures == [Capture()]


def test_a_relative_rate_that_the_header_lacks_is_pointed_out(tmp_path, caplog):
    path = record_meta(tmp_path / "take", SAMPLES, relative_rate=0.25)
    read(path)
    assert "relative rate, give `sample_rate='250000'`" in caplog.text
    assert read(path, sample_rate=250000)[0].captures == [Capture()]


@both_ways
def test_a_sink_that_was_killed_loses_no_sample(tmp_path, caplog, detached):
    # The sink has then just begun a segment, whose header says that it is empty.
    path = record_meta(tmp_path / "take", SAMPLES[:4000], detached=detached)
    with path.open("ab") as file:
        file.write(bytes(SAMPLES[4000:]))
    assert np.array_equal(read(path)[1], SAMPLES)
    assert "was not finished" in caplog.text


@both_ways
def test_a_cut_file_is_read_up_to_the_cut(tmp_path, caplog, detached):
    path = record_meta(tmp_path / "take", SAMPLES, detached=detached)
    path.write_bytes(path.read_bytes()[:-800])
    assert np.array_equal(read(path)[1], SAMPLES[:-100])
    assert "cut short" in caplog.text


@pytest.mark.parametrize(("detached", "at", "count"), [(False, 8150, 1000), (True, 150, 4500)])
def test_a_damaged_header_is_named_by_its_place(tmp_path, caplog, detached, at, count):
    path = record_meta(tmp_path / "take", SAMPLES, detached=detached)
    headers = tmp_path / ("take.hdr" if detached else "take")
    content = headers.read_bytes()
    headers.write_bytes(content[:at] + b"\xff" + content[at + 1 :])
    assert np.array_equal(read(path)[1], SAMPLES[:count])
    assert f"header at byte {at} cannot be read: it is damaged" in caplog.text
    headers.write_bytes(content[:100])
    with pytest.raises(ValueError, match="header at byte 0 cannot be read: it is cut short"):
        read(path)


def test_detached_samples_of_a_known_format_outlive_their_headers(tmp_path):
    path = record_meta(tmp_path / "take.cfile", SAMPLES, detached=True)
    headers = tmp_path / "take.cfile.hdr"
    headers.write_bytes(headers.read_bytes()[:100])
    assert np.array_equal(read(path, sample_rate=1)[1], SAMPLES)
    path.unlink()
    with pytest.raises(FileNotFoundError, match=r"samples are missing: no .*take\.cfile"):
        read(headers)


def test_too_many_segments_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_file_meta, "MAX_SEGMENTS", 4)
    with pytest.raises(ValueError, match="more than 4 segments"):
        read(record_meta(tmp_path / "take", SAMPLES))


def test_annotations_keep_every_capture(tmp_path):
    path = record_meta(tmp_path / "take.dat", SAMPLES, TAGS, detached=True)
    gpufft.analyze(path, annotations=tmp_path / "marked.sigmf-meta")
    recording, got = read(tmp_path / "marked.sigmf-meta")
    assert np.array_equal(got, SAMPLES) and recording.captures == CAPTURES
