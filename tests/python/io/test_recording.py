# SPDX-License-Identifier: GPL-3.0-or-later
"""open_recording(), as a script uses it."""

import fcntl
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from gnuradio import gpufft
from recording_files import metadata, noise, write_sigmf

SAMPLES = noise(1000)


def test_any_part_reads_as_a_slice_does(tmp_path):
    with gpufft.open_recording(write_sigmf(tmp_path, SAMPLES)) as recording:
        parts = [(0, 1000), (7, 100), (990, 100), (1000, 1), (5000, 1), (3, 0), (np.int64(1), 2)]
        with ThreadPoolExecutor(4) as threads:
            for (start, count), got in zip(parts, threads.map(recording.read, *zip(*parts))):
                assert got.dtype == recording.dtype == np.complex64
                assert np.array_equal(got, SAMPLES[start : start + count])
        for start, count in ((-1, 1), (0, -1)):
            with pytest.raises(ValueError, match="negative"):
                recording.read(start, count)


def test_the_beacon_reads_as_the_sigmf_package_reads_it(recordings):
    path = recordings / "V16-beacon-NB-IoT-uplink.sigmf-meta"
    expected = pytest.importorskip("sigmf").sigmffile.fromfile(str(path)).read_samples(12345, 999)
    with gpufft.open_recording(path) as recording:
        assert np.array_equal(recording.read(12345, 999), expected)
        assert (recording.center_freq, recording.encoding) == (832344126, "SigMF ci16_le")


def test_no_file_stays_open(tmp_path):
    path = write_sigmf(tmp_path, SAMPLES, metadata(sample_rate=None))
    before = os.listdir("/proc/self/fd")
    with pytest.raises(ValueError, match="`sample_rate`") as failure:
        gpufft.open_recording(path)
    with gpufft.open_recording(path, sample_rate=1) as recording:
        pass
    assert failure.traceback and os.listdir("/proc/self/fd") == before
    with pytest.raises(ValueError, match="closed"):
        recording.read()


@pytest.mark.parametrize(
    "time",
    [
        1735689600.5,
        "2025-01-01T00:00:00.5Z",
        datetime(2025, 1, 1, 0, 0, 0, 500000),
        datetime(2025, 1, 1, 2, 0, 0, 500000, timezone(timedelta(hours=2))),
    ],
    ids=str,
)
def test_keywords_take_values_or_text(tmp_path, time):
    path = write_sigmf(tmp_path, SAMPLES)
    with gpufft.open_recording(path, sample_rate="2.4M", center_freq=5, time=time) as recording:
        assert recording.sample_rate == 2.4e6
        assert recording.captures == [gpufft.io.Capture(0, 5, 1735689600.5)]


def test_a_pipe_has_no_length_and_no_positions(monkeypatch):
    monkeypatch.delattr(fcntl, "F_SETPIPE_SZ", raising=False)  # As in Python 3.9.
    reading, writing = os.pipe()
    with gpufft.open_recording(f"/dev/fd/{reading}", format="cu8", sample_rate=1) as recording:
        assert recording.samples is None
        with pytest.raises(ValueError, match="analyze"):
            recording.read(0, 1)
    os.close(reading)
    os.close(writing)
