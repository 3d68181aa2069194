# SPDX-License-Identifier: GPL-3.0-or-later
"""The WAV reader."""

import struct

import numpy as np
import pytest
from recording_files import chunk, format_chunk, noise, random_samples, read, riff

soundfile = pytest.importorskip("soundfile")

DATA, VALUES = random_samples("ci16_le", 3000)


@pytest.fixture
def wav(tmp_path):
    def write(content, name="take.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_depth_reads_as_iq_at_one_scale(tmp_path, caplog, container, subtype):
    parts = np.random.default_rng(1).integers(-128, 128, (501, 2))
    stored = (parts << 8).astype(np.int16) if subtype.startswith("PCM") else parts / 128
    soundfile.write(tmp_path / "take.WAV", stored, 2400000, subtype, format=container)
    recording, got = read(tmp_path / "take.WAV")
    assert np.array_equal(got, parts @ [1, 1j] / 128)
    assert recording.sample_rate == 2400000
    assert not caplog.records


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_bit_reads_as_libsndfile_reads_it(tmp_path, subtype, endian):
    path, values = tmp_path / "take.wav", np.random.default_rng(2).uniform(-1, 1, (501, 3))
    soundfile.write(path, values, 8000, subtype, endian)
    assert np.array_equal(read(path, channel=2)[1], soundfile.read(path, dtype="float32")[0][:, 2])


def test_mono_and_a_chosen_channel_are_real(wav):
    parts = VALUES.view(float)
    assert np.array_equal(read(wav(riff(format_chunk(channels=1), chunk(b"data", DATA))))[1], parts)
    path = wav(riff(format_chunk(channels=3), chunk(b"data", DATA)))
    assert np.array_equal(read(path, channel=1)[1], parts[1::3])
    with pytest.raises(ValueError, match="`channel`"):
        read(path)


@pytest.mark.parametrize(
    "header",
    [
        format_chunk(32, floats=True),
        chunk(b"JUNK", bytes(28), size=27) + format_chunk(32, floats=True),
        format_chunk(32, floats=True, extensible=True),
    ],
    ids=["plain", "junk", "extensible"],
)
def test_the_header_does_not_change_the_samples(wav, header):
    samples = noise(1000)
    assert np.array_equal(read(wav(riff(header, chunk(b"data", bytes(samples)))))[1], samples)


@pytest.mark.parametrize("tail", [chunk(b"LIST", b"INFO"), b"TAG" + bytes(125), b"\n"])
def test_what_follows_the_data_is_no_sample(wav, caplog, tail):
    assert np.array_equal(read(wav(riff(format_chunk(), chunk(b"data", DATA)) + tail))[1], VALUES)
    assert not caplog.records


@pytest.mark.parametrize(
    ("riff_size", "data_size"),
    [
        (0, 0),
        (8, 0),
        (36, 0),
        (None, 0),
        (2**32 - 1, 2**32 - 1),
        (2**31 - 1, 2**31 - 37),
        (436, 400),
    ],
)
def test_a_length_that_was_never_written_reads_whole(wav, caplog, riff_size, data_size):
    path = wav(riff(format_chunk(), chunk(b"data", DATA, data_size), size=riff_size))
    assert np.array_equal(read(path)[1], VALUES)
    assert "never written" in caplog.text


def test_an_unfinished_rf64_file_reads_whole(wav, caplog):
    body = b"WAVE" + chunk(b"ds64", bytes(28)) + format_chunk() + chunk(b"data", DATA, 2**32 - 1)
    assert np.array_equal(read(wav(chunk(b"RF64", body, 2**32 - 1)))[1], VALUES)
    assert "never written" in caplog.text


def test_a_length_that_wrapped_at_4_gib_reads_whole(wav):
    path = wav(riff(format_chunk(), chunk(b"data", b"", len(DATA)), size=36 + len(DATA)))
    with path.open("r+b") as file:
        file.seek(44 + 2**32)
        file.write(DATA)
    assert np.array_equal(read(path, first=2**30)[1], VALUES)


def test_many_data_chunks_are_joined(wav):
    pieces = [
        chunk(b"kiwi", bytes(10)) + chunk(b"data", DATA[first : first + 2048])
        for first in range(0, len(DATA), 2048)
    ]
    assert np.array_equal(read(wav(riff(format_chunk(), *pieces)), first=700)[1], VALUES[700:])


def test_a_cut_file_loses_only_its_last_sample(wav, caplog):
    path = wav(riff(format_chunk(), chunk(b"data", DATA))[:-1])
    assert np.array_equal(read(path)[1], VALUES[:-1])
    assert "last sample is cut" in caplog.text


@pytest.mark.parametrize(
    ("stored_hz", "named_hz", "center_hz"),
    [
        (7_100_000, None, 7.1e6),
        (2_412_345_678, 2_412_000_000, 2_412_345_678),
        (5_800_000_000 % 2**32, None, None),
        (10_489_525_000 % 2**32, None, None),
        (2**32 - 1, None, None),
        (5_800_000_123 % 2**32, 5_800_000_123, 5_800_000_123),
        (5_800_000_000 % 2**32, 1_505_032_704, 1_505_032_704),
    ],
)
def test_the_auxi_chunk_gives_the_centre_unless_it_wrapped(wav, stored_hz, named_hz, center_hz):
    auxi = chunk(b"auxi", struct.pack("<H30xI128x", 2024, stored_hz))
    name = f"SDRSharp_20240101_000000Z_{named_hz}Hz_IQ.wav" if named_hz else "take.wav"
    assert (
        read(wav(riff(format_chunk(), auxi, chunk(b"data", DATA)), name))[0].center_freq
        == center_hz
    )


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16", "utf-8"])
@pytest.mark.parametrize(("sequence", "time"), [(0, 1735689600), (1, None)])
def test_sdr_consoles_xml_gives_the_centre_and_the_time(wav, encoding, sequence, time):
    text = (
        '<?xml version="1.0"?>\r\n<SDR-XML-Root><Definition Folder="C:\\Größe" '
        f'Sequence="{sequence}" RadioCenterFreq="10489750000" UTCSeconds="1735689600">'
        "</Definition></SDR-XML-Root>\0"
    ).encode(encoding)
    auxi = chunk(b"auxi", text + bytes(len(text) % 2))
    (capture,) = read(wav(riff(format_chunk(), auxi, chunk(b"data", DATA))))[0].captures
    assert (capture.center_freq, capture.time) == (10489.75e6, time)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (riff(format_chunk(), chunk(b"data", b"")), "empty"),
        (riff(format_chunk()), "no data chunk"),
        (riff(format_chunk(channels=0), chunk(b"data", DATA)), "header"),
        (DATA, "`format`"),
    ],
    ids=["empty", "no data", "no channels", "no header"],
)
def test_what_cannot_be_read_says_why(wav, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(wav(content))
