# SPDX-License-Identifier: GPL-3.0-or-later
"""The twins of gnuradio.filter.pfb's channelizers and decimator, beside stock's."""

import numpy as np
import pytest
from bus import has_bus
from gnuradio import blocks, gpufft, gr
from gnuradio.filter import pfb
from graphs import Capture, Pipe, feed, finish, run, tag, until
from signals import error, noise
from twins import C, F, Twins, outcome

TAGS = [tag(offset, "mark", offset) for offset in (0, 1, 7, 1001)]


@pytest.mark.parametrize(
    ("channels", "tap_count", "rate", "channel_map"),
    [(1, 5, 1, []), (5, 0, 1, [4, 4]), (8, 61, 2, []), (12, 7, 1.5, range(11, -1, -1))],
)
def test_the_channelizer_is_stocks(device, channels, tap_count, rate, channel_map):
    x, taps = noise(12003), noise(tap_count, F, 1).tolist()
    made = [kit.channelizer_ccf(channels, taps, rate, 60) for kit in (Twins(device), pfb)]
    for block in made:
        block.set_channel_map(list(channel_map))
        block.declare_sample_delay(2)
    assert np.array_equal(*(block.taps() for block in made))
    for ours, theirs in zip(*(outcome(block, [x], C, TAGS, channels) for block in made)):
        assert len(ours[0]) == int(len(x) * rate / channels)
        assert len(ours[0]) == len(theirs[0]) or rate > 1
        assert error(ours[0][: len(theirs[0])], theirs[0]) < 5e-6
        for mine, stocks in zip(ours[1], theirs[1]):
            assert abs(mine[0] - stocks[0]) <= (rate > 1)
        assert len(ours[1]) == len(theirs[1]) == len(TAGS)


@pytest.mark.parametrize(("decimation", "tap_count", "channel"), [(1, 5, 0), (5, 0, 3), (8, 61, 9)])
def test_the_decimator_is_stocks(device, decimation, tap_count, channel):
    x, taps = noise(12003), noise(tap_count, F, 1).tolist()
    (ours,), (theirs,) = (
        outcome(kit.decimator_ccf(decimation, taps, channel, 60, False, False), [x], C, TAGS)
        for kit in (Twins(device), pfb)
    )
    assert error(ours[0], theirs[0]) < 5e-6
    assert [each[0] for each in ours[1]] == [int(t.offset / decimation + 0.5) for t in TAGS]


@pytest.mark.parametrize("tap_count", [9, 200])
def test_new_taps_and_channels_apply_from_the_next_item(device, tap_count):
    x, old, new = noise(8000), noise(30, F, 1).tolist(), noise(tap_count, F, 2).tolist()
    graph, block = gr.top_block(), gpufft.channelizer_ccf(4, old, device=device)
    ahead = gpufft.conjugate_cc(device=device)
    graph.connect(ahead, block)
    pipe, captures = Pipe(graph, ahead), []
    for port in range(4):
        behind = gpufft.conjugate_cc(device=device)
        graph.connect((block, port), behind)
        captures.append(Capture(graph, behind))
    graph.start()
    pipe.write(x[:4002])
    until(lambda: block.pfb.nitems_read(0) >= 4000)
    block.set_taps(new)
    block.set_channel_map([3, 2])
    pipe.write(x[4002:])
    pipe.close()
    finish(graph)
    before, after = (
        outcome(pfb.channelizer_ccf(4, taps), [x.conj()], C, outputs=4) for taps in (old, new)
    )
    settled = 1000 + (tap_count // 4 if tap_count > len(old) else 0)
    for port, channel in enumerate([3, 2, 2, 3]):
        result = captures[port].items().conj()
        assert error(result[:1000], before[port][0][:1000]) < 5e-6
        assert error(result[settled:], after[channel][0][settled:]) < 5e-6
    assert block.bytes_uploaded() == block.bytes_downloaded() == 0


def test_each_port_has_its_own_rate_and_centre_through_retunes(device):
    graph, block = gr.top_block(), gpufft.channelizer_ccf(4, [1] * 8, 2, device=device)
    tags = [tag(0, "rx_freq", 1e8), tag(0, "rx_rate", 4e6), tag(100, "rx_freq", 2e8)]
    feed(graph, noise(400), block, tags)
    captures = [Capture(graph, block, port=port, tags=True) for port in range(4)]
    run(graph)
    for capture, offset_hz in zip(captures, (0, 1e6, 2e6, -1e6)):
        assert capture.tags("rx_rate") == {0: 2e6}
        assert capture.tags("rx_freq") == {0: 1e8 + offset_hz, 50: 2e8 + offset_hz}
    assert block.bytes_downloaded() == 4 * 200 * 8 * has_bus(device)


def test_a_new_channel_of_the_decimator_brings_its_centre(device):
    x, taps = noise(4000), noise(30, F, 1).tolist()
    graph, block = gr.top_block(), gpufft.decimator_ccf(4, taps, 1, device=device)
    block.set_channel(3)
    feed(graph, x, block, [tag(0, "rx_freq", 1e8), tag(0, "rx_rate", 4e6)])
    capture = Capture(graph, block, tags=True)
    run(graph)
    ((expected, _),) = outcome(pfb.decimator_ccf(4, taps, 3, 60, True, False), [x], C)
    assert error(capture.items(), expected) < 5e-6
    assert (capture.tags("rx_freq"), capture.tags("rx_rate")) == ({0: 99e6}, {0: 1e6})


def test_a_bad_setting_is_refused():
    for make, words in [
        (lambda: gpufft.channelizer_ccf(0), "channels"),
        (lambda: gpufft.channelizer_ccf(4, [1], 3), "oversample_rate"),
        (lambda: gpufft.decimator_ccf(0, [1]), "channels"),
    ]:
        with pytest.raises(ValueError, match=words):
            make()
    block = gpufft.channelizer_ccf(4, [1, 2], device="cpu")
    block.set_channel_map([4])
    block.set_taps([np.nan])
    assert (block.taps(), block.pfb.channel_map()) == ([[1], [2], [0], [0]], [0, 1, 2, 3])


def test_a_head_on_one_port_ends_the_flowgraph_after_an_unlock(device):
    graph, block = gr.top_block(), gpufft.channelizer_ccf(16, [1] * 64, device=device)
    graph.connect(blocks.vector_source_c([1] * 16, True), block)
    for port in range(16):
        graph.connect((block, port), blocks.null_sink(8))
    graph.start()
    until(lambda: block.pfb.nitems_read(0) > 0)
    graph.lock()
    head = blocks.head(8, 5000)
    graph.connect((block, 0), head)
    capture = Capture(graph, head)
    graph.unlock()
    finish(graph)
    assert np.allclose(capture.items()[4:], [[64]] * 4996)
