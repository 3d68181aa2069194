# SPDX-License-Identifier: GPL-3.0-or-later
"""Growing seeded random graphs of twins, or of the same stock blocks."""

from dataclasses import dataclass

import numpy as np
from signals import noise

C, F = np.complex64, np.float32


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
