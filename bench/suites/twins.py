# SPDX-License-Identifier: GPL-3.0-or-later
"""Each twin alone at a small and a large setting, beside its stock block."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from gnuradio import analog, blocks, gr
from scipy import signal

from .. import _native, jobs
from ..flowgraphs import Kit
from ..graph import PATIENCE_S
from ..report import Comparison, Row
from ..setting import Case, Setting, on_cpu

PACED_RATE = 2e6
# Every ring holds whole pages, so the stream is the same whatever the ring's size.
PATTERN_BYTES = 4096
CHECKED_BYTES = 1 << 14
# Stock's oscillators and arc tangent come from tables.
TOLERANCE = 2e-3
SHORT_CALL_ITEMS = 16
TYPES = {"c": np.complex64, "f": np.float32, "s": np.int16, "b": np.int8}


def _low(count: int, share: float = 0.2) -> list[float]:
    return list(signal.firwin(count, share))


def _noise(count: int) -> list[complex]:
    return list(jobs.taps(count))


# The name; the type of each input and, after ">", of the first output; the small and large setting.
TABLE: list[tuple[str, str, tuple[Any, ...], tuple[Any, ...] | None]] = [
    ("fft_vcc", "c>c", (48, True, []), (32768, True, jobs.window(32768), True)),
    ("fft_vfc", "f>c", (128, True, jobs.window(128)), (12000, True, [], True)),
    ("fft_filter_ccc", "c>c", (1, _noise(21)), (6, _noise(7001))),
    ("fft_filter_fff", "f>f", (2, _low(33)), (1, _low(12001))),
    ("fir_filter_ccc", "c>c", (1, _noise(3)), (7, _noise(1501))),
    ("fir_filter_ccf", "c>c", (2, _low(13)), (125, _low(3001, 0.006))),
    ("fir_filter_fcc", "f>c", (1, _noise(9)), (3, _noise(451))),
    ("fir_filter_fff", "f>f", (5, _low(19)), (1, _low(2401))),
    ("interp_fir_filter_ccf", "c>c", (2, _low(11)), (40, _low(1761, 0.02))),
    ("interp_fir_filter_fff", "f>f", (3, _low(25)), (8, _low(4001, 0.1))),
    ("hilbert_fc", "f>c", (15,), (1023,)),
    ("rational_resampler_ccc", "c>c", (2, 3), (441, 2500)),
    ("rational_resampler_fff", "f>f", (5, 4), (3, 250)),
    ("pfb_arb_resampler_ccf", "c>c", (1.2, _low(97, 0.05), 16), (0.0231, _low(9601, 6e-4), 32)),
    ("pfb_arb_resampler_fff", "f>f", (0.91, _low(257, 0.02), 32), (7.3, _low(2561, 0.01), 64)),
    ("mmse_resampler_cc", "c>c", (0, 0.75), (0.5, 41.625)),
    ("mmse_resampler_ff", "f>f", (0, 1.125), (0, 0.0625)),
    ("freq_xlating_fir_filter_ccf", "c>c", (1, _low(9), 1e5, 2e6), (160, _low(4001), -3e5, 2e6)),
    ("freq_xlating_fir_filter_fcc", "f>c", (4, _noise(31), 1e5, 2e6), (2, _noise(801), 7e5, 2e6)),
    ("freq_xlating_fft_filter_ccc", "c>c", (2, _low(41), 1e5, 2e6), (50, _low(6001), 3e5, 2e6)),
    ("dc_blocker_cc", "c>c", (8, False), (5000, True)),
    ("dc_blocker_ff", "f>f", (24, True), (20000, False)),
    ("moving_average_cc", "c>c", (3, 0.3), (30000, 1e-4)),
    ("moving_average_ff", "f>f", (10, 0.1), (150, 0.01, 4000, 2000)),
    ("single_pole_iir_filter_cc", "c>c", (0.3,), (0.002, 600)),
    ("single_pole_iir_filter_ff", "f>f", (1e-4,), (0.2, 8192)),
    ("rms_cf", "c>f", (0.01,), None),
    ("integrate_cc", "c>c", (3,), (50000,)),
    ("integrate_ff", "f>f", (12,), (200, 3000)),
    ("logpwrfft_c", "c>f", (2e6, 256, 2, 15, 0.5, False), (2e6, 6000, 2, 240, 0.1, True)),
    ("rotator_cc", "c>c", (0.01,), (-2.9,)),
    ("sig_source_c", ">c", (2e6, analog.GR_COS_WAVE, 1e3, 1), (2e6, analog.GR_SIN_WAVE, 7e5, 3, 1)),
    ("sig_source_f", ">f", (2e6, analog.GR_SIN_WAVE, 440, 1), (2e6, analog.GR_TRI_WAVE, 3e4, 2)),
    ("quadrature_demod_cf", "c>f", (1.7,), None),
    ("add_cc", "cc>c", (), (1500,)),
    ("add_ff", "fffff>f", (), (4096,)),
    ("sub_cc", "cc>c", (), (700,)),
    ("sub_ff", "fff>f", (), (700,)),
    ("multiply_cc", "ccc>c", (), (2048,)),
    ("multiply_ff", "ff>f", (), (2048,)),
    ("multiply_conjugate_cc", "cc>c", (), (900,)),
    ("divide_cc", "cc>c", (), (512,)),
    ("divide_ff", "ff>f", (), (512,)),
    ("add_const_cc", "c>c", (1 - 2j,), None),
    ("add_const_ff", "f>f", (0.25,), None),
    ("add_const_vff", "f>f", (_low(3),), (_low(5000),)),
    ("multiply_const_cc", "c>c", (2 + 1j,), (3, 1024)),
    ("multiply_const_ff", "f>f", (0.7,), (3, 1000)),
    ("multiply_const_vcc", "c>c", (_noise(2),), (_noise(6000),)),
    ("multiply_const_vff", "f>f", (_low(5),), (_low(16384),)),
    ("abs_ff", "f>f", (), (333,)),
    ("nlog10_ff", "f>f", (10,), (20, 4096, 3)),
    ("max_ff", "f>f", (4,), (8192,)),
    ("argmax_fs", "f>s", (6,), (1000,)),
    ("conjugate_cc", "c>c", (), None),
    ("complex_to_mag", "c>f", (), (2048,)),
    ("complex_to_mag_squared", "c>f", (), (2048,)),
    ("complex_to_real", "c>f", (), (100,)),
    ("complex_to_imag", "c>f", (), (100,)),
    ("complex_to_arg", "c>f", (), (1024,)),
    ("complex_to_float", "c>f", (), (640,)),
    ("float_to_complex", "ff>c", (), (640,)),
    ("complex_to_magphase", "c>f", (), (256,)),
    ("magphase_to_complex", "ff>c", (), (256,)),
    ("short_to_float", "s>f", (), (512, 32768)),
    ("char_to_float", "b>f", (), (512, 128)),
    ("uchar_to_float", "b>f", (), None),
    ("float_to_short", "f>s", (1, 9000), (512, 40000)),
    ("float_to_char", "f>b", (1, 100), (512, 200)),
    ("float_to_uchar", "f>b", (), None),
    ("complex_to_interleaved_short", "c>s", (False, 2047), (True, 32767)),
    ("interleaved_short_to_complex", "s>c", (), (True, True, 2048)),
    ("interleaved_char_to_complex", "b>c", (), (True, 128)),
    ("stream_to_vector", "c>c", (8, 3), (8, 65536)),
    ("vector_to_stream", "f>f", (4, 2), (4, 10000)),
    ("head", "c>c", (8, 10**15), (8192, 10**15)),
    ("skiphead", "c>c", (8, 5), (4096, 3000)),
    ("copy", "f>f", (4,), (16384,)),
    ("throttle", "c>c", (8, 1e12), (8192, 1e12)),
    ("delay", "c>c", (8, 1), (4096, 2)),
    ("keep_one_in_n", "f>f", (4, 2), (8192, 300)),
    ("keep_m_in_n", "c>c", (8, 2, 3, 1), (8, 1000, 5000, 300)),
    ("repeat", "f>f", (4, 2), (8, 500)),
    ("interleave", "ff>f", (4,), (4, 1024)),
    ("deinterleave", "c>c", (8,), (8, 2048)),
    ("stream_to_streams", "c>c", (8, 3), (4096, 3)),
    ("streams_to_vector", "fff>f", (4, 3), (2048, 3)),
]
OUTPUTS = {
    "argmax_fs": 2,
    "complex_to_float": 2,
    "complex_to_magphase": 2,
    "deinterleave": 3,
    "stream_to_streams": 3,
}


@dataclass(frozen=True)
class Twin:
    name: str
    types: str
    arguments: tuple[Any, ...]

    def dtype(self, side: int) -> np.dtype[Any]:
        """Of the inputs, or for a `side` of 1 the output. A source's stands for both."""
        return np.dtype(TYPES[(self.types.split(">")[side] or self.types[-1])[0]])


def _pattern(dtype: np.dtype[Any], seed: int) -> bytes:
    """Floats are positive, for the logarithm."""
    draw = np.random.default_rng(seed)
    if dtype.kind == "i":
        return draw.bytes(PATTERN_BYTES)
    least = -1 if dtype.kind == "c" else 0.05
    return draw.uniform(least, 1, PATTERN_BYTES // 4).astype(np.float32).tobytes()


class Alone:
    """One block between ends that cost nothing. With `thinned`, little of its output comes down."""

    def __init__(self, twin: Twin, kit: Kit, rate: float = 0, thinned: bool = False) -> None:
        self.top, self.block = gr.top_block(), getattr(kit, twin.name)(*twin.arguments)
        in_bytes, out_bytes = self.block.input_signature(), self.block.output_signature()
        self.sources = []
        for port in range(twin.types.index(">")):
            item_bytes = in_bytes.sizeof_stream_item(port)
            self.item_samples = item_bytes / twin.dtype(0).itemsize
            pattern = _pattern(twin.dtype(0), port)
            self.sources.append(_native.Source(item_bytes, pattern, rate / self.item_samples))
            self.top.connect(self.sources[-1], (self.block, port))
        self.item_bytes = out_bytes.sizeof_stream_item(0)
        self.sink, self._kept = _native.Sink(self.item_bytes), []
        for port in range(OUTPUTS.get(twin.name, 1)):
            path = [kit.keep_one_in_n(self.item_bytes, 64)] if thinned else []
            if thinned and self.item_bytes % 4 == 0:  # Else one that only copies stays on the host.
                path.insert(0, kit.abs_ff(self.item_bytes // 4))
            if rate and not self.sources:
                path.append(blocks.throttle(self.item_bytes, rate))
            path.append(blocks.null_sink(self.item_bytes) if port else self.sink)
            self.top.connect((self.block, port), *path)
            self._kept += path
        self._thinning = 64 if thinned else 1

    def _wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if fault := getattr(self.block, "error", str)():
                raise RuntimeError(fault)
            if time.monotonic() > deadline:
                raise RuntimeError(f"the flowgraph stalled for {PATIENCE_S:.0f} s")
            time.sleep(0.001)

    def __enter__(self) -> Alone:
        self.top.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.top.stop()
        self.top.wait()

    def first_bytes(self) -> bytes:
        self.sink.keep(max(CHECKED_BYTES // self.item_bytes, 4), 0)
        with self:
            self._wait_until(self.sink.kept)
        return (self.sink.kept() or (0, b""))[1]

    def _progress(self) -> tuple[float, float, float]:
        """Samples so far, the time and the CPU time, just as more have moved."""

        def samples() -> float:
            if self.sources:
                return float(self.sources[0].items() * self.item_samples)
            return self.sink.arrival()[0] * self._thinning

        before = samples()
        self._wait_until(lambda: samples() > before)
        return samples(), time.perf_counter(), time.process_time()

    def measure(self, seconds: float) -> tuple[float, float]:
        """The input's rate in GS/s, and the cores that the whole process keeps busy."""
        with self:
            self._progress()
            time.sleep(seconds / 2)
            first = self._progress()
            time.sleep(seconds)
            samples, wall_s, cpu_s = np.subtract(self._progress(), first)
        return float(samples / wall_s / 1e9), float(cpu_s / wall_s)


def free_running(twin: Twin, setting: Setting) -> Row:
    ours, stocks = (
        np.frombuffer(Alone(twin, kit).first_bytes(), twin.dtype(1)) * 1.0
        for kit in (Kit(setting), Kit())
    )
    error = jobs.checked_error(ours, stocks, TOLERANCE)
    rate, cores = Alone(twin, Kit(setting), thinned=setting.on_gpu).measure(setting.seconds)
    row = Row(rate, "GS/s", error, device=setting.device)
    if setting.cuda_device and (inputs := twin.types.index(">")):
        limit = max(setting.cuda.bus_rates(up=True, down=False)) / 1e9
        row.compare("bus, upload", limit / inputs / twin.dtype(0).itemsize, None)
    if setting.peers:
        stock_rate, stock_cores = Alone(twin, Kit()).measure(setting.seconds)
        row.compare("stock", stock_rate, 1, on_cpu=True)
        gain = rate / cores / (stock_rate / stock_cores)
        row.comparisons.append(
            Comparison("stock, by CPU time", stock_rate / stock_cores, gain, 1, gain >= 1)
        )
    return row


def paced(twin: Twin, setting: Setting) -> Row:
    def cores(kit: Kit) -> float:
        return Alone(twin, kit, PACED_RATE).measure(setting.seconds)[1]

    row = Row(cores(Kit(setting)), "cores", device=setting.device)
    setting.beside_peer(row, "stock", partial(cores, Kit()), 1)
    return row


def one_call(setting: Setting) -> Row:
    """The CPU time of a gain that is given a few items at a time, with its ends'."""

    def microseconds(kit: Kit) -> float:
        alone = Alone(Twin("multiply_const_cc", "c>c", (2,)), kit)
        alone.block.set_max_noutput_items(SHORT_CALL_ITEMS)
        rate, cores = alone.measure(setting.seconds)
        return cores * SHORT_CALL_ITEMS / rate / 1e3

    row = Row(microseconds(Kit(setting)), "us", device=setting.device)
    setting.beside_peer(row, "stock", partial(microseconds, Kit()))
    return row


_TWINS = {
    f"{name}/{size}": Twin(name, types, arguments)
    for name, types, *settings in TABLE
    for size, arguments in zip(("small", "large"), settings)
    if arguments is not None
}
_CASES: dict[str, Case] = {
    "one-call": one_call,
    **{name: partial(free_running, twin) for name, twin in _TWINS.items()},
    **{f"paced/{name}": partial(paced, twin) for name, twin in _TWINS.items()},
}
CASES: dict[str, Case] = {
    **_CASES,
    **{f"cpu/{name}": on_cpu(case) for name, case in _CASES.items()},
}
