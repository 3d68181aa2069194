# SPDX-License-Identifier: GPL-3.0-or-later
"""Running arrays through flowgraphs."""

import os
import tempfile
import threading
import time

import numpy as np
import pmt
from gnuradio import blocks, gr

PATIENCE_S = 120


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key = offset, pmt.intern(key)
    made.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return made


def source(array, block, tags=(), repeat=False):
    """The array's bytes, as the items that `block` takes."""
    item_bytes = block.input_signature().sizeof_stream_item(0)
    data = np.ascontiguousarray(array).ravel().view(np.uint8)
    if tags or data.size == 0:
        return blocks.vector_source_b(data.tolist(), repeat, item_bytes, list(tags))
    with tempfile.NamedTemporaryFile() as file:
        data.tofile(file.name)
        return blocks.file_source(item_bytes, file.name, repeat)


class Capture:
    """Keeps the items of one output, and their tags if asked."""

    def __init__(self, graph, block, dtype=np.complex64, port=0, tags=False):
        item_bytes = block.output_signature().sizeof_stream_item(port)
        self.dtype, self.width = dtype, item_bytes // np.dtype(dtype).itemsize
        self.file = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.sink = blocks.file_sink(item_bytes, self.file.name)
        self.sink.set_unbuffered(True)
        graph.connect((block, port), self.sink)
        if tags:
            self.tag_sink = blocks.vector_sink_b(item_bytes, 1)
            graph.connect((block, port), self.tag_sink)

    def count(self):
        return os.path.getsize(self.file.name) // (self.width * np.dtype(self.dtype).itemsize)

    def items(self):
        return np.fromfile(self.file.name, self.dtype, self.count() * self.width).reshape(
            -1, self.width
        )

    def tags(self, key):
        found = [t for t in self.tag_sink.tags() if pmt.symbol_to_string(t.key) == key]
        return {t.offset: pmt.to_python(t.value) for t in found}


def record_rings(*writers):
    """Makes max_output_buffer(0) give each ring's size once the graph has started.

    GNU Radio 3.10.12 records the size only of a ring that was given a limit.
    """
    for writer in writers:
        writer.set_max_output_buffer(0, 1 << 30)


def finish(graph):
    """Waits for a graph that should end by itself, and fails rather than hang."""
    waiter = threading.Thread(target=graph.wait, daemon=True)
    waiter.start()
    waiter.join(PATIENCE_S)
    if waiter.is_alive():
        graph.stop()
        raise AssertionError("the flowgraph did not end")


def run(graph):
    graph.start()
    finish(graph)


def stop(graph):
    graph.stop()
    finish(graph)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def play_with_a_stall(samples, rate, write):
    """Writes in real time, but for 1.5 s that are lost. Returns the count, and when the first
    sample would have come if all had come as late as the last."""
    written = 0
    for pause_s, live_s in ((0, 2), (1.5, 1.7)):
        time.sleep(pause_s)
        resumed_s, resumed = time.time(), written
        while time.time() < resumed_s + live_s:
            due = resumed + round((time.time() - resumed_s + 0.02) * rate)
            write(samples[written:due])
            written = due
            time.sleep(0.02)
    return written, resumed_s - resumed / rate


def feed(graph, array, block, tags=(), call_items=None):
    """Connects the array to a block, a few items at a time if asked."""
    path = [source(array, block, tags)]
    if call_items:
        path.append(blocks.copy(block.input_signature().sizeof_stream_item(0)))
        path[-1].set_max_noutput_items(call_items)
    graph.connect(*path, block)


def through(block, array, dtype=np.complex64, call_items=None):
    """What one block makes of an array: an item in each row."""
    graph = gr.top_block()
    feed(graph, array, block, call_items=call_items)
    capture = Capture(graph, block, dtype)
    run(graph)
    assert not hasattr(block, "error") or block.error() == ""
    return capture.items()


class Pipe:
    """A source that delivers only what the test writes, an item at a time."""

    def __init__(self, graph, block):
        reading, self.writing = os.pipe()
        self.source = blocks.file_descriptor_source(
            block.input_signature().sizeof_stream_item(0), reading
        )
        self.block, self.items = block, 0
        graph.connect(self.source, block)

    def send(self, array):
        data = np.ascontiguousarray(array).tobytes()
        with os.fdopen(self.writing, "wb", closefd=False) as pipe:
            pipe.write(data)
        self.items += len(data) // self.block.input_signature().sizeof_stream_item(0)

    def write(self, array):
        """Returns when the block has taken it all."""
        self.send(array)
        until(lambda: self.block.nitems_read(0) == self.items)

    def close(self):
        os.close(self.writing)
