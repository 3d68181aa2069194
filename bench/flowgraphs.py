# SPDX-License-Identifier: GPL-3.0-or-later
"""Users' whole flowgraphs. Each is written once, and built of stock blocks or of ours."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gnuradio import analog, blocks, fft, filter, gpufft
from gnuradio.fft import logpwrfft
from scipy import signal

from . import jobs, stock
from .graph import Graph
from .jobs import Array, Samples
from .setting import Setting

SUMMED = 64
GAINS = (2, 0.5j, -1.5, 0.8, 1 + 1j, 0.7, -1j, 1.25, 0.6 - 0.8j, 0.9)
SMOOTHING, KEPT_ONE_IN = 1 / 512, 1000
ANTENNA_OFFSET = 12345
RECORDED_RATE = 100e6
DC_LENGTH, TURN, AVERAGED = 32, 0.75, 12
FM_RATE, FM_STATION_HZ, FM_GAIN = 2.4e6, 300e3, 1.02


@dataclass(frozen=True)
class Kit:
    """Gives blocks by their stock names: ours if it has a setting, and else stock's."""

    setting: Setting | None = None
    samples_per_s: float = 0

    def __getattr__(self, name: str) -> Any:
        if self.setting:
            return partial(getattr(gpufft, name), **self.setting.options())
        modules = (blocks, filter, fft, logpwrfft, analog)
        return getattr(next(each for each in modules if hasattr(each, name)), name)

    def monitor(self, graph: Any, sink: Any) -> None:
        if not self.setting:
            stock.connect_welch(graph, 0.5, sink)
            return
        rate = self.samples_per_s or RECORDED_RATE
        block = self.spectrum_monitor(graph.job.output_length, rate, format=graph.job.format)
        graph.connect(graph.source, block, sink)


@dataclass(frozen=True)
class Flowgraph:
    job: Callable[[int], jobs.Job]
    """For a size of FFT."""
    connect: Callable[[Kit, Graph, int], None]


def _spectra(samples: Samples, first: int, size: int) -> Array:
    frames = samples(first, SUMMED * size).reshape(SUMMED, size)
    return np.fft.fftshift(np.fft.fft(frames * jobs.window(size)), axes=-1)


def _transformed(kit: Kit, graph: Graph, size: int, *front: Any) -> Any:
    real = graph.job.format == "f32"
    block = (kit.fft_vfc if real else kit.fft_vcc)(size, True, jobs.window(size), True)
    graph.connect(*front, kit.stream_to_vector(4 if real else 8, size), block)
    return block


def _sum_powers(kit: Kit, graph: Graph, size: int, spectra: Any) -> None:
    graph.connect(
        spectra, kit.complex_to_mag_squared(size), kit.integrate_ff(SUMMED, size), graph.sink
    )


def _powers_job(size: int, sample_format: str = "cf32", gain: complex = 1) -> jobs.Job:
    def term(samples: Samples, first: int) -> Array:
        return np.asarray(np.abs(gain * _spectra(samples, first, size)) ** 2)

    return jobs.integrated(size, SUMMED, term, output_type=np.float32, format=sample_format)


def _spectrometer(kit: Kit, graph: Graph, size: int) -> None:
    front = [graph.read(kit.file_source)]
    if graph.job.format == "cs16":
        front.append(kit.interleaved_short_to_complex(True, False, 32768))
    _sum_powers(kit, graph, size, _transformed(kit, graph, size, *front))


def _gains(kit: Kit, graph: Graph, size: int) -> None:
    front = [graph.read(kit.file_source), *map(kit.multiply_const_cc, GAINS)]
    _sum_powers(kit, graph, size, _transformed(kit, graph, size, *front))


def _smoothed_power_job(_: int) -> jobs.Job:
    count, settling = 64, 20

    def expected(samples: Samples, first: int) -> Array:
        x = samples((first - settling) * KEPT_ONE_IN, (settling + count) * KEPT_ONE_IN)
        smoothed = signal.lfilter([SMOOTHING], [1, SMOOTHING - 1], np.abs(x) ** 2)
        return np.asarray(smoothed[KEPT_ONE_IN - 1 :: KEPT_ONE_IN][settling:])

    return jobs.Job(expected, jobs.POWER_TOLERANCE, KEPT_ONE_IN, 1, np.float32, checked_items=count)


def _smoothed_power(kit: Kit, graph: Graph, _: int) -> None:
    graph.connect(
        graph.read(kit.file_source),
        kit.complex_to_mag_squared(),
        kit.single_pole_iir_filter_ff(SMOOTHING),
        kit.keep_one_in_n(4, KEPT_ONE_IN),
        graph.sink,
    )


def _prototype(folds: int, size: int) -> Array:
    sinc = np.sinc(np.arange(folds * size) / size - folds / 2)
    return np.asarray(sinc * signal.get_window("hann", len(sinc)), np.float32).reshape(folds, size)


def _polyphase_job(folds: int, size: int) -> jobs.Job:
    def term(samples: Samples, first: int) -> Array:
        x = samples(first - (folds - 1) * size, (SUMMED + folds - 1) * size).reshape(-1, size)
        folded = sum(x[k : k + SUMMED] * taps for k, taps in enumerate(_prototype(folds, size)))
        return np.asarray(np.abs(np.fft.fftshift(np.fft.fft(folded), axes=-1)) ** 2)

    return jobs.integrated(size, SUMMED, term, output_type=np.float32)


def _polyphase(folds: int, kit: Kit, graph: Graph, size: int) -> None:
    source, total = graph.read(kit.file_source), kit.add_cc(size)
    for age, taps in enumerate(_prototype(folds, size)[::-1]):
        delay = [kit.delay(8, age * size)] if age else []
        weighted = (kit.stream_to_vector(8, size), kit.multiply_const_vcc(taps.tolist()))
        graph.connect(source, *delay, *weighted, (total, age))
    spectra = kit.fft_vcc(size, True, [], True)
    graph.connect(total, spectra)
    _sum_powers(kit, graph, size, spectra)


def _antennas_job(size: int) -> jobs.Job:
    def term(samples: Samples, first: int) -> Array:
        other = _spectra(samples, first + ANTENNA_OFFSET, size)
        return np.asarray(_spectra(samples, first, size) * other.conj())

    return jobs.integrated(size, SUMMED, term)


def _antennas(kit: Kit, graph: Graph, size: int) -> None:
    product = kit.multiply_conjugate_cc(size)
    for port, first in enumerate((0, ANTENNA_OFFSET)):
        spectra = _transformed(kit, graph, size, graph.read(kit.file_source, first))
        graph.connect(spectra, (product, port))
    graph.connect(product, kit.integrate_cc(SUMMED, size), graph.sink)


def _one_fft_job(size: int) -> jobs.Job:
    return replace(jobs.spectra(size), input_length=1)


def _one_fft(kit: Kit, graph: Graph, size: int) -> None:
    graph.connect(_transformed(kit, graph, size, graph.read(kit.file_source)), graph.sink)


def _shaping_job(size: int) -> jobs.Job:
    spectra = _one_fft_job(size)

    def expected(samples: Samples, first: int) -> Array:
        shaped = spectra.expected(samples, first) * jobs.taps(size)
        return size * np.fft.ifft(np.fft.ifftshift(shaped, axes=-1))

    return replace(spectra, expected=expected)


def _shaping(kit: Kit, graph: Graph, size: int) -> None:
    spectra = _transformed(kit, graph, size, graph.read(kit.file_source))
    shape = kit.multiply_const_vcc(jobs.taps(size).tolist())
    graph.connect(spectra, shape, kit.fft_vcc(size, False, [], True), graph.sink)


def _low_pass(count: int, share: float, gain: int = 1) -> Array:
    return np.asarray(gain * signal.firwin(count, share), np.float32)


_BY_4, _BY_3_4 = _low_pass(121, 0.2), _low_pass(131, 0.22, 3)
_BY_4_5, _TO_AUDIO = _low_pass(165, 0.18, 4), _low_pass(331, 0.08)


def _mixed(samples: Samples, radians: float) -> Samples:
    return lambda first, count: samples(first, count) * np.exp(
        1j * radians * np.arange(first, first + count)
    )


def _rational(samples: Samples, taps: Array, up: int, down: int) -> Samples:
    """Stock's resampler starts with its taps full of samples, and so runs ahead."""
    ahead = (len(taps) - 1) // up
    return jobs.resampled(lambda first, count: samples(first + ahead, count), taps, up, down)


def _long_chain_job(size: int) -> jobs.Job:
    mean = np.ones(DC_LENGTH) / DC_LENGTH
    blocker = -np.convolve(np.convolve(mean, mean), np.convolve(mean, mean))
    blocker[2 * DC_LENGTH - 2] += 1

    def expected(samples: Samples, first: int) -> Array:
        slow = jobs.resampled(_mixed(jobs.resampled(samples, blocker), TURN), _BY_4, 1, 4)
        x = _rational(slow, _BY_3_4, 3, 4)(first * AVERAGED * size, AVERAGED * size)
        spectra = np.fft.fft(x.reshape(-1, size) * jobs.window(size))
        return np.fft.fftshift(np.mean(np.abs(spectra) ** 2, axis=0))

    return jobs.Job(expected, jobs.POWER_TOLERANCE, AVERAGED * size * 16 // 3, size, np.float32)


def _long_chain(conjugates: int, kit: Kit, graph: Graph, size: int) -> None:
    if not kit.setting:  # Stock's DC blocker drifts.
        graph.job = replace(graph.job, tolerance=1e-2)
    front = [
        graph.read(kit.file_source),
        *(kit.conjugate_cc() for _ in range(conjugates)),
        kit.dc_blocker_cc(DC_LENGTH, True),
        kit.rotator_cc(TURN),
        kit.fir_filter_ccf(4, _BY_4.tolist()),
        kit.rational_resampler_ccf(3, 4, _BY_3_4.tolist()),
    ]
    graph.connect(
        _transformed(kit, graph, size, *front),
        kit.complex_to_mag_squared(size),
        kit.moving_average_ff(AVERAGED, 1 / AVERAGED, 4000, size),
        kit.keep_one_in_n(4 * size, AVERAGED),
        graph.sink,
    )


def _fm_job(_: int) -> jobs.Job:
    count = 512

    def expected(samples: Samples, first: int) -> Array:
        mixed = _mixed(samples, -2 * np.pi * FM_STATION_HZ / FM_RATE)
        station = _rational(jobs.resampled(mixed, _BY_4, 1, 4), _BY_4_5, 4, 5)

        def demodulated(first: int, count: int) -> Array:
            x = station(first - 1, count + 1)
            return np.asarray(FM_GAIN * np.angle(x[1:] * x[:-1].conj()))

        return _rational(demodulated, _TO_AUDIO, 1, 10)(first, count)

    return jobs.Job(expected, jobs.POWER_TOLERANCE, 50, 1, np.float32, checked_items=count)


def _fm_receiver(kit: Kit, graph: Graph, _: int) -> None:
    mixer = kit.multiply_cc()
    graph.connect(kit.sig_source_c(FM_RATE, analog.GR_COS_WAVE, -FM_STATION_HZ, 1), (mixer, 1))
    graph.connect(
        graph.read(kit.file_source),
        mixer,
        kit.fir_filter_ccf(4, _BY_4.tolist()),
        kit.rational_resampler_ccf(4, 5, _BY_4_5.tolist()),
        kit.quadrature_demod_cf(FM_GAIN),
        kit.rational_resampler_fff(1, 10, _TO_AUDIO.tolist()),
        graph.sink,
    )


def _monitors(count: int, kit: Kit, graph: Graph, size: int) -> None:
    graph.read(kit.file_source)
    for sink in [graph.sink, blocks.null_sink(4 * size)][:count]:
        kit.monitor(graph, sink)


_monitor_job = partial(stock.welch_job, sample_format="cs8", overlap=0.5)

MONITOR = Flowgraph(_monitor_job, partial(_monitors, 1))
TWO_MONITORS = Flowgraph(_monitor_job, partial(_monitors, 2))
SPECTROMETER = Flowgraph(_powers_job, _spectrometer)
SHORTS = Flowgraph(partial(_powers_job, sample_format="cs16"), _spectrometer)
FLOATS = Flowgraph(partial(_powers_job, sample_format="f32"), _spectrometer)
TEN_GAINS = Flowgraph(partial(_powers_job, gain=complex(np.prod(GAINS))), _gains)
SMOOTHED_POWER = Flowgraph(_smoothed_power_job, _smoothed_power)
POLYPHASE = Flowgraph(partial(_polyphase_job, 4), partial(_polyphase, 4))
LONG_POLYPHASE = Flowgraph(partial(_polyphase_job, 8), partial(_polyphase, 8))
ANTENNAS = Flowgraph(_antennas_job, _antennas)
ONE_FFT = Flowgraph(_one_fft_job, _one_fft)
SHAPING = Flowgraph(_shaping_job, _shaping)
LONG_CHAIN = Flowgraph(_long_chain_job, partial(_long_chain, 0))
THIRTY_BLOCKS = Flowgraph(_long_chain_job, partial(_long_chain, 20))
FM_RECEIVER = Flowgraph(_fm_job, _fm_receiver)
