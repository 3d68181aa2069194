# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever a container is called, and whatever format is given, its header is never samples."""

import bz2
import gzip
import json
import os
from contextlib import contextmanager

import numpy as np
import pytest
from container_files import iq_tar, npy, saved, tar, wv, ziq
from gnuradio import gpufft
from packets import context, stream_of, values
from recording_files import SIGMF_TYPES, metadata, random_samples, read
from scipy.io import savemat

PAIRS = values(6).reshape(-1, 2).astype("<i2")
DATA, X = PAIRS.tobytes(), (PAIRS @ [1, 1j] / 32768).astype(np.complex64)
HDF5 = b"\x89HDF\r\n\x1a\n" + DATA


@pytest.fixture
def write(tmp_path):
    def write(content, name="take.cf32"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


SIGMF = {"a.sigmf-meta": json.dumps(metadata("ci16_le")).encode(), "a.sigmf-data": DATA}
READ = {
    "wv": (wv(DATA), 2.5e6, None),
    "ziq": (ziq(DATA), 2.5e6, None),
    "ziq of floats": (ziq(X.tobytes(), 32), 2.5e6, None),
    "iq.tar": (iq_tar(DATA), 2.5e6, 9e8),
    "iq.tar of floats": (iq_tar(X.tobytes(), "float32"), 2.5e6, 9e8),
    "iq.tar.gz": (gzip.compress(iq_tar(DATA)), 2.5e6, 9e8),
    "vita 49": (b"".join([*stream_of(values(6)), context()]), 1e6, 1950e6),
    "one packet": (b"".join([context(), *stream_of([PAIRS])]), 1e6, 1950e6),
}


@pytest.mark.parametrize("kind", READ)
def test_a_container_is_read_by_its_contents(write, kind):
    content, rate, center = READ[kind]
    for name, format in ("take", None), ("take.cu8", None), ("take.bin", "cs16"), ("a.ziq", "cf32"):
        recording, got = read(write(content, name), format=format)
        np.testing.assert_array_equal(got, X)
        assert (recording.sample_rate, recording.center_freq) == (rate, center)


def test_a_sigmf_archive_is_read_under_any_name(write):
    np.testing.assert_array_equal(read(write(tar(SIGMF)))[1], X)


def test_the_channels_of_an_iq_tar_take_turns(write):
    np.testing.assert_array_equal(read(write(iq_tar(DATA, channels=2)), channel=1)[1], X[1::2])


@pytest.mark.parametrize(
    ("array", "keywords", "expected"),
    [
        (X, {}, X),
        (X, {"format": "cs16"}, X),
        (X.astype(">c16"), {"format": "cf32"}, X),
        (X[None], {}, X),
        (X[:, None], {}, X),
        (X.real.copy(), {}, X.real),
        (X.view(np.float32), {"format": "cf32"}, X),
        (PAIRS, {}, X),
        (PAIRS, {"channel": 1}, X.imag),
        (PAIRS.T, {}, X),
        (PAIRS.ravel(), {"format": "cs16"}, X),
        (np.c_[X, 2 * X, 3 * X], {"channel": 1}, 2 * X),
        (np.array([X, 2 * X, 3 * X]), {"channel": 1}, 2 * X),
    ],
)
def test_npy_is_read_as_numpy_reads_it(write, array, keywords, expected):
    np.testing.assert_array_equal(read(write(npy(array)), sample_rate=1, **keywords)[1], expected)


@pytest.mark.parametrize(
    ("array", "advice"), [(PAIRS.ravel(), "format='cs16'"), (PAIRS.T.copy(), "two real rows")]
)
def test_an_npy_that_could_be_iq_or_not_is_no_guess(write, array, advice):
    with pytest.raises(ValueError, match=advice):
        read(write(npy(array)), sample_rate=1)


REFUSED = [
    (HDF5, "HDF5"),
    (bytes(512) + HDF5, "HDF5"),
    (saved(savemat, {"x": X}), "MATLAB"),
    (saved(savemat, {"x": X}, format="4"), "MATLAB"),
    (saved(np.savez, x=X), "npz"),
    (saved(np.savetxt, PAIRS / 3, delimiter=";", header="I;Q", newline="\r\n"), "CSV"),
    (npy(np.array([{}])), "npy"),
    (npy(X)[:-9], "npy"),
    (npy(X.reshape(2, 3, -1)), r"npy file of complex64 and shape \(2, 3, 96\)"),
    (ziq(DATA, 8, compressed=True), r"ziq .* `tail -c \+25 FILE \| zstd -dc`.*cs8.*2500000"),
    (b"ZIQ2" + DATA, "ziq2"),
    (wv(DATA).replace(b"{WAVE", b"{WWAVE"), "wv"),
    (iq_tar(DATA, "float32", "polar"), "iq.tar archive holds 'polar'"),
    (tar({"a.cs16": DATA}), "tar archive"),
    (gzip.compress(DATA), "compressed"),
    (bz2.compress(DATA), "bzip2"),
    (b"fLaC" + DATA, "FLAC"),
]


@pytest.mark.parametrize(("content", "named"), REFUSED, ids=[named for _, named in REFUSED])
def test_any_other_is_refused_by_name(write, content, named):
    for format in None, "cf32":
        with pytest.raises(ValueError, match=named):
            read(write(content, "take.bin"), format=format, sample_rate=1)


@contextmanager
def piped(content):
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", 0) as into:
        into.write(content[:4000])
        yield f"/dev/fd/{reading}", pipe


@pytest.mark.parametrize(
    ("content", "named"), [(npy(X), "npy"), (READ["vita 49"][0], "VITA 49")], ids=["npy", "vita 49"]
)
def test_a_container_in_a_pipe_is_refused(content, named):
    with piped(content) as (path, _), pytest.raises(ValueError, match=f"{named}.*name its file"):
        gpufft.open_recording(path, format="cf32", sample_rate=1)


def test_the_look_into_a_pipe_takes_nothing_from_it():
    with piped(DATA) as (path, pipe):
        gpufft.open_recording(path, format="cs16", sample_rate=1).close()
        assert pipe.read(len(DATA)) == DATA


def test_raw_samples_are_taken_for_no_container(write):
    rng = np.random.default_rng(0)
    contents = [random_samples(each, 3000)[0] for each in SIGMF_TYPES]
    contents += [bytes([value]) * 300_001 for value in (0, 1, 10, 16, 24, 48)]
    for level in (0.3, 1, 5, 30) * 15:
        quiet = rng.normal(0, level, 300_000).round()
        contents += [quiet.astype(each).tobytes() for each in ("i1", "<i2", ">i2", "<i4")]
    for content in contents:
        path = write(content, "take.s8")
        with gpufft.open_recording(path, sample_rate=1) as recording:
            assert recording.samples == len(content)
        path.unlink()
