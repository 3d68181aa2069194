# SPDX-License-Identifier: GPL-3.0-or-later
"""The finder on cs8 with 20 carriers and 1000 bursts in each second of the stream."""

from __future__ import annotations

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gpufft

from .. import jobs
from ..graph import Graph
from ..report import Row
from ..setting import Case, Setting

CARRIERS, BURSTS_PER_S = 20, 1000
CENTERS = (0.12, 0.2, 0.28, 0.36)
SYMBOL = 16
RING_BYTES = 256 << 20
FILE_SAMPLES = {True: 1 << 33, False: 1 << 26}
TARGETS_GS_PER_S = {True: 10, False: 0.02}
"""On a GPU, and on one core."""


def _scene(apart: int, setting: Setting) -> jobs.Array:
    """It repeats without a click. Each burst is of MSK, for a tenth of the time to the next."""
    rng = np.random.default_rng(0)
    # Noise that repeats within a window is a comb of lines, and a ring holds whole pages.
    unit = int(np.lcm(len(CENTERS) * apart, 2048))
    count, length = unit * -(-setting.size(1 << 23, 1 << 20) // unit), apart // 10
    lines = np.zeros(count, np.complex64)
    places = np.linspace(-0.45, -0.02, CARRIERS) + rng.uniform(-0.005, 0.005, CARRIERS)
    lines[np.rint(places * count).astype(int)] = rng.uniform(1, 4, CARRIERS) * count
    x = np.fft.ifft(lines) + 4 * rng.standard_normal(2 * count).view(complex)
    for index, center in enumerate(np.resize(CENTERS, count // apart)):
        swing = np.repeat(rng.choice([-1, 1], length // SYMBOL + 1), SYMBOL)[:length] / (4 * SYMBOL)
        x[index * apart + apart // 2 :][:length] += 12 * np.exp(
            2j * np.pi * np.cumsum(center + swing)
        )
    return np.asarray(np.rint(x.view(float)).clip(-127, 127), np.int8).reshape(-1, 2)


def _error(starts: jobs.Array, centers: jobs.Array, apart: int) -> float:
    """Of the bursts' centres, in shares of the rate. Each burst must have given one event."""
    numbers = np.sort(starts) // apart
    if len(numbers) == 0 or not np.array_equal(numbers, np.arange(len(numbers))):
        raise RuntimeError(f"{len(numbers)} events are not one for each burst")
    error = float(abs(centers - np.take(CENTERS, starts // apart, mode="wrap")).max())
    if error > 1 / SYMBOL / 4:
        raise RuntimeError(f"an event lies {error:.3f} of the rate from its burst")
    return error


def _row(setting: Setting, samples_per_s: float, error: float, apart: int) -> Row:
    row = Row(samples_per_s / 1e9, "GS/s", error, device=setting.device)
    row.note = f"{samples_per_s / apart:.0f} bursts a second"
    row.compare("the target", TARGETS_GS_PER_S[setting.on_gpu], 1)
    setting.beside_bus(row, 2, None, down=False)
    return row


def _apart(rate: float, setting: Setting) -> int:
    return setting.size(round(rate / BURSTS_PER_S), 20_000)


def of_the_block(rate: float, setting: Setting) -> Row:
    apart = _apart(rate, setting)
    rate, pattern = apart * BURSTS_PER_S / (16 if setting.tiny else 1), _scene(apart, setting)
    graph = Graph(replace(jobs.welch(256, "cs8", 0, 1), period=len(pattern)), pattern=pattern)
    # The source repeats its ring, which must hold whole scenes.
    scenes = RING_BYTES // pattern.nbytes + 1 if setting.on_gpu else 1
    graph.source.set_min_output_buffer(scenes * len(pattern))
    finder = gpufft.signal_finder(rate, **setting.options(format="cs8", max_duration_s=np.inf))
    store = blocks.message_debug()
    graph.connect(graph.source, finder)
    graph.blocks.append(finder)
    graph.top.msg_connect(finder, "events", store, "store")

    def progress() -> tuple[int, float]:
        told = store.num_messages()
        graph.wait_until(lambda: store.num_messages() > told)
        return finder.nitems_read(0), time.perf_counter()

    with graph.running():
        progress()
        time.sleep(setting.seconds / 2)
        first = progress()
        time.sleep(setting.seconds)
        graph.wait_until(lambda: finder.nitems_read(0) > first[0] + 4 * min(rate / 2, 1 << 22))
        last = progress()
        count = store.num_messages()
    events = [pmt.to_python(store.get_message(index)) for index in range(min(count, 4096))]
    starts, centers_hz = (
        np.array([each[key] for each in events]) for key in ("sample_start", "center_hz")
    )
    error = _error(starts.astype(int), centers_hz / rate, apart)
    return _row(setting, (last[0] - first[0]) / (last[1] - first[1]), error, apart)


def of_a_file(rate: float, setting: Setting) -> Row:
    """What `gpufft spectrum` does, from its first read to its last event."""
    apart = _apart(rate, setting)
    pattern = _scene(apart, setting)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "scene.cs8")).open("wb") as file:
            for _ in range(-(-setting.size(FILE_SAMPLES[setting.on_gpu], 1 << 20) // len(pattern))):
                pattern.tofile(file)
        found = gpufft.analyze(path, rate=rate, center=0, device=setting.device, waterfall=False)
    bursts = found.bursts[found.bursts.kind == "burst"]
    error = _error(bursts.sample_start.astype(int), bursts.center_hz / rate, apart)
    return _row(setting, found.samples / found.elapsed_s, error, apart)


CASES: dict[str, Case] = {
    f"{name}-{rate / 1e6:.0f}M": partial(case, rate)
    for name, case, rates in (
        ("block", of_the_block, (20e6, 100e6, 1e9)),
        ("file", of_a_file, (100e6, 1e9)),
    )
    for rate in rates
}
