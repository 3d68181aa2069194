# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded random graphs of twins give what the same graphs of stock blocks give."""

import random
from dataclasses import dataclass

import numpy as np
import pytest
from gnuradio import blocks, gr
from graphs import Capture, run, tag
from signals import noise
from twins import Stock, Twins, assert_same, tags_of

C, F = np.complex64, np.float32
SAMPLES = 40000


@dataclass
class Node:
    block: object
    dtype: type
    width: int
    step: float
    """Samples of the source for each item. Only streams of one pace can be joined."""

    @property
    def item_bytes(self):
        return np.dtype(self.dtype).itemsize * self.width


def set_after(block, setter, value):
    getattr(block, setter)(value)
    return block


def grow(choose, kit, nodes):
    """A new node, and those that feed it."""
    a = choose.choice(nodes[-4:])
    size, width, step, dtype = a.item_bytes, a.width, a.step, a.dtype
    types, n, seed = "cc" if dtype is C else "ff", choose.choice([2, 4, 5]), choose.randrange(999)
    peers = [b for b in nodes if (b.dtype, b.width, b.step) == (dtype, width, step)]
    several = [a, *choose.choices(peers, k=choose.randint(1, 3))]
    k = noise(width, dtype, seed)

    def typed(name, *arguments):
        return getattr(kit, name + types)(*arguments)

    def like(block, parents=(a,), **changes):
        return Node(**{**vars(a), "block": block, **changes}), parents

    ways = [
        lambda: like(kit.delay(size, seed // width)),
        lambda: like(kit.head(size, 10**9)),
        lambda: like(typed("add_", width), several),
        lambda: like(typed("multiply_", width), several[:2]),
        lambda: like(set_after(typed("multiply_const_", 1, width), "set_k", k[0].item())),
        lambda: like(set_after(typed("multiply_const_v", k), "set_k", k[::-1].tolist())),
    ]
    if step < 100:
        ways += 2 * [lambda: like(kit.stream_to_vector(size, n), width=width * n, step=step * n)]
        ways += [
            lambda: like(kit.keep_one_in_n(size, 2 ** (n // 2)), step=step * 2 ** (n // 2)),
            lambda: like(typed("integrate_", n, width), step=step * n),
        ]
    if width > 1:
        ways += 2 * [
            lambda: like(kit.vector_to_stream(size // width, width), width=1, step=step / width)
        ]
    if dtype is F:
        ways += [lambda: like(set_after(kit.single_pole_iir_filter_ff(1, width), "set_taps", 0.3))]
    else:
        ways += [
            lambda: like(kit.multiply_conjugate_cc(width), several[:2]),
            lambda: like(kit.conjugate_cc() if width == 1 else kit.fft_vcc(width, True, [])),
            lambda: like(
                getattr(kit, f"complex_to_{('mag', 'mag_squared', 'real')[seed % 3]}")(width),
                dtype=F,
            ),
        ]
    return choose.choice(ways)()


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
