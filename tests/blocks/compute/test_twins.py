# SPDX-License-Identifier: GPL-3.0-or-later
"""Each twin beside the stock block, which is the oracle."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, finish, run, source, tag, through, until
from scipy import signal
from signals import error, noise
from twins import (
    CASES,
    FIRST_CASES,
    NAMES,
    C,
    F,
    Stock,
    Twins,
    assert_same,
    outcome,
    samples,
    without_ragged_end,
)

COUNT = 30011
TAGS = [tag(offset, "mark", offset) for offset in (0, 1, 6, 7, 999, 1000, 1500)]


def test_every_described_twin_has_a_case():
    ends = {"file_source", "sig_source_c", "sig_source_f", "null_source", "file_sink", "null_sink"}
    assert set(FIRST_CASES) == {*NAMES} - ends


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_items_and_tags_are_stocks(device, case):
    name, arguments, in_type, inputs, out_type = case
    made = [getattr(kit, name)(*arguments) for kit in (Twins(device), Stock())]
    width = made[1].input_signature().sizeof_stream_item(0) // np.dtype(in_type).itemsize
    count = COUNT * width // min(width, 13)
    count -= count % width
    arrays = [samples(count, in_type, seed) for seed in range(inputs)]
    arrays = [abs(array) for array in arrays] if name == "nlog10_ff" else arrays
    outputs = max(made[1].output_signature().min_streams(), 1)
    ours, theirs = (outcome(block, arrays, out_type, TAGS, outputs)[0] for block in made)
    if "resampler" in name:
        ours, theirs = zip(without_ragged_end(ours[0], theirs[0], 1), (ours[1], theirs[1]))
    # Stock's FFT filters lose their last items.
    assert_same(ours[0][: len(theirs[0]) if "fft_filter" in name else None], theirs[0])
    # Stock's deinterleave may lose tags. test_shape_twins.py judges ours.
    assert ours[1] == theirs[1] or name == "deinterleave"


# Stock's FFTs are wrappers in Python, with no signatures to read.
@pytest.mark.parametrize("name", sorted({*NAMES} - {"fft_vcc", "fft_vfc"}))
def test_stocks_methods_and_keywords_are_there(name):
    stock, twin = getattr(Stock(), name), getattr(gpufft, name)
    assert set(dir(stock)) - set(dir(twin)) <= {"work"}
    methods = {each for each in vars(stock) if callable(getattr(stock, each))}
    for method in methods - {"_pybind11_conduit_v1_"}:
        theirs, ours = (
            [
                word.split()[-1]
                for word in getattr(kind, method).__doc__.split("\n")[0].split(":")[1:-1]
                if "," in word
            ]
            for kind in (stock, twin)
        )
        assert ours[: len(theirs)] == theirs or theirs == ["arg0"]


def test_a_delay_of_several_streams(device):
    arrays = [noise(COUNT, seed=seed) for seed in range(3)]
    ours, theirs = (
        outcome(kit.delay(8, 100), arrays, C, TAGS, outputs=3) for kit in (Twins(device), Stock())
    )
    for mine, stocks in zip(ours, theirs):
        assert_same(mine[0], stocks[0], 0)
        assert mine[1] == stocks[1]


SETTERS = [
    ("multiply_const_cc", (1j,), "set_k", 3 - 1j, C, C),
    ("multiply_const_vff", ([1, 2, 3],), "set_k", [4, 5, 6], F, F),
    ("keep_one_in_n", (4, 7), "set_n", 4, F, F),
    ("single_pole_iir_filter_ff", (0.1,), "set_taps", 0.01, F, F),
    ("rms_cf", (0.1,), "set_alpha", 0.01, C, F),
    ("moving_average_cc", (9, 1), "set_scale", 2j, C, C),
    ("moving_average_ff", (9, 1), "set_length", 1500, F, F),
    ("moving_average_ff", (1500, 1), "set_length", 70, F, F),
    ("interleaved_short_to_complex", (), "set_swap", True, np.int16, C),
    ("interleaved_char_to_complex", (), "set_scale_factor", 4.0, np.int8, C),
    ("add_const_vcc", ([1, 2j, 3],), "set_k", [4j, 5, 6], C, C),
    ("float_to_short", (), "set_scale", 3e4, F, np.int16),
    ("complex_to_interleaved_char", (), "set_scale_factor", 50, C, np.int8),
    ("quadrature_demod_cf", (1,), "set_gain", 3, C, F),
    ("head", (4, 4000), "set_length", 5000, F, F),
]


@pytest.mark.parametrize("case", SETTERS, ids=lambda case: case[0])
def test_a_setter_acts_from_the_next_item_as_stocks_does(device, case):
    name, arguments, setter, value, in_type, out_type = case
    x = samples(6000, in_type)
    results = []
    for kit in (Twins(device), Stock()):
        graph, block = gr.top_block(), getattr(kit, name)(*arguments)
        pipe, capture = Pipe(graph, block), Capture(graph, block, out_type)
        graph.start()
        pipe.write(x[:3000])
        getattr(block, setter)(value)
        pipe.send(x[3000:])
        pipe.close()
        finish(graph)
        results.append(capture.items())
    assert_same(*results)


def test_a_new_delay_puts_in_zeros_or_drops_items(device):
    graph, block, x = gr.top_block(), gpufft.delay(4, 5, device=device), noise(300, F)
    pipe, capture = Pipe(graph, block), Capture(graph, block, F)
    graph.start()
    pipe.write(x[:100])
    block.set_dly(12)
    pipe.write(x[100:200])
    block.to_basic_block()._post(pmt.intern("dly"), pmt.cons(pmt.PMT_NIL, pmt.from_long(2)))
    until(lambda: block.dly() == 2)
    pipe.write(x[200:])
    pipe.close()
    finish(graph)
    expected = np.concatenate([np.zeros(5), x[:100], np.zeros(7), x[100:200], x[210:]])
    assert np.array_equal(capture.items().ravel(), expected)


def test_a_head_needs_no_output_and_counts_again_after_a_reset(device):
    graph, block = gr.top_block(), gpufft.head(8, 1000, device=device)
    graph.connect(blocks.null_source(8), block)
    for expected in (1000, 0):
        run(graph)
        assert block.nitems_read(0) == expected
    block.reset()
    run(graph)
    assert block.nitems_read(0) == 1000


def test_long_sums_and_slow_filters_keep_their_precision(device):
    x = noise(3_000_000, F) + F(10)
    sums = through(gpufft.integrate_ff(1_000_000, device=device), x, F)
    assert error(sums, x.reshape(3, -1).sum(1, float)[:, None]) < 1e-6
    smooth = through(gpufft.single_pole_iir_filter_ff(1e-6, device=device), x, F)
    assert error(smooth.ravel(), signal.lfilter([1e-6], [1, 1e-6 - 1], x.astype(float))) < 1e-6


def test_long_vectors(device):
    size = 1_200_003
    x, k = noise((5, size), F), noise(size, F, 1)
    graph = gr.top_block()
    chain = [
        gpufft.multiply_const_vff(k, device=device),
        gpufft.single_pole_iir_filter_ff(0.25, size, device=device),
        gpufft.integrate_ff(2, size, device=device),
    ]
    first = gpufft.stream_to_vector(4, size, device=device)
    graph.connect(source(x, first), first, *chain)
    capture = Capture(graph, chain[-1], F)
    run(graph)
    smooth = signal.lfilter([0.25], [1, -0.75], x.astype(float) * k, axis=0)
    assert error(capture.items(), smooth[:4].reshape(2, 2, size).sum(1)) < 1e-6


def test_a_nan_spoils_only_what_depends_on_it(device):
    x = noise((100, 4), F)
    x[31, 2] = np.nan
    sums = through(gpufft.integrate_ff(10, 4, device=device), x, F)
    assert np.argwhere(np.isnan(sums)).tolist() == [[3, 2]]
    smooth = through(gpufft.single_pole_iir_filter_ff(0.5, 4, device=device), x, F)
    assert np.argwhere(np.isnan(smooth)).tolist() == [[row, 2] for row in range(31, 100)]
    levels = through(gpufft.nlog10_ff(10, device=device), F([np.nan, np.inf, 0, -1, 100]), F)
    assert np.allclose(levels.ravel(), [np.nan, np.inf, -379.2978, -379.2978, 20], equal_nan=True)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: gpufft.stream_to_vector(0, 4), "itemsize"),
        (lambda: gpufft.stream_to_vector(8, 0), "nitems_per_block"),
        (lambda: gpufft.vector_to_stream(8, 1 << 40), "nitems_per_block"),
        (lambda: gpufft.head(8, -1), "nitems"),
        (lambda: gpufft.delay(8, -1), "delay"),
        (lambda: gpufft.keep_one_in_n(8, 0), "n must"),
        (lambda: gpufft.complex_to_mag(0), "vlen"),
        (lambda: gpufft.add_cc(1 << 27), "vlen"),
        (lambda: gpufft.add_cc(1.5), "vlen"),
        (lambda: gpufft.multiply_const_vff([]), "length of k"),
        (lambda: gpufft.multiply_const_vff([1j]), "k must"),
        (lambda: gpufft.max_ff(4, 2), "vlen_out"),
        (lambda: gpufft.argmax_fs(0), "vlen"),
        (lambda: gpufft.argmax_fs(1 << 27), "vlen"),
        (lambda: gpufft.rotator_cc(np.nan), "phase_inc"),
        (lambda: gpufft.sig_source_c(1, 99, 0, 1), "waveform"),
        (lambda: gpufft.sig_source_f(1, 101, np.inf, 1), "wave_freq"),
        (lambda: gpufft.integrate_ff(0), "decim"),
        (lambda: gpufft.integrate_cc(2, 1 << 27), "vlen"),
        (lambda: gpufft.single_pole_iir_filter_ff(1.5), "alpha"),
    ],
)
def test_a_bad_argument_is_refused_by_name(make, words):
    with pytest.raises(ValueError, match=words):
        make()
