# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded properties of the readers: any layout gives its samples, and any damage a clear answer."""

import os
from contextlib import suppress

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft._base import InputError, OptionError
from gnuradio.gpufft.io._file_names import read_name
from recording_files import (
    SIGMF_TYPES,
    chunk,
    format_chunk,
    metadata,
    random_samples,
    read,
    riff,
    write_sigmf,
)

hypothesis = pytest.importorskip("hypothesis")
st = hypothesis.strategies
given = hypothesis.given
seeded = hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=100)

datatypes = st.sampled_from(SIGMF_TYPES)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@seeded
@given(
    datatype=datatypes,
    channels=st.integers(1, 4),
    segments=st.lists(st.tuples(st.integers(0, 9), st.integers(1, 30)), min_size=1, max_size=5),
    trailing=st.integers(0, 9),
    data=st.data(),
)
def test_any_sigmf_layout_gives_its_samples(folder, datatype, channels, segments, trailing, data):
    total = sum(count for _, count in segments)
    stored, values = random_samples(datatype, total * channels)
    stride = len(stored) // total
    content, captures, start = b"", [], 0
    for header_bytes, count in segments:
        captures.append({"sample_start": start, "header_bytes": header_bytes})
        content += b"\xff" * header_bytes + stored[start * stride : (start + count) * stride]
        start += count
    meta = metadata(datatype, captures, num_channels=channels, trailing_bytes=trailing)
    channel, first = data.draw(st.integers(0, channels - 1)), data.draw(st.integers(0, total - 1))
    _, got = read(write_sigmf(folder, content + b"\xff" * trailing, meta), first, channel=channel)
    np.testing.assert_allclose(got, values[channel::channels][first:], rtol=2e-7)


GLOBAL_KEYS = "datatype sample_rate num_channels offset trailing_bytes dataset extensions"
CAPTURE_KEYS = "sample_start frequency datetime header_bytes global_index"


@hypothesis.settings(seeded, max_examples=300)
@given(
    key=st.sampled_from(f"{GLOBAL_KEYS} {CAPTURE_KEYS} global captures annotations".split()),
    value=json_values,
)
def test_any_value_in_the_metadata_is_read_or_refused(folder, key, value):
    meta = metadata("ci8", [{"sample_start": 0}, {"sample_start": 4}])
    if key in meta:
        meta[key] = value
    else:
        (meta["global"] if key in GLOBAL_KEYS else meta["captures"][1])[f"core:{key}"] = value
    with suppress(InputError, OptionError, FileNotFoundError):
        recording, got = read(write_sigmf(folder, bytes(16), meta))
        assert 0 < len(got) <= 8
        assert 0 < recording.sample_rate <= 1e12


@seeded
@given(datatype=datatypes, cuts=st.lists(st.integers(1, 40), max_size=8))
def test_a_pipe_gives_its_samples_however_they_arrive(datatype, cuts):
    stored, values = random_samples(datatype, 60)
    pieces = np.split(np.frombuffer(stored, np.uint8), np.cumsum(cuts))
    reading, writing = os.pipe()

    def send_a_piece(*_):
        if pieces:
            os.write(writing, pieces.pop(0))
            if not pieces:
                os.close(writing)

    keywords = {"fft_size": 57, "window": "boxcar", "unit": "power", "progress": send_a_piece}
    got = gpufft.analyze(f"/dev/fd/{reading}", format=datatype, rate=1, start=3, **keywords)
    os.close(reading)
    power = abs(np.fft.fft(values[3:]) / 57) ** 2
    is_iq = np.iscomplexobj(values)
    power = np.fft.fftshift(power) if is_iq else np.r_[power[0], 2 * power[1:29]]
    assert got.samples == 57
    np.testing.assert_allclose(got.mean, power, atol=1e-5 * power.max())


@seeded
@given(cut=st.integers(48, 844), declared=st.sampled_from([0, 800, 2**32 - 1]))
def test_a_wav_file_cut_anywhere_gives_what_is_left(folder, cut, declared):
    pytest.importorskip("soundfile")
    hypothesis.assume(declared or cut >= 52)
    stored, values = random_samples("ci16_le", 200)
    (folder / "a.wav").write_bytes(riff(format_chunk(), chunk(b"data", stored, declared))[:cut])
    assert np.array_equal(read(folder / "a.wav")[1], values[: (cut - 44) // 4])


@hypothesis.settings(seeded, max_examples=300)
@given(damage=st.dictionaries(st.integers(0, 55), st.integers(0, 255), min_size=1, max_size=3))
def test_any_damage_to_a_wav_header_is_read_or_refused(folder, damage):
    pytest.importorskip("soundfile")
    content = bytearray(riff(format_chunk(), chunk(b"JUNK", bytes(4)), chunk(b"data", bytes(400))))
    for position, byte in damage.items():
        content[position] = byte
    (folder / "a.wav").write_bytes(content)
    with suppress(InputError, OptionError, FileNotFoundError):
        assert 0 < len(read(folder / "a.wav")[1]) <= 400


@seeded
@given(st.text(st.characters(blacklist_categories=["Nd", "Cs"], blacklist_characters="/")))
def test_no_text_before_a_convention_changes_it(prefix):
    facts = read_name(f"{prefix}_g001_433.92M_250k.cu8")
    assert (facts.format.name, facts.rate_hz, facts.center_hz) == ("cu8", 250e3, 433.92e6)
