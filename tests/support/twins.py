# SPDX-License-Identifier: GPL-3.0-or-later
"""Cases of every described twin, and building one flowgraph of stock blocks and of twins."""

from functools import partial

import numpy as np
import pmt
from generator import description
from gnuradio import analog, blocks, fft, filter, gpufft, gr
from graphs import Capture, run, source
from signals import noise

DESCRIBED = description.twins()
NAMES = [block.name for twin in DESCRIBED for block in twin.blocks()]
STOCK_IDS = [
    block.id.removeprefix("gpufft_")
    for twin in description.twins_and_composites()
    for block in twin.companion
]

C, F = np.complex64, np.float32
# name, arguments, the inputs' type, the number of inputs, the output's type
CASES = [
    ("stream_to_vector", (8, 7), C, 1, C),
    ("stream_to_vector", (3, 5), np.uint8, 1, np.uint8),
    ("vector_to_stream", (4, 13), F, 1, F),
    ("head", (8, 10**15), C, 1, C),
    ("head", (8, 12345), C, 1, C),
    ("head", (8, 0), C, 1, C),
    ("head", (8, 2**64 - 1), C, 1, C),
    ("skiphead", (8, 999), C, 1, C),
    ("skiphead", (3, 2**64 - 1), np.uint8, 1, np.uint8),
    ("copy", (8,), C, 1, C),
    ("tag_gate", (2,), np.int16, 1, np.int16),
    ("stream_to_tagged_stream", (4, 3, 500, "length"), F, 1, F),
    ("throttle", (8, 1e8), C, 1, C),
    ("keep_m_in_n", (8, 2, 3, 1), C, 1, C),
    ("keep_m_in_n", (1, 100, 257, 200), np.uint8, 1, np.uint8),
    ("repeat", (2, 3), np.int16, 1, np.int16),
    ("repeat", (3, 10), np.uint8, 1, np.uint8),
    ("interleave", (8, 100), C, 2, C),
    ("deinterleave", (8, 7), C, 1, C),
    ("stream_to_streams", (4, 1), F, 1, F),
    ("streams_to_stream", (4, 1), F, 1, F),
    ("streams_to_stream", (2, 32), np.int16, 32, np.int16),
    ("streams_to_vector", (8, 3), C, 3, C),
    ("vector_to_streams", (8, 1), C, 1, C),
    ("delay", (8, 3), C, 1, C),
    ("delay", (8, 0), C, 1, C),
    ("delay", (2, 20001), np.int16, 1, np.int16),
    ("keep_one_in_n", (4, 3), F, 1, F),
    ("keep_one_in_n", (8, 1), C, 1, C),
    ("keep_one_in_n", (3, 2), np.uint8, 1, np.uint8),
    ("keep_one_in_n", (24, 8), C, 1, C),
    ("interleaved_short_to_complex", (), np.int16, 1, C),
    ("interleaved_short_to_complex", (True, True, 32767.0), np.int16, 1, C),
    ("interleaved_char_to_complex", (), np.int8, 1, C),
    ("interleaved_char_to_complex", (True, 127.0), np.int8, 1, C),
    ("complex_to_mag", (3,), C, 1, F),
    ("complex_to_mag_squared", (), C, 1, F),
    ("complex_to_real", (5,), C, 1, F),
    ("complex_to_imag", (2,), C, 1, F),
    ("complex_to_arg", (), C, 1, F),
    ("complex_to_float", (3,), C, 1, F),
    ("complex_to_magphase", (), C, 1, F),
    ("float_to_complex", (3,), F, 2, C),
    ("float_to_complex", (), F, 1, C),
    ("magphase_to_complex", (), F, 2, C),
    ("complex_to_interleaved_short", (False, 2e4), C, 1, np.int16),
    ("complex_to_interleaved_char", (True, 100), C, 1, np.int8),
    ("short_to_float", (3, 7), np.int16, 1, F),
    ("char_to_float", (1, -128), np.int8, 1, F),
    ("uchar_to_float", (), np.uint8, 1, F),
    ("int_to_float", (2, 1e3), np.int32, 1, F),
    ("float_to_short", (1, 2e4), F, 1, np.int16),
    ("float_to_char", (3, 100), F, 1, np.int8),
    ("float_to_uchar", (), F, 1, np.uint8),
    ("float_to_int", (2, 1e9), F, 1, np.int32),
    ("conjugate_cc", (), C, 1, C),
    ("multiply_conjugate_cc", (3,), C, 2, C),
    ("multiply_cc", (), C, 3, C),
    ("multiply_vff", (2,), F, 2, F),
    ("add_cc", (3,), C, 1, C),
    ("add_ff", (), F, 32, F),
    ("sub_cc", (2,), C, 2, C),
    ("sub_ff", (), F, 9, F),
    ("divide_cc", (), C, 2, C),
    ("divide_ff", (3,), F, 3, F),
    ("abs_ff", (3,), F, 1, F),
    ("max_ff", (100,), F, 1, F),
    ("max_ff", (3, 3), F, 3, F),
    ("min_ff", (1,), F, 2, F),
    ("min_ff", (7,), F, 3, F),
    ("argmax_fs", (5,), F, 2, np.int16),
    ("add_const_cc", (2 - 3j,), C, 1, C),
    ("add_const_ff", (-0.5,), F, 1, F),
    ("add_const_vcc", (noise(3),), C, 1, C),
    ("add_const_vff", (noise(11, F),), F, 1, F),
    ("quadrature_demod_cf", (-2.5,), C, 1, F),
    # By so little that stock does not drift. test_mixing.py turns further.
    ("rotator_cc", (1e-7,), C, 1, C),
    ("multiply_const_cc", (2 - 3j, 3), C, 1, C),
    ("multiply_const_ff", (-0.5,), F, 1, F),
    ("multiply_const_vcc", (noise(7),), C, 1, C),
    ("multiply_const_vcc", ([2j],), C, 1, C),
    ("multiply_const_vff", (noise(11, F),), F, 1, F),
    ("nlog10_ff", (10.0, 3, -7.0), F, 1, F),
    ("integrate_cc", (5, 3), C, 1, C),
    ("integrate_ff", (1,), F, 1, F),
    ("integrate_ff", (4099,), F, 1, F),
    ("moving_average_ff", (10, 0.1), F, 1, F),
    ("moving_average_ff", (100, -2, 4000, 5), F, 1, F),
    ("moving_average_cc", (3, 1 - 2j, 50, 3), C, 1, C),
    ("moving_average_cc", (2500, 0.5), C, 1, C),
    ("dc_blocker_cc", (32, True), C, 1, C),
    ("dc_blocker_ff", (5, False), F, 1, F),
    ("rms_cf", (), C, 1, F),
    ("rms_ff", (0.3,), F, 1, F),
    ("single_pole_iir_filter_cc", (0.01,), C, 1, C),
    ("single_pole_iir_filter_cc", (0.2, 3), C, 1, C),
    ("single_pole_iir_filter_ff", (0.05,), F, 1, F),
    ("single_pole_iir_filter_ff", (0.5, 7), F, 1, F),
    ("fft_vcc", (8, True, []), C, 1, C),
    ("fft_vfc", (12, True, np.hanning(12), True), F, 1, C),
    ("fft_filter_ccc", (1, [1, 2j, 3]), C, 1, C),
    ("fft_filter_ccf", (2, [1, 1]), C, 1, C),
    ("fft_filter_fff", (3, [1, 2, 3]), F, 1, F),
    ("fir_filter_ccc", (1, [1, 2j, 3]), C, 1, C),
    ("fir_filter_ccf", (4, np.hanning(121)), C, 1, C),
    ("fir_filter_fcc", (3, [1, 2j, 3]), F, 1, C),
    ("fir_filter_fff", (700, np.hanning(90)), F, 1, F),
    ("interp_fir_filter_ccc", (2, [1, 2j, 3]), C, 1, C),
    ("interp_fir_filter_ccf", (1, [1, 2]), C, 1, C),
    ("interp_fir_filter_fcc", (3, [1, 2j]), F, 1, C),
    ("interp_fir_filter_fff", (5, np.hanning(90)), F, 1, F),
    ("hilbert_fc", (64, fft.window.WIN_KAISER, 5), F, 1, C),
    ("rational_resampler_ccc", (1, 3, [1, 2j, 3]), C, 1, C),
    ("rational_resampler_ccf", (3, 4, np.hanning(50)), C, 1, C),
    ("rational_resampler_fcc", (6, 4, [1, 2j] * 5), F, 1, C),
    ("rational_resampler_fff", (2, 5, [1, 2, 3]), F, 1, F),
    ("pfb_arb_resampler_ccc", (0.5, [1, 2j] * 9, 4), C, 1, C),
    ("pfb_arb_resampler_ccf", (0.3, np.hanning(333)), C, 1, C),
    ("pfb_arb_resampler_fff", (0.125, np.hanning(100), 7), F, 1, F),
    ("mmse_resampler_cc", (0.25, 1.7), C, 1, C),
    ("mmse_resampler_ff", (0, 3), F, 1, F),
    # At 0 Hz, since stock's phase drifts. test_xlating.py tunes them.
    ("freq_xlating_fir_filter_ccc", (1, [1, 2j], 0, 1e3), C, 1, C),
    ("freq_xlating_fir_filter_ccf", (2, [1, 1], 0, 1e3), C, 1, C),
    ("freq_xlating_fir_filter_fcc", (2, [1, 2j], 0, 1e3), F, 1, C),
    ("freq_xlating_fir_filter_fcf", (1, [1, 2], 0, 1e3), F, 1, C),
]
# The first case of each, for the tests of faults and of setters.
FIRST_CASES = {getattr(gpufft, case[0]).__name__: case for case in reversed(CASES)}


def samples(count, dtype, seed=0):
    if np.dtype(dtype).kind not in "iu":
        return noise(count, dtype, seed)
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, count, dtype)


class Stock:
    def __getattr__(self, name):
        return getattr(
            next(each for each in (blocks, filter, fft, analog) if hasattr(each, name)), name
        )


class Twins:
    def __init__(self, device, **options):
        self._options = {"device": device, **options}

    def __getattr__(self, name):
        return partial(getattr(gpufft, name), **self._options)


def tags_of(capture):
    found = capture.tag_sink.tags()
    return sorted((t.offset, pmt.write_string(t.key), pmt.write_string(t.value)) for t in found)


def outcome(block, arrays, dtype, tags=(), outputs=1):
    """The items and the tags of each output. The first input carries `tags`."""
    graph = gr.top_block()
    for port, array in enumerate(arrays):
        graph.connect(source(array, block, () if port else tags), (block, port))
    captures = [Capture(graph, block, dtype, port, tags=True) for port in range(outputs)]
    run(graph)
    assert not hasattr(block, "error") or block.error() == ""
    return [(capture.items(), tags_of(capture)) for capture in captures]


def without_ragged_end(ours, theirs, slack):
    """Where a stock resampler stops depends on its calls, and it may read past its input."""
    assert abs(len(ours) - len(theirs)) <= slack
    count = max(len(ours), len(theirs)) - slack
    return ours[:count], theirs[:count]


def assert_same(ours, theirs, tolerance=1e-5):
    assert ours.shape == theirs.shape
    if ours.dtype.kind in "iu":
        assert np.array_equal(ours, theirs)
    elif ours.size:
        assert abs(ours - theirs).max() <= tolerance * abs(theirs).max()
