# SPDX-License-Identifier: GPL-3.0-or-later
"""However a block ends, and whatever is in flight then, its flowgraph ends with the right items.

GPUFFT_ENDING_GRAPHS sets the number of random graphs for each way of ending.
"""

import itertools
import os
import random

import numpy as np
import pytest
from gnuradio import blocks, gpufft, gr
from graphs import Capture, Pipe, finish, run, source, until
from random_graphs import C, Node, grow_plainly
from signals import noise
from twins import Stock, Twins, assert_same

SAMPLES = 600_000
GRAPHS = int(os.environ.get("GPUFFT_ENDING_GRAPHS", 4))
NOISE = noise(SAMPLES)


@pytest.mark.parametrize("count", [0, 1, 10000])
@pytest.mark.parametrize("kit", [blocks, None], ids=["stock", "twin"])
def test_a_head_behind_a_busy_block_ends_the_graph(gpu, kit, count):
    graph, head = gr.top_block(), (kit or Twins(gpu)).head(8192, count)
    fft = gpufft.fft_vcc(1024, True, [], device=gpu)
    graph.connect(blocks.null_source(8192), fft, head, blocks.null_sink(8192))
    run(graph)
    assert head.nitems_written(0) == count


def test_a_head_ends_with_its_last_item_though_no_more_come(device):
    graph, head = gr.top_block(), Twins(device).head(8, 100)
    pipe, tail = Pipe(graph, head), gpufft.downconverter(1, [0], 10, device=device)
    graph.connect(head, tail)
    capture = Capture(graph, tail)
    graph.start()
    pipe.send(NOISE[:100])
    until(lambda: capture.count() == 10)  # It gives these only at its input's end.
    pipe.close()
    finish(graph)


class Trial:
    """A random graph. Its shape depends on the seed alone, and its ending on `luck`."""

    def __init__(self, seed, kit_for, endless):
        self.luck, self.kit_for = random.Random(f"{seed} luck"), kit_for
        self.graph, self.may_fail, self.ours = gr.top_block(), [], []
        first = self.kit().conjugate_cc()
        self.graph.connect(source(NOISE, first, repeat=endless), first)
        self.nodes, shape = [Node(first, C, 1, 1)], random.Random(seed)
        self.edges = []
        for _ in range(shape.randint(1, 8)):
            node = grow_plainly(shape, self.kit(), self.nodes)
            for port, parent in enumerate(node.parents):
                self.graph.connect(parent.block, (node.block, port))
                self.edges.append((parent, (node.block, port)))
            self.nodes.append(node)
        read = {id(parent) for parent, _ in self.edges}
        self.leaves = [node for node in self.nodes if id(node) not in read]
        self.captures = [Capture(self.graph, node.block, node.dtype) for node in self.leaves]

    def kit(self):
        return self.kit_for(self.luck)

    def twins(self):
        return next(kit for kit in iter(self.kit, None) if isinstance(kit, Twins))

    def place(self):
        """A node, and a number of its items that it reaches with a backlog behind it."""
        node = self.luck.choice(self.nodes)
        return node, int(self.luck.uniform(0.1, 0.8) * SAMPLES / node.step)

    def drain(self, block):
        item_bytes = block.output_signature().sizeof_stream_item(0)
        self.graph.connect(block, blocks.null_sink(item_bytes))

    def add_receiver(self):
        """One of the blocks that have no stock twin, on a stream of samples."""
        node = self.luck.choice([n for n in self.nodes if (n.dtype, n.width) == (C, 1)])
        kit = self.twins()
        block = self.luck.choice(
            [
                lambda: kit.spectrum_monitor(256, 1e6, average=4),
                lambda: kit.spectrum_monitor(256, 1e6, average=4),
                lambda: kit.stream_fft(500, overlap=0.5),
                lambda: kit.downconverter(1e6, [1e5, 2e5], 10),
                lambda: kit.channelizer(16, np.hanning(64)),
                lambda: kit.fft_filter_ccf(3, np.hanning(30)),
                lambda: kit.freq_xlating_fir_filter_ccf(4, np.hanning(30), 1e5, 1e6),
            ]
        )()
        self.graph.connect(node.block, block)
        self.drain(block)
        self.ours.append(block)
        if isinstance(block, gpufft.spectrum_monitor):
            detector, extractor = gpufft.burst_detector(256), kit.burst_extractor(1e6, history_s=1)
            self.graph.connect(block, detector)
            self.graph.connect(node.block, extractor)
            self.graph.msg_connect(detector, "events", extractor, "events")
            self.ours += [detector, extractor]
        return block


# Each way adds its blocks, and may return what to do once the graph runs, and what to check.


def the_source_ends(trial):
    return None, None


def a_head_on_a_branch(trial):
    node, count = trial.place()
    head = trial.kit().head(node.item_bytes, count)
    trial.graph.connect(node.block, head)
    capture = Capture(trial.graph, head, node.dtype)
    return None, lambda: capture.count() == count


def a_head_with_no_output(trial):
    node, count = trial.place()
    head = trial.kit().head(node.item_bytes, count)
    trial.graph.connect(node.block, head)
    return None, lambda: head.nitems_read(0) == count


def a_head_in_the_path(trial):
    node, port = trial.luck.choice(trial.edges)
    count = int(trial.luck.uniform(0.1, 0.8) * SAMPLES / node.step)
    head = trial.kit().head(node.item_bytes, count)
    trial.graph.disconnect(node.block, port)
    trial.graph.connect(node.block, head, port)
    return None, lambda: head.nitems_written(0) == count


def a_head_behind_a_receiver(trial):
    receiver = trial.add_receiver()
    head = trial.kit().head(receiver.output_signature().sizeof_stream_item(0), 50)
    trial.graph.connect(receiver, head)
    trial.drain(head)
    return None, lambda: head.nitems_written(0) == 50


def several_heads(trial):
    for way in trial.luck.choices([a_head_on_a_branch, a_head_with_no_output], k=3):
        way(trial)
    return None, None


def a_head_is_shortened(trial):
    node, count = trial.place()
    head = trial.twins().head(node.item_bytes, 10**15)
    trial.graph.connect(node.block, head)
    trial.drain(head)
    return lambda: (until(lambda: head.nitems_written(0) >= count), head.set_length(1)), None


def a_join_runs_short(trial):
    node, count = trial.place()
    # Stock's leaves out the last few items.
    join = getattr(trial.twins(), "add_cc" if node.dtype is C else "add_ff")(node.width)
    trial.graph.connect(node.block, (join, 0))
    trial.graph.connect(source(np.zeros((count, node.width), node.dtype), join), (join, 1))
    capture = Capture(trial.graph, join, node.dtype)
    return None, lambda: capture.count() == count


def a_block_fails(trial):
    node, count = trial.place()
    seen = [0]

    def count_down(inputs, _):
        seen[0] += len(inputs[0])
        assert seen[0] < count

    step = trial.twins().array_block(count_down, [(node.dtype, (node.width,))], [])
    trial.graph.connect(node.block, step)
    return None, lambda: "AssertionError" in step.error()


def a_head_ends_after_unlock(trial):
    node, count = trial.place()
    head = trial.twins().head(node.item_bytes, 10**15)
    trial.graph.connect(node.block, head)
    trial.drain(head)
    trial.captures, trial.unjudged = [], trial.captures  # unlock() drops what is queued.

    def reconfigure():
        until(lambda: head.nitems_written(0) >= count)
        trial.graph.lock()
        head.reset()
        head.set_length(count)
        trial.graph.unlock()

    return reconfigure, None


def it_is_stopped(trial):
    return lambda: (until(lambda: trial.captures[0].count() > 0), trial.graph.stop()), None


WAYS = [
    the_source_ends,
    a_head_on_a_branch,
    a_head_with_no_output,
    a_head_in_the_path,
    a_head_behind_a_receiver,
    several_heads,
    a_head_is_shortened,
    a_head_ends_after_unlock,
    a_join_runs_short,
    a_block_fails,
    it_is_stopped,
]


@pytest.mark.parametrize("way, number", list(itertools.product(WAYS, range(GRAPHS))))
def test_a_random_graph_with_a_backlog_ends(gpu, way, number):
    def mostly_twins(luck):
        twins = Twins(gpu, ring_bytes=luck.choice([0, 1 << 17, 1 << 18, 3 << 18, 1 << 22]))
        return luck.choice([Stock(), Twins("cpu"), *8 * [twins]])

    seed = f"{way.__name__} {number}"
    stock = Trial(seed, lambda _: Stock(), endless=False)
    run(stock.graph)

    trial = Trial(seed, mostly_twins, endless=way is not the_source_ends)
    if trial.luck.random() < 0.5:
        trial.add_receiver()
    meanwhile, holds = way(trial)
    trial.graph.start()
    if meanwhile:
        meanwhile()
    finish(trial.graph)

    assert holds is None or holds()
    everything = [*trial.ours, *(node.block for node in trial.nodes)]
    assert not any(block.error() for block in everything if hasattr(block, "error"))
    for ours, theirs in zip(trial.captures, stock.captures):
        count = min(ours.count(), theirs.count())
        assert way is not the_source_ends or count > 0.75 * theirs.count()
        assert_same(ours.items()[:count], theirs.items()[:count], 1e-4)
