# SPDX-License-Identifier: GPL-3.0-or-later
"""A tone stays at its frequency behind stock blocks that pass the radio's tags on unchanged."""

import numpy as np
import pmt
import pytest
from gnuradio import analog, blocks, filter, gpufft, gr
from graphs import Pipe, finish, run, tag, until
from monitoring import Monitored
from radios import simulated
from scipy.signal import firwin

CENTER, TAPS = 100e6, firwin(61, 0.08)


def radio(tone_hz, rate=1e6, retuned_hz=None):
    """It hears one tone, that far above CENTER, and may be retuned halfway."""
    centers = np.repeat([0, retuned_hz or 0], 30000)
    x = np.exp(2j * np.pi * np.cumsum(tone_hz - centers) / rate)
    tags = [tag(0, "rx_rate", rate), tag(0, "rx_freq", CENTER)]
    tags += [tag(30000, "rx_freq", CENTER + retuned_hz)] if retuned_hz else []
    return blocks.vector_source_c(x.tolist(), False, 1, tags)


def peaks_of(monitor):
    """The peak of the first row after each break, from CENTER."""
    assert monitor.block.error() == ""
    rates, centers, rows = monitor.tags("rx_rate"), monitor.tags("rx_freq"), monitor["mean"]
    starts = [at for at, row in monitor.tags("gpufft_row").items() if row["after_break"]]
    return [centers[at] - CENTER + (rows[at].argmax() - 250) * rates[at] / 500 for at in starts]


def heard(path, told_rate, **keywords):
    monitor = Monitored(500, told_rate, average=4, device="cpu", **keywords)
    monitor.graph.connect(*path, monitor.block)
    run(monitor.graph)
    return peaks_of(monitor)


class Corrector(gr.sync_block):
    """As a block from another module might, it tags the true rate."""

    def __init__(self):
        super().__init__("corrector", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)

    def work(self, inputs, outputs):
        if self.nitems_written(0) == 0:
            self.add_item_tag(0, tag(0, "rx_rate", 1e5))
            self.add_item_tag(0, tag(0, "rx_freq", CENTER))
        outputs[0][:] = inputs[0]
        return len(outputs[0])


def fir(decimation=10):
    return filter.fir_filter_ccf(decimation, TAPS)


def twin(name, *arguments):
    return getattr(gpufft, name)(*arguments, device="cpu")


BY_TEN = {
    "fir": lambda: [fir()],
    "fft_filter": lambda: [filter.fft_filter_ccf(10, TAPS)],
    "two steps": lambda: [fir(2), blocks.copy(8), fir(5), analog.agc_cc()],
    "rational": lambda: [filter.rational_resampler_ccc(3, 2), fir(15)],
    "arbitrary": lambda: [filter.pfb.arb_resampler_ccf(0.1)],
    "keep_one_in_n's twin": lambda: [twin("keep_one_in_n", 8, 10)],
    "integrate's twin": lambda: [twin("integrate_cc", 10), twin("multiply_const_cc", 2)],
    "stock, then ours": lambda: [fir(5), twin("fft_filter_ccf", 2, firwin(31, 0.4))],
    "ours, then stock": lambda: [twin("fft_filter_ccf", 2, TAPS), fir(5)],
    "regrouped": lambda: [blocks.stream_to_vector(8, 4), twin("vector_to_stream", 8, 4), fir()],
}


@pytest.mark.parametrize("told_rate", [1e5, 1.024e5, 3e4])
@pytest.mark.parametrize("name", BY_TEN)
def test_the_rate_follows_the_radio_through_every_decimation(name, told_rate):
    assert heard([radio(20e3), *BY_TEN[name]()], told_rate) == pytest.approx([20e3], abs=1)


def test_stocks_keep_one_in_n_does_not_show_its_ratio_so_that_follows_from_the_rate_told():
    assert heard([radio(20.48e3, 1.024e6), blocks.keep_one_in_n(8, 10)], 1e5) == pytest.approx(
        [20.48e3]
    )


def test_a_monitor_that_was_told_the_radios_rate_is_right_too():
    assert heard([radio(20e3), fir()], 1e6) == pytest.approx([20e3])


def test_a_radio_that_took_another_rate_wins(capfd):
    assert heard([radio(5e3, 250e3), fir()], 1e5) == pytest.approx([5e3])
    assert "says 25000 and overrides" in "".join(capfd.readouterr())


def test_a_tag_that_is_true_already_is_left(capfd):
    assert heard([radio(20e3), fir(), Corrector()], 1e5) == pytest.approx([20e3])
    assert heard([radio(20e3), blocks.keep_m_in_n(8, 3000, 6000, 0)], 1e6) == pytest.approx([20e3])
    vectors = blocks.stream_to_vector(8, 3000), blocks.keep_one_in_n(24000, 2)
    path = [radio(20e3), *vectors, blocks.vector_to_stream(8, 3000)]
    assert heard(path, 1e6) == pytest.approx([20e3])
    assert "overrides" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "tuner",
    [
        lambda: twin("downconverter", 5e5, [100e3], 5),
        lambda: twin("freq_xlating_fir_filter_ccf", 5, TAPS, 100e3, 5e5),
        lambda: gpufft.channelizer(5, TAPS, channel_map=[1], device="cpu"),
        lambda: filter.freq_xlating_fir_filter_ccf(5, TAPS, 100e3, 5e5),
    ],
)
def test_a_tuner_behind_a_decimation_keeps_the_frequency(tuner):
    halved = filter.fir_filter_ccf(2, firwin(31, 0.4))
    path = [radio(110e3, retuned_hz=4e3), halved, tuner()]
    assert heard(path, 1e5) == pytest.approx([110e3, 110e3])


def test_a_downconverter_behind_a_translating_filter_keeps_it_too():
    first = filter.freq_xlating_fir_filter_ccf(2, firwin(31, 0.4), -200e3, 1e6)
    path = [radio(-90e3), first, twin("downconverter", 5e5, [100e3], 5)]
    assert heard(path, 1e5) == pytest.approx([-90e3])


@pytest.mark.parametrize("mixer", ["rotator", "multiply", "multiply's twin"])
def test_behind_a_mixer_the_centre_that_was_told_follows_the_radio(mixer):
    monitor = Monitored(500, 1e5, center_freq=CENTER + 100e3, average=4, device="cpu")
    if mixer == "rotator":
        port = block = blocks.rotator_cc(-2 * np.pi / 10)
    else:
        block = blocks.multiply_cc() if mixer == "multiply" else twin("multiply_cc")
        monitor.graph.connect(analog.sig_source_c(1e6, analog.GR_COS_WAVE, -100e3, 1), block)
        port = block, 1
    monitor.graph.connect(radio(110e3, retuned_hz=4e3), port)
    monitor.graph.connect(block, fir(), monitor.block)
    run(monitor.graph)
    assert peaks_of(monitor) == pytest.approx([110e3, 110e3])


class Tagger(gr.sync_block):
    def __init__(self):
        super().__init__("tagger", [np.complex64], [np.complex64])

    def work(self, inputs, outputs):
        if self.nitems_written(0) == 0:
            self.add_item_tag(0, 0, pmt.intern("rx_freq"), pmt.from_double(CENTER))
        outputs[0][:] = inputs[0]
        return len(outputs[0])


def test_the_centre_follows_a_stock_translating_filter_that_is_retuned():
    monitor, tagger = Monitored(500, 1e5, average=4, device="cpu"), Tagger()
    tuner = filter.freq_xlating_fir_filter_ccf(10, TAPS, 100e3, 1e6)
    pipe = Pipe(monitor.graph, tagger)
    monitor.graph.connect(tagger, tuner, monitor.block)
    monitor.graph.start()
    x = np.exp(2j * np.pi * 0.11 * np.arange(30000)).astype(np.complex64)
    pipe.write(x)
    until(lambda: monitor.block.nitems_read(0) > 2900)
    tuner.set_center_freq(120e3)
    pipe.write(x)
    pipe.close()
    finish(monitor.graph)
    assert peaks_of(monitor) == pytest.approx([110e3, 110e3])


def test_an_overflow_of_stocks_soapy_source_is_a_break_though_it_has_no_clock():
    soapy = pytest.importorskip("gnuradio.soapy")
    source = soapy.source(simulated(overflow_s=0.1), "fc32", 1, "", "", [""], [""])
    source.set_sample_rate(0, 1e6)
    monitor = Monitored(500, 1e6, average=4, device="cpu")
    monitor.graph.connect(source, blocks.head(8, 300_000), monitor.block)
    run(monitor.graph)
    assert list(monitor.starts()) == [0, pytest.approx(100_000, abs=16384)]
