# SPDX-License-Identifier: GPL-3.0-or-later
"""What large rings and batching could cost a slow flowgraph, beside stock's default rings."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from gnuradio import blocks, gpufft, gr

from .. import jobs, stock
from ..flowgraphs import Kit
from ..graph import PATIENCE_S
from ..report import Row
from ..setting import Case, Setting
from . import fft

SIZE = 1024
VECTOR_BYTES = SIZE * gr.sizeof_gr_complex
SLOW_RATE = 2.4e6
AUDIO_RATE = 48e3
VECTOR = jobs.noise("cf32", SIZE).tobytes()


def _beside_stock(setting: Setting, measure: Callable[[Any], float], unit: str) -> Row:
    row = Row(measure(fft.block(setting, SIZE)), unit, device=setting.device)
    setting.beside_peer(
        row, "stock, default rings", lambda: measure(stock.fft_block(SIZE)), on_cpu=False
    )
    return row


def head(setting: Setting) -> Row:
    """A run at 1 MS/s that a head ends after 30 vectors."""

    def measure(block: Any) -> float:
        top = gr.top_block()
        top.connect(
            blocks.null_source(gr.sizeof_gr_complex),
            blocks.throttle(gr.sizeof_gr_complex, 1e6),
            stock.to_vectors(SIZE),
            block,
            blocks.head(VECTOR_BYTES, 30),
            blocks.null_sink(VECTOR_BYTES),
        )
        began = time.perf_counter()
        top.run()
        return time.perf_counter() - began

    return _beside_stock(setting, measure, "s")


@contextmanager
def _between_pipes(block: Any, *, filling: bool) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """With `filling`, the source blocks until its request is filled, as a file source does."""
    (in_read, in_write), (out_read, out_write) = os.pipe(), os.pipe()
    in_bytes, out_bytes = (
        side.sizeof_stream_item(0) for side in (block.input_signature(), block.output_signature())
    )
    if filling:
        source = blocks.file_source(in_bytes, f"/proc/self/fd/{in_read}")
        os.close(in_read)
    else:
        source = blocks.file_descriptor_source(in_bytes, in_read)
    top = gr.top_block()
    top.connect(source, block, blocks.file_descriptor_sink(out_bytes, out_write))
    top.start()
    with open(out_read, "rb") as results:
        with open(in_write, "wb", buffering=0) as samples:
            yield samples, results
        top.wait()


def _delay_ms(setting: Setting, block: Any, vectors_each: int, *, filling: bool) -> float:
    """The 99th percentile, from an item's last sample going in to the item coming out."""
    count = max(2, int(2 * setting.seconds * SLOW_RATE / SIZE / vectors_each))
    sent: list[float] = []

    def send(samples: BinaryIO) -> None:
        began = time.perf_counter()
        for index in range(count * vectors_each):
            time.sleep(max(0, began + index * SIZE / SLOW_RATE - time.perf_counter()))
            sent.append(time.perf_counter())
            samples.write(VECTOR)
        samples.close()

    with _between_pipes(block, filling=filling) as (samples, results):
        sender = threading.Thread(target=send, args=(samples,))
        sender.start()
        arrived = []
        for _ in range(count):
            results.read(block.output_signature().sizeof_stream_item(0))
            arrived.append(time.perf_counter())
        sender.join()
    return 1e3 * float(
        np.percentile(np.subtract(arrived, sent[vectors_each - 1 :: vectors_each]), 99)
    )


def _frame_delay(filling: bool) -> Case:
    def case(setting: Setting) -> Row:
        row = _beside_stock(
            setting, lambda block: _delay_ms(setting, block, 1, filling=filling), "ms"
        )
        row.compare("budget", 10, 1)
        return row

    return case


def row_delay(setting: Setting) -> Row:
    monitor = gpufft.spectrum_monitor(SIZE, SLOW_RATE, **setting.options(overlap=0, average=32))
    row = Row(_delay_ms(setting, monitor, 32, filling=True), "ms", device=setting.device)
    row.compare("budget", 100, 1)
    return row


def feedback(setting: Setting) -> Row:
    """The mean round trip when each vector is sent only after the last one's answer."""

    def measure(block: Any) -> float:
        with _between_pipes(block, filling=False) as (samples, results):
            began, trips = time.perf_counter(), 0
            while (elapsed_s := time.perf_counter() - began) < 2 * setting.seconds or not trips:
                samples.write(VECTOR)
                results.read(VECTOR_BYTES)
                trips += 1
        return 1e6 * elapsed_s / trips

    row = _beside_stock(setting, measure, "us")
    eager = gpufft.fft_vcc(SIZE, True, jobs.window(SIZE), True, **setting.options(max_wait_s=0))
    row.compare("ours, never waiting", measure(eager), None)
    return row


def _through_ffts(kit: Kit, top: Any, gain: Any, throttle: Any) -> None:
    there_and_back = (kit.fft_vcc(SIZE, forward, []) for forward in (True, False))
    top.connect(
        gain, stock.to_vectors(SIZE), *there_and_back, blocks.vector_to_stream(8, SIZE), throttle
    )


def _beside_monitor(kit: Kit, top: Any, gain: Any, throttle: Any) -> None:
    top.connect(gain, throttle)
    if kit.setting:
        top.connect(gain, kit.spectrum_monitor(SIZE, AUDIO_RATE), blocks.null_sink(4 * SIZE))


def gain_delay(connect: Callable[[Kit, Any, Any, Any], None], setting: Setting) -> Row:
    """From a change of gain at the source, to its arrival at a sink that sets the pace."""
    rate = AUDIO_RATE * (10 if setting.tiny else 1)

    def measure(kit: Kit) -> float:
        top, gain = gr.top_block(), blocks.multiply_const_cc(0)
        throttle, probe = blocks.throttle(gr.sizeof_gr_complex, rate), blocks.probe_signal_c()
        top.connect(blocks.vector_source_c([1] * SIZE, True), gain)
        top.connect(throttle, probe)
        connect(kit, top, gain, throttle)
        top.start()
        time.sleep(setting.seconds)
        began = time.perf_counter()
        gain.set_k(1)
        while not probe.level() and time.perf_counter() < began + PATIENCE_S:
            time.sleep(0.002)
        elapsed_s = time.perf_counter() - began
        top.stop()
        top.wait()
        return elapsed_s

    row = Row(measure(Kit(setting)), "s", device=setting.device)
    setting.beside_peer(row, "stock, default rings", lambda: measure(Kit()), 2, on_cpu=False)
    return row


CASES: dict[str, Case] = {
    "head": head,
    "paced-delay": _frame_delay(filling=False),
    "pipe-delay": _frame_delay(filling=True),
    "monitor-pipe-delay": row_delay,
    "feedback": feedback,
    "gain-through-ffts": partial(gain_delay, _through_ffts),
    "gain-beside-monitor": partial(gain_delay, _beside_monitor),
}
