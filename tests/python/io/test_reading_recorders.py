# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of SDRangel, PortaPack and SatDump."""

import struct

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft.io import Capture
from recorder_files import NOON, sdriq
from recording_files import noise, random_samples, read

DATA, VALUES = random_samples("ci16_le", 50)
NOTES = "center_frequency=433920000\r\nsample_rate=500000\r\nlatitude=47.1234567\r\n"


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(("bits", "dtype"), [(16, "<i2"), (24, "<i4")])
def test_sdriq_reads_at_the_full_scale_of_its_bits(tmp_path, bits, dtype):
    counts = np.array([2 ** (bits - 2), -(2 ** (bits - 1))], dtype)
    recording, got = read(written(tmp_path / "a.SDRIQ", sdriq(counts, bits, center=10_489_500_000)))
    assert got.tolist() == [0.5 - 1j]
    assert (recording.sample_rate, recording.encoding) == (48000, f"SDRangel {bits} bits")
    assert recording.captures == [Capture(0, 10_489_500_000, NOON + 0.25)]


@pytest.mark.parametrize(("stamp", "time"), [(NOON, NOON), (0, None), (2**63, None)])
def test_an_older_sdriq_counts_seconds(tmp_path, stamp, time):
    assert read(written(tmp_path / "a.sdriq", sdriq(DATA, stamp=stamp)))[0].captures[0].time == time


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sdriq(DATA)[:20], "cut short within its header"),
        (sdriq(b""), "no samples"),
        (b"\1" + sdriq(DATA)[1:], "checksum"),
        (sdriq(DATA, bits=12), "12 bits"),
        (sdriq(DATA, center=2**62), "centre"),
        (sdriq(DATA, rate=0), "`sample_rate`"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_sdriq_is_refused_by_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(written(tmp_path / "a.sdriq", content))


@pytest.mark.parametrize("name", ["a.sdriq", "renamed.cs16"])
@pytest.mark.parametrize("repeats", [0, 1, 2])
def test_an_sdriq_header_is_never_read_as_samples(tmp_path, name, repeats):
    content = repeats * sdriq(b"", center=1) + sdriq(DATA, center=2)
    recording, got = read(written(tmp_path / name, content))
    assert np.array_equal(got, VALUES) and recording.center_freq == 2


def test_the_checksum_is_the_one_that_sdrangel_computes(tmp_path):
    header = struct.pack("<IQQIII", 75000, 435000000, 1539083921, 16, 0, 2294957931)
    recording, got = read(written(tmp_path / "a.sdriq", header + DATA))
    assert np.array_equal(got, VALUES) and recording.captures == [Capture(0, 435e6, 1539083921)]


def test_a_format_reads_a_file_whose_header_cannot_be_read(tmp_path, caplog):
    _, got = read(written(tmp_path / "a.sdriq", DATA), format="cs16", sample_rate=1)
    assert np.array_equal(got, VALUES) and "checksum" in caplog.text


def test_annotations_keep_the_scale_of_24_bits(tmp_path):
    counts = (noise(20000).view(np.float32) * 2**23).astype("<i4")
    path = written(tmp_path / "a.sdriq", sdriq(counts, 24))
    before, samples = read(path)
    gpufft.analyze(path, annotations=tmp_path / "a.sigmf-meta")
    after, got = read(path)
    assert after.encoding == "SigMF ci32_le" and after.captures == before.captures
    assert np.array_equal(got, samples)


@pytest.mark.parametrize(
    ("datatype", "samples", "notes"),
    [("ci16_le", "B.C16", "B.TXT"), ("ci8", "B.C8", "B.TXT"), ("ci16_le", "B.c16", "B.txt")],
)
def test_a_portapack_pair_is_named_by_either_file(tmp_path, datatype, samples, notes):
    data, values = random_samples(datatype, 50)
    for path in (written(tmp_path / samples, data), written(tmp_path / notes, NOTES)):
        recording, got = read(path)
        assert np.array_equal(got, values)
        assert (recording.sample_rate, recording.captures) == (5e5, [Capture(0, 433.92e6)])


@pytest.mark.parametrize(
    "notes",
    [
        "\ufeffsample_rate=500000\ncenter_frequency=433920000",
        "Zoë's bell\r\r Sample_Rate = 500000 \rcenter_frequency=1\rcenter_frequency=433920000\r",
    ],
)
def test_portapack_notes_read_as_editors_save_them(tmp_path, notes):
    written(tmp_path / "B.TXT", notes)
    recording, _ = read(written(tmp_path / "B.C16", DATA))
    assert (recording.sample_rate, recording.center_freq) == (5e5, 433.92e6)


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        (None, r"B\.TXT is missing"),
        ("center_frequency=5\n", r"B\.TXT has no line such as sample_rate="),
        ("sample_rate=500.000\n", r"B\.TXT: sample_rate must be a whole number.*'500\.000'"),
    ],
)
def test_a_portapack_capture_with_no_rate_says_why_and_takes_one(tmp_path, notes, cause):
    path = written(tmp_path / "B.C16", DATA)
    if notes:
        written(tmp_path / "B.TXT", notes)
    with pytest.raises(ValueError, match=cause):
        read(path)
    assert read(path, sample_rate=7)[0].sample_rate == 7


def test_a_portapack_centre_that_is_no_number_is_left_out(tmp_path, caplog):
    written(tmp_path / "B.TXT", "sample_rate=5\ncenter_frequency=433,92\n")
    assert read(written(tmp_path / "B.C16", DATA))[0].center_freq is None
    assert "center_frequency must be a whole number" in caplog.text


def test_no_output_replaces_a_sidecar(tmp_path):
    notes = written(tmp_path / "B.TXT", NOTES)
    with pytest.raises(ValueError, match="input"):
        gpufft.analyze(written(tmp_path / "B.C16", bytes(40000)), csv=notes)
    assert notes.read_bytes() == NOTES.encode()


@pytest.mark.parametrize(
    ("extension", "datatype"),
    [("cs32", "ci32_le"), ("cs16", "ci16_le"), ("s16", "ci16_le"), ("f32", "cf32_le")],
)
def test_satdump_records_iq_under_any_extension(tmp_path, extension, datatype):
    data, values = random_samples(datatype, 50)
    path = written(tmp_path / f"2023-11-15_12-00-00_6000000SPS_1701300000Hz.{extension}", data)
    recording, got = read(path)
    np.testing.assert_allclose(got, values, rtol=2e-7)
    assert (recording.sample_rate, recording.captures) == (6e6, [Capture(0, 1701.3e6, NOON)])


@pytest.mark.parametrize("name", ["a.ziq", "a.coco"])
def test_the_recorders_own_compression_is_named(tmp_path, name):
    with pytest.raises(ValueError, match="compressed"):
        read(written(tmp_path / name, DATA))
