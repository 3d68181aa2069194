# SPDX-License-Identifier: GPL-3.0-or-later
"""The FFT filter and the channelizer."""

from __future__ import annotations

from functools import partial

from gnuradio import gpufft

from .. import jobs, stock
from ..graph import Graph
from ..report import Row
from ..setting import Case, Setting, on_cpu

CHANNELS = 256
TAPS_EACH = 8


def filter_graph(setting: Setting, tap_count: int) -> Graph:
    block = gpufft.fft_filter_ccc(1, jobs.taps(tap_count).tolist(), **setting.options())
    return Graph(jobs.convolution(tap_count)).through(block)


def channelizer_graph(setting: Setting, channels: int) -> Graph:
    taps = stock.prototype(channels, TAPS_EACH)
    block = gpufft.channelizer(channels, taps.tolist(), **setting.options())
    return Graph(jobs.channels(channels, taps)).through(block)


def convolution(
    tap_count: int, of_bus: float | None, of_stock: float | None, setting: Setting
) -> Row:
    tap_count = setting.size(tap_count, 255)
    row = setting.rate_row(filter_graph(setting, tap_count).measure(setting.seconds))
    setting.beside_bus(row, 8, of_bus, down=True)
    setting.beside_peer(
        row,
        "stock, large rings",
        lambda: stock.best_rate(stock.convolution(setting.seconds, tap_count)),
        of_stock if setting.on_gpu else 1,
    )
    return row


def channelizer(setting: Setting) -> Row:
    channels = setting.size(CHANNELS, 8)
    row = setting.rate_row(channelizer_graph(setting, channels).measure(setting.seconds))
    setting.beside_bus(row, 8, 0.8, down=True)
    setting.beside_peer(
        row,
        "stock, large rings",
        lambda: stock.best_rate(stock.channelizer(setting.seconds, channels, TAPS_EACH)),
        None if setting.on_gpu else 1,
    )
    return row


CASES: dict[str, Case] = {
    "255": partial(convolution, 255, 0.8, None),
    "4095": partial(convolution, 4095, 0.8, 35),
    "65535": partial(convolution, 65535, None, 50),
    "channelizer": channelizer,
}
CASES |= {f"cpu/{name}": on_cpu(case) for name, case in CASES.items()}
