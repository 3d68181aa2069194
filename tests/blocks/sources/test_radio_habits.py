# SPDX-License-Identifier: GPL-3.0-or-later
"""radio_source with the habits of real drivers, which the simulated radio takes on."""

import time

import numpy as np
import pytest
from gnuradio import gpufft, gr
from graphs import stop, until
from radios import simulated
from reception import RATE, SWEEP, Received, seconds_between

BLOCK = 16384


def opened(rate_hz=0, center_freq=1e8, habits=None, **options):
    return gpufft.radio_source(
        simulated(**habits or {}), rate_hz, center_freq=center_freq, device="cpu", **options
    )


def level_db(habits, **options):
    got = Received(habits, 20000, center_freq=100.1e6, **options).run()
    ((_, center_hz, _, samples),) = got.stretches()
    return 20 * np.log10(abs(got.fit(center_hz, samples)[0][99.94e6]))


@pytest.mark.parametrize(
    "habits", [{}, {"waits": 1}, {"datagram": 714}, {"key": "HackRF"}], ids=str
)
def test_a_loss_that_the_driver_keeps_quiet_about_is_a_counted_break(habits):
    habits = {"silent": 1, "overflow_s": 0.3, **habits}
    got = Received(habits, 450000, center_freq=100.1e6).run()
    (_, _, first, _), *_, (last_at, _, last, _) = got.stretches()
    got.assert_clean()
    assert got.source.overflows() == 1
    assert got.source.lost_samples() == pytest.approx(3 * BLOCK, abs=BLOCK / 2)
    assert seconds_between(first, last) * RATE - last_at == pytest.approx(3 * BLOCK, abs=BLOCK)


@pytest.mark.parametrize("link_hz", [0.25e6, 0.8e6])
def test_a_slow_link_has_a_break_at_each_join_and_adds_up_to_the_clock(link_hz):
    habits = {"silent": 1, "waits": 1, "queue": 4, "link_hz": link_hz}
    got = Received(habits, 24 * BLOCK, center_freq=100.1e6).run()
    got.assert_clean()
    stretches = got.stretches()
    # A monitor knows a break by its date.
    for (_, _, before, samples), (_, _, after, _) in zip(stretches, stretches[1:]):
        assert abs(seconds_between(before, after) * got.source.sample_rate() - len(samples)) > 3
    missing = seconds_between(stretches[0][2], stretches[-1][2]) * RATE - stretches[-1][0]
    assert got.source.lost_samples() >= 0.9 * missing >= 0.7 * 23 * BLOCK * (RATE / link_hz - 1)


class Dawdler(gr.sync_block):
    """Stops the flowgraph's samples once."""

    def __init__(self):
        super().__init__("dawdler", [(np.int8, 2)], [])
        self.pauses_s = [0.4]

    def work(self, inputs, _):
        if self.nitems_read(0) > 100000 and self.pauses_s:
            time.sleep(self.pauses_s.pop())
        return len(inputs[0])


@pytest.mark.parametrize(("queue", "loses"), [(4, True), (4096, False)])
@pytest.mark.parametrize("waits", [0, 1])
def test_a_stall_loses_only_what_the_queue_cannot_hold(queue, loses, waits):
    habits = {"silent": 1, "waits": waits, "queue": queue}
    got = Received(habits, center_freq=100.1e6, ring_bytes=65536)
    dawdler = Dawdler()
    got.graph.connect(got.source, dawdler)
    got.graph.start()
    until(lambda: got.count() > 900000)
    stop(got.graph)
    got.assert_clean()
    if loses:
        assert got.source.lost_samples() > 0.2 * RATE
    else:
        assert (got.source.overflows(), got.source.lost_samples()) == (0, 0)


def test_a_bladerf_is_given_time_to_finish_each_read():
    got = Received({"like": "bladerf", "queue": 4096}, 100000, center_freq=433e6).run()
    assert (len(got.stretches()), got.source.overflows()) == (1, 0)


def test_a_sweep_of_a_radio_that_loses_blocks_has_no_stale_sample():
    habits = {"silent": 1, "waits": 1, "queue": 2, "tune_s": 0.08}
    got = Received(habits, sweep=SWEEP, sweeps=1, dwell_s=0.004).run()
    assert got.count() == 4 * 4000
    got.assert_clean()


@pytest.mark.parametrize(
    ("like", "rate_hz"),
    [("b200", 2.4e6), ("b200", 10e6), ("b200", 20e6), ("hackrf", 2.4e6), ("pluto", 30.72e6)],
)
def test_a_rate_that_the_radio_takes_need_not_be_listed(like, rate_hz):
    assert opened(rate_hz, habits={"like": like}).sample_rate() == pytest.approx(rate_hz)


@pytest.mark.parametrize(
    ("habits", "rate_hz", "bandwidth_hz"),
    [
        ({}, 2.4e6, 2.4e6),
        ({"like": "sdrplay"}, 4e6, 1.536e6),
        ({"like": "hackrf"}, 4e6, 2.5e6),
        ({"like": "lime"}, 4e6, 4e6),
        ({"like": "pluto", "filter_hz": 0.2e6}, 4e6, 4e6),
        ({"like": "pluto", "bandwidth": 1e6}, 4e6, 1e6),
    ],
)
def test_the_filter_suits_the_rate_unless_it_is_given(habits, rate_hz, bandwidth_hz):
    assert opened(rate_hz, habits=habits).bandwidth() == pytest.approx(bandwidth_hz)


@pytest.mark.parametrize("key", ["SDRplay", "unknown"])
def test_more_gain_is_louder_where_the_elements_are_reductions(key):
    sdrplay = {"like": "sdrplay", "key": key, "unity_db": 30, "queue": 4096}
    assert level_db(sdrplay, gain=30) == pytest.approx(-14, abs=0.2)
    assert level_db(sdrplay, gain=10) == pytest.approx(-34, abs=0.3)
    source = opened(habits=sdrplay, gain=30)
    assert (source.gain(), source.gains()) == (30, {"IFGR": 38, "RFGR": 0})
    source.set_gain("ifgr", 50)
    assert (source.gain(), source.gains()) == (18, {"IFGR": 50, "RFGR": 0})


@pytest.mark.parametrize("key", ["HackRF", "unknown"])
def test_an_amplifier_is_on_only_if_it_is_named_or_nothing_else_gives_the_gain(key):
    source = opened(habits={"like": "hackrf", "key": key})
    assert source.gains()["AMP"] == 0 and source.gain() == 40
    for db in range(117):
        source.set_gain(db)
        assert source.gain() == pytest.approx(db, abs=1)
        assert source.gains()["AMP"] == (14 if db > 102 else 0)
    source.set_gain(40, {"AMP": 14})
    assert source.gains() == {"LNA": 16, "VGA": 24, "AMP": 14}


def test_the_simulated_amplifier_shows_that_it_was_on():
    hackrf = {"like": "hackrf", "burns": 1, "queue": 4096}
    assert level_db(hackrf, gains={"AMP": 14}) < -50 < level_db(hackrf)


def test_direct_sampling_tunes_below_the_tuner_and_nowhere_else():
    direct = {"like": "rtlsdr", "direct_samp": 2}
    assert opened(center_freq=7e6, habits=direct).center_freq() == pytest.approx(7e6, abs=2e3)
    with pytest.raises(ValueError, match="it takes 0 to 28800000"):
        opened(habits=direct)
    with pytest.raises(ValueError, match="it takes 24000000 to"):
        opened(center_freq=7e6, habits={**direct, "direct_samp": 0})


def test_a_sound_card_that_is_listed_first_is_passed_over():
    assert level_db({"sound_card": 1}) == pytest.approx(-14, abs=0.2)


@pytest.mark.parametrize("offset_hz", [125e6, -50e6])
def test_a_converters_offset_gives_the_frequencies_at_the_antenna(offset_hz):
    habits = {"converter_hz": offset_hz, "crystal_ppm": 40, "ppm": 40}
    assert level_db(habits, freq_offset=offset_hz) == pytest.approx(-14, abs=0.2)
