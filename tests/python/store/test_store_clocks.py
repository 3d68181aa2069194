# SPDX-License-Identifier: GPL-3.0-or-later
"""A store whose dates do not rise, since a clock was wrong and has been set."""

import numpy as np
import pytest
from gnuradio import gpufft
from gnuradio.gpufft._store import merging
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from stores import START, assert_whole, made_events, made_readings, make_store, spectra_batch

DAY_S = 86400


def written(path, starts_s, one_sink, max_bytes):
    """300 s from each start, in batches that straddle the steps. Gives the events' times."""
    times = START + np.add.outer(starts_s, np.arange(300.0)).ravel()
    events, writer = [], None
    for sink in [times] if one_sink else np.split(times, len(starts_s)):
        writer = Writer(path, 1.0, max_bytes, "", {})
        for part in np.array_split(sink, 13 * len(sink) // 300 + 1):
            batch = spectra_batch(part, 1.0, np.zeros((len(part), 3, 16)))
            batch.events = made_events(np.add.outer(part, np.arange(16) / 16).ravel(), 1e8)
            batch.readings = made_readings([(at, 1, 1e8, 1e3, -60, 0.5) for at in part])
            events += batch.events["time"].tolist()
            writer.write(batch)
        writer.write(Batch(stopped=True))
    assert writer.failure == ""
    return events


@pytest.mark.parametrize("one_sink", [False, True])
@pytest.mark.parametrize(
    "starts_s",
    [
        (DAY_S, DAY_S + 300, 0, 300),
        (0, DAY_S, 600, 900),
        (0, 300, -START, 900),
        (900, 600, 300, 0),
        (0, 0, 0, 0),
    ],
)
def test_the_cap_drops_what_was_written_first(tmp_path, starts_s, one_sink):
    path = tmp_path / "s.db"
    events = written(path, starts_s, one_sink, 1_000_000)
    assert 900_000 < path.stat().st_size <= 1_000_000
    with gpufft.open_store(path) as store:
        kept, last_s = np.sort(store.events(), order="id").time.tolist(), START + starts_s[-1]
        assert len(events) * 0.45 < len(kept) < len(events) * 3 / 4
        if len(set(starts_s)) > 1 or not one_sink:
            assert kept == events[-len(kept) :]
        assert store.latest() == last_s + 300
        assert np.isfinite(store.spectra(last_s, last_s + 300).max).all()
        assert store.occupancy(last_s, last_s + 300, interval=60).observed_s.min() >= 60
        assert store.usage().dropped_before == store.extent().since
    assert_whole(path)


def test_two_sinks_at_once_share_the_cap_whatever_their_clocks(tmp_path):
    writers = {at: Writer(tmp_path / "s.db", 1.0, 1_000_000, "", {}) for at in (DAY_S, 0)}
    for offsets in np.split(np.arange(600.0), 60):
        for at, writer in writers.items():
            batch = spectra_batch(START + at + offsets, 1.0, np.zeros((10, 3, 16)))
            batch.events = made_events(np.repeat(START + at + offsets, 16), 1e8)
            writer.write(batch)
    with gpufft.open_store(tmp_path / "s.db") as store:
        (first, first_end), (second, second_end) = store.coverage() - START
    assert (first_end, second_end) == (600, DAY_S + 600)
    assert 100 < first < 500 and first == pytest.approx(second - DAY_S, abs=100)


def test_a_step_back_begins_a_run_and_is_noted(tmp_path):
    written(tmp_path / "s.db", (DAY_S, 0), True, 0)
    with gpufft.open_store(tmp_path / "s.db") as store:
        events, (note,) = store.events(), store.notes()
        assert (events.run == np.where(events.time < START + DAY_S, 2, 1)).all()
        assert all(each.ended for each in store.runs()) and "went back by 24.08 h" in note.text
        assert (store.latest(), store.extent().until) == (START + 300, START + DAY_S + 300)


def test_new_channels_keep_their_minutes_though_old_ones_lie_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "_KEPT_READINGS", 10)
    for start in (START + DAY_S, START):
        make_store(tmp_path / "s.db", 600, start=start, row_s=10, bins=8, channels=[(1e8, 1e3)])
    with gpufft.open_store(tmp_path / "s.db") as store:
        minutes = store.occupancy(None, START + 600, interval=60)
        assert minutes.observed_s.tolist() == [60] * 10
        assert store.occupancy().observed_s.tolist() == [600, 600]
