# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins that change the rate, beside stock's and SciPy's."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, filter, gpufft, gr
from graphs import Capture, Pipe, finish, stop, tag, through, until
from scipy.signal import upfirdn
from signals import error, noise
from twins import C, F, Stock, Twins, assert_same, outcome, tags_of, without_ragged_end

TAPS = np.hanning(200)
MARKS = [tag(offset, "mark", offset) for offset in (0, 1, 2, 3, 5, 10, 499, 500, 1503)]
# Each with the outputs by which stock's count may differ, as the scheduler's calls happen to fall.
RATIOS = [
    *((("rational_resampler_fff", ratio), 1) for ratio in [(1, 1), (3, 4), (4, 3), (24, 50)]),
    (("rational_resampler_fff", (147, 160, [], 0.45)), 1),
    (("rational_resampler_fff", (3, 100)), 1),
    (("rational_resampler_fff", (5, 1)), 10),
    (("rational_resampler_fff", (6, 4, TAPS)), 1),
    *((("pfb_arb_resampler_fff", (rate, TAPS)), 1) for rate in (0.01, 0.3, 0.99)),
    *((("pfb_arb_resampler_fff", (rate, TAPS)), 32) for rate in (1, 1.5, 7.3)),
    *((("mmse_resampler_ff", (0.3, ratio)), 2) for ratio in (0.9, 1, 1.1, 41.7)),
    (("mmse_resampler_ff", (1, 1 + 1 / 256)), 1),
]


@pytest.mark.parametrize(("case", "slack"), RATIOS)
def test_items_and_tags_are_stocks(device, case, slack):
    (name, arguments), x = case, noise(7003, F)
    made = [getattr(kit, name)(*arguments) for kit in (Twins(device), Stock())]
    for block in made:
        block.declare_sample_delay(3)
    (ours,), (theirs,) = (outcome(block, [x], F, MARKS) for block in made)
    assert_same(*without_ragged_end(ours[0], theirs[0], slack))
    assert ours[1] == theirs[1]
    assert made[0].relative_rate() == made[1].relative_rate()


@pytest.mark.parametrize(
    ("interpolation", "decimation", "tap_count", "count"),
    [
        (3, 4, 131, 400_003),
        (4, 3, 9000, 100_000),
        (20_011, 7, 50_000, 40),
        (480, 24_001, 10**6, 10**5),
    ],
)
def test_long_streams_and_large_ratios(device, interpolation, decimation, tap_count, count):
    x, taps = noise(count), noise(tap_count, F, 1)
    block = gpufft.rational_resampler_ccf(
        interpolation, decimation, taps, device=device, ring_bytes=1 << 20
    )
    result = through(block, x).ravel()
    reach = len(block.taps()) // interpolation - 1
    assert len(result) >= (count - reach) * interpolation // decimation - 2
    padded = np.reshape(block.taps(), (-1, interpolation))[::-1]
    outputs = [*range(0, len(result), len(result) // 300), len(result) - 1]
    places = (divmod(n * decimation, interpolation) for n in outputs)
    expected = [x[start : start + reach + 1] @ padded[:, phase] for start, phase in places]
    assert error(result[outputs], np.array(expected)) < 5e-6


def test_taps_change_with_no_gap(device):
    graph, x = gr.top_block(), noise(900)
    taps = [noise(count, F, count) for count in (30, 7, 700)]
    block = gpufft.interp_fir_filter_ccf(3, taps[0], device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    for part, each in enumerate(taps):
        block.set_taps(each)
        pipe.write(x[300 * part :][:300])
    pipe.close()
    finish(graph)
    expected = [upfirdn(each, x, 3)[900 * part :][:900] for part, each in enumerate(taps)]
    assert error(capture.items().ravel(), np.concatenate(expected)) < 5e-6


def test_a_new_ratio_goes_on_from_the_next_output(device):
    graph, block = gr.top_block(), gpufft.mmse_resampler_ff(0, 2, device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block, F)
    graph.start()
    pipe.write(np.sin(np.arange(109, dtype=F) / 9))
    until(lambda: capture.count() == 50)
    message = pmt.to_pmt({"resamp_ratio": 0.25, "mu": 0.5})
    block.to_basic_block()._post(pmt.intern("msg_in"), message)
    until(lambda: (block.resamp_ratio(), block.mu()) == (0.25, 0.5))
    pipe.write(np.sin(np.arange(109, 200, dtype=F) / 9))
    pipe.close()
    finish(graph)
    times = 3 + np.concatenate([np.arange(0, 100, 2), np.arange(100.5, 191, 0.25)])
    assert capture.items().ravel() == pytest.approx(np.sin(times / 9), abs=1e-3)
    assert block.relative_rate() == 4


def test_a_radios_rate_and_time_stay_true(device):
    tags = [tag(0, "rx_rate", 4e3), tag(10, "rx_time", 7.0)]
    ((_, found),) = outcome(
        gpufft.rational_resampler_ccf(3, 4, device=device), [noise(999)], C, tags
    )
    assert [(offset, key, float(value)) for offset, key, value in found] == [
        (0, "rx_rate", 3e3),
        (8, "rx_time", pytest.approx(7 + 8 / 3e3 - 10 / 4e3, abs=1e-5)),
    ]


def test_a_new_rate_is_told_to_the_blocks_behind(device):
    graph, block = gr.top_block(), gpufft.pfb_arb_resampler_ccf(0.5, TAPS, device=device)
    source = blocks.vector_source_c([0] * 10**4, True, 1, [tag(0, "rx_rate", 8e3)])
    capture = Capture(graph, block, tags=True)
    graph.connect(source, blocks.throttle(8, 2e5), block)
    graph.start()
    until(lambda: capture.count() > 0)
    block.set_rate(0.25)
    until(lambda: len({value for _, _, value in tags_of(capture)}) == 2)
    stop(graph)
    assert {float(value) for _, _, value in tags_of(capture)} == {4e3, 2e3}


def test_the_getters_are_stocks(capfd):
    made = [kit.pfb_arb_resampler_fff(0.7, TAPS[:77], 5) for kit in (Twins("cpu"), Stock())]
    names = (
        "taps phase taps_per_filter interpolation_rate decimation_rate fractional_rate group_delay"
    )
    for _ in range(2):
        ours, theirs = (
            [getattr(block, name)() for name in names.split()] + [block.phase_offset(1, 9)]
            for block in made
        )
        assert ours == theirs
        for block in made:
            block.set_rate(1.9)
            block.set_phase(4)
    made[0].print_taps()
    assert capfd.readouterr().out.count("\n") == 5
    ours, theirs = gpufft.rational_resampler_ccc(48, 250), filter.rational_resampler_ccc(48, 250)
    assert (ours.interpolation(), ours.decimation(), ours.taps()) == (24, 125, theirs.taps())


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("fir_filter_ccf", (0, [1]), "decimation"),
        ("interp_fir_filter_ccf", (0, [1]), "interpolation"),
        ("interp_fir_filter_ccf", (2, []), "taps"),
        ("rational_resampler_ccf", (1, 0), "decimation"),
        ("rational_resampler_ccf", (1, 2, [], 0.5), "fractional_bw"),
        ("rational_resampler_ccf", (2, 2**31 - 1), "taps"),
        ("pfb_arb_resampler_ccf", (0, [1]), "rate"),
        ("pfb_arb_resampler_ccf", (1, [1], 0), "filter_size"),
        ("arb_resampler_ccf", (-1,), "rate"),
        ("mmse_resampler_cc", (2, 1), "phase_shift"),
        ("mmse_resampler_cc", (0, np.nan), "resamp_ratio"),
        ("hilbert_fc", (0,), "ntaps"),
        ("hilbert_fc", (9, 99), "window"),
    ],
)
def test_a_bad_argument_is_refused_by_name(name, arguments, words):
    with pytest.raises(ValueError, match=words):
        getattr(gpufft, name)(*arguments)


def test_a_tag_keeps_its_place_where_a_sample_s_outputs_straddle_calls(device):
    block = gpufft.interp_fir_filter_fff(5000, noise(5000, F), device=device)
    block.set_max_noutput_items(4096)
    marks = [tag(offset, "mark", offset) for offset in range(40)]
    ((_, tags),) = outcome(block, [noise(40, F)], F, marks)
    assert [offset for offset, *_ in tags] == [5000 * offset for offset in range(40)]
