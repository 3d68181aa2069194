# SPDX-License-Identifier: GPL-3.0-or-later
"""Made scenes, and flowgraphs that put a monitor in front of the blocks that read its rows."""

import numpy as np
import pmt
from gnuradio import blocks, gpufft, gr
from graphs import tag
from signals import noise

RATE = 1.024e6
SIZE = 1024
BIN_HZ = RATE / SIZE
LENGTH = 1 << 19
NOISE_DBFS = 10 * np.log10(1.5 / SIZE)  # Unit variance, in one bin under a Hann window.


def gate(start, end):
    index = np.arange(LENGTH)
    return (index >= start) & (index < end)


def tone(freq_hz, snr_db, start=0, end=LENGTH):
    """The SNR is over unit noise, in the resolution bandwidth."""
    wave = np.exp(2j * np.pi * freq_hz / RATE * np.arange(LENGTH))
    return 10 ** ((snr_db + NOISE_DBFS) / 20) * wave * gate(start, end)


def shaped(gain_db, seed=0):
    """Noise through a passband, given as a function of frequency in Hz."""
    gain = 10 ** (gain_db(np.fft.fftfreq(LENGTH, 1 / RATE)) / 20)
    return np.fft.ifft(np.fft.fft(noise(LENGTH, seed=seed)) * gain)


def band(lower_hz, upper_hz, snr_db, start=0, end=LENGTH):
    inside = shaped(lambda f: np.where((f >= lower_hz) & (f < upper_hz), snr_db, -np.inf), seed=1)
    return inside * gate(start, end)


def time_tag(offset, seconds, fraction=0.0):
    return tag(
        offset, "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))
    )


def monitored(samples, *, size=SIZE, rate=RATE, tags=(), repeat=False, limit=None, **options):
    """A flowgraph, and the monitor at its end."""
    real = not np.iscomplexobj(samples)
    source = (blocks.vector_source_f if real else blocks.vector_source_c)(
        samples.astype(np.float32 if real else np.complex64), repeat, 1, list(tags)
    )
    options = {"average": 8, "device": "cpu", "format": "f32" if real else "cf32", **options}
    monitor = gpufft.spectrum_monitor(size, rate, **options)
    head = [blocks.head(4 if real else 8, limit)] if limit else []
    graph = gr.top_block()
    graph.connect(source, *head, monitor)
    return graph, monitor


def add_detector(graph, monitor, port="events", **options):
    """The detector, and a function that gives its messages so far as dictionaries."""
    bins = monitor.output_signature().sizeof_stream_item(0) // 4
    detector = gpufft.burst_detector(bins, **options)
    store = blocks.message_debug()
    graph.connect(monitor, detector)
    graph.msg_connect(detector, port, store, "store")
    return detector, lambda: [
        pmt.to_python(store.get_message(i)) for i in range(store.num_messages())
    ]


def detect(samples, *, port="events", detector=None, **options):
    """The messages of a whole run, in the order of their starts."""
    graph, monitor = monitored(samples, **options)
    block, messages = add_detector(graph, monitor, port, **(detector or {}))
    graph.run()
    assert block.error() == ""
    return sorted(messages(), key=lambda m: (m["sample_start"], m.get("freq_lower_hz")))


def end_of(event):
    return event["sample_start"] + event["sample_count"]
