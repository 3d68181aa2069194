# SPDX-License-Identifier: GPL-3.0-or-later
"""The tags of real sources, and the dates that come of them."""

import time
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pmt
import pytest
from bursts import LENGTH, RATE, add_detector, detect, monitored, time_tag, tone
from gnuradio import blocks, gpufft, gr
from graphs import Pipe, finish, play_with_a_stall, run, tag
from logs import log_of
from monitoring import Monitored, frame_powers, rows_of
from pytest import approx
from signals import error, noise

DATE = 1_700_000_000


def stamps(offsets, rate, seconds=DATE, fraction=0.0):
    times = (divmod(fraction + offset / rate, 1) for offset in offsets)
    return [time_tag(n, seconds + int(whole), part) for n, (whole, part) in zip(offsets, times)]


def test_true_tags_on_every_packet_are_no_breaks(device):
    x, packets = noise(200000), range(0, 200000, 363)
    tags = stamps(packets, 1e6)
    tags += [tag(n, key, 1e6) for n in packets for key in ("rx_rate", "rx_freq")]
    monitor = Monitored(1024, 1e6, average=4, unit="power", device=device).run(x, tags)
    assert len(monitor["mean"]) == 98
    assert error(monitor["mean"], rows_of(frame_powers(x, 1024), 4)) < 1e-5
    assert monitor.block.breaks() == 0
    assert list(monitor.tags("sample_start")) == [0, 97]


def test_stamps_rounded_to_one_double_are_no_breaks():
    tags = [tag(n, "rx_time", DATE + n / 1e8) for n in range(0, 50000, 363)]
    assert Monitored(1024, 1e8).run(noise(50000), tags).starts() == {0: 0}


def test_a_lost_packet_is_a_break(device):
    tags = stamps(range(0, 3630, 363), 1e6)
    tags += stamps(range(3630, 9000, 363), 1e6, fraction=363e-6)
    monitor = Monitored(64, 1e6, device=device).run(noise(9000), tags)
    assert list(monitor.starts()) == [0, 3630]
    assert monitor.lateness_s(DATE) == approx([0, 363e-6], abs=1e-9)


def test_events_follow_a_clock_that_drifts_from_the_count():
    true_rate = RATE * 0.998
    scene = noise(LENGTH) + tone(100e3, 40, 450_000, 500_000)
    (event,) = detect(scene, tags=stamps(range(0, LENGTH, 363), true_rate))
    assert sum(event["time"], -DATE) == approx(event["sample_start"] / true_rate, abs=1.5e-4)


def test_set_time_dates_a_radio_whose_clock_starts_near_0():
    monitor = Monitored(64, 1e3)
    monitor.block.set_time(DATE)
    monitor.run(
        noise(9000), [time_tag(0, 0, 0.25), time_tag(2000, 2, 0.25), time_tag(4000, 9, 0.5)]
    )
    assert list(monitor.starts()) == [0, 4000]
    assert monitor.lateness_s(DATE) == approx([0, 5.25])


def test_a_radio_that_knows_the_date_overrules_set_time():
    monitor = Monitored(64, 1e3)
    monitor.block.set_time(DATE)
    assert monitor.run(noise(1000), [time_tag(0, DATE + 60)]).lateness_s(DATE) == [60]


def test_a_clock_that_starts_near_0_is_no_date_but_measures_a_loss(tmp_path):
    scene = noise(LENGTH) + tone(0, 30, 100_000, 150_000) + tone(0, 30, 400_000, 450_000)
    tags = [time_tag(0, 0, 0.25), time_tag(256_000, 3600, 0.5)]
    graph, monitor = monitored(scene, tags=tags)
    _, events = add_detector(graph, monitor)
    rows = blocks.vector_sink_f(1024)
    graph.connect(monitor, gpufft.spectrum_csv_sink(1024, str(tmp_path / "log.csv")))
    graph.connect(monitor, rows)
    before = time.time()
    run(graph)

    first, second = (sum(e["time"]) - e["sample_start"] / RATE for e in events())
    assert before <= first <= time.time()
    assert second - first == approx(3600, abs=1e-5)
    assert not any(event["time_known"] for event in events())
    line = (tmp_path / "log.csv").read_text().splitlines()[0]
    logged = datetime.strptime(line[:20], "%Y-%m-%d, %H:%M:%S").replace(tzinfo=timezone.utc)
    assert logged.timestamp() == int(first)
    assert (3600, 0.5) in [pmt.to_python(t.value) for t in rows.tags() if str(t.key) == "rx_time"]


def replayed(path, x, tags):
    """Through File Meta Sink, in segments of 500 samples, and back."""
    graph = gr.top_block()
    sink = blocks.file_meta_sink(8, str(path), 1e3, 1, blocks.GR_FILE_FLOAT, True, 500)
    graph.connect(blocks.vector_source_c(x, tags=tags), sink)
    run(graph)
    sink.close()
    monitor = Monitored(1024, 1.0, average=2, unit="power")
    monitor.graph.connect(blocks.file_meta_source(str(path)), monitor.block)
    run(monitor.graph)
    return monitor


def test_a_metadata_file_with_no_date_gives_whole_rows_and_is_not_dated_1970(tmp_path):
    x, before = noise(10000), time.time()
    monitor = replayed(tmp_path / "x", x, [])
    assert error(monitor["mean"], rows_of(frame_powers(x, 1024), 2)) < 1e-5
    assert 0 <= monitor.lateness_s(before)[0] <= time.time() - before


def test_the_stale_times_that_other_tags_leave_in_a_metadata_file_misdate_nothing(tmp_path):
    tags = [time_tag(0, DATE, 0.5), tag(0, "rx_freq", 1e8), tag(1234, "burst", True)]
    tags += [tag(4321, "rx_freq", 2e8), time_tag(6100, DATE + 6, 0.6), time_tag(8100, DATE + 20)]
    monitor = replayed(tmp_path / "x", noise(12000), tags)
    assert monitor.starts() == {0: 1e8, 4321: 2e8, 8100: 2e8}
    assert monitor.lateness_s(DATE) == approx([0.5, 0.5, 11.9])


@pytest.mark.parametrize(
    ("ignored", "center", "rate", "starts"),
    [
        ([], 1e8, 1e6, [0, 1000, 2000, 3000]),
        (["rx_freq"], 7, 1e6, [0, 2000, 3000]),
        ("rx_rate", 1e8, 1e5, [0, 1000, 3000]),
        (("rx_freq", "rx_rate", "rx_time"), 7, 1e5, [0]),
    ],
)
def test_ignored_tags_change_nothing(ignored, center, rate, starts):
    tags = [tag(1000, "rx_freq", 1e8), tag(2000, "rx_rate", 1e6), time_tag(3000, DATE)]
    monitor = Monitored(64, 1e5, center_freq=7, ignore_tags=ignored).run(noise(4000), tags)
    assert (monitor.block.center_freq(), monitor.block.sample_rate()) == (center, rate)
    assert list(monitor.starts()) == starts


def test_only_the_three_tags_can_be_ignored():
    with pytest.raises(ValueError, match=r'ignore_tags.*rx_rate.*not "rate"'):
        gpufft.spectrum_monitor(64, 1.0, ignore_tags=["rate"])


def test_warnings_name_the_values_and_the_cure():
    log = log_of(f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[2] / "support")!r})
from gnuradio import blocks, filter, gr
from graphs import tag

def watch(name, tags, **options):
    graph = gr.top_block()
    monitor = gpufft.spectrum_monitor(64, 1e5, center_freq=433.5e6, **options)
    graph.connect(blocks.vector_source_c([0] * 20000, tags=tags), filter.fir_filter_ccf(10, [1]),
                  monitor, blocks.null_sink(256))
    graph.run()
    print("ran", name, monitor.sample_rate(), flush=True)

false = [tag(n, *pair) for n in (0, 900) for pair in (("rx_rate", 1e7), ("rx_freq", 433e6))]
watch("ignoring", false, ignore_tags=["rx_rate", "rx_freq"])
watch("rounded", [tag(0, "rx_rate", 1000001.0), tag(0, "rx_freq", 433.5e6 + 1)])
watch("false", false)
watch("wild", [tag(n, "rx_time", float(n)) for n in range(0, 20000, 100)])
""")
    quiet, _, rest = log.partition("ran rounded")
    assert "ran ignoring 100000.0" in quiet and "ignore_tags" not in quiet
    assert "ran false 1000000.0" in rest
    assert rest.count("rx_rate says 1000000 and overrides sample_rate 100000.") == 1
    assert rest.count("rx_freq says 433000000 and overrides center_freq 433500000.") == 1
    assert 'ignore_tags=["rx_rate"]' in rest and rest.count("no rows: ") == 1


def test_a_live_pipe_that_stalls_breaks_and_takes_the_hosts_clock_again(device):
    """On a GPU the samples reach the monitor there, and it must fetch those that it keeps back."""
    x, monitor = noise(1 << 18), Monitored(64, 1e3, average=4, unit="power", device=device)
    front = gpufft.fft_filter_ccf(1, [1], device=device)
    monitor.graph.connect(front, monitor.block)
    pipe = Pipe(monitor.graph, front)
    monitor.graph.start()
    written, start_s = play_with_a_stall(x, 1e3, pipe.write)
    pipe.close()
    finish(monitor.graph)

    _, edge = monitor.starts()
    parts = [rows_of(frame_powers(part, 64), 4) for part in (x[:edge], x[edge:written])]
    assert error(monitor["mean"], np.concatenate(parts)) < 1e-5
    assert monitor.lateness_s(start_s)[1] == approx(0, abs=0.7)
