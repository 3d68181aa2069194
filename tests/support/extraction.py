# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs around a burst_extractor, and what its bursts should hold."""

import numpy as np
import pmt
from gnuradio import blocks, gpufft, gr
from graphs import feed, run
from scipy import signal
from signals import error


def event(start, count, lower_hz, upper_hz, **more):
    edges = {"freq_lower_hz": float(lower_hz), "freq_upper_hz": float(upper_hz)}
    return {"sample_start": start, "sample_count": count, **edges, **more}


def post(block, port, message):
    """As a connected block would."""
    sender = gr.basic_block("sender", None, None)
    sender.message_port_register_out(pmt.intern("out"))
    sender.to_basic_block().message_port_sub(
        pmt.intern("out"), pmt.cons(pmt.intern(block.alias()), pmt.intern(port))
    )
    sender.message_port_pub(
        pmt.intern("out"), message if isinstance(message, pmt.pmt_base) else pmt.to_pmt(message)
    )


def unpack(pdu):
    """Its keys, and its samples under "samples"."""
    samples = np.array(pmt.c32vector_elements(pmt.cdr(pdu)), np.complex64)
    keys = pmt.to_python(pmt.car(pdu))
    assert len(keys) == pmt.length(pmt.car(pdu)), "a key is there twice"
    return {**keys, "samples": samples}


class Store:
    """A stock block that keeps the bursts."""

    def __init__(self, graph, extractor):
        self.block = blocks.message_debug()
        graph.msg_connect(extractor, "bursts", self.block, "store")

    def messages(self):
        return [self.block.get_message(i) for i in range(self.block.num_messages())]

    def bursts(self):
        return [unpack(each) for each in self.messages() if pmt.is_c32vector(pmt.cdr(each))]


def extract(raw, events, rate=1e6, tags=(), call_items=None, **options):
    """The block, and its bursts for events that were made by hand."""
    graph, block = gr.top_block(), gpufft.burst_extractor(rate, **{"history_s": 2, **options})
    feed(graph, raw, block, tags, call_items)
    store = Store(graph, block)
    for each in events:
        post(block, "events", each)
    run(graph)
    assert block.error() == ""
    return block, store.bursts()


def in_band_error(burst, values, gain=1, first_number=0):
    """Against SciPy's decimation, within the burst's band and away from its ends.

    `values[0]` is the sample with the number `first_number`.
    """
    step, samples = burst["decimation"], burst["samples"]
    offset = (burst["center_freq_hz"] - burst["input_center_freq_hz"]) / burst["sample_rate_hz"]
    index = burst["first_sample"] + np.arange(min(len(samples) * step, len(values)))
    index = index[index - first_number < len(values)]
    mixed = gain * values[index - first_number] * np.exp(-2j * np.pi * offset / step * index)
    expected = signal.resample_poly(mixed, 1, step, window=("kaiser", 12))
    width = (burst["freq_upper_hz"] - burst["freq_lower_hz"]) / burst["sample_rate_hz"]
    inside = signal.firwin(101, min(width, 0.9) / 2, window=("kaiser", 12))
    assert len(samples) > 160
    return error(*(signal.convolve(each[20:-20], inside, "valid") for each in (samples, expected)))
