# SPDX-License-Identifier: GPL-3.0-or-later
"""spectrum_stitcher between a monitor and the blocks that take rows."""

import numpy as np
import pmt
import pytest
from bursts import add_detector
from gnuradio import blocks, gpufft, gr
from graphs import Capture, feed, run, tag
from monitoring import frame_powers, linear
from radios import simulated

RATE, SIZE, DWELL = 1.024e6, 256, 1024
LOW, HIGH = 100e6, 102.048e6
CENTERS = LOW + 256e3 * np.arange(9)
DATE = 1_700_000_000


def add_sweep(graph, visits, trace="mean", device="cpu", call_items=None, **options):
    """Each visit is a centre and its samples, and starts 10 ms after the one before."""
    tags = []
    for index, (center_hz, _) in enumerate(visits):
        stamp = pmt.make_tuple(pmt.from_uint64(DATE), pmt.from_double(index / 100))
        tags += [tag(index * DWELL, "rx_freq", center_hz), tag(index * DWELL, "rx_time", stamp)]
    monitor = gpufft.spectrum_monitor(SIZE, RATE, traces=[trace], average=3, device=device)
    stitcher = gpufft.spectrum_stitcher(SIZE, LOW - 2e3, HIGH - 2e3, **options)
    samples = np.concatenate([each for _, each in visits]).astype(np.complex64)
    feed(graph, samples, monitor, tags, call_items)
    graph.connect(monitor, stitcher)
    return stitcher


def stitched(*arguments, **options):
    graph = gr.top_block()
    stitcher = add_sweep(graph, *arguments, **options)
    capture = Capture(graph, stitcher, np.float32, tags=True)
    run(graph)
    assert stitcher.error() == ""
    return stitcher, capture


def noise_visits(sweeps):
    rng = np.random.default_rng(0)
    return [(hz, rng.normal(size=(DWELL, 2)) @ [1, 1j]) for hz in np.tile(CENTERS, sweeps)]


@pytest.mark.parametrize(("trace", "reduce"), [("mean", np.mean), ("max", np.max), ("min", np.min)])
def test_each_bin_is_scipys_for_the_nearest_tuning(trace, reduce, device):
    visits = noise_visits(3)
    stitcher, capture = stitched(visits, trace, device, call_items=700, output_bins=512)
    np.testing.assert_allclose(stitcher.frequencies(), LOW + 4e3 * np.arange(512))
    levels = capture.items()
    assert levels.shape == (3, 512) and stitcher.sweeps() == 3
    for sweep, row in enumerate(linear(levels)):
        for index in range(8):
            powers = reduce(frame_powers(visits[9 * sweep + index][1], SIZE), axis=0)
            above = np.arange(6, 32)
            np.testing.assert_allclose(row[64 * index + above], powers[128 + above], rtol=1e-3)
            # It also sees the spike of the tuning above it.
            if index < 7:
                np.testing.assert_allclose(row[64 * index + 66], powers[128 + 66], rtol=1e-3)


def test_rows_are_tagged_with_their_axis_and_the_time_of_their_sweep():
    stitcher, capture = stitched(noise_visits(3)[:-2], output_bins=101)
    assert (len(capture.items()), stitcher.dropped_sweeps()) == (2, 1)
    assert capture.tags("sweep_s") == pytest.approx({0: 0.09, 1: 0.09})
    assert capture.tags("rx_time")[0] == (DATE, 0)
    row = capture.tags("gpufft_row")[0]
    axis = row["first_bin_hz"] + row["bin_hz"] * np.arange(101)
    np.testing.assert_allclose(axis, stitcher.frequencies(), rtol=1e-12)
    assert (row["sample_step"], row["frames"], row["trace"]) == (0.09 * RATE, 7, "mean")


def test_the_detector_and_the_log_work_on_a_radios_sweep(tmp_path):
    carriers = {100.37e6: -10, 101.5e6: -30, 102.91e6: -20}
    source = gpufft.radio_source(
        simulated(carriers, block=4096), 2e6, sweep=(100e6, 103e6), sweeps=10, dwell_s=0.004
    )
    monitor = gpufft.spectrum_monitor(512, 2e6, format=source.format(), window="flattop")
    stitcher = gpufft.spectrum_stitcher(512, 100e6, 103e6, output_bins=750)
    detector, events = gpufft.burst_detector(750), blocks.message_debug()
    log = gpufft.spectrum_csv_sink(750, tmp_path / "log.csv", interval_s=0)
    graph = gr.top_block()
    graph.connect(source, monitor, stitcher, detector)
    graph.connect(stitcher, log)
    graph.msg_connect(detector, "events", events, "store")
    sweeps = Capture(graph, stitcher, np.float32, tags=True)
    run(graph)

    found = [pmt.to_python(events.get_message(i)) for i in range(events.num_messages())]
    levels = {round(each["peak_freq_hz"], -4): each["level"] for each in found}
    assert levels == pytest.approx(carriers, abs=0.5)
    times_s = list(sweeps.tags("sweep_s").values())
    assert sum(times_s[:-1]) < sum(each["duration_s"] for each in found) / 3 <= sum(times_s)
    lines = [line.split(", ") for line in (tmp_path / "log.csv").read_text().splitlines()]
    assert {tuple(line[2:5]) for line in lines} == {("100002000", "103002000", "4000.00")}
    np.testing.assert_allclose(np.array(lines)[:, 6:].astype(float), sweeps.items(), atol=0.006)


def test_rows_from_no_monitor_are_a_fault():
    stitcher, graph = gpufft.spectrum_stitcher(4, 1, 2), gr.top_block()
    feed(graph, np.zeros(8, np.float32), stitcher)
    graph.connect(stitcher, blocks.null_sink(16))
    run(graph)
    assert "no gpufft_row tag" in stitcher.error()


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"bins": 0}, "bins"),
        ({"high_hz": 1e6}, "low_hz must be below"),
        ({"low_hz": np.nan}, "low_hz must be below"),
        ({"usable": 0}, "usable"),
        ({"usable": 75}, "usable"),
        ({"output_bins": -1}, "output_bins"),
        ({"output_bins": 2**27}, "output_bins"),
    ],
)
def test_a_bad_argument_is_refused_by_name(changed, named):
    with pytest.raises(ValueError, match=named):
        gpufft.spectrum_stitcher(**{"bins": 64, "low_hz": 1e6, "high_hz": 2e6, **changed})


def test_a_burst_has_its_own_power_however_few_sweeps_saw_it():
    visits, graph = noise_visits(30), gr.top_block()
    for index in (9 * 12 + 3, 9 * 13 + 3):
        visits[index] = (visits[index][0], visits[index][1] + 10 * 1j ** (np.arange(DWELL) / 4))
    _, events = add_detector(graph, add_sweep(graph, visits, output_bins=512))
    run(graph)
    (event,) = events()
    assert event["power"] == pytest.approx(20, abs=0.3)
