# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from bursts import time_tag
from graphs import Pipe, finish, run, source, tag, until
from monitoring import Monitored, frame_powers, rows_of, send
from signals import error, noise


def rows_between(x, edges, average, size=64):
    parts = [x[start:end].astype(complex) for start, end in edges if end - start >= size]
    return np.concatenate([rows_of(frame_powers(part, size), average) for part in parts])


def test_no_trace_of_a_tone_after_a_retune(device):
    x = noise(40000) / 1000
    x[:20011] += np.exp(2j * np.pi * np.arange(20011) / 8)
    monitor = Monitored(64, 1e6, traces=("max",), device=device).run(
        x, [tag(20011, "rx_freq", 1e8)]
    )
    first = next(row for row, hz in monitor.tags("rx_freq").items() if hz == 1e8)
    assert (monitor["max"][:first].max(axis=1) > -1).all()
    assert monitor["max"][first:].max() < -60


@pytest.mark.parametrize("call_items", [None, 33])
@pytest.mark.parametrize("settle", [0, 100])
def test_rows_and_tags_around_breaks(device, call_items, settle):
    x = noise(6000)
    tags = [
        time_tag(0, 1700000000, 0.75),
        tag(0, "rx_freq", 5e8),
        tag(500, "other", 1),
        tag(2001, "rx_freq", 6e8),
        tag(2050, "rx_rate", 2000.0),
        time_tag(4000, 1800000000, 0.0),
        tag(4000, "rx_freq", 6e8),
    ]
    monitor = Monitored(
        64, 1000.0, average=20, settle=settle, traces=("mean", "max"), unit="power", device=device
    ).run(x, tags, call_items)
    edges = [(settle, 2001), (2050 + settle, 4000), (4000 + settle, 6000)]
    assert error(monitor["mean"], rows_between(x, edges, 20)) < 1e-5
    assert monitor.block.breaks() == 3

    clocks = [
        (5e8, 1000, 0, 1700000000, 0.75),
        (6e8, 2000, 2050, 1700000000, 2.8),
        (6e8, 2000, 4000, 1800000000, 0.0),
    ]
    row, expected = 0, {}
    for (start, end), (hz, rate, anchor, seconds, fraction) in zip(edges, clocks):
        frames = (end - start - 64) // 32 + 1
        for first in range(0, frames, 20):
            if first == 0 or frames - first < 20:
                sample = start + 32 * first
                whole, part = divmod(fraction + (sample - anchor) / rate, 1)
                expected[row] = (
                    sample,
                    min(20, frames - first),
                    hz,
                    rate,
                    (seconds + whole, pytest.approx(part, abs=1e-9)),
                )
            row += 1
    for index, key in enumerate(["sample_start", "frames", "rx_freq", "rx_rate", "rx_time"]):
        found = monitor.tags(key)
        if key == "rx_time":
            # It also comes again now and then.
            found = {row: found[row] for row in expected}
        assert found == {row: values[index] for row, values in expected.items()}, key


def test_density_follows_a_new_rate(device):
    monitor = Monitored(64, 1.0, average=10**6, unit="dBFS/Hz", device=device).run(
        noise(100000), [tag(50000, "rx_rate", 100)]
    )
    assert monitor["mean"].mean(axis=1) == pytest.approx([0, -20], abs=0.1)
    assert monitor.tags("rx_time") == {}
    assert monitor.block.rbw_hz() == pytest.approx(1.5 * 100 / 64)


def test_a_tag_that_cannot_be_used_is_still_a_break(device):
    tags = [
        tag(1000, "rx_freq", "high"),
        tag(2000, "rx_rate", -1.0),
        tag(3000, "rx_time", float("nan")),
    ]
    monitor = Monitored(64, 1e3, center_freq=7.0, device=device).run(noise(4000), tags)
    assert monitor.tags("sample_start") == {0: 0, 1: 1000, 2: 2000, 3: 3000}
    assert set(monitor.tags("rx_freq").values()) == {7}


def test_more_rows_than_the_output_has_room_for(device):
    x, monitor = noise(30000), Monitored(64, 1.0, average=1, unit="power", device=device)
    monitor.block.set_max_noutput_items(3)
    monitor.run(x, [tag(n, "rx_freq", float(n)) for n in range(128, 30000, 128)])
    assert (
        error(
            monitor["mean"],
            rows_between(x, [(n, min(n + 128, 30000)) for n in range(0, 30000, 128)], 1),
        )
        < 1e-5
    )
    assert monitor.block.breaks() == 234


@pytest.mark.parametrize("by_message", [False, True])
def test_setters_and_commands_while_running(device, by_message):
    monitor = Monitored(
        64, 1e3, overlap=0.0, average=10, traces=("occupancy",), threshold=100, device=device
    )
    block, pipe = monitor.block, Pipe(monitor.graph, monitor.block)
    block.set_time(50.0)
    monitor.graph.start()
    pipe.write(noise(64 * 15))
    if by_message:
        for refused in (pmt.to_pmt(3), pmt.to_pmt({"average": 0}), pmt.to_pmt({"frq": 1.0})):
            send(block, refused)
        send(block, pmt.to_pmt({"freq": 1e6, "rate": 2000, "gain": 3}))
        send(block, pmt.cons(pmt.intern("threshold"), pmt.to_pmt([-200.0] * 64)))
        send(block, pmt.cons(pmt.intern("average"), pmt.to_pmt(100)))
        until(lambda: block.average() == 100)
    else:
        block.set_center_freq(1e6)
        block.set_sample_rate(2000)
        block.set_threshold(-200)
        block.set_average(100)
    assert block.frequencies()[[0, 32]] == pytest.approx([1e6 - 1000, 1e6])
    pipe.write(noise(64 * 30))
    block.set_center_freq(1e6)
    block.set_average(4)
    pipe.write(noise(64 * 8))
    pipe.close()
    finish(monitor.graph)
    assert monitor["occupancy"].mean(axis=1).tolist() == [0, 0, 1, 1, 1]
    assert monitor.tags("frames") == {0: 10, 1: 5, 2: 30, 3: 4}
    assert monitor.tags("rx_freq") == {0: 0, 1: 0, 2: 1e6, 3: 1e6}
    times = monitor.tags("rx_time")
    assert [sum(times[row]) for row in range(4)] == pytest.approx([50, 50.64, 50.96, 51.92])
    assert block.breaks() == 1


def test_an_average_in_seconds_holds_through_a_new_rate(device):
    x = noise(6400)
    monitor = Monitored(64, 1000.0, average=7, average_s=0.31, unit="power", device=device)
    monitor.run(x, [tag(3200, "rx_rate", 2000.0)])
    expected = [rows_between(x, [(0, 3200)], 10), rows_between(x, [(3200, 6400)], 19)]
    assert error(monitor["mean"], np.concatenate(expected)) < 1e-5


def test_the_last_setter_of_the_average_holds(device):
    monitor = Monitored(64, 1000.0, device=device)
    for seconds, frames in ((1e-6, 1), (3.2, 100), (-1, 100), (np.nan, 100)):
        monitor.block.set_average_s(seconds)
        assert monitor.block.average() == frames
    monitor.block.set_average(5)
    monitor.run(noise(640), [tag(320, "rx_rate", 2000.0)])
    assert monitor.block.average() == 5
    with pytest.raises(ValueError, match="average_s"):
        Monitored(64, 1000.0, average_s=-1, device=device)


def test_each_run_starts_a_new_stream(device):
    monitor, x = Monitored(64, 1.0, device=device), noise(1000)
    feeder = source(x, monitor.block)
    monitor.graph.connect(feeder, monitor.block)
    for _ in range(2):
        feeder.seek(0, 0)
        run(monitor.graph)
        assert (monitor.block.frames(), monitor.block.breaks()) == (30, 0)
    assert np.array_equal(*monitor["mean"])
