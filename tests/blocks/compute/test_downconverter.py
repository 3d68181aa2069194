# SPDX-License-Identifier: GPL-3.0-or-later
"""The down-converter, against its formula in double precision."""

import numpy as np
import pmt
import pytest
from bus import has_bus
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, feed, finish, run, tag, through, until
from scipy import signal
from signals import error, noise

RATE = 1e6


def tone(hz, count, amplitude=1.0):
    return amplitude * np.exp(2j * np.pi * hz / RATE * np.arange(count))


def expected(x, frequencies, taps, decimation):
    mixed = (x * tone(-hz, len(x)) for hz in frequencies)
    channels = [signal.fftconvolve(each, np.array(taps))[: len(x) : decimation] for each in mixed]
    return np.transpose(channels)


def stored(x, sample_format):
    """As the block takes it, and the values that this stands for."""
    pairs = np.stack([x.real, x.imag], 1)[:, : 1 if sample_format in ("f32", "s16") else 2]
    dtype, scale, offset = {
        "cs16": (np.int16, 32768, 0),
        "s16": (np.int16, 32768, 0),
        "cs8": (np.int8, 128, 0),
        "cu8": (np.uint8, 128, 127.5),
    }.get(sample_format, (np.float32, 1, 0))
    raw = pairs * scale + offset
    raw = (raw if dtype is np.float32 else np.round(raw)).astype(dtype)
    return raw, (raw.astype(float) - offset) / scale @ [1, 1j][: pairs.shape[1]]


@pytest.mark.parametrize("sample_format", ["cf32", "cs16", "cs8", "cu8", "f32", "s16"])
@pytest.mark.parametrize("decimation", [1, 2, 7, 64, 131])
def test_noise_gives_the_formula_in_every_format(device, sample_format, decimation):
    raw, x = stored(noise(100003) / 8, sample_format)
    frequencies = [0, 123456.789, -RATE / 2, RATE / 2 - 1, -1e-3]
    block = gpufft.downconverter(RATE, frequencies, decimation, format=sample_format, device=device)
    result = through(block, raw, call_items=9001)
    assert error(result, expected(x, frequencies, block.taps(), decimation)) < 3e-5


@pytest.mark.parametrize("call_items", [None, 37])
def test_a_signal_in_the_band_is_exact_whatever_the_taps_and_a_neighbour_leaks_no_more(
    device, call_items
):
    """These taps are only 6 dB down at the edge of the output's band."""
    decimation, count, centre = 20, 40000, 210e3
    taps, edge = signal.firwin(101, 1 / decimation), signal.windows.tukey(count, 0.2)

    def both(offset_hz):
        x = (tone(centre + offset_hz, count) * edge).astype(np.complex64)
        block = gpufft.downconverter(RATE, [centre], decimation, taps, device=device)
        return through(block, x, call_items=call_items), expected(x, [centre], taps, decimation)

    for offset_hz in (1234.5, -24500):
        ours, exact = both(offset_hz)
        assert abs(ours - exact).max() < 1e-5
    for offset_hz in (27e3, -40e3, 300e3):
        ours, exact = both(offset_hz)
        assert abs(ours).max() <= abs(exact).max() + 1e-5


@pytest.mark.parametrize("decimation", [1, 3, 100])
def test_the_designed_taps_are_flat_and_then_80_db_down(decimation):
    taps = gpufft.downconverter(RATE, [0], decimation, device="cpu").taps()
    hz, response = signal.freqz(taps, worN=1 << 17, fs=decimation)
    assert abs(abs(response[hz <= 0.4]) - 1).max() < 1e-4
    assert abs(response[hz >= 0.4995]).max() < 1e-4
    assert len(taps) == 2 * 28 * decimation + 1


def test_the_most_channels_and_a_large_decimation(device):
    x, frequencies = noise(20000), np.random.default_rng(0).uniform(-RATE / 2, RATE / 2, 8192)
    block = gpufft.downconverter(RATE, frequencies, 512, signal.firwin(4000, 1e-3), device=device)
    some = slice(None, None, 1170)
    exact = expected(x, frequencies[some], block.taps(), 512)
    assert error(through(block, x)[:, some], exact) < 1e-3
    x, block = noise(700_000), gpufft.downconverter(RATE, [1e5], 10007, device=device)
    assert error(through(block, x), expected(x, [1e5], block.taps(), 10007)) < 3e-5


@pytest.mark.parametrize("count", [0, 1, 10, 11, 130])
def test_a_short_stream_comes_out_whole(device, count):
    x, block = noise(count), gpufft.downconverter(RATE, [1e5], 10, device=device)
    result = through(block, x)
    assert len(result) == -(-count // 10)
    if count:
        assert abs(result - expected(x, [1e5], block.taps(), 10)).max() < 1e-5


def test_split_gives_each_channel_a_port_with_its_own_true_tags(device):
    frequencies = 100e6 + np.linspace(-4e5, 4e5, 12)
    block = gpufft.downconverter(
        RATE, frequencies, 10, center_freq=100e6, split=True, device=device
    )
    stamp = pmt.make_tuple(pmt.from_uint64(1700000000), pmt.from_double(0.5))
    tags = [tag(1004, "rx_time", stamp), tag(20000, "rx_freq", 200e6), tag(30000, "rx_rate", 2e6)]
    graph, x = gr.top_block(), noise(50000)
    feed(graph, x, block, tags)
    captures = [Capture(graph, block, port=port, tags=True) for port in range(12)]
    run(graph)
    exact = expected(x, frequencies - 100e6, block.taps(), 10)
    assert error(np.hstack([each.items() for each in captures]), exact) < 3e-5
    for capture, hz in zip(captures, frequencies):
        assert capture.tags("rx_freq") == pytest.approx(
            {0: hz, 2000: hz + 100e6, 3000: 2 * hz}, abs=1e-3
        )
        assert capture.tags("rx_rate") == {0: 1e5, 2000: 1e5, 3000: 2e5}
        assert capture.tags("rx_time") == {100: (1700000000, pytest.approx(0.5 - 4e-6, abs=1e-12))}


@pytest.mark.parametrize("channels", [35, 257])
def test_split_ports_feed_stock_blocks_and_twins_and_both(device, channels):
    graph, x, frequencies = gr.top_block(), noise(150_000), np.linspace(-4e5, 4e5, channels)
    small = {"device": device, "ring_bytes": 1 << 18}
    block = gpufft.downconverter(RATE, frequencies, 64, split=True, **small)
    feed(graph, x, block)
    twins = {port: gpufft.conjugate_cc(**small) for port in (1, 33)}
    for port, twin in twins.items():
        graph.connect((block, port), twin)
    for port in set(range(channels)) - {0, 1, 33, channels - 1}:
        graph.connect((block, port), blocks.null_sink(8))
    direct = {port: Capture(graph, block, port=port) for port in (0, 33, channels - 1)}
    behind = {port: Capture(graph, twin) for port, twin in twins.items()}
    run(graph)
    for captures, undo in ((direct, np.asarray), (behind, np.conj)):
        for port, capture in captures.items():
            exact = expected(x, [frequencies[port]], block.taps(), 64)
            assert error(undo(capture.items()), exact) < 3e-5
    if channels == 35:
        assert block.bytes_downloaded() == 34 * 8 * len(exact) * has_bus(device)
        assert twins[1].bytes_uploaded() == 0


def test_one_channel_into_a_monitor_is_a_zoom_fft(device):
    graph, x = gr.top_block(), tone(250_100, 500_000, 0.5).astype(np.complex64)
    block = gpufft.downconverter(RATE, [433.25e6], 1000, center_freq=433e6, device=device)
    monitor = gpufft.spectrum_monitor(100, 1e3, traces=["max"], device=device)
    feed(graph, x, block)
    graph.connect(block, monitor)
    capture = Capture(graph, monitor, np.float32)
    run(graph)
    row = capture.items()[0]
    assert monitor.frequencies()[row.argmax()] == 433_250_100
    assert row.max() == pytest.approx(20 * np.log10(0.5), abs=0.01)


def command(block, **entries):
    block.to_basic_block()._post(pmt.intern("cmd"), pmt.to_pmt(entries))


RETUNES = {
    "one": lambda block: block.set_frequency(1, 203e3),
    "all": lambda block: block.set_frequencies([-1e5, 203e3]),
    "message": lambda block: command(block, channel=1, freq=203e3),
    "centre": lambda block: command(block, freqs=[-9e4, 213e3], center_freq=1e4),
}


@pytest.mark.parametrize("how", RETUNES)
def test_a_retune_keeps_the_phase_and_leaves_the_other_channel_alone(device, how):
    x = (tone(201e3, 40000) + tone(-98e3, 40000)).astype(np.complex64)
    graph, block = gr.top_block(), gpufft.downconverter(RATE, [-1e5, 200e3], 25, device=device)
    pipe, capture = Pipe(graph, block), Capture(graph, block, tags=True)
    graph.start()
    pipe.write(x[:20000])
    # A slow stream is held back by 12 outputs, and not for the frame of 512.
    until(lambda: capture.count() == 800 - 12)
    RETUNES[how](block)
    until(lambda: block.frequencies()[1] - block.center_freq() == 203e3)
    pipe.write(x[20000:])
    pipe.close()
    finish(graph)
    still, moved = capture.items().T
    assert error(still, expected(x, [-1e5], block.taps(), 25)[:, 0]) < 1e-5
    turns_hz = np.angle(moved[61:] / moved[60:-1]) / (2 * np.pi) * block.output_rate()
    assert np.allclose(turns_hz, np.where(np.arange(60, 1599) < 788, 1e3, -2e3), atol=1)
    freqs = {at: list(hz) for at, hz in capture.tags("channel_freqs").items()}
    assert freqs == {0: [-1e5, 200e3], 788: block.frequencies()}


def test_a_nan_spoils_only_the_outputs_that_its_taps_reach(device):
    x, taps = noise(30000), signal.firwin(95, 0.05)
    x[12345] = np.nan
    result = through(gpufft.downconverter(RATE, [0, 1e5], 10, taps, device=device), x)
    assert np.array_equal(np.argwhere(np.isnan(result))[::2, 0], np.arange(1235, 1244))
    assert np.isnan(result).sum() == 2 * 9


def test_each_start_begins_a_new_stream(device):
    x, block = noise(5005), gpufft.downconverter(RATE, [123e3], 10, device=device)
    first = through(block, x)
    block.set_frequency(0, 1)
    block.set_frequency(0, 123e3)
    assert error(through(block, x), first) < 1e-6


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sample_rate": 0}, "sample_rate"),
        ({"frequencies": []}, "frequencies"),
        ({"frequencies": [0] * 8193}, "frequencies"),
        ({"frequencies": [100e6]}, "center_freq"),
        ({"frequencies": [np.nan]}, "frequencies"),
        ({"decimation": 0}, "decimation"),
        ({"decimation": 10**7}, "two steps"),
        ({"taps": [np.inf]}, "taps"),
        ({"taps": [1j]}, "taps"),
        ({"taps": np.ones(10**6), "frequencies": [0] * 8192}, "responses"),
        ({"format": "cs12"}, "format"),
    ],
)
def test_a_bad_argument_is_refused_by_name(change, words):
    with pytest.raises(ValueError, match=words):
        gpufft.downconverter(**{"sample_rate": RATE, "frequencies": [0], "decimation": 4, **change})


def test_a_bad_retune_is_refused_and_changes_nothing(capfd):
    block = gpufft.downconverter(RATE, [0, 1], 4, device="cpu")
    for retune, words in [
        (lambda: block.set_frequency(2, 0), "channel"),
        (lambda: block.set_frequency(0, np.inf), "within 1e15"),
        (lambda: block.set_center_freq(np.nan), "within 1e15"),
        (lambda: block.set_frequencies([0]), "number 2"),
    ]:
        retune()
        assert words in "".join(capfd.readouterr())
    graph = gr.top_block()
    graph.connect(blocks.null_source(8), block, blocks.null_sink(16))
    graph.start()
    for entries in ({"freq": 5.0}, {"channel": -1, "freq": 5.0}, {"freqs": "x"}, {"gain": 1}):
        command(block, **entries)
    block.to_basic_block()._post(pmt.intern("cmd"), pmt.from_long(3))
    command(block, channel=1, freq=7.0)
    until(lambda: block.frequencies() == [0, 7])
    graph.stop()
    finish(graph)
    assert block.error() == ""
