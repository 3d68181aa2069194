# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from bus import has_bus
from gnuradio import gpufft, gr
from gnuradio.filter import pfb
from graphs import Capture, run, source, through
from signals import error, noise, samples


def reference(x, channels, taps, hop, wanted=None):
    """Each channel by its definition: mix, filter, decimate."""
    ends = np.arange(hop - 1, len(x), hop)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.concatenate([np.zeros(len(taps) - 1), x]), len(taps)
    )[ends]
    k = np.arange(channels) if wanted is None else np.array(wanted)

    def turn(n):
        return np.exp(-2j * np.pi * (np.outer(n, k) % channels) / channels)

    return (
        (windows * np.asarray(taps, float)[::-1])
        @ turn(np.arange(1 - len(taps), 1))
        * turn(ends + hop + 1)
    )


@pytest.mark.parametrize("format", ["cf32", "cs16", "cs8", "cu8"])
@pytest.mark.parametrize(
    ("channels", "hop", "tap_count", "call_items"),
    [
        (2, 2, 9, None),
        (5, 1, 3, None),
        (12, 8, 100, 1001),
        (256, 256, 2048, None),
        (35, 35, 35, 50),
        (8, 8, 1, None),
        (3, 2, 800, 999),
    ],
)
def test_matches_the_definition_however_cut(device, format, channels, hop, tap_count, call_items):
    raw, values = samples(format, 30011)
    taps = noise(tap_count, np.float32, 1)
    block = gpufft.channelizer(
        channels,
        taps,
        oversample_rate=channels / hop,
        format=format,
        device=device,
        ring_bytes=1 << 18,
        max_wait_s=0,
    )
    assert (
        error(through(block, raw, call_items=call_items), reference(values, channels, taps, hop))
        < 5e-6
    )


@pytest.mark.parametrize(("channels", "oversample_rate"), [(5, 1), (8, 2), (12, 1.5), (6, 6)])
def test_equal_to_stock(device, channels, oversample_rate):
    x, taps = noise(4800), noise(61, np.float32, 1)
    graph, stock = gr.top_block(), pfb.channelizer_ccf(channels, taps.tolist(), oversample_rate)
    graph.connect(source(x, stock), stock)
    captures = [Capture(graph, stock, port=port) for port in range(channels)]
    run(graph)
    expected = np.hstack([capture.items()[:300] for capture in captures])
    ours = through(
        gpufft.channelizer(channels, taps, oversample_rate=oversample_rate, device=device), x
    )
    assert error(ours[:300], expected) < 5e-6


@pytest.mark.parametrize("channels", [16, 65536])
def test_a_map_brings_down_only_its_channels(device, channels):
    x, taps, wanted = (
        noise(channels * 40),
        noise(channels * 3, np.float32, 1),
        [channels - 1, 0, 5, 5],
    )
    block = gpufft.channelizer(channels, taps, oversample_rate=2, channel_map=wanted, device=device)
    assert error(through(block, x), reference(x, channels, taps, channels // 2, wanted)) < 5e-6
    assert block.bytes_downloaded() == 80 * 4 * 8 * has_bus(device)


@pytest.mark.parametrize(("tap_count", "last"), [(9, 12), (33, 15)])
def test_nan_spoils_only_the_steps_that_its_taps_reach(device, tap_count, last):
    x = noise(800)
    x[100] = np.nan
    result = through(gpufft.channelizer(8, np.ones(tap_count), device=device), x, call_items=80)
    assert np.isnan(result).any(axis=1).nonzero()[0].tolist() == [*range(12, last + 1)]
