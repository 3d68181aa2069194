# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded random graphs of twins give what the same graphs of stock blocks give.

Some outputs of the twins' graph are kept. In stock's graph those replace stock's own as input to
the blocks behind, so each stretch is judged by itself. GPUFFT_TWIN_GRAPHS sets their number.
"""

import os
import random
import threading
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import blocks, gr
from graphs import Capture, finish, run, tag
from random_graphs import C, Node, grow
from twins import Stock, Twins, tags_of

SAMPLES, BLOCKS = 20000, 12
GRAPHS = int(os.environ.get("GPUFFT_TWIN_GRAPHS", 20))
# Stock's write a tag after its item, so that a reader may miss it.
LATE_TAGS = ("deinterleave", "mmse_resampler")


class ReliableStock:
    def __getattr__(self, name):
        return getattr(Twins("cpu") if name.startswith(LATE_TAGS) else Stock(), name)


class RandomGraph:
    """Its shape depends on the seed alone."""

    def __init__(self, seed, kit_for, replayed=None):
        choose, self.graph = random.Random(seed), gr.top_block()
        tags = [tag(choose.randrange(SAMPLES), "mark", index) for index in range(20)]
        shorts = np.random.default_rng(seed).integers(-999, 999, 2 * SAMPLES)
        first = kit_for().interleaved_short_to_complex(True, False, 999.0)
        path = [blocks.vector_source_s(shorts.tolist(), False, 2, tags), blocks.copy(4), first]
        path[1].set_max_noutput_items(choose.choice([701, 1 << 20]))
        self.graph.connect(*path)
        self.nodes = nodes = [Node(first, C, 1, 1)]
        for _ in range(BLOCKS):
            node = grow(choose, kit_for(), nodes)
            nodes += [replace(node, port=port) for port in range(node.outputs)]

        read = {parent for node in nodes for parent in node.parents}
        given = {parent for node in nodes if node.tolerance for parent in node.parents}
        self.captures = {
            node: Capture(self.graph, node.block, node.dtype, node.port, tags=True)
            for node in nodes
            if choose.random() < 0.1 or node not in read or node in given or not node.is_plain
        }
        ends = dict(zip(self.captures, map(replay, replayed.captures.values()))) if replayed else {}
        for node in nodes:
            for port, parent in enumerate(node.parents if node.port == 0 else ()):
                end = ends.get(parent, (parent.block, parent.port))
                self.graph.connect(end, (node.block, port))

    def run_under_setters(self):
        setters = [setter for node in self.nodes for setter in node.setters]
        ended = threading.Event()

        def set_again():
            while not ended.wait(0.001):
                for setter in setters:
                    setter()

        self.graph.start()
        thread = threading.Thread(target=set_again)
        thread.start()
        try:
            finish(self.graph)
        finally:
            ended.set()
            thread.join()

    def is_even(self):
        """A join ends with its shortest input, and that ends the others' readers at any moment."""
        return all(
            len(
                {
                    each.block.nitems_written(each.port)
                    for each in node.parents
                    if each in self.nodes
                }
            )
            < 2
            for node in self.nodes
        )

    def is_fed_finite(self, node):
        fed = [self.captures[each].items() for each in node.parents if each in self.captures]
        return all(np.isfinite(items).all() for items in fed)

    def story(self, last):
        lines = [
            f"{index} of {[self.nodes.index(each) for each in node.parents if each in self.nodes]}"
            f"{' (kept)' * (node in self.captures)}: {node.recipe}"
            f" on {getattr(node.block, 'device', lambda: 'stock')()}"
            for index, node in enumerate(self.nodes[: self.nodes.index(last) + 1])
        ]
        return "\n".join(lines)


def replay(capture):
    items = capture.items()
    data = items.view(np.uint8).ravel().tolist()
    return blocks.vector_source_b(
        data, False, items.itemsize * capture.width, capture.tag_sink.tags()
    )


def assert_values(ours, theirs, node):
    """A quotient may be infinite, and from there on stock's sums are spoiled for good."""
    if ours.dtype.kind in "iu":
        assert np.array_equal(ours, theirs)
    elif node.period:
        turns = (ours - theirs) / node.period
        assert (abs(turns - turns.round()) <= node.tolerance).all()
    elif np.isfinite(theirs).all() and theirs.size:
        assert abs(ours - theirs).max() <= (node.tolerance or 1e-4) * abs(theirs).max()


def assert_tags(ours, theirs, count, node):
    slack, may_miss = node.tag_slack, node.recipe.startswith(LATE_TAGS)
    for some, others in [(theirs, ours), (ours, theirs)][: 2 - may_miss]:
        for offset, _, value in some:
            alike = [each for each in others if each[2] == value and abs(each[0] - offset) <= slack]
            assert offset + slack >= count or len(alike) >= some.count((offset, _, value)), (
                ours,
                theirs,
            )


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_a_random_graph_equals_stocks(device, seed):
    luck = random.Random(f"{seed} luck")

    def mostly_twins():
        twins = Twins(device, ring_bytes=luck.choice([1 << 17, 1 << 18, 3 << 18]))
        return luck.choice([ReliableStock(), Twins("cpu"), *8 * [twins]])

    ours = RandomGraph(seed, mostly_twins)
    ours.run_under_setters()
    assert not any(node.block.error() for node in ours.nodes if hasattr(node.block, "error"))
    stock = RandomGraph(seed, Stock, replayed=ours)
    run(stock.graph)
    even = ours.is_even() and stock.is_even()
    for (node, mine), theirs in zip(ours.captures.items(), stock.captures.values()):
        try:
            count = min(mine.count(), theirs.count())
            if even:
                assert abs(mine.count() - theirs.count()) <= node.count_slack
            if ours.is_fed_finite(node):
                assert_values(mine.items()[:count], theirs.items()[:count], node)
            assert_tags(tags_of(mine), tags_of(theirs), count, node)
        except AssertionError as fault:
            raise AssertionError(f"{ours.story(node)}\n{fault}") from None
