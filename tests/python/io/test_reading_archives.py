# SPDX-License-Identifier: GPL-3.0-or-later
"""Compressed SigMF archives."""

import gzip
import lzma
import os
import resource
import tarfile
import tracemalloc
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from command_runner import gpufft as command
from gnuradio import gpufft
from gnuradio.gpufft.io import _compressed, _inflated
from recorder_files import archive, sigmf_archive
from recording_files import metadata, noise, random_samples, read, tone, write_sigmf

SAMPLES = noise(30000)
every_kind = pytest.mark.parametrize("kind", ["gz", "xz", "zip"])


@pytest.fixture
def small_blocks(monkeypatch):
    """So that little of a small archive is kept."""
    for module in (_inflated, _compressed):
        monkeypatch.setattr(module, "BLOCK_BYTES", 4099)
    monkeypatch.setattr(_inflated, "_KEPT_BLOCKS", 8)


@every_kind
def test_the_sigmf_packages_archives_read_as_it_reads_them(tmp_path, kind):
    sigmf = pytest.importorskip("sigmf")
    pair = write_sigmf(tmp_path, random_samples("ci16_le", 3000)[0], metadata("ci16_le"))
    sigmf.fromfile(pair).archive(path := tmp_path / f"packed.sigmf.{kind}")
    for name in (path, tmp_path / "packed"):
        recording, got = read(name)
        assert np.array_equal(got, sigmf.fromfile(path).read_samples())
        assert (recording.sample_rate, recording.center_freq) == (1e6, 1e8)


@every_kind
def test_any_part_reads_in_any_order_from_any_thread(tmp_path, small_blocks, kind):
    captures = [{"sample_start": 0, "header_bytes": 3}, {"sample_start": 999, "header_bytes": 5}]
    data = b"one" + bytes(SAMPLES[:1998]) + b"other" + bytes(SAMPLES[1998:])
    meta = metadata(captures=captures, num_channels=2)
    parts = np.random.default_rng(0).integers(0, 15000, (20, 2)).tolist()
    path = sigmf_archive(tmp_path / f"A.SIGMF.{kind.upper()}", data, meta)
    with gpufft.open_recording(path, channel=1) as recording, ThreadPoolExecutor(4) as threads:
        for (start, count), got in zip(parts, threads.map(recording.read, *zip(*parts))):
            assert np.array_equal(got, SAMPLES[1::2][start : start + count])
    with pytest.raises(ValueError, match="closed"):
        recording.read()


def test_stretches_that_overlap_do_not_each_start_the_stream_again(small_blocks):
    starts = []

    def start():
        starts.append(1)
        return bytes

    stream = _inflated.Inflated(start)
    for burst in range(30):
        assert len(stream.read_at(100_000, 60_000 * burst)) == 100_000
    assert len(starts) <= 3


@every_kind
def test_the_commands_give_what_the_pair_gives(tmp_path, small_blocks, kind):
    scene = noise(100000)
    scene[60000:70000] += tone(10000, 1 / 4, 0.05)
    meta = metadata(captures=[{"sample_start": 0, "datetime": "2025-01-01T00:00:00Z"}])
    paths = write_sigmf(tmp_path, scene, meta), sigmf_archive(tmp_path / f"a.{kind}", scene, meta)
    plain, packed = (gpufft.analyze(each, start=0.03, device="cpu") for each in paths)
    assert packed.bursts.tolist() == [pytest.approx(plain.bursts[0].tolist())]
    np.testing.assert_allclose(packed.mean, plain.mean, rtol=1e-5)
    bursts = []
    for path in paths:
        command("extract", path, "--out", out := tmp_path / f"from {path.name}")
        bursts.append([each.read_bytes() for each in out.glob("*.sigmf-data")])
    assert len(bursts[0]) == 1 and bursts[1] == bursts[0]


@every_kind
def test_the_samples_are_copied_to_no_file(tmp_path, small_blocks, kind):
    path = sigmf_archive(tmp_path / f"a.sigmf.{kind}", SAMPLES, metadata())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        assert np.array_equal(read(path)[1], SAMPLES)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_annotations_do_not_point_into_a_compressed_file(tmp_path):
    path = sigmf_archive(tmp_path / "a.sigmf.gz", SAMPLES, metadata(author="Zoë"))
    gpufft.analyze(path, annotations=(notes := tmp_path / "notes.sigmf-meta"))
    assert "core:author" in notes.read_text() and "core:dataset" not in notes.read_text()


@pytest.mark.parametrize(("kind", "module"), [("gz", gzip), ("xz", lzma)])
def test_streams_that_were_joined_read_as_one(tmp_path, kind, module):
    tar = sigmf_archive(tmp_path / "a.sigmf", SAMPLES[:999], metadata()).read_bytes()
    path = tmp_path / f"a.sigmf.{kind}"
    path.write_bytes(module.compress(tar[:5001]) + module.compress(tar[5001:]) + bytes(8))
    assert np.array_equal(read(path)[1], SAMPLES[:999])


@every_kind
def test_a_cut_or_damaged_archive_is_refused_when_it_is_opened(tmp_path, small_blocks, kind):
    path = sigmf_archive(tmp_path / f"a.sigmf.{kind}", SAMPLES, metadata())
    content = path.read_bytes()
    for spoiled, cause in [
        (content[:-2], "cut short"),
        (content[:99999], "cut short"),
        (content[:99999] + bytes([content[99999] ^ 1]) + content[100000:], "damaged"),
    ]:
        path.write_bytes(spoiled)
        with pytest.raises(ValueError, match=cause):
            gpufft.open_recording(path)


def test_an_archive_that_shrinks_is_an_error(tmp_path, small_blocks):
    with gpufft.open_recording(sigmf_archive(tmp_path / "a.gz", SAMPLES, metadata())) as recording:
        os.truncate(tmp_path / "a.gz", 50000)
        with pytest.raises(ValueError, match="cut short"):
            recording.read()


def test_other_compressed_files_say_what_to_do(tmp_path):
    (tmp_path / "a.cf32.gz").write_bytes(gzip.compress(bytes(SAMPLES[:999])))
    with pytest.raises(ValueError, match="no SigMF archive: unpack it, or pipe"):
        read(tmp_path / "a.cf32.gz")
    with pytest.raises(ValueError, match=r"no \.sigmf-meta file: unpack it"):
        read(archive(tmp_path / "a.zip", {"a.wav": b"RIFF"}))
    with pytest.raises(ValueError, match="method 12"):
        read(sigmf_archive(tmp_path / "a.zip", SAMPLES[:9], metadata(), method=zipfile.ZIP_BZIP2))


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def gzip_of(name, megabytes, kind=tarfile.REGTYPE):
    """A tar file's member that holds zeros."""
    member = tarfile.TarInfo(name)
    member.size, member.type = megabytes << 20, kind
    return gzip.compress(member.tobuf()) + megabytes * gzip.compress(bytes(1 << 20))


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("a.sigmf-meta", tarfile.REGTYPE, "metadata: larger than 64 MiB"),
        ("a", tarfile.XHDTYPE, "list of files is damaged or too long"),
        ("a", tarfile.GNUTYPE_LONGNAME, "list of files is damaged or too long"),
    ],
)
def test_a_bomb_is_refused_in_bounded_memory(tmp_path, monkeypatch, name, kind, cause):
    monkeypatch.setattr(_inflated, "_KEPT_BLOCKS", 8)
    (tmp_path / "a.gz").write_bytes(gzip_of(name, 65, kind))

    def refused():
        with pytest.raises(ValueError, match=cause):
            read(tmp_path / "a.gz")

    assert peak_bytes(refused) < 20 << 20


def test_a_long_recording_is_read_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(_inflated, "_KEPT_BLOCKS", 8)
    tail = archive(tmp_path / "tail.gz", {"a.sigmf-meta": metadata()}).read_bytes()
    (tmp_path / "a.gz").write_bytes(gzip_of("a.sigmf-data", 64) + tail)

    def last_sample():
        assert read(tmp_path / "a.gz", (8 << 20) - 1)[1].tolist() == [0]

    assert peak_bytes(last_sample) < 20 << 20


@every_kind
def test_thousands_of_files_are_refused(tmp_path, kind):
    with pytest.raises(ValueError, match="list of files is damaged or too long"):
        read(archive(tmp_path / f"a.{kind}", {f"{each:090}": b"" for each in range(2000)}))


def test_a_huge_xz_dictionary_is_refused(tmp_path):
    content = bytearray(sigmf_archive(tmp_path / "a.xz", SAMPLES[:9], metadata()).read_bytes())
    # The first block's header: its dictionary becomes 4 GiB, and its checksum is made to fit.
    content[16] = 40
    content[20:24] = zlib.crc32(content[12:20]).to_bytes(4, "little")
    (tmp_path / "a.xz").write_bytes(content)
    with pytest.raises(ValueError, match="dictionary is over 256 MiB"):
        read(tmp_path / "a.xz")
