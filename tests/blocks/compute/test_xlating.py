# SPDX-License-Identifier: GPL-3.0-or-later
"""The frequency-translating filters beside stock's."""

import numpy as np
import pmt
import pytest
from gnuradio import gpufft, gr
from graphs import Capture, Pipe, finish, tag, through, until
from scipy import signal
from signals import error, noise
from twins import Stock, Twins, outcome, tags_of

RATE = 1e6
# Stock's frequency is a float, and its phase drifts.
TOLERANCE = 2e-3


def of_type(letter, count, seed=0):
    return noise(count, np.complex64 if letter == "c" else np.float32, seed)


def make(kit, types, *arguments):
    return getattr(kit, f"freq_xlating_fir_filter_{types}")(*arguments)


@pytest.mark.parametrize("types", ["ccf", "ccc", "fcf", "fcc"])
@pytest.mark.parametrize(
    ("decimation", "tap_count", "hz"), [(1, 1, 1e5), (2, 30, -3e5), (7, 101, 1234.5), (100, 8, 7e5)]
)
def test_count_phase_and_tags_are_stocks(device, types, decimation, tap_count, hz):
    x, taps = of_type(types[0], 10007), of_type(types[2], tap_count, 1)
    tags = [tag(offset, "mark", offset) for offset in (0, 3, 4, 5050)]
    (ours,), (theirs,) = (
        outcome(make(kit, types, decimation, taps.tolist(), hz, RATE), [x], np.complex64, tags)
        for kit in (Twins(device), Stock())
    )
    assert error(ours[0], theirs[0]) < TOLERANCE
    assert ours[1] == theirs[1]
    mixed = x * np.exp(-2j * np.pi * hz / RATE * (np.arange(len(x)) + (tap_count - 1) / 2))
    exact = signal.convolve(mixed, taps)[::decimation][: len(x) // decimation]
    assert error(ours[0].ravel(), exact) < 2e-6


@pytest.mark.parametrize(("decimation", "tap_count"), [(1, 3), (7, 1001)])
def test_the_fft_filter_has_stocks_phase_and_tags_and_its_last_items(device, decimation, tap_count):
    x, taps, tags = noise(20001), noise(tap_count, seed=1), [tag(3, "a", 1), tag(5050, "b", 2)]
    results = []
    for kit in (Twins(device), Stock()):
        block = kit.freq_xlating_fft_filter_ccc(decimation, taps.tolist(), 0, RATE)
        block.set_center_freq(-123e3)
        block.declare_sample_delay(11)
        results += outcome(block, [x], np.complex64, tags)
    ours, theirs = results
    assert error(ours[0][: len(theirs[0])], theirs[0]) < TOLERANCE
    assert ours[1] == theirs[1]
    mixed = x * np.exp(2j * np.pi * 0.123 * np.arange(len(x)))
    assert error(ours[0].ravel(), signal.convolve(mixed, taps)[: len(x) : decimation]) < 2e-6


def test_a_retune_of_the_fft_filter_keeps_its_mixers_phase(device):
    x, taps = noise(8000), signal.firwin(40, 0.2)
    graph, block = (
        gr.top_block(),
        gpufft.freq_xlating_fft_filter_ccc(5, taps, 1234, RATE, device=device),
    )
    pipe, capture = Pipe(graph, block._filter), Capture(graph, block._filter)
    graph.start()
    pipe.write(x[:4000])
    block.set_center_freq(-2e4)
    pipe.write(x[4000:])
    pipe.close()
    finish(graph)
    turns = (1234 * 4000 - 2e4 * (np.arange(8000) - 4000)) / RATE
    exact = signal.convolve(x * np.exp(-2j * np.pi * turns), taps)[4000:8000:5]
    assert error(capture.items().ravel()[800:], exact) < 2e-6


RETUNES = {
    "setter": None,
    "pair": pmt.cons(pmt.intern("any"), pmt.from_double(-2e4)),
    "dictionary": pmt.to_pmt({"gain": 3.0, "freq": -2e4}),
}


@pytest.mark.parametrize("how", RETUNES)
def test_a_retune_is_stocks(device, how):
    x, taps, results = noise(8000), signal.firwin(40, 0.2).tolist(), []
    for kit in (Twins(device), Stock()):
        graph, block = gr.top_block(), make(kit, "ccf", 5, taps, 1e5, RATE)
        pipe, capture = Pipe(graph, block), Capture(graph, block, tags=True)
        graph.start()
        pipe.write(x[:4000])
        if RETUNES[how]:
            block.to_basic_block()._post(pmt.intern("freq"), RETUNES[how])
        else:
            block.set_center_freq(-2e4)
        until(lambda block=block: block.center_freq() == -2e4)
        pipe.write(x[4000:])
        pipe.close()
        finish(graph)
        results.append((capture.items(), tags_of(capture)))
    assert error(results[0][0], results[1][0]) < TOLERANCE
    assert results[0][1] == results[1][1] == [(800, "freq", "-20000")]


@pytest.mark.parametrize("tap_count", [40, 9, 900])
def test_new_taps_leave_no_gap(device, tap_count):
    x, old, new = noise(8000), signal.firwin(40, 0.2), signal.firwin(tap_count, 0.1)
    graph, block = gr.top_block(), make(Twins(device), "ccf", 5, old, 1e5, RATE)
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    pipe.write(x[:4000])
    block.set_taps(new)
    pipe.write(x[4000:])
    pipe.close()
    finish(graph)
    mixed = x * np.exp(-2j * np.pi * 0.1 * (np.arange(len(x)) + 39 / 2))
    result, settled = capture.items().ravel(), 800 + (tap_count // 5 if tap_count > 40 else 0)
    assert error(result[:800], signal.convolve(mixed, old)[:4000:5]) < 2e-6
    assert error(result[settled:], signal.convolve(mixed, new)[5 * settled : 8000 : 5]) < 2e-6
    assert np.allclose(block.taps(), new)


def test_the_radios_tags_become_the_channels(device):
    block = make(Twins(device), "ccf", 10, [1.0], -2e5, RATE)
    tags = [tag(0, "rx_freq", 100e6), tag(0, "rx_rate", RATE)]
    ((_, given),) = outcome(block, [noise(1000)], np.complex64, tags)
    assert {key: float(value) for _, key, value in given} == {"rx_freq": 99.8e6, "rx_rate": 1e5}


def test_stocks_methods_are_there_and_bad_arguments_are_refused():
    ours, stock = (make(kit, "fcc", 3, [1], 0, RATE) for kit in (gpufft, Stock()))
    assert set(dir(stock)) - set(dir(ours)) == {"work"}
    for arguments, words in [
        ((0, [1], 0, RATE), "decimation"),
        ((1, [], 0, RATE), "taps"),
        ((1, [1], np.nan, RATE), "center_freq"),
        ((1, [1], 0, 0), "sampling_freq"),
    ]:
        with pytest.raises(ValueError, match=words):
            make(gpufft, "ccf", *arguments)
    ours.set_taps([np.nan])
    assert len(through(ours, noise(30, np.float32))) == 10
