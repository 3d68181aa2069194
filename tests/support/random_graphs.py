# SPDX-License-Identifier: GPL-3.0-or-later
"""Growing seeded random graphs of twins, or of the same stock blocks."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from gnuradio import analog
from signals import noise

C, F = np.complex64, np.float32


@dataclass(eq=False)
class Node:
    block: object
    dtype: type
    width: int
    step: float
    """Samples of the source for each item. Only streams of one pace can be joined."""
    parents: tuple = ()
    recipe: str = ""
    outputs: int = 1
    port: int = 0
    setters: list = field(default_factory=list)
    """Each gives the block a value that it has already, and so must change nothing."""
    tolerance: float = 0
    """If not 0, how far it may be from stock. It is judged on the very input that stock gets."""
    count_slack: int = 0
    """The items that stock may lose or add at the stream's end."""
    tag_slack: int = 0
    """The items by which stock may misplace a tag."""
    period: float = 0
    """If not 0, its items are angles, and this is a whole turn."""

    @property
    def item_bytes(self):
        return np.dtype(self.dtype).itemsize * self.width

    @property
    def is_plain(self):
        """Whether a whole graph of such nodes can be compared with stock's."""
        return self.outputs == 1 and not (self.tolerance or self.count_slack or self.tag_slack)


class Ways:
    """The blocks that may follow a node. Each way is a call that gives the new node."""

    def __init__(self, choose, kit, nodes):
        self.choose, self.kit = choose, kit
        self.a = a = choose.choice(nodes[-4:])
        self.types = "cc" if a.dtype is C else "ff"
        self.n, self.seed = choose.choice([2, 3, 4, 5]), choose.randrange(999)
        peers = [b for b in nodes if (b.dtype, b.width, b.step) == (a.dtype, a.width, a.step)]
        self.several = (a, *choose.choices(peers, k=choose.randint(1, 3)))
        self.length = choose.choice([1, 2, 7, 32, 45, 301])

    def way(self, name, *arguments, sets=(), repeats=True, **changes):
        """A name that ends in _ or _v takes the node's types. `sets` holds calls of setters.

        Unless `repeats`, they restart the block, as stock's do.
        """
        name += self.types if name.endswith(("_", "_v")) else ""

        def make():
            block, a = getattr(self.kit, name)(*arguments), self.a
            setters = [partial(getattr(block, setter), *values) for setter, *values in sets]
            for setter in setters:
                setter()
            like = {"dtype": a.dtype, "width": a.width, "step": a.step, "parents": (a,), **changes}
            recipe = f"{name}{arguments!r:.60} {sets!r:.60}"
            return Node(
                block,
                **like,
                recipe=recipe,
                setters=setters if repeats and hasattr(block, "device") else [],
            )

        return make

    def taps(self, dtype, seed=0):
        return (noise(self.length, dtype, self.seed + seed) / self.length**0.5).tolist()

    def of_shape(self):
        way, a, n, size = self.way, self.a, self.n, self.a.item_bytes
        yield way("delay", size, self.seed // a.width)
        yield way("head", size, 10**9)
        yield way("skiphead", size, int(self.seed / a.step))
        yield way("copy", size, sets=[("set_enabled", True)])
        yield way("throttle", size, 1e3, sets=[("set_sample_rate", 1e12)])
        if a.step < 100:
            half, kept = 2 ** (n // 2), 1 + self.seed % n
            yield from 2 * [way("stream_to_vector", size, n, width=a.width * n, step=a.step * n)]
            yield way("keep_one_in_n", size, half, step=a.step * half)
            yield way("keep_m_in_n", size, kept, n, n - kept, step=a.step * n / kept)
            yield way("deinterleave", size, self.length % 5 + 1, step=a.step * n, outputs=n)
        if a.step >= a.width:
            count = len(self.several)
            yield way("repeat", size, n, step=a.step / n)
            yield way("interleave", size, n, parents=self.several, step=a.step / count)
        if a.width > 1:
            flat = way("vector_to_stream", size // a.width, a.width, width=1, step=a.step / a.width)
            yield from 5 * [flat]

    def of_values(self):
        way, a, width = self.way, self.a, self.a.width
        k = noise(width, a.dtype, self.seed)
        yield way("add_", width, parents=self.several)
        yield way("sub_", width, parents=self.several, tolerance=1e-5)
        yield way("multiply_", width, parents=self.several[:2])
        yield way("divide_", width, parents=self.several[:2], tolerance=1e-5)
        yield way("multiply_const_", 1, width, sets=[("set_k", k[0].item())])
        yield way("multiply_const_v", k, sets=[("set_k", k[::-1].tolist())])
        yield way("add_const_v", k.tolist(), sets=[("set_k", k[::-1].tolist())])
        if width == 1:
            yield way("add_const_", 0, sets=[("set_k", k[0].item())])
        yield from self.of_complex_values() if a.dtype is C else self.of_floats()

    def of_floats(self):
        way, width = self.way, self.a.width
        yield way("abs_ff", width)
        yield from 3 * [
            way("float_to_complex", width, parents=self.several[: self.n // 2], dtype=C)
        ]
        yield way("max_ff", width, 1, parents=self.several, width=1)
        yield way("max_ff", width, width, parents=self.several)
        found = {"dtype": np.int16, "width": 1, "outputs": 2, "tolerance": 1e-9}
        yield way("argmax_fs", width, parents=self.several, **found)
        for name, dtype in [("short", np.int16), ("char", np.int8)]:
            scale = [("set_scale", np.iinfo(dtype).max * (self.seed + 1) / 999)]
            yield way(f"float_to_{name}", width, sets=scale, dtype=dtype, tolerance=1e-9)
        if width == 1:
            yield way("float_to_uchar", dtype=np.uint8, tolerance=1e-9)

    def of_complex_values(self):
        way, width = self.way, self.a.width
        yield way("multiply_conjugate_cc", width, parents=self.several[:2], tolerance=1e-5)
        yield way("conjugate_cc") if width == 1 else way("fft_vcc", width, True, [])
        for part in self.choose.sample(["mag", "mag_squared", "real", "imag"], 2):
            yield way(f"complex_to_{part}", width, dtype=F)
        yield way("complex_to_float", width, dtype=F, outputs=1 + self.n % 2)
        yield way("complex_to_arg", width, dtype=F, tolerance=2e-5, period=2 * np.pi)
        if width == 1:
            turn = [("set_phase_inc", self.seed / 200 - 2.5)]
            shorts = {"dtype": np.int16, "width": 2, "tolerance": 1e-9}
            yield way("rotator_cc", 0, sets=turn, tolerance=2e-2)
            angles = {"dtype": F, "tolerance": 2e-5, "period": 0.6 * np.pi}
            yield way("quadrature_demod_cf", 1, sets=[("set_gain", 0.3)], **angles)
            yield way("complex_to_interleaved_short", True, self.seed + 1, **shorts)

    def of_integers(self):
        a = self.a
        if a.dtype is np.uint8:
            yield self.way("uchar_to_float", dtype=F)
        else:
            name = "short_to_float" if a.dtype is np.int16 else "char_to_float"
            yield self.way(name, a.width, sets=[("set_scale", self.seed + 1)], dtype=F)

    def of_sums(self):
        way, a, length = self.way, self.a, self.length
        window = [("set_length_and_scale", length + 1, 1 / length)]
        yield way("single_pole_iir_filter_", 1, a.width, sets=[("set_taps", 0.3)])
        yield way("moving_average_", length + 1, 1, 500, a.width, sets=window, tolerance=1e-4)
        if a.step < 100:
            yield way("integrate_", self.n, a.width, step=a.step * self.n)
        if a.width == 1:
            yield way("dc_blocker_", length + 1, self.n % 2 == 0, tolerance=1e-3)
            yield way(f"rms_{self.types[0]}f", sets=[("set_alpha", 0.1)], repeats=False, dtype=F)

    def of_filters(self):
        way, n, step = self.way, self.n, self.a.step
        kind = self.choose.choice([C, F])
        dtype = C if C in (kind, self.a.dtype) else F
        types = f"{self.types[0]}{'fc'[dtype is C]}{'fc'[kind is C]}"
        taps, sets = self.taps(kind), [("set_taps", self.taps(kind, 1))]
        down, up = self.choose.choice([1, n]) if step < 100 else 1, n + 1 if step > 0.5 else 1
        slower = {"dtype": dtype, "step": step * down}
        yield from 2 * [way(f"fir_filter_{types}", down, taps, sets=sets, **slower)]
        yield way(f"interp_fir_filter_{types}", up, taps, sets=sets, dtype=dtype, step=step / up)
        if step < 100:
            # Where it raises the rate, stock's may read an item before that has come.
            ratio = {"dtype": dtype, "step": step * 7 / n, "count_slack": 2 * n, "tag_slack": 1}
            yield way(f"rational_resampler_{types}", n, 7, taps, sets=sets, repeats=False, **ratio)
        if types != "fcc":
            yield way(f"fft_filter_{types}", down, taps, **slower, count_slack=1024)
        tuned = {"dtype": C, "step": step * down, "tolerance": 2e-2}
        name = f"freq_xlating_fir_filter_{types[0]}c{types[2]}"
        yield way(name, down, taps, self.seed - 500, 1e3, **tuned)
        if self.a.dtype is F:
            yield way("hilbert_fc", self.length + 2, dtype=C)
        if 0.5 < step < 100:
            rate, real = (self.seed + 100) / 512, np.hanning(self.length + 40).tolist()
            loose = {"tolerance": 2e-3, "count_slack": 64, "tag_slack": 8}
            yield way("mmse_resampler_", 0, rate, step=step * rate, **loose)
            yield way(f"pfb_arb_resampler_{self.types}f", rate, real, 8, step=step / rate, **loose)

    def mixer(self):
        shape = (analog.GR_COS_WAVE, analog.GR_SIN_WAVE)[self.n % 2]
        sets = [("set_frequency", self.seed - 500), ("set_amplitude", 2)]
        wave = self.way(f"sig_source_{self.types[0]}", 1e3, shape, 0, 1, sets=sets, parents=())()
        return self.way("multiply_", parents=(self.a, wave), tolerance=2e-2, count_slack=16)()

    def all(self):
        if self.a.dtype not in (C, F):
            return [*self.of_integers()]
        streams = [*self.of_filters(), self.mixer] if self.a.width == 1 else []
        return [*self.of_shape(), *self.of_values(), *self.of_sums(), *streams]


def grow(choose, kit, nodes):
    return choose.choice(Ways(choose, kit, nodes).all())()


def grow_plainly(choose, kit, nodes):
    return next(node for node in iter(partial(grow, choose, kit, nodes), None) if node.is_plain)
