# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded random graphs of twins give what the same graphs of stock blocks give."""

import random

import numpy as np
import pytest
from gnuradio import blocks, gr
from graphs import Capture, run, tag
from random_graphs import C, Node, grow
from twins import Stock, Twins, assert_same, tags_of

SAMPLES = 40000


def outcomes(seed, kit_for):
    choose, graph = random.Random(seed), gr.top_block()
    tags = [tag(choose.randrange(SAMPLES), "mark", index) for index in range(20)]
    shorts = np.random.default_rng(seed).integers(-999, 999, 2 * SAMPLES)
    first = kit_for(choose).interleaved_short_to_complex(True, False, 999.0)
    nodes = [Node(first, C, 1, 1)]
    path = [blocks.vector_source_s(shorts.tolist(), False, 2, tags), blocks.copy(4), first]
    path[1].set_max_noutput_items(choose.choice([701, 1 << 20]))
    graph.connect(*path)
    read, joins = set(), []
    for _ in range(12):
        node, parents = grow(choose, kit_for(choose), nodes)
        joins += [[parent.block for parent in parents]]
        for port, parent in enumerate(parents):
            graph.connect(parent.block, (node.block, port))
            read.add(id(parent))
        nodes.append(node)
    kept = [node for node in nodes if id(node) not in read or choose.random() < 0.1]
    captures = [Capture(graph, node.block, node.dtype, tags=True) for node in kept]
    run(graph)
    assert not any(node.block.error() for node in nodes if hasattr(node.block, "error"))
    even = all(len({block.nitems_written(0) for block in join}) == 1 for join in joins)
    return even, [(capture.items(), tags_of(capture)) for capture in captures]


@pytest.mark.parametrize("seed", range(20))
def test_a_random_graph_equals_stocks(device, seed):
    def mostly_twins(choose):
        ring_bytes = choose.choice([1 << 17, 1 << 18, 3 << 18])
        kits = [Stock(), Twins("cpu"), *8 * [Twins(device, ring_bytes=ring_bytes)]]
        return choose.choice(kits)

    def stock(choose):
        mostly_twins(choose)
        return Stock()

    (_, mine), (even, stocks) = outcomes(seed, mostly_twins), outcomes(seed, stock)
    for (items, tags), (stock_items, stock_tags) in zip(mine, stocks):
        # A join ends with its shortest input, and that ends the others' readers at any moment.
        count = max(len(items), len(stock_items)) if even else min(len(items), len(stock_items))
        assert count > 0.75 * len(stock_items)
        assert_same(items[:count], stock_items[:count], 1e-4)
        assert [each for each in tags if each[0] < count] == [
            each for each in stock_tags if each[0] < count
        ]
