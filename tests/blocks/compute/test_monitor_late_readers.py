# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks that join a monitor's rows after the first, over ZeroMQ on the loopback interface."""

import time

import numpy as np
import pytest
from bursts import LENGTH, RATE, add_detector, time_tag, tone
from gnuradio import blocks, gpufft, gr
from graphs import run, stop, until
from monitoring import Monitored
from pytest import approx
from signals import noise

DATE = 1_700_000_000


@pytest.mark.parametrize("dated", [True, False])
def test_a_late_viewer_detector_and_log_have_the_right_axis_and_time(tmp_path, dated):
    zeromq = pytest.importorskip("gnuradio.zeromq")
    sensor, viewer = gr.top_block(), gr.top_block()
    monitor = gpufft.spectrum_monitor(1024, RATE, center_freq=433e6, average=8, device="cpu")
    if dated:
        monitor.set_time(DATE)
    scene = blocks.vector_source_c(noise(LENGTH) + tone(100e3, 40, 200_000, 250_000), True)
    sender = zeromq.pub_sink(4, 1024, "tcp://127.0.0.1:*", 100, True)
    sensor.connect(scene, blocks.throttle(8, RATE), monitor, sender)
    before_s = time.time()
    sensor.start()
    try:
        until(lambda: sender.nitems_read(0) > 10)
        after_s = time.time()
        receiver = zeromq.sub_source(4, 1024, sender.last_endpoint(), 100, True)
        display = gpufft.spectrum_display(1024)
        log = gpufft.spectrum_csv_sink(1024, str(tmp_path / "log.csv"))
        detector, events = add_detector(viewer, receiver)
        viewer.connect(receiver, display)
        viewer.connect(receiver, log)
        viewer.start()
        until(lambda: detector.error() or (events() and display._take()[0]))
    finally:
        stop(viewer)
        stop(sensor)

    assert detector.error() == log.error() == display.error() == ""
    assert display._take()[0].next_row.center_freq_hz == 433e6
    event = events()[-1]
    assert (event["peak_freq_hz"], event["time_known"]) == (433.1e6, dated)
    start_s = sum(event["time"]) - event["sample_start"] / RATE
    assert start_s == approx(DATE, abs=1e-5) if dated else before_s <= start_s <= after_s
    fields = (tmp_path / "log.csv").read_text().split(", ")
    assert fields[0].startswith("2023-11-14") == dated
    assert float(fields[2]) == approx(433e6 - RATE / 2, abs=1e3)


def test_a_fast_stream_is_not_flooded_with_tags():
    monitor, began_s = Monitored(16, 1e3, average=1), time.monotonic()
    monitor.graph.connect(
        blocks.vector_source_c(np.ones(1 << 17), tags=[time_tag(0, DATE)]), monitor.block
    )
    run(monitor.graph)
    assert len(monitor["mean"]) > 16000
    assert len(monitor.tags("gpufft_row")) <= 1 + 4 * (time.monotonic() - began_s)
