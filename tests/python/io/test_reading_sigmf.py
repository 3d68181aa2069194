# SPDX-License-Identifier: GPL-3.0-or-later
"""The SigMF reader."""

import json
import tarfile

import numpy as np
import pytest
from gnuradio.gpufft.io import Capture
from recording_files import SIGMF_TYPES, metadata, noise, random_samples, read, write_sigmf

SAMPLES = noise(100)
NEW_YEAR_S = 1735689600


@pytest.mark.parametrize("datatype", SIGMF_TYPES)
def test_every_datatype_reads_at_its_scale(tmp_path, datatype):
    data, values = random_samples(datatype, 50)
    _, got = read(write_sigmf(tmp_path, data, metadata(datatype)))
    np.testing.assert_allclose(got, values, rtol=2e-7)


def test_half_of_full_scale_in_32_bits_is_a_half(tmp_path):
    data = np.array([2**30, 0], "<i4")
    assert read(write_sigmf(tmp_path, data, metadata("ci32_le")))[1].tolist() == [0.5]


@pytest.mark.parametrize("ending", [".sigmf-meta", ".sigmf-data", "", ".", ".sigmf-"])
def test_a_pair_is_named_by_either_file_or_its_stem(tmp_path, ending):
    write_sigmf(tmp_path, SAMPLES, stem="take 1.5")
    recording, got = read(tmp_path / f"take 1.5{ending}")
    assert np.array_equal(got, SAMPLES)
    assert (recording.sample_rate, recording.captures) == (1e6, [Capture(0, 1e8)])


def pack(folder, inner="", mode="w", stems=("take",)):
    with tarfile.open(folder / "packed.sigmf", mode) as archive:
        for stem in stems:
            write_sigmf(folder, SAMPLES, stem=stem)
            for name in (f"{stem}.sigmf-data", f"{stem}.sigmf-meta"):
                archive.add(folder / name, inner + name)
    return folder / "packed.sigmf"


@pytest.mark.parametrize("inner", ["", "./", "take/", "a/" + "b" * 120 + "/"])
def test_an_archive_reads_as_its_pair(tmp_path, inner):
    assert np.array_equal(read(pack(tmp_path, inner, stems=("._take", "take")))[1], SAMPLES)


def test_archives_that_cannot_be_read_say_why(tmp_path):
    with pytest.raises(ValueError, match="compressed with bzip2"):
        read(pack(tmp_path, mode="w:bz2"))
    with pytest.raises(ValueError, match="2 recordings"):
        read(pack(tmp_path, stems=("a", "b")))
    path = pack(tmp_path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match="not a whole"):
        read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_metadata_reads_as_editors_save_it(tmp_path, encoding):
    path = write_sigmf(tmp_path, SAMPLES)
    text = json.dumps(metadata(author="Zoë"), indent="\t", ensure_ascii=False)
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read(path)[0]._contents.sigmf == metadata(author="Zoë")


def test_metadata_reads_as_other_systems_spell_it(tmp_path):
    meta = metadata("CF32_LE", sample_rate="2.4e6", num_channels=1.0, offset=None)
    meta["captures"] = {"core:sample_start": 0.0, "core:frequency": "433920000"}
    del meta["annotations"]
    recording, got = read(write_sigmf(tmp_path, SAMPLES, meta))
    assert np.array_equal(got, SAMPLES)
    assert (recording.sample_rate, recording.captures) == (
        2.4e6,
        [Capture(0, 433.92e6)],
    )


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-01T00:00:00.250000000Z",
        "2025-01-01t00:00:00.25z",
        "2025-01-01 00:00:00.25",
        "2025-01-01T01:00:00.25+01:00",
        "2025-01-01T05:30:00,25+0530",
        "2024-12-31T23:59:60.25Z",
    ],
)
def test_times_read_in_each_spelling(tmp_path, text):
    meta = metadata(captures=[{"sample_start": 0, "datetime": text}])
    recording, _ = read(write_sigmf(tmp_path, SAMPLES, meta))
    assert recording.captures[0].time == NEW_YEAR_S + 0.25


def test_captures_break_only_where_the_stream_does(tmp_path):
    captures = [
        {
            "sample_start": 0,
            "frequency": 1e8,
            "datetime": "2025-01-01T00:00:00Z",
            "global_index": 7,
        },
        {"sample_start": 10, "frequency": 1e8, "global_index": 17},
        {"sample_start": 20, "frequency": 1e8, "global_index": 57},
        {"sample_start": 30, "frequency": 2e8},
        {"sample_start": 40, "frequency": 2e8, "datetime": "2025-01-01T00:01:00Z"},
    ]
    path = write_sigmf(tmp_path, SAMPLES, metadata(captures=captures, sample_rate=10))
    assert read(path)[0].captures == [
        Capture(0, 1e8, NEW_YEAR_S),
        Capture(20, 1e8, NEW_YEAR_S + 5, lost_samples=30),
        Capture(30, 2e8, NEW_YEAR_S + 6),
        Capture(40, 2e8, NEW_YEAR_S + 60),
    ]
    moved = read(path, center_freq=1e9, time=0.0)[0].captures
    assert [(c.center_freq, c.time) for c in moved] == [(1e9, 0), (1e9, 5), (1.1e9, 6), (1.1e9, 60)]


@pytest.mark.parametrize("offset", [0, 5000])
def test_an_omitted_global_index_is_the_sample_start(tmp_path, offset):
    captures = [
        {"sample_start": offset, "datetime": "2025-01-01T00:00:00Z"},
        {"sample_start": offset + 10, "global_index": offset + 610},
        {"sample_start": offset + 20},
        {"sample_start": offset + 30, "global_index": offset + 640},
    ]
    path = write_sigmf(
        tmp_path, SAMPLES, metadata(captures=captures, sample_rate=10, offset=offset)
    )
    assert read(path)[0].captures == [
        Capture(0, None, NEW_YEAR_S),
        Capture(10, None, NEW_YEAR_S + 61, lost_samples=600),
        Capture(30, None, NEW_YEAR_S + 64, lost_samples=10),
    ]


@pytest.mark.parametrize("undated", [[], [{"sample_start": 0, "frequency": 1e8}]])
def test_a_late_date_dates_every_sample(tmp_path, caplog, undated):
    late = {"sample_start": 20, "frequency": 1e8, "datetime": "2025-01-01T00:00:00Z"}
    meta = metadata(captures=[*undated, late], sample_rate=10)
    path = write_sigmf(tmp_path, SAMPLES, meta, stem="SDRSharp_20190521_170204Z_1Hz_IQ")
    assert read(path)[0].captures == [Capture(0, 1e8, NEW_YEAR_S - 2), Capture(20, 1e8, NEW_YEAR_S)]
    assert [each.time for each in read(path, time=100)[0].captures] == [100, 102]
    assert not caplog.records


def sdrangel(*rates, bits=16):
    """SDRangel leaves out each value that is 0, and has the rate at its start in "global"."""
    meta = metadata(f"ci{16 if bits == 16 else 32}_le", sample_rate=48000, version="0.0.2")
    meta["global"] |= {"sdrangel:version": "7.0.0", "sdrangel:rx_bits": bits}
    captures = [
        {"core:sample_start": 10 * index, "core:length": 10, "sdrangel:sample_rate": rate}
        for index, rate in enumerate(rates)
    ]
    return meta | {"captures": [{k: v for k, v in each.items() if v} for each in captures]}


@pytest.mark.parametrize(("rates", "rate"), [((48000, 0), 48000), ((96000, 96000), 96000)])
def test_sdrangels_captures_give_the_rate(tmp_path, rates, rate):
    assert read(write_sigmf(tmp_path, SAMPLES, sdrangel(*rates)))[0].sample_rate == rate


@pytest.mark.parametrize("first", [48000, 0])
def test_a_rate_that_changes_is_refused_unless_one_is_given(tmp_path, caplog, first):
    path = write_sigmf(tmp_path, SAMPLES, sdrangel(first, 48000, 96000))
    with pytest.raises(ValueError, match="from 48 kS/s to 96 kS/s at sample 20"):
        read(path)
    assert read(path, sample_rate=96000)[0].sample_rate == 96000
    assert "the rate changes" in caplog.text


def test_sdrangels_24_bits_in_32_have_their_own_full_scale(tmp_path):
    data = np.array([2**22, -(2**23)], "<i4")
    assert read(write_sigmf(tmp_path, data, sdrangel(48000, bits=24)))[1].tolist() == [0.5 - 1j]


@pytest.mark.parametrize("base", [0, 5000])
def test_captures_may_count_from_the_offset_or_from_the_file(tmp_path, base):
    captures = [{"sample_start": base, "frequency": 1}, {"sample_start": base + 9, "frequency": 2}]
    path = write_sigmf(tmp_path, SAMPLES, metadata(captures=captures, offset=5000))
    assert read(path)[0].captures == [Capture(0, 1), Capture(9, 2)]


@pytest.mark.parametrize("name", ["take.sigmf-meta", "take.dat"])
def test_a_non_conforming_dataset_loses_its_headers_and_trailer(tmp_path, name):
    captures = [{"sample_start": 0, "header_bytes": 3}, {"sample_start": 40, "header_bytes": 5}]
    write_sigmf(tmp_path, b"", metadata(captures=captures, dataset="take.dat", trailing_bytes=9))
    (tmp_path / "take.dat").write_bytes(
        b"one" + bytes(SAMPLES[:40]) + b"other" + bytes(SAMPLES[40:]) + b"last word"
    )
    assert np.array_equal(read(tmp_path / name)[1], SAMPLES)


def test_several_channels_need_a_choice(tmp_path):
    path = write_sigmf(tmp_path, SAMPLES, metadata(num_channels=4))
    assert np.array_equal(read(path, channel=2)[1], SAMPLES[2::4])
    for channel in (None, 4):
        with pytest.raises(ValueError, match="`channel`"):
            read(path, channel=channel)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datatype": "cf16_le"}, "core:datatype"),
        ({"datatype": None}, "`format`"),
        ({"sample_rate": None}, "`sample_rate`"),
        ({"sample_rate": 0}, "core:sample_rate"),
        ({"sample_rate": float("nan")}, "core:sample_rate"),
        ({"sample_rate": "2,4"}, "core:sample_rate"),
        ({"num_channels": 10**12}, "core:num_channels"),
        ({"num_channels": 1.5}, "whole number"),
        ({"dataset": "../take.dat"}, "core:dataset"),
        ({"dataset": "gone.dat"}, "gone.dat"),
        ({"metadata_only": True}, "core:metadata_only"),
        ({"captures": [{"sample_start": -1}]}, "core:sample_start"),
        ({"trailing_bytes": 10**6}, "empty"),
    ],
)
def test_bad_metadata_is_refused_by_name(tmp_path, fields, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        read(write_sigmf(tmp_path, SAMPLES, metadata(**fields)))


def test_half_a_pair_names_the_other_half(tmp_path):
    write_sigmf(tmp_path, SAMPLES).rename(tmp_path / "other.sigmf-meta")
    with pytest.raises(FileNotFoundError, match=r"take\.sigmf-meta"):
        read(tmp_path / "take.sigmf-data")
    with pytest.raises(FileNotFoundError, match=r"other\.sigmf-data"):
        read(tmp_path / "other.sigmf-meta")
