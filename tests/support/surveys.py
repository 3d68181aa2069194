# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings to survey, a Dask cluster to do it, and what a store then says."""

from contextlib import contextmanager

import numpy as np
import pytest
from command_runner import gpufft, strict_json
from recording_files import metadata, noise, write_sigmf

RATE = 100_000
DATE, DATE_S = "2021-03-04T05:06:07Z", 1614834367


@contextmanager
def dask_cluster():
    """The address of a scheduler with two worker processes."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=0,
    ) as cluster:
        yield cluster.scheduler_address


def scene(seconds, tones, seed=0):
    """Noise, with tones of a start, a length, an offset and an amplitude."""
    samples = noise(round(seconds * RATE), seed)
    for start_s, length_s, offset_hz, level in tones:
        index = np.arange(
            round(start_s * RATE), min(round((start_s + length_s) * RATE), len(samples))
        )
        samples[index] += level * np.exp(2j * np.pi * offset_hz / RATE * index)
    return samples


def short_scene(seed, bursts=3):
    return scene(
        1, [(0.1 + 0.2 * each, 0.05, 7e3 * each - 2e4, 0.1) for each in range(bursts)], seed
    )


def write_take(folder, stem, samples, *later, date=DATE, center_hz=1e8):
    first = {"sample_start": 0, "frequency": center_hz} | ({"datetime": date} if date else {})
    meta = metadata(captures=[first, *later], sample_rate=RATE)
    return write_sigmf(folder, samples.tobytes(), meta, stem)


def report(store, *arguments):
    outcome = gpufft("report", store, "--json", *arguments)
    assert outcome.status == 0, outcome.err
    return strict_json(outcome.out)


def bursts_by_name(store):
    found = report(store)
    return {
        run["name"]: sorted(
            (each for each in found["bursts"] if each["run"] == run["id"]),
            key=lambda each: (each["sample_start"], each["freq_lower_hz"]),
        )
        for run in found["runs"]
    }
