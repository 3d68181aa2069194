# SPDX-License-Identifier: GPL-3.0-or-later
"""MIDAS Blue files."""

import struct
from datetime import datetime

import numpy as np
import pytest
from gnuradio.gpufft.io import Capture
from recorder_files import NOON, NOON_FROM_1950, blue, blue_keyword
from recording_files import noise, random_samples, read

SAMPLES = noise(100)
TYPES = {"B": "i8", "I": "i16", "U": "u16", "L": "i32", "V": "u32", "F": "f32", "D": "f64"}
CENTER = blue_keyword(b"RF_FREQ", b"D", struct.pack("<d", 906858500))


def read_blue(folder, content, **keywords):
    (folder / "take.tmp").write_bytes(content)
    return read(folder / "take.tmp", **keywords)


@pytest.mark.parametrize("rep", [b"EEEI", b"IEEE"])
@pytest.mark.parametrize("code", [mode + letter for mode in "SC" for letter in TYPES])
def test_it_reads_as_the_sigmf_package_converts_it(tmp_path, code, rep):
    converter = pytest.importorskip("sigmf.convert.blue")
    order, ending = ("<", "_le") if rep == b"EEEI" else (">", "_be")
    data, _ = random_samples(f"{'c' if code[0] == 'C' else 'r'}{TYPES[code[1]]}{ending}", 77)
    keywords = blue_keyword(b"COMMENT", b"A", b"a note", order)
    # The converter misreads a keyword that is a big-endian number.
    keywords += CENTER if order == "<" else blue_keyword(b"RF_FREQ", b"A", b"906858500", order)
    main = b"VER=1.1\0TC_PREC=0.000125\0"
    content = blue(data, keywords, main, 2 * rep, format=code.encode(), xstart=0.5)
    recording, got = read_blue(tmp_path, content)

    expected = converter.blue_to_sigmf(tmp_path / "take.tmp", tmp_path / "converted")
    (capture,) = expected.get_captures()
    time = datetime.strptime(capture["core:datetime"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
    np.testing.assert_allclose(got, expected.read_samples(), atol=2e-7)
    assert recording.sample_rate == pytest.approx(expected.get_global_field("core:sample_rate"))
    assert recording.center_freq == capture["core:frequency"]
    assert recording.captures[0].time == pytest.approx(time, rel=0, abs=1e-6)


def test_the_header_and_the_samples_have_their_own_byte_orders(tmp_path, caplog):
    center = blue_keyword(b"RF_FREQ", b"D", struct.pack(">d", 906858500), ">")
    content = blue(SAMPLES, center, reps=b"IEEEEEEI")
    recording, got = read_blue(tmp_path, content)
    assert np.array_equal(got, SAMPLES) and not caplog.records
    assert recording.captures == [Capture(0, 906858500, NOON)]


@pytest.mark.parametrize("rate", [49, 44100, 1.92e6, 2.4e6, 61.44e6])
def test_a_round_rate_stays_round(tmp_path, rate):
    assert read_blue(tmp_path, blue(SAMPLES, xdelta=1 / rate))[0].sample_rate == rate


def test_offset_bytes_are_centred_on_128(tmp_path):
    assert read_blue(tmp_path, blue([192, 0], format=b"CO"))[1].tolist() == [0.5 - 1j]


@pytest.mark.parametrize(
    ("keywords", "main", "center"),
    [
        (blue_keyword(b"COL_RF", b"L", struct.pack("<i", 7)), b"", 7),
        (blue_keyword(b"COL_RF", b"A", b"7e6") + blue_keyword(b"CHAN_RF", b"A", b"8e6"), b"", 8e6),
        (b"", b"RF_FREQ=9.5e6\0", 9.5e6),
        (blue_keyword(b"RF_FREQ", b"A", b"VHF"), b"", None),
    ],
)
def test_keywords_give_the_centre(tmp_path, keywords, main, center):
    assert read_blue(tmp_path, blue(SAMPLES, keywords, main))[0].center_freq == center


@pytest.mark.parametrize(("xstart", "time"), [(0, None), (NOON_FROM_1950, NOON)])
def test_with_no_timecode_only_the_abscissa_can_date_it(tmp_path, xstart, time):
    assert read_blue(tmp_path, blue(SAMPLES, timecode=0, xstart=xstart))[0].captures[0].time == time


def test_frames_that_join_are_one_stream(tmp_path):
    content = blue(SAMPLES, type=2000, subsize=10, xdelta=1e-3, ydelta=1e-2, ystart=2)
    recording, got = read_blue(tmp_path, content)
    assert np.array_equal(got, SAMPLES)
    assert (recording.sample_rate, recording.captures[0].time) == (1000, NOON + 2)


def test_a_detached_pair_is_named_by_either_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"take\.det"):
        read_blue(tmp_path, blue(b"", CENTER, size=800, detached=1, data_start=0))
    (tmp_path / "take.det").write_bytes(bytes(SAMPLES) + b"padding.")
    for name in ("take.tmp", "take.det"):
        recording, got = read(tmp_path / name)
        assert np.array_equal(got, SAMPLES) and recording.center_freq == 906858500


@pytest.mark.parametrize(
    ("content", "count", "warning"),
    [
        (blue(SAMPLES, CENTER)[:912], 50, "gives 800 bytes of samples, but the file is cut"),
        (blue(SAMPLES, size=0), 100, "unfinished"),
        (blue(SAMPLES[:64], CENTER, size=1e300), 64, "reading the 512 that it has"),
        (blue(SAMPLES, CENTER)[:-3], 100, "keywords are cut"),
        (blue(SAMPLES, b"\xff" * 16), 100, "keywords are cut, damaged"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_there_is_read_with_a_warning(tmp_path, caplog, content, count, warning):
    assert np.array_equal(read_blue(tmp_path, content)[1], SAMPLES[:count])
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": 3000}, "type 3000"),
        ({"type": 2000, "subsize": 10, "ydelta": 1}, "frames do not join"),
        ({"xunits": 3}, "over frequency"),
        ({"format": b"SP"}, "format 'SP'"),
        ({"format": b"VF"}, "format 'VF'"),
        ({"reps": b"EEEIVAX "}, "'VAX '"),
        ({"xdelta": 0}, "`sample_rate`"),
        ({"xdelta": 1, "xunits": 0}, "`sample_rate`"),
        ({"data_start": 100}, "damaged"),
        ({"data_start": 1e6}, "cut short before its samples"),
        ({"size": float("nan")}, "damaged"),
    ],
)
def test_what_cannot_be_read_is_refused_by_cause(tmp_path, fields, cause):
    with pytest.raises(ValueError, match=cause):
        read_blue(tmp_path, blue(SAMPLES, **fields))
