# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins that carry sums along a stream, beside SciPy in double precision."""

import numpy as np
import pytest
from gnuradio import gpufft, gr
from graphs import Capture, Pipe, feed, finish, run, through
from scipy import signal
from signals import error, noise
from twins import C, F, Stock, Twins, assert_same


def wide(x):
    return x.astype(np.result_type(x, float))


def moving_sum(x, length):
    sums = np.cumsum(wide(x), axis=0)
    sums[length:] -= sums[:-length].copy()
    return sums


def without_dc(x, length, stages):
    mean, delay = x, stages // 2 * (length - 1)
    for _ in range(stages):
        mean = moving_sum(mean, length) / length
    return np.concatenate([np.zeros((delay, 1)), x])[: len(x)] - mean


def typed(kit, name, dtype):
    return getattr(kit, name + ("_cc" if dtype is C else "_ff"))


@pytest.mark.parametrize(
    ("dtype", "width", "length", "count", "call_items"),
    [
        (F, 1, 1, 5000, None),
        (C, 1, 31, 5000, 7),
        (F, 1, 65, 9000, 101),
        (F, 1, 1024, 90_000, None),
        (C, 1, 2049, 30_000, 777),
        (F, 1, 1_000_000, 2_500_000, None),
        (F, 3, 70_000, 200_000, None),
        (F, 1100, 1, 50, None),
        (C, 600, 100, 700, 3),
    ],
)
def test_a_moving_average_of_any_length(device, dtype, width, length, count, call_items):
    x = noise((count, width), dtype) + dtype(3)
    block = typed(Twins(device), "moving_average", dtype)(length, 0.25, vlen=width)
    assert error(through(block, x, dtype, call_items), moving_sum(x, length) / 4) < 1e-6


@pytest.mark.parametrize(
    ("dtype", "length", "stages", "count", "call_items"),
    [
        (C, 2, 4, 3000, 5),
        (F, 31, 2, 5000, None),
        (F, 33, 4, 40_000, None),
        (C, 1024, 2, 7000, 999),
        (F, 1500, 4, 9000, None),
        (C, 1501, 4, 40_000, 1234),
        (F, 100_000, 2, 500_000, None),
    ],
)
def test_a_dc_blocker_of_any_length(device, dtype, length, stages, count, call_items):
    x = noise((count, 1), dtype) + dtype(3)
    block = typed(Twins(device), "dc_blocker", dtype)(length, stages == 4)
    assert (
        block.group_delay()
        == typed(Stock(), "dc_blocker", dtype)(length, stages == 4).group_delay()
    )
    assert abs(through(block, x, dtype, call_items) - without_dc(x, length, stages)).max() < 1e-5


def test_a_dc_blocker_of_one_item_takes_everything(device):
    assert not through(gpufft.dc_blocker_ff(1, device=device), noise(100, F), F).any()


@pytest.mark.parametrize("bad", [np.nan, 1e30])
@pytest.mark.parametrize(
    ("name", "arguments", "span"),
    [
        ("moving_average_ff", (10, 1), 10),
        ("moving_average_ff", (3000, 1), 3000),
        ("dc_blocker_ff", (40, True), 157),
        ("dc_blocker_ff", (4000, False), 7999),
    ],
)
def test_a_bad_value_spoils_only_the_windows_that_hold_it(device, name, arguments, span, bad):
    make, x = getattr(Twins(device), name), noise(20_000, F)
    clean = through(make(*arguments), x, F).ravel()
    x[5003] = bad
    spoiled = ~(abs(through(make(*arguments), x, F).ravel() - clean) < 1e-3)
    assert np.array_equal(np.flatnonzero(spoiled), 5003 + np.arange(span))


def test_a_moving_average_starts_from_zeros_in_each_run(device):
    block, x = gpufft.moving_average_ff(100, 1, device=device), noise(500, F)
    assert np.array_equal(through(block, x, F), through(block, x, F))


@pytest.mark.parametrize("lengths", [(300,), (2,), (5, 400, 100)])
def test_lengths_that_are_set_at_the_end_or_in_a_row_act_as_stocks(device, lengths):
    x, results = noise((1000, 3), F), []
    for kit in (Twins(device), Stock()):
        graph, block = gr.top_block(), kit.moving_average_ff(200, 1, vlen=3)
        pipe, capture = Pipe(graph, block), Capture(graph, block, F)
        graph.start()
        pipe.write(x[:-1])
        for length in lengths:
            block.set_length_and_scale(length, 2)
        assert (block.length(), block.scale()) == (lengths[-1], 2)
        pipe.send(x[-1:])
        pipe.close()
        finish(graph)
        results.append(capture.items())
    assert_same(*results)


@pytest.mark.parametrize(("dtype", "width", "alpha"), [(C, 1, 1e-4), (F, 1, 0.9), (F, 5, 1e-3)])
def test_a_smoother_within_a_chain(device, dtype, width, alpha):
    x, kit = noise((400_001, width), dtype) + dtype(1), Twins(device)
    graph = gr.top_block()
    chain = [
        typed(kit, "multiply_const", dtype)(2, width),
        typed(kit, "single_pole_iir_filter", dtype)(alpha, width),
        typed(kit, "moving_average", dtype)(77, 0.5, vlen=width),
        typed(kit, "integrate", dtype)(1, width),
    ]
    feed(graph, x, chain[0])
    graph.connect(*chain)
    capture = Capture(graph, chain[-1], dtype)
    run(graph)
    expected = moving_sum(signal.lfilter([alpha], [1, alpha - 1], wide(x), axis=0), 77)
    assert error(capture.items(), expected) < 1e-6


@pytest.mark.parametrize("width", [1, 3])
def test_a_smoother_that_keeps_nothing_keeps_no_nan(device, width):
    x = noise((999, width), F)
    x[500] = np.nan
    block = gpufft.single_pole_iir_filter_ff(1, width, device=device)
    assert np.array_equal(through(block, x, F), x, equal_nan=True)


@pytest.mark.parametrize(("width", "decimation"), [(1, 2), (1, 9001), (3, 7), (3, 100_000)])
def test_short_vectors_are_integrated_at_any_decimation(device, width, decimation):
    x = noise((300_007, width), F) + F(1)
    expected = wide(x[: len(x) // decimation * decimation]).reshape(-1, decimation, width).sum(1)
    assert (
        error(through(gpufft.integrate_ff(decimation, width, device=device), x, F), expected) < 1e-6
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gpufft.moving_average_ff(0, 1), "length"),
        (lambda: gpufft.moving_average_cc(1 << 20, 1, vlen=4096), "length must be from 1 to 65536"),
        (lambda: gpufft.moving_average_ff(3, 1, vlen=0), "vlen"),
        (lambda: gpufft.dc_blocker_cc(0), "D must"),
        (lambda: gpufft.rms_cf(-1), "alpha"),
    ],
)
def test_a_bad_argument_is_refused_by_name(make, words):
    with pytest.raises(ValueError, match=words):
        make()
