# SPDX-License-Identifier: GPL-3.0-or-later
"""However a header is spoiled, the file gives a recording that can be read, or names its fault."""

import gzip
import logging
import os
import random
import struct
import tarfile
import zipfile
import zlib

import pytest
from container_files import iq_tar, npy, wv, ziq
from gnuradio import gpufft
from gnuradio.gpufft._base import InputError, OptionError
from gnuradio.gpufft.io._stamps import make_stamps
from recorder_files import NOON, blue, blue_keyword, record_meta, sdriq, sigmf_archive, stamp
from recording_files import metadata, noise

ROUNDS = int(os.environ.get("GPUFFT_FUZZ_ROUNDS", 600))
SAMPLES = noise(8)
EXTREMES = [b"\0" * 8, b"\xff" * 8, b"\x7f" + b"\xff" * 7, b"\x80\0\0\0", b"-1", b"9" * 11]
EXTREMES += [
    struct.pack(order + "d", each)
    for order in "<>"
    for each in (float("nan"), float("inf"), -1, 5e-324, 1e300, 2.0**63)
]


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        # Most of a header's zeros mean nothing.
        places = [rng.randrange(len(content) or 1) for _ in range(4)]
        at = next((each for each in places if any(content[each : each + 4])), places[0])
        extreme = rng.choice(EXTREMES)
        count, new = rng.choice(
            [(1, rng.randbytes(1)), (1, bytes([rng.randrange(14)])), (len(extreme), extreme)] * 3
            + [(len(content), b""), (rng.randrange(9), rng.randbytes(rng.randrange(9)))]
        )
        content[at : at + count] = new
    return bytes(content)


def with_sdriq_checksum(content):
    return content[:28] + struct.pack("<I", zlib.crc32(content[:28])) + content[32:]


def with_tar_checksums(content):
    content = bytearray(content)
    for at in range(0, len(content) - 511, 512):
        if content[at + 257 : at + 262] == b"ustar":
            content[at + 148 : at + 156] = b" " * 8
            content[at + 148 : at + 155] = b"%06o\0" % sum(content[at : at + 512])
    return bytes(content)


def write(path, content):
    path.write_bytes(content)
    return path


def make_blue(folder):
    keywords = blue_keyword(b"RF_FREQ", b"D", struct.pack("<d", 1e8))
    keywords += blue_keyword(b"COL_RF", b"A", b"1e8")
    return write(folder / "a", blue(SAMPLES, keywords, b"TC_PREC=1e-7\0"))


def make_portapack(folder):
    write(folder / "a.C16", bytes(SAMPLES))
    return write(folder / "a.TXT", b"center_frequency=433920000\r\nsample_rate=500000\r\n")


def make_meta(folder, detached=False):
    tags = [(0, "rx_time", stamp(NOON)), (3, "rx_freq", 1e8), (6, "rx_time", stamp(NOON + 1))]
    record_meta(folder / "a", SAMPLES, tags, detached=detached, extra={"a": (1j, ["b", None])})
    return folder / ("a.hdr" if detached else "a")


def make_archive(name, **options):
    return lambda folder: sigmf_archive(folder / name, SAMPLES, metadata(), **options)


def make_tar(folder):
    """With extended headers, and under a name that suits it whether it is compressed or not."""
    path = sigmf_archive(folder / "a.sigmf", SAMPLES, metadata(), pax_headers={"mtime": "1.5"})
    return write(path, path.read_bytes().rstrip(b"\0") + bytes(2 * tarfile.BLOCKSIZE))


# How each is made, and what is done to it after it is spoiled, so that checksums do not hide it.
KINDS = {
    "sdriq": (lambda folder: write(folder / "a.sdriq", sdriq(SAMPLES)), with_sdriq_checksum),
    "portapack": (make_portapack, bytes),
    "blue": (make_blue, bytes),
    "wv": (lambda folder: write(folder / "a", wv(bytes(SAMPLES))), bytes),
    "ziq": (lambda folder: write(folder / "a", ziq(bytes(SAMPLES))), bytes),
    "iq.tar": (lambda folder: write(folder / "a", iq_tar(bytes(SAMPLES))), with_tar_checksums),
    "npy": (lambda folder: write(folder / "a_1M_250k", npy(SAMPLES)), bytes),
    "inline": (make_meta, bytes),
    "detached": (lambda folder: make_meta(folder, True), bytes),
    "tar": (make_tar, with_tar_checksums),
    "tar in gz": (make_tar, lambda content: gzip.compress(with_tar_checksums(content), 1)),
    "gz": (make_archive("a.sigmf.gz"), bytes),
    "xz": (make_archive("a.sigmf.xz"), bytes),
    "zip": (make_archive("a.sigmf.zip"), bytes),
    "stored zip": (make_archive("a.sigmf.zip", method=zipfile.ZIP_STORED), bytes),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_spoiled_file_is_read_or_refused(tmp_path, caplog, kind):
    caplog.set_level(logging.ERROR)
    make, finish = KINDS[kind]
    path, rng, opened = make(tmp_path), random.Random(kind), 0
    content = path.read_bytes()
    for _ in range(ROUNDS):
        # Some file systems go to the disk when a file is written over.
        path.unlink()
        path.write_bytes(finish(mutated(content, rng)))
        try:
            recording = gpufft.open_recording(path)
        except (InputError, OptionError):
            continue
        except FileNotFoundError as error:
            assert kind == "blue" and "a.det" in str(error)
            continue
        with recording:
            opened += 1
            assert len(recording.read()) == recording.samples > 0
            starts = [each.sample_start for each in recording.captures]
            assert starts[0] == 0 and starts == sorted(starts) and starts[-1] < recording.samples
            assert 1e-3 <= recording.sample_rate <= 1e12
            for each in make_stamps(recording.captures, recording.sample_rate, False):
                assert abs(each.center_freq or 0) <= 1e12 and 0 <= sum(each.time) < 1e12
    assert 0 < opened < ROUNDS
