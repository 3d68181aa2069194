# SPDX-License-Identifier: GPL-3.0-or-later
"""Sliders drive setters, and an exception there ends a Qt program. So none raises for a value."""

import numpy as np
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, finish, stop, through, until
from signals import noise
from twins import FIRST_CASES, Twins

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered in cast")

NUMBERS = [-1, 0, 0.5, -0.5, 2.5, 300, -1e6, 1e10, 1e300, -np.inf, np.inf, np.nan, 1]
LISTS = [[], *([each] * length for each in NUMBERS for length in (1, 3, 8))]
PAIRS = [[], *([(a, b)] for a in NUMBERS for b in NUMBERS)]
# Each setter's calls, where it takes something other than one number.
CALLS = {
    "set_swap": [[True], [False]],
    "set_single_key": [["mark"], [""]],
    # A throttle must go on at the last.
    "set_sample_rate": [[each] for each in (*NUMBERS, 1e6)],
    "set_length": [[1e10], [2.5e9], [np.inf]],
    "set_length_and_scale": [[each, each] for each in NUMBERS],
    "set_frequency": [[channel, hz] for channel in (-1, 0, 2) for hz in NUMBERS],
    "set_frequencies": [[[a, 0], b] for a in NUMBERS for b in NUMBERS] + [[[]]],
    **{f"set_{name}": [[each] for each in LISTS] for name in ("window", "threshold", "mask")},
    **{
        f"set_{name}": [[each] for each in PAIRS] for name in ("mask_points", "exclude", "channels")
    },
}
BLOCKS = {
    **{
        name: case[1]
        for name, case in FIRST_CASES.items()
        if any(each.startswith("set_") for each in vars(getattr(gpufft, name)))
    },
    "stream_fft": (8,),
    "glance": (8, 100),
    "downconverter": (1e3, [0, 100], 4),
    "spectrum_monitor": (8, 1e3),
}


def slide(block, takes_lists=False):
    """Calls each setter of the block's own with every value. Returns how many there are."""
    names = [name for name in vars(type(block)) if name.startswith("set_")]
    for name in names:
        values = LISTS if takes_lists and name in ("set_taps", "set_k") else NUMBERS
        for arguments in CALLS.get(name, [[each] for each in values]):
            getattr(block, name)(*arguments)
    return len(names)


def start_endless(graph, *path):
    """The source is slow, so that it leaves the cores to the setters."""
    item_bytes = path[0].input_signature().sizeof_stream_item(0)
    graph.connect(blocks.null_source(item_bytes), blocks.throttle(item_bytes, 2e5), *path)
    graph.start()


def goes_on(block):
    read = block.nitems_read(0)
    until(lambda: block.error() or block.nitems_read(0) > read + 16)
    return block.error() == ""


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_outlives_every_value_of_every_setter(device, name):
    graph, block = gr.top_block(), getattr(Twins(device), name)(*BLOCKS[name])
    start_endless(graph, block, blocks.null_sink(block.output_signature().sizeof_stream_item(0)))
    try:
        assert slide(block, any(np.ndim(each) for each in BLOCKS[name])) > 0
        assert goes_on(block)
    finally:
        stop(graph)


def test_the_detector_outlives_them_too(device):
    graph, detector = gr.top_block(), gpufft.burst_detector(8)
    start_endless(graph, gpufft.spectrum_monitor(8, 1e3, device=device), detector)
    try:
        assert slide(detector) > 0
        assert goes_on(detector)
    finally:
        stop(graph)


def test_the_finder_outlives_them_too():
    graph, finder = gr.top_block(), gpufft.signal_finder(1e3, device="cpu")
    start_endless(graph, finder)
    try:
        assert slide(finder) > 0
        assert goes_on(finder)
    finally:
        stop(graph)


def test_a_refusal_names_its_cause_and_changes_nothing(capfd):
    monitor = gpufft.spectrum_monitor(8, 10, center_freq=5, average=1e9, device="cpu")
    for name, value in [
        ("center_freq", np.nan),
        ("sample_rate", 0),
        ("time", -1),
        ("average", 0),
        ("threshold", [1, 2]),
    ]:
        getattr(monitor, f"set_{name}")(value)
        assert f"the change of {name} was refused: " in "".join(capfd.readouterr())
    assert (monitor.center_freq(), monitor.sample_rate(), monitor.average()) == (5, 10, 10**9)
    monitor.set_average(7.6)
    assert monitor.average() == 8

    gain, total = Twins("cpu").multiply_const_vff([1, 2]), Twins("cpu").integrate_cc(2)
    gain.set_k([1])
    total.set_decimation(3)
    log = "".join(capfd.readouterr())
    assert "k must have 2" in log and "the change of decimation was refused" in log
    assert (gain.k(), total.decimation()) == ([1, 2], 2)


@pytest.mark.parametrize(
    "name, setter, value", [("delay", "set_dly", -1), ("keep_one_in_n", "set_n", 0)]
)
def test_a_count_below_its_least_is_taken_as_that(device, name, setter, value, capfd):
    block, x = getattr(Twins(device), name)(8, 5), noise(100)
    getattr(block, setter)(value)
    assert "must be at least" in "".join(capfd.readouterr())
    assert np.array_equal(through(block, x).ravel(), x)


# With the centre at 102 MHz, the channel has its alias just where it was.
@pytest.mark.parametrize("away_hz", [99e6, 102e6])
def test_a_channel_outside_the_band_is_silent_until_it_is_back(device, away_hz, capfd):
    block = gpufft.downconverter(
        2e6, [100.3e6, away_hz / 2 + 50e6], 10, center_freq=100e6, device=device
    )
    graph = gr.top_block()
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    for center_hz in (100e6, away_hz, away_hz, 100e6):
        block.set_center_freq(center_hz)
        pipe.write(noise(5000))
    pipe.close()
    finish(graph)
    powers = np.mean(abs(capture.items().reshape(4, 500, 2)[:, 50:450]) ** 2, axis=1)
    assert np.array_equal(powers[1:3, 0], [0, 0])
    assert np.allclose([*powers[::3, 0], *powers[:, 1]], 0.09, atol=0.025)
    assert "".join(capfd.readouterr()).count("channel 0, at 100300000 Hz, is silent") == 1
