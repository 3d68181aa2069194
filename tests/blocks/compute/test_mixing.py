# SPDX-License-Identifier: GPL-3.0-or-later
"""The demodulator, and the oscillators: beside NumPy over long streams, and stock over short."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import analog, blocks, gpufft, gr
from graphs import Capture, Pipe, finish, run, source, stop, through, until
from signals import noise
from twins import C, F, Stock, Twins, assert_same, outcome

WAVEFORMS = [getattr(analog, f"GR_{each}_WAVE") for each in "CONST SIN COS SQR TRI SAW".split()]


def command(block, **values):
    entries = pmt.make_dict()
    for key, value in values.items():
        entries = pmt.dict_add(entries, pmt.intern(key), pmt.to_pmt(value))
    block.to_basic_block()._post(pmt.intern("cmd"), entries)


def first_items(count, dtype, *path):
    graph, head = gr.top_block(), blocks.head(np.dtype(dtype).itemsize, count)
    graph.connect(*path, head)
    capture = Capture(graph, head, dtype)
    run(graph)
    return capture.items().ravel()


def test_the_rotator_does_not_drift(device):
    x = noise(2_000_003)
    turned = through(gpufft.rotator_cc(-8.7654321, device=device), x).ravel()
    assert abs(turned / x - np.exp(-8.7654321j * np.arange(x.size))).max() < 2e-6


def test_the_rotator_keeps_its_phase_through_a_setter(device):
    graph, block = gr.top_block(), gpufft.rotator_cc(0.3, device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    for step in (0.3, -1.1, np.nan):
        block.set_phase_inc(step)
        pipe.write(np.ones(777, C))
    pipe.close()
    finish(graph)
    phases = np.cumsum([0, *np.repeat([0.3, -1.1, -1.1], 777)])[:-1]
    assert_same(capture.items().ravel(), np.exp(1j * phases), 2e-6)


@pytest.mark.parametrize("tagged", [False, True])
def test_commands_turn_the_rotator_where_they_turn_stocks(device, tagged):
    results = []
    for kit in (Twins(device), Stock()):
        block = kit.rotator_cc(0.1, tagged)
        command(block, inc=0.2)
        for offset, step in [(900, -1.0), (33, 2.0), (999, 0.5), (5000, 3.0)]:
            command(block, inc=step, offset=offset)
        results += outcome(block, [noise(1000)], C)
    assert_same(results[0][0], results[1][0], 2e-4)
    assert results[0][1] == results[1][1] and len(results[0][1]) == 4 * tagged


def test_a_late_or_senseless_command_changes_nothing(device, capfd):
    graph, block = gr.top_block(), gpufft.rotator_cc(0.3, device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block)
    graph.start()
    pipe.write(np.ones(50, C))
    command(block, inc=1.0, offset=49)
    command(block, inc=1.0, offset=-1)
    command(block, freq=1.0)
    pipe.write(np.ones(50, C))
    pipe.close()
    finish(graph)
    assert_same(capture.items().ravel(), np.exp(0.3j * np.arange(100)))
    assert "".join(capfd.readouterr()).count("was refused") == 2


@pytest.mark.parametrize(("count", "call_items"), [(1_500_000, None), (300, 1)])
def test_the_demodulator_looks_back_across_calls_and_forgets_at_a_new_start(
    device, count, call_items
):
    x, block = noise(count), gpufft.quadrature_demod_cf(2, device=device)
    x[100] = np.nan
    steps = np.nan_to_num(x[1:].astype(complex) * x[:-1].conj())
    for _ in range(2):
        angles = through(block, x, F, call_items).ravel()
        assert angles[0] == 0
        assert abs(np.exp(0.5j * angles[1:]) - np.exp(1j * np.angle(steps))).max() < 2e-6


@pytest.mark.parametrize("waveform", WAVEFORMS)
@pytest.mark.parametrize(("kind", "dtype", "offset"), [("c", C, 1 - 2j), ("f", F, -1)])
def test_each_waveform_is_stocks_even_on_its_edges(device, waveform, kind, dtype, offset):
    for hz, phase in [(1, 0), (-2, np.pi), (0.3456, 1)]:
        ours, theirs = (
            first_items(
                99,
                dtype,
                getattr(kit, f"sig_source_{kind}")(16, waveform, hz, 3, offset, phase),
                getattr(kit, f"multiply_const_{kind * 2}")(1),
            )
            for kit in (Twins(device), Stock())
        )
        assert_same(ours, theirs)


def test_a_wave_does_not_drift_and_its_edges_do_not_wander(device):
    kit, n = Twins(device), np.arange(2_000_000)
    tone = kit.sig_source_c(2_400_000, analog.GR_COS_WAVE, -654_321, 1)
    expected = np.exp(-2j * np.pi * (654_321 * n % 2_400_000) / 2_400_000)
    assert abs(first_items(n.size, C, tone, kit.conjugate_cc()).conj() - expected).max() < 2e-6
    for period in (6, 10):
        square = kit.sig_source_f(1000 * period, analog.GR_SQR_WAVE, 1000, 1)
        assert np.array_equal(first_items(50_000, F, square), n[:50_000] % period >= period / 2)


def test_setters_and_commands_of_a_wave_are_stocks(device):
    results = []
    for kit in (Twins(device), Stock()):
        block = kit.sig_source_c(0, analog.GR_CONST_WAVE, 0, 0)
        block.set_sampling_freq(50)
        block.set_waveform(analog.GR_TRI_WAVE)
        block.set_phase(4)
        phase = block.phase()
        command(block, freq=3.0, ampl=2, unknown=1, offset=-1.0, phase=0.5)
        items = first_items(50, C, block)
        assert block.waveform() == analog.GR_TRI_WAVE
        told = [block.sampling_freq(), block.frequency(), block.amplitude(), block.offset(), phase]
        results.append(np.append(items, told))
    assert_same(*results, 1e-6)


def test_no_value_of_a_setter_ends_a_wave(device):
    block = gpufft.sig_source_f(8, analog.GR_COS_WAVE, 1, 1, device=device)
    for name in (name for name in vars(type(block)) if name.startswith("set_")):
        for value in (-1, 0, 1e300, np.inf, np.nan):
            getattr(block, name)(value)
            assert first_items(1, F, block).size == 1 and block.error() == ""


def test_a_wave_is_made_where_its_reader_is(device):
    kit, x = Twins(device), noise(100_000)
    tone = kit.sig_source_c(10, analog.GR_COS_WAVE, 1, 1)

    def traffic():
        return np.array([tone.bytes_uploaded(), tone.bytes_downloaded()])

    graph, mixer, before = gr.top_block(), kit.multiply_cc(), traffic()
    graph.connect(source(x, mixer), mixer)
    graph.connect(tone, (mixer, 1))
    capture = Capture(graph, mixer)
    run(graph)
    assert_same(capture.items().ravel(), x * np.exp(0.2j * np.pi * np.arange(x.size)))
    assert (traffic() - before <= x.nbytes).all()
    before = traffic()
    assert abs(abs(first_items(1000, C, tone)) - 1).max() < 1e-6
    assert (traffic() == before).all()


def test_a_wave_runs_no_further_ahead_of_a_slow_stream_than_stocks(device):
    leads = []
    for kit in (Twins(device), Stock()):
        graph, tone, mixer = gr.top_block(), kit.sig_source_c(8, 102, 1, 1), kit.multiply_cc()
        pipe = Pipe(graph, mixer)
        graph.connect(tone, (mixer, 1))
        graph.connect(mixer, blocks.null_sink(8))
        graph.start()
        for _ in range(10):
            pipe.write(noise(1000))
            time.sleep(0.005)
        until(lambda tone=tone: tone.nitems_written(0) > 14_000)
        leads.append(tone.nitems_written(0) - 10_000)
        pipe.close()
        stop(graph)
    assert max(leads) < 8192
