# SPDX-License-Identifier: GPL-3.0-or-later
"""The messages that tune a UHD or SoapySDR source, sent to the monitor too."""

import time

import pmt
import pytest
from bursts import time_tag
from gnuradio import blocks, gr
from graphs import run, tag
from monitoring import Monitored, send
from pytest import approx
from signals import noise

DATE = 1_700_000_000


def pair(first, second):
    return pmt.cons(pmt.to_pmt(first), pmt.to_pmt(second))


def message(**fields):
    made = pmt.make_dict()
    for key, value in fields.items():
        value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
        made = pmt.dict_add(made, pmt.intern(key), value)
    return made


class Radio(gr.sync_block):
    """Two channels of 5000 samples, which wait until the monitor has read its messages."""

    def __init__(self, monitor, tags):
        super().__init__("radio", None, ["complex64"] * 2)
        self.monitor, self.tags = monitor, tags

    def work(self, _, outputs):
        if self.nitems_written(0):
            return -1
        if self.monitor.average() != 3:
            time.sleep(0.001)
            return 0
        for port, output in enumerate(outputs):
            output[:5000] = noise(5000)
            for each in self.tags:
                self.add_item_tag(port, each)
        return 5000


def commanded(*messages, tags=(), port=0, time_s=None):
    monitor = Monitored(64, 1e3, center_freq=1.0)
    if time_s:
        monitor.block.set_time(time_s)
    radio = Radio(monitor.block, tags)
    radio.set_min_noutput_items(5000)
    radio.set_min_output_buffer(1 << 14)
    monitor.graph.connect((radio, port), blocks.copy(8), monitor.block)
    monitor.graph.connect((radio, 1 - port), blocks.null_sink(8))
    for each in (*messages, message(average=3)):
        send(monitor.block, each)
    run(monitor.graph)
    return monitor


@pytest.mark.parametrize(
    ("command", "center"),
    [
        (message(freq=9.0, lo_offset=2.0), 9),
        (message(lo_offset=2.0), 1),
        (message(freq=9.0, direction="RX"), 9),
        (message(freq=9.0, direction="TX"), 1),
        (message(freq=9.0, chan=0), 9),
        (message(freq=9.0, chan=-1), 9),
        (message(freq=9.0, chan=1), 1),
        (message(tune=pair(9.0, 2.0)), 9),
        (pmt.cons(pmt.intern("tune"), pair(9.0, 2.0)), 9),
        (message(tune={"target_freq": 9.0}), 9),
        (message(mtune={"target_freq": 9.0, "rf_freq": 11.0, "rf_freq_policy": "M"}), 9),
        (message(mtune={"target_freq": 9.0, "dsp_freq": 2.0, "dsp_freq_policy": "M"}), 1),
        (message(freq=9.0, rate=-1.0), 1),
        (pmt.to_pmt(("freq", 9.0)), 9),
        (pmt.to_pmt(("freq", 9.0, 1)), 1),
        (pmt.to_pmt(("freq",)), 1),
    ],
    ids=str,
)
def test_each_form_of_a_tuning(command, center):
    assert commanded(command).starts() == {0: center}


@pytest.mark.parametrize(("chan", "center"), [(0, 1), (1, 9)])
def test_a_monitor_knows_which_channel_feeds_it(chan, center):
    assert commanded(message(freq=9.0, chan=chan), port=1).starts() == {0: center}


@pytest.mark.parametrize("when", [pair(DATE + 2, 0.5), (DATE + 2, 0.5), DATE + 2.5], ids=str)
def test_a_timed_retune_falls_at_its_time_and_redates_nothing(when):
    monitor = commanded(message(freq=9.0, time=when), tags=[time_tag(0, DATE, 0.25)])
    assert monitor.starts() == {0: 1, 2250: 9}
    assert monitor.lateness_s(DATE) == approx([0.25, 0.25])


@pytest.mark.parametrize("when", [pair(2, 0.5), pair(DATE + 2, 0.25)], ids=str)
def test_its_time_may_be_the_radios_or_the_date(when):
    monitor = commanded(message(freq=9.0, time=when), tags=[time_tag(0, 0, 0.25)], time_s=DATE)
    assert monitor.starts() == {0: 1, 2250: 9}


def test_a_timed_retune_past_the_limit_is_refused_and_the_stream_goes_on(capfd):
    late = [message(freq=8.0, time=pair(100, 0.0))] * 4095
    first, last = (message(freq=9.0, time=pair(seconds, 0.0)) for seconds in (3, 4))
    monitor = commanded(first, *late, last, tags=[time_tag(0, 0)])
    assert monitor.starts() == {0: 1, 3000: 9}
    assert "".join(capfd.readouterr()).count("at most 4096 timed retunes") == 1


def test_a_command_time_holds_until_it_is_cleared():
    monitor = commanded(
        message(time=pair(3, 0.0)),
        message(freq=9.0),
        message(lo_freq=5.0, time=pair(4, 0.0)),
        message(freq=8.0, time=pmt.PMT_NIL),
        tags=[time_tag(0, 0), tag(0, "rx_rate", 1e3)],
    )
    assert monitor.starts() == {0: 8, 3000: 9, 4000: 9}


@pytest.mark.parametrize(
    ("command", "dates"),
    [
        (message(time=DATE + 0.5), True),
        (message(time=(DATE, 0.5), threshold=0), True),
        (message(time=DATE + 0.5, freq=9.0), True),
        (message(time=pair(DATE, 0.5)), False),
        (message(time=pair(DATE, 0.5), freq=9.0), False),
        (message(time=DATE + 0.5, gain=3), False),
    ],
    ids=str,
)
def test_which_times_date_a_stream_that_has_no_clock(command, dates):
    assert commanded(command).tags("rx_time").get(0) == ((DATE, 0.5) if dates else None)
