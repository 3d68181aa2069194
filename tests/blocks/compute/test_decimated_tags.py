# SPDX-License-Identifier: GPL-3.0-or-later
"""Our blocks correct the tags that they make false."""

import numpy as np
import pmt
import pytest
from gnuradio import gpufft, gr
from graphs import Capture, feed, run, tag
from signals import noise


def stamp(seconds, fraction):
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


RADIO = [
    tag(0, "rx_freq", 100e6),
    tag(0, "rx_rate", 1e6),
    tag(1004, "rx_time", stamp(1700000000, 1e-6)),
    tag(2005, "rx_time", stamp(1700000001, 0.5)),
    tag(2005, "other", 1e6),
]


def tagged(*chain, tags=RADIO, dtype=np.complex64):
    graph = gr.top_block()
    feed(graph, noise(30000), chain[0], tags)
    if chain[1:]:
        graph.connect(*chain)
    capture = Capture(graph, chain[-1], dtype, tags=True)
    run(graph)
    return capture.tags


def assert_true_times(times):
    assert times == {
        100: (1699999999, pytest.approx(1 - 3e-6, abs=1e-12)),
        201: (1700000001, pytest.approx(0.5 + 5e-6, abs=1e-12)),
    }


def test_a_decimating_filter_gives_its_own_rate_and_times(device):
    tags = tagged(gpufft.fft_filter_ccf(10, [1.0], device=device))
    assert (tags("rx_rate"), tags("rx_freq"), tags("other")) == ({0: 1e5}, {0: 100e6}, {201: 1e6})
    assert_true_times(tags("rx_time"))


def test_a_monitor_behind_it_has_the_true_axis(device):
    monitor = gpufft.spectrum_monitor(64, 1e5, device=device)
    tagged(gpufft.fft_filter_ccf(10, [1.0], device=device), monitor, dtype=np.float32)
    assert monitor.sample_rate() == 1e5


@pytest.mark.parametrize(("channels", "center_hz"), [([], 100e6), ([2], 100.2e6), ([9], 99.9e6)])
def test_a_channelizer_gives_the_rate_and_the_centre_of_a_lone_channel(device, channels, center_hz):
    tags = tagged(gpufft.channelizer(10, np.hanning(40), channel_map=channels, device=device))
    assert (tags("rx_rate"), tags("rx_freq")) == ({0: 1e5}, {0: pytest.approx(center_hz, abs=1e-3)})
    assert_true_times(tags("rx_time"))


def test_a_centre_that_cannot_be_worked_out_is_dropped():
    block = gpufft.channelizer(10, np.hanning(40), channel_map=[2], device="cpu")
    assert tagged(block, tags=RADIO[:1])("rx_freq") == {}


def test_spectra_keep_the_rate_of_their_samples(device):
    tags = tagged(gpufft.stream_fft(10, device=device))
    assert tags("rx_rate") == {0: 1e6}
    assert_true_times(tags("rx_time"))


def test_tags_of_another_form_pass_and_the_users_policy_holds():
    odd = [RADIO[1], tag(13, "rx_time", "noon"), tag(23, "rx_rate", "fast")]
    tags = tagged(gpufft.fft_filter_ccf(10, [1.0], device="cpu"), tags=odd)
    assert (tags("rx_time"), tags("rx_rate")) == ({1: "noon"}, {0: 1e5, 2: "fast"})
    block = gpufft.fft_filter_ccf(10, [1.0], device="cpu")
    block.set_tag_propagation_policy(gr.TPP_DONT)
    assert tagged(block)("rx_rate") == {}
