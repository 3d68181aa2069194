# SPDX-License-Identifier: GPL-3.0-or-later
"""Stores of any length, made quickly by the store's own writer."""

import sqlite3
from contextlib import closing

import numpy as np
from gnuradio.gpufft._store.batch import EVENT, READING, SPECTRUM, Batch
from gnuradio.gpufft._store.writer import Writer

START = 1_767_225_600.0  # The first moment of 2026.
LOW_HZ = 100e6
BIN_HZ = 1e3
FLOOR_DB = -90.0


def made_readings(rows):
    """From each one's time, duration, centre, width, power and occupancy."""
    readings = np.zeros(len(rows), READING)
    readings[["time", "duration_s", "center_hz", "width_hz", "power", "occupancy"]] = rows
    return readings


def spectra_batch(times, length_s, levels, low_hz=LOW_HZ, bin_hz=BIN_HZ):
    """`levels` are by spectrum, trace and bin."""
    facts = [
        (at, at + length_s, length_s, low_hz + bin_hz / 2, bin_hz, bin_hz, np.nan) for at in times
    ]
    return Batch(np.array(facts, SPECTRUM), np.asarray(levels, np.float32).ravel())


def made_events(times, peak_hz, level=-40.0, duration_s=0.01, width_hz=4e3):
    events = np.zeros(len(times), EVENT)
    events["time"], events["duration_s"] = times, duration_s
    events["sample_start"], events["sample_count"] = (events["time"] - START) * 1e6, 10_000
    events["peak_freq_hz"], events["occupied_bandwidth_hz"] = peak_hz, width_hz
    events["freq_lower_hz"] = events["peak_freq_hz"] - width_hz / 2
    events["freq_upper_hz"] = events["peak_freq_hz"] + width_hz / 2
    events["level"] = events["power"] = level
    events["snr_db"] = events["level"] - FLOOR_DB
    return events


def second(index):
    batch = spectra_batch([START + index], 1.0, np.zeros((1, 3, 4096)))
    batch.events = made_events([START + index], 1e8)
    return batch


def assert_whole(path):
    with closing(sqlite3.connect(path)) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert sql.execute("PRAGMA foreign_key_check").fetchall() == []


def seconds_in(path):
    """Which of second()'s a store holds, by plain SQL. It must be whole."""
    assert_whole(path)
    with closing(sqlite3.connect(path)) as sql:
        return [at - START for (at,) in sql.execute("SELECT time FROM events ORDER BY time")]


def make_store(
    path,
    seconds=120,
    *,
    bins=256,
    start=START,
    row_s=1.0,
    events=50,
    gaps=(),
    channels=(),
    name="roof",
    settings=None,
    notes=(),
    max_bytes=0,
    stopped=True,
):
    """Noise, a carrier at -50 dBFS in bin `bins // 4`, and events that also show in the max.

    `gaps` are pairs of seconds from `start`. Each of `channels` is busy a quarter of the time.
    Gives the events.
    """
    rng = np.random.default_rng(1)
    writer = Writer(path, min(row_s, 1.0), max_bytes, name, settings or {})
    offsets = np.arange(0, seconds, row_s)
    for first, end in gaps:
        offsets = offsets[(offsets + row_s <= first) | (offsets >= end)]
    rows, columns = (
        np.sort(rng.integers(len(offsets), size=events)),
        rng.integers(bins, size=events),
    )
    found = made_events(
        start + offsets[rows] + rng.uniform(0, row_s / 2, events),
        LOW_HZ + BIN_HZ * (columns + 0.5),
        rng.uniform(-75, -30, events),
    )
    for first in range(0, len(offsets), 64):
        times = start + offsets[first : first + 64]
        levels = np.zeros((len(times), 3, bins), np.float32)
        levels[:, :2] = FLOOR_DB + rng.normal(0, 0.5, (len(times), 1, bins)) + [[0], [8]]
        levels[:, :, bins // 4] = -50, -50, 1
        own = (rows >= first) & (rows < first + 64)
        np.maximum.at(levels, (rows[own] - first, 1, columns[own]), found["level"][own])
        batch = spectra_batch(times, row_s, levels)
        batch.events = found[own]
        readings = [(at, row_s, *channel, -60, 0.25) for at in times for channel in channels]
        batch.readings = made_readings(readings) if readings else batch.readings
        writer.write(batch)
    for text in notes:
        writer.note(text)
    writer.write(Batch(stopped=stopped))
    assert not writer.failure
    return found
