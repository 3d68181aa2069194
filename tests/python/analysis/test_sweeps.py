# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings of many tunings: their log, as heatmap.py needs it, and their figure."""

from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
import pytest
from gnuradio import gpufft
from recording_files import metadata, noise, tone, write_sigmf

RATE = 12_000
SIZE = 64
SIGNAL_HZ = 1e6 + 4_700


def record(folder, offsets_hz, dwell_s, every_s=None):
    """One tone, which lies where neighbouring tunings meet."""
    count = round(dwell_s * RATE)
    samples, captures = noise(count * len(offsets_hz)), []
    for index, center_hz in enumerate(1e6 + np.array(offsets_hz)):
        if abs(SIGNAL_HZ - center_hz) < RATE / 2:
            samples[index * count :][:count] += tone(count, (SIGNAL_HZ - center_hz) / RATE)
        time = datetime(2025, 1, 1) + timedelta(seconds=index * (every_s or dwell_s))
        captures.append(
            {"sample_start": index * count, "frequency": center_hz, "datetime": time.isoformat()}
        )
    return write_sigmf(folder, samples, metadata(captures=captures, sample_rate=RATE))


def logged(path):
    """The lines under each stamp, each as its two edges, its step and its levels."""
    gpufft.analyze(path, fft_size=SIZE, csv=path.with_name("log.csv"))
    lines = [line.split(", ") for line in path.with_name("log.csv").read_text().splitlines()]
    return [
        [(int(each[2]), int(each[3]), float(each[4]), np.array(each[6:], float)) for each in some]
        for _, some in groupby(lines, lambda each: each[:2])
    ]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (0, 2, 1, 3)], ids=str)
@pytest.mark.parametrize("step_hz", [12_000, 9_001, 3_000])
@pytest.mark.parametrize(("dwell_s", "every_s"), [(0.4, None), (1, None), (2.5, None), (0.1, 5)])
def test_each_sweep_ascends_under_one_stamp_with_no_overlap(
    tmp_path, order, step_hz, dwell_s, every_s
):
    offsets_hz = [index * step_hz for index in order * 3 + order[:2]]
    *sweeps, cut_short = logged(record(tmp_path, offsets_hz, dwell_s, every_s))
    assert [len(each) for each in (*sweeps, cut_short)] == [4, 4, 4, 2]
    axes = [line[:3] for line in sweeps[0]]
    assert {line[:3] for line in cut_short} < set(axes)
    assert (axes[0][0], axes[-1][1]) == (1e6 - RATE / 2, 1e6 + 3 * step_hz + RATE / 2)
    for below, above in zip(axes, axes[1:]):
        assert 0 <= above[0] - below[1] <= RATE / SIZE
    for lines in sweeps:
        assert [line[:3] for line in lines] == axes
        freq_hz = np.concatenate([np.arange(low, high - 1, step) for low, high, step, _ in lines])
        levels = np.concatenate([line[3] for line in lines])
        assert len(freq_hz) == len(levels)
        assert freq_hz[levels.argmax()] == pytest.approx(SIGNAL_HZ, abs=RATE / SIZE)


@pytest.mark.parametrize(
    ("offsets_hz", "dwell_s"),
    [([0, 3000], 3), (range(0, 200, 50), 3), (range(0, 2400, 50), 0.25)],
    ids=["one retune", "a slow drift", "a quick drift"],
)
def test_retunes_that_are_no_sweep_keep_whole_lines_and_a_stamp_a_second(
    tmp_path, offsets_hz, dwell_s
):
    stamps = logged(record(tmp_path, offsets_hz, dwell_s))
    assert len(stamps) >= len(offsets_hz) * dwell_s - 1
    assert {len(line[3]) for lines in stamps for line in lines} == {SIZE}


@pytest.mark.parametrize("step_hz", [RATE, 1000 * RATE])
def test_a_figure_of_hundreds_of_tunings_has_few_points_and_keeps_the_peak(tmp_path, step_hz):
    pytest.importorskip("matplotlib")
    found = gpufft.analyze(record(tmp_path, np.arange(300) * step_hz, 0.1), fft_size=1024)
    lines = [line for axes in gpufft.analysis.draw(found).axes for line in axes.lines]
    assert sum(len(line.get_ydata()) for line in lines) < 40_000 < len(found.max)
    assert np.nanmax(lines[0].get_ydata()) == np.float32(found.max.max())
