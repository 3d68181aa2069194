# SPDX-License-Identifier: GPL-3.0-or-later
"""How the display merges rows. None of this needs Qt."""

from dataclasses import replace

import numpy as np
import pytest
from gnuradio.gpufft._base import Band
from gnuradio.gpufft._qt.history import WATERFALL_COLUMNS, WATERFALL_LINES, History, Row

BAND = Band(0.0, 1e6)
# A row for each millisecond.
FIRST = Row(BAND, "dBFS", 5e5, 1e3, 1e6, sample_start=0, sample_step=1000, time_s=None)


def noise(rows, bins=32, seed=0):
    return np.random.default_rng(seed).normal(-90, 2, (rows, bins)).astype(np.float32)


def test_rows_between_two_pictures_keep_their_peaks_and_dips():
    rows, history = noise(300), History(10.0)
    for start in range(0, 300, 7):
        part = rows[start : start + 7]
        history.add(FIRST.after(start), {"mean": part, "min": part - 9})
    np.testing.assert_array_equal(history.take().live["mean"], rows.max(axis=0))
    np.testing.assert_array_equal(history.take().live["min"], rows.min(axis=0) - 9)

    history.add(FIRST.after(300), {"mean": rows[:1], "min": rows[:1]})
    picture = history.take()
    np.testing.assert_array_equal(picture.live["mean"], rows[0])
    np.testing.assert_array_equal(picture.holds["max hold"], rows.max(axis=0))
    np.testing.assert_array_equal(picture.holds["min hold"], rows.min(axis=0) - 9)


def test_holds_start_again_when_cleared_and_at_a_retune():
    rows, history = noise(1), History(10.0)
    history.add(FIRST, {"mean": rows + 50})
    history.clear_holds()
    history.add(FIRST.after(1), {"mean": rows + 20})
    np.testing.assert_array_equal(history.take().holds["max hold"], rows[0] + 20)

    history.add(replace(FIRST.after(2), band=Band(5e6, 6e6)), {"mean": rows})
    picture = history.take()
    np.testing.assert_array_equal(picture.holds["max hold"], rows[0])
    assert [line.band for line in picture.lines] == [BAND, Band(5e6, 6e6)]


@pytest.mark.parametrize("rows_a_call", [1, 97, 3000])
def test_the_waterfall_is_bounded_and_shows_one_row_among_thousands(rows_a_call):
    rows, history = noise(3000), History(2.0)
    rows[2345, 7] = -20
    for start in range(0, len(rows), rows_a_call):
        history.add(FIRST.after(start), {"mean": rows[start : start + rows_a_call]})

    lines = history.take().lines
    assert WATERFALL_LINES <= len(lines) <= WATERFALL_LINES + 2
    assert lines[-1].end_s == pytest.approx(3.0)
    (lit,) = (line for line in lines if line.levels.max() == -20)
    assert lit.sample_start <= 2345000 < lit.sample_end
    assert lit.start_s == pytest.approx(lit.sample_start / 1e6)


def test_a_long_row_is_reduced_with_its_peak():
    rows, history = noise(1, 1 << 18), History(1.0)
    rows[0, -1] = -20
    history.add(FIRST, {"mean": rows})
    (line,) = history.take().lines
    assert (len(line.levels), line.levels[-1]) == (WATERFALL_COLUMNS, -20)


def test_time_lost_in_an_overflow_is_a_gap():
    history = History(10.0)
    history.add(replace(FIRST, time_s=100.0), {"mean": noise(5)})
    history.add(replace(FIRST.after(5), time_s=103.0), {"mean": noise(5)})
    assert [line.start_s for line in history.take().lines] == pytest.approx([0, 3])


def test_a_new_stream_starts_a_new_picture():
    history = History(10.0)
    history.add(FIRST, {"mean": noise(100) + 50})
    history.add(FIRST, {"mean": noise(1)})
    picture = history.take()
    assert (len(picture.lines), picture.elapsed_s) == (1, pytest.approx(0.001))
    assert picture.holds["max hold"].max() < -80
