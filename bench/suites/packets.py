# SPDX-License-Identifier: GPL-3.0-or-later
"""DIFI of 16 bits in jumbo packets, over the loopback interface and into the monitor."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from gnuradio import gpufft

from .. import _native, jobs
from ..graph import Graph
from ..report import Comparison, Row
from ..setting import Case, Setting

SIZE = 4096
OVERLAP = 0.5
AVERAGE = 64
PERIOD = 127 * _native.DifiSender.packet_samples
GPU_RATE = _native.DifiSender.stated_rate_hz
CPU_RATE = 50e6
# The output is checked at this rate, since a loss would leave nothing to compare it with.
CHECKED_RATE = 5e6
LONGEST_BARE_S = 10
QUIET_S = 0.1


def _sender(port: int, joined: bool, samples_per_s: float) -> closing[_native.DifiSender]:
    payloads = jobs.noise("cs16", PERIOD).astype(">i2").tobytes()
    return closing(_native.DifiSender(port, payloads, joined, samples_per_s))


def _rate(samples: Callable[[], int], seconds: float) -> float:
    """In GS/s, over `seconds` or until some have come."""
    time.sleep(min(seconds / 4, 1))
    first, began = samples(), time.perf_counter()
    time.sleep(seconds)
    while samples() == first and time.perf_counter() < began + seconds + 1:
        time.sleep(0.001)
    return (samples() - first) / (time.perf_counter() - began) / 1e9


class PacketGraph(Graph):
    def __init__(self, setting: Setting) -> None:
        size = setting.size(SIZE)
        super().__init__(replace(jobs.welch(size, "cs16", OVERLAP, AVERAGE), period=PERIOD))
        self.source = gpufft.packet_source("127.0.0.1", 0, format="cs16", **setting.options())
        options = setting.options(format="cs16", overlap=OVERLAP, average=AVERAGE)
        self.through(gpufft.spectrum_monitor(size, GPU_RATE, **options))

    def _ring_samples(self) -> int:
        return PERIOD

    def received(self) -> int:
        return int(self.source.packets()) * _native.DifiSender.packet_samples

    @contextmanager
    def fed(self, joined: bool, samples_per_s: float) -> Iterator[_native.DifiSender]:
        """Keeps its first row, and at the end takes all that is still on its way."""
        self.keep_output()
        with self.running():
            with _sender(self.source.port(), joined, CHECKED_RATE) as sender:
                self.wait_until(lambda: sender.samples() and self.sink.kept())
                sender.set_pace(samples_per_s)
                yield sender
            received = -1
            while received < (received := self.received()) < sender.samples():
                time.sleep(QUIET_S)

    def row(self, rate: float, sent: int, setting: Setting) -> Row:
        row = Row(rate, "GS/s", self.check(), device=setting.device)
        lost, buffer_mib = sent - self.received(), self.source.buffer_bytes() / 2**20
        row.note = (
            f"lost {lost} of {sent} samples ({lost / sent:.2%}), "
            f"with a receive buffer of {buffer_mib:.3g} MiB"
        )
        return row


def _bare_rate(joined: bool, buffer_bytes: int, seconds: float) -> float:
    with closing(_native.BareReceiver(buffer_bytes)) as bare, _sender(bare.port(), joined, 0):
        return _rate(bare.samples, min(seconds, LONGEST_BARE_S))


def flat_out(joined: bool, setting: Setting) -> Row:
    """What reaches the monitor from a sender that never waits."""
    graph = PacketGraph(setting)
    with graph.fed(joined, 0) as sender:
        rate = _rate(graph.received, setting.seconds)
    row = graph.row(rate, sender.samples(), setting)
    bare = partial(_bare_rate, joined, graph.source.buffer_bytes(), setting.seconds)
    setting.beside_peer(row, "a bare receiving loop", bare, setting.gpu_target(0.8), on_cpu=False)
    return row


def paced(joined: bool, setting: Setting) -> Row:
    graph, wanted = PacketGraph(setting), GPU_RATE if setting.on_gpu else CPU_RATE
    with graph.fed(joined, wanted) as sender:
        rate = _rate(graph.received, setting.seconds)
    row = graph.row(rate, sender.samples(), setting)
    ratio, whole = 1e9 * rate / wanted, graph.received() == sender.samples()
    name = f"{wanted / 1e6:.0f} MS/s with no loss"
    row.comparisons.append(Comparison(name, wanted / 1e9, ratio, 0.99, whole and ratio >= 0.99))
    if whole and ratio < 0.99:
        row.note += "; the sender or the monitor fell behind the pace"
    return row


CASES: dict[str, Case] = {
    f"{case.__name__.replace('_', '-')}/{name}": partial(case, joined)
    for case in (paced, flat_out)
    for name, joined in (("single", False), ("joined", True))
}
