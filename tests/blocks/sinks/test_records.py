# SPDX-License-Identifier: GPL-3.0-or-later
"""The records in which the commands take a detector's findings and a store's batches."""

import numpy as np
import pmt
import pytest
from bursts import LENGTH, RATE, SIZE, tone
from gnuradio import blocks, gpufft, gr
from gnuradio.gpufft import _blocks
from gnuradio.gpufft._store import Batch
from graphs import feed, run
from pytest import approx
from signals import noise

NOON = 1_700_049_600
SCENE = (noise(LENGTH) + tone(1e5, 30, 200_000, 300_000) + tone(-2e5, 30, 0, LENGTH)).astype("c8")


def watched(unit="dBFS"):
    graph = gr.top_block()
    monitor = gpufft.spectrum_monitor(SIZE, RATE, average=8, unit=unit, device="cpu")
    detector = gpufft.burst_detector(SIZE, channels=[(1e5, 2e4), (0, 1e4)], report_interval_s=0.1)
    monitor.set_time(NOON)
    feed(graph, SCENE, monitor)
    graph.connect(monitor, detector)
    return graph, monitor, detector


@pytest.mark.parametrize("unit", ["dBFS", "power"])
def test_records_say_what_the_messages_say(unit):
    graph, _, detector = watched(unit)
    found, heard = _blocks._Findings(detector), {}
    for port in ("events", "channels", "peaks"):
        heard[port] = blocks.message_debug()
        graph.msg_connect(detector, port, heard[port], "store")
    run(graph)
    events, channels, peaks = (
        [pmt.to_python(each.get_message(i)) for i in range(each.num_messages())]
        for each in heard.values()
    )
    for records, messages in [
        (found.take_events(), events),
        (found.take_readings(), channels),
        (found.peaks(), peaks[-1:]),
    ]:
        assert len(records) > 0
        for name in records.dtype.names:
            said = [
                np.broadcast_to(
                    sum(each[name]) if name == "time" else each[name],
                    np.shape(each.get("power", each.get("level"))),
                )
                for each in messages
            ]
            held = np.take(_blocks._KINDS, records[name]) if name == "kind" else records[name]
            assert held.tolist() == np.hstack(said).tolist()
    assert len(found.take_events()) == len(found.take_readings()) == 0
    floors = np.array([each["noise_floor"] for each in peaks])
    weights = [each["sample_count"] for each in peaks]
    mean = np.average(10 ** (floors / 10) if unit == "dBFS" else floors, weights=weights)
    assert found.noise_floor() == approx(10 * np.log10(mean) if unit == "dBFS" else mean)


def gathered(**part):
    graph, monitor, detector = watched()
    batches = []
    sink = _blocks._store_feed(SIZE, 0.1, lambda take: batches.append(Batch(*take())), **part)
    graph.connect(monitor, sink)
    for port in ("events", "channels"):
        graph.msg_connect(detector, port, sink, port)
    run(graph)
    names = ("spectra", "readings", "events")
    return [np.concatenate([getattr(batch, name) for batch in batches]) for name in names]


def test_a_part_has_the_spectra_and_readings_of_its_own_samples_and_every_event():
    first, end = 40 * 4 * SIZE, 100 * 4 * SIZE
    spectra, readings, events = gathered(first_sample=first, end_sample=end)
    for times_s, lengths_s in [
        (spectra["time"], spectra["observed_s"]),
        (readings["time"][::2], readings["duration_s"][::2]),
    ]:
        assert times_s[0] - NOON == approx(first / RATE, abs=1e-6)
        assert lengths_s.sum() == approx((end - first) / RATE, rel=0.02)
    box = ["sample_start", "sample_count", "freq_lower_hz", "freq_upper_hz"]
    assert events[box].tolist() == gathered()[2][box].tolist()
