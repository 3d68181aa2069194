# SPDX-License-Identifier: GPL-3.0-or-later
import sqlite3
from contextlib import closing
from datetime import datetime, timezone

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft._store import merging
from gnuradio.gpufft._store.batch import READING, Batch
from gnuradio.gpufft._store.writer import Writer
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import BIN_HZ, LOW_HZ, START, made_events, make_store, spectra_batch

BINS = 12
SECONDS = 9000


def db(power):
    return 10 * np.log10(power)


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    """A store whose finer steps have mostly gone, and each second's traces. NaN is a gap."""
    rng, path = np.random.default_rng(2), tmp_path_factory.mktemp("aged") / "s.db"
    levels = rng.uniform(-100, -20, (SECONDS, 3, BINS))
    levels[:, 2] = rng.uniform(0, 1, (SECONDS, BINS))
    levels[1000:1700] = levels[8955:8963] = np.nan
    seen = np.flatnonzero(np.isfinite(levels[:, 0, 0]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "_KEPT_BYTES", {1: 0, 10: 500e3, 60: 200e3, 600: 120e3, 3600: 30e3})
        # The first run is killed, and the last is still going.
        for part in np.split(seen, [4321]):
            writer = Writer(path, 1.0, 0, "", {})
            for each in np.array_split(part, 60):
                writer.write(spectra_batch(START + each, 1.0, levels[each]))
    with gpufft.open_store(path) as store:
        yield store, levels


def assert_merged(spectra, line, levels):
    assert spectra.observed_s[line] == np.isfinite(levels[:, 0, 0]).sum()
    if spectra.observed_s[line]:
        assert spectra.mean[line] == pytest.approx(
            db(np.nanmean(10 ** (levels[:, 0] / 10), 0)), abs=0.03
        )
        assert spectra.max[line] == pytest.approx(np.nanmax(levels[:, 1], 0), abs=0.006)
        assert spectra.occupancy[line] == pytest.approx(np.nanmean(levels[:, 2], 0), abs=1e-4)
    else:
        assert np.isnan([spectra.mean[line], spectra.max[line], spectra.occupancy[line]]).all()


@pytest.mark.parametrize(
    "since, lines, line_s",
    [(0, 3, 3600), (3600, 9, 600), (7800, 20, 60), (8700, 10, 30), (8900, 100, 1), (0, 1, 9000)],
)
def test_each_step_counts_every_second_once(aged, since, lines, line_s):
    store, levels = aged
    spectra = store.spectra(START + since, lines=lines)
    assert (spectra.line_s, spectra.time[0], len(spectra.time)) == (line_s, START + since, lines)
    for line in range(lines):
        assert_merged(spectra, line, levels[since + line * line_s :][:line_s])


def test_old_seconds_have_gone_but_their_peaks_and_gaps_stay(aged):
    store, levels = aged
    spectra = store.spectra(START + 900, START + 1800)
    gap = np.isnan(levels[900:1800, 0, 0])
    assert np.array_equal(np.isnan(spectra.max[:, 0]), gap)
    assert np.allclose(spectra.max[~gap], np.nanmax(levels[:3600, 1], 0), atol=0.006)
    assert (store.coverage() - START).tolist() == [[0, 1000], [1700, 8955], [8963, 9000]]
    assert (store.coverage(START + 5, START + 1200) - START).tolist() == [[5, 1000]]
    assert store.extent() == (START, START + SECONDS, LOW_HZ, LOW_HZ + BINS * BIN_HZ)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-2, BINS - 0.1), st.floats(0.05, 20), st.integers(1, 15))
def test_a_range_in_fewer_bins_keeps_the_peaks(aged, low, width, bins):
    store, levels = aged
    high = max(low + width, 0.1)
    band = (LOW_HZ + low * BIN_HZ, LOW_HZ + high * BIN_HZ)
    spectra = store.spectra(START + 8999, None, band, bins=bins, traces=["max"])
    assert spectra.mean is None and len(spectra.freq_hz) <= bins
    edges = (
        np.add.outer(spectra.freq_hz - LOW_HZ, [-spectra.bin_hz / 2, spectra.bin_hz / 2]) / BIN_HZ
    )
    assert edges[0, 0] <= max(low, 0) + 1e-5 and edges[-1, 1] >= min(high, BINS) - 1e-5
    expected = [levels[-1, 1, first:end].max() for first, end in np.rint(edges).astype(int)]
    assert spectra.max[0] == pytest.approx(expected, abs=0.006)


def test_runs_on_different_axes_share_a_grid(tmp_path):
    writer = Writer(tmp_path / "s.db", 1.0, 0, "", {})
    writer.write(spectra_batch([START], 1, [[[-1, -2, -3, -4]] * 2 + [[0] * 4]]))
    writer.write(spectra_batch([START + 1], 2.5, [[[-5, -6]] * 2 + [[1] * 2]], LOW_HZ + 3e3, 2e3))
    with gpufft.open_store(tmp_path / "s.db") as store:
        spectra = store.spectra()
    nan = np.nan
    expected = [[-1, -2, -3, -4, nan, nan, nan], *[[nan, nan, nan, -5, -5, -6, -6]] * 3]
    assert spectra.max == pytest.approx(np.array(expected), nan_ok=True)


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    rng, path = np.random.default_rng(3), tmp_path_factory.mktemp("busy") / "s.db"
    events = made_events(
        START + rng.uniform(0, 100, 500),
        rng.uniform(1e8, 1.01e8, 500),
        rng.uniform(-80, -20, 500),
        rng.exponential(2, 500),
    )
    Writer(path, 1.0, 0, "", {}).write(Batch(events=events, stopped=True))
    with gpufft.open_store(path) as store:
        yield store, events


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-5, 110), st.floats(0.01, 50), st.floats(0, 1e6), st.integers(0, 20))
def test_events_are_those_that_touch_the_span_and_the_range(busy, since, length, low, offset):
    store, events = busy
    window = (START + since, START + since + length, (1e8 + low, 1e8 + low + 3e5))
    expected = events[
        (events["time"] + events["duration_s"] > window[0])
        & (events["time"] < window[1])
        & (events["freq_upper_hz"] >= window[2][0])
        & (events["freq_lower_hz"] <= window[2][1])
    ]
    assert store.count_events(*window) == len(expected)
    for order, key in (
        ("time", expected["time"]),
        ("newest", -expected["time"]),
        ("level", -expected["level"]),
    ):
        found = store.events(*window, order=order, limit=10, offset=offset)
        assert found.time.tolist() == expected["time"][np.argsort(key)][offset:][:10].tolist()


def test_times_may_be_text_or_datetimes(busy):
    store, _ = busy
    until = datetime.fromtimestamp(START + 60, timezone.utc)
    count = store.count_events("2026-01-01T00:00:30Z", until, "100M:100.5M")
    assert 0 < count == store.count_events(START + 30, START + 60, (100e6, 100.5e6))


def test_occupancy_counts_only_observed_time(aged):
    store, levels = aged
    table = store.occupancy(channels=[(LOW_HZ + 3e3, 2e3), (LOW_HZ + 12e3, 8e3)])
    assert (table.time - START).tolist() == [0, 3600, 7200]
    assert table.observed_s.tolist() == [2900, 3600, 1792]
    for row, hour in zip(table, np.split(levels[:, :, 2:4], [3600, 7200])):
        assert row.occupancy == pytest.approx(np.nanmean(hour[:, 2], 0).max(), abs=1e-4)
        power = np.nanmean(10 ** (hour[:, 0] / 10), 0).sum()
        assert row.power == pytest.approx(db(power), abs=0.03)
    assert len(store.occupancy()) == 0
    later = store.occupancy(START + 7300, channels=[(LOW_HZ + 3e3, 2e3)])
    assert later.tolist() == table[2:].tolist()


def test_measured_channels_merge_by_power_and_time_from_minutes_into_hours(tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "_KEPT_READINGS", 30)
    rng, writer = np.random.default_rng(4), Writer(tmp_path / "s.db", 1.0, 0, "", {})
    readings = np.zeros(720, READING)
    readings["time"], readings["duration_s"] = START + 10 * np.arange(720), rng.uniform(1, 10, 720)
    readings["center_hz"], readings["width_hz"] = 1e8, 25e3
    readings["power"], readings["occupancy"] = rng.uniform(-90, -30, 720), rng.uniform(0, 1, 720)
    for part in np.split(readings, 90):
        writer.write(Batch(readings=part))
    with gpufft.open_store(tmp_path / "s.db") as store:
        hours, minutes = store.occupancy(), store.occupancy(interval="1min")
    assert len(minutes) == 32
    for row, part in zip([*hours, minutes[-1]], [*np.split(readings, 2), readings[-6:]]):
        seconds = part["duration_s"]
        assert (row.time, row.observed_s) == pytest.approx((part["time"][0], seconds.sum()), 1e-12)
        assert row.power == pytest.approx(
            db(np.average(10 ** (part["power"] / 10), weights=seconds))
        )
        assert row.occupancy == pytest.approx(np.average(part["occupancy"], weights=seconds))


def test_a_measured_channel_is_not_estimated_too(tmp_path):
    carrier, other = (LOW_HZ + 64.5e3, 3e3), (LOW_HZ + 64e3, 8e3)
    make_store(tmp_path / "s.db", channels=[carrier])
    with gpufft.open_store(tmp_path / "s.db") as store:
        table = store.occupancy(channels=[carrier, other])
    assert table[["center_hz", "occupancy"]].tolist() == [(other[0], 1), (carrier[0], 0.25)]


def test_plain_sql_reads_it(tmp_path):
    events = make_store(tmp_path / "s.db", gaps=[(30, 50)])
    with closing(sqlite3.connect(tmp_path / "s.db")) as sql:
        assert sql.execute("SELECT max(level) FROM events").fetchone() == (events["level"].max(),)
        query = (
            "SELECT observed_s, mean FROM spectra JOIN levels ON spectrum = id WHERE parent IS NULL"
        )
        ((observed_s, mean),) = sql.execute(query)
    assert (observed_s, np.frombuffer(mean, "<i2")[64]) == (100, -5000)


def test_an_empty_store_gives_empty_answers(tmp_path):
    gpufft.store_sink(8, tmp_path / "s.db")
    with gpufft.open_store(tmp_path / "s.db") as store:
        assert (store.extent(), store.runs(), store.notes()) == (None, [], [])
        assert store.spectra().mean.shape == (0, 0) and store.coverage().shape == (0, 2)
        assert len(store.events()) == len(store.occupancy(channels="100M:25k")) == 0
    with pytest.raises(ValueError, match="is closed"):
        store.events()


@pytest.mark.parametrize(
    "method, keywords, words",
    [
        ("spectra", {"since": START + 5, "until": START}, "`since` must be before `until`"),
        ("spectra", {"traces": "max"}, "must be a list"),
        ("spectra", {"since": 0, "lines": 10**8}, "give fewer `lines`"),
        ("events", {"range": (2, 1)}, "lower frequency first"),
        ("events", {"order": "id; DROP TABLE events"}, "must be one of"),
        ("events", {"since": "yesterday"}, "is not a time"),
        ("occupancy", {"interval": 90}, "whole minutes"),
    ],
)
def test_a_bad_argument_is_named(aged, method, keywords, words):
    with pytest.raises(ValueError, match=words):
        getattr(aged[0], method)(**keywords)
