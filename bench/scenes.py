# SPDX-License-Identifier: GPL-3.0-or-later
"""Scores `analyze` at its defaults on made scenes, whose truth is known."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import gpufft
from numpy.random import Generator
from numpy.typing import NDArray

Samples = NDArray[np.complex128]

SAMPLES, RATE_HZ = 3 << 18, 1e6
NOISE_POWER = 1e-6
CLEAR_DB = 15
"""From this SNR up, an event's power and edges are judged too."""


@dataclass(frozen=True)
class Truth:
    kind: str
    start: int
    end: int
    low_hz: float
    high_hz: float
    power_db: float
    snr_db: float


@dataclass(frozen=True)
class Score:
    f1: float
    missed: list[Truth]
    false: int
    power_errors_db: list[float]
    edge_errors: list[float]
    """Of the worse edge, as a share of the length."""


def _noise(rng: Generator, count: int) -> Samples:
    return np.asarray(rng.normal(0, 0.5**0.5, (count, 2)) @ [1, 1j], complex)


def _filtered(x: NDArray[Any], width: float) -> Samples:
    """Through a transmitter's filter, which passes `width` of the rate."""
    response = np.exp(-((np.fft.fftfreq(len(x), 1.0) / (0.5 * width)) ** 8))
    return np.asarray(np.fft.ifft(np.fft.fft(x) * response), complex)


def _symbols(rng: Generator, values: Any, length: float, count: int) -> NDArray[Any]:
    index = (np.arange(count) / length).astype(int)
    return np.asarray(rng.choice(values, index[-1] + 1)[index])


def _swung(frequency: NDArray[Any]) -> Samples:
    return np.asarray(np.exp(2j * np.pi * np.cumsum(frequency)), complex)


def _manchester(rng: Generator, width: float, count: int) -> Samples:
    half = 5 / width
    on = _symbols(rng, [0, 1], 2 * half, count) ^ (np.arange(count) / half).astype(int) % 2
    on[: int(half)] = on[-int(half) :] = 1
    return _filtered(on, width)


def _gfsk(rng: Generator, width: float, count: int) -> Samples:
    index = rng.uniform(0.5, 5)
    rate = width / (index + 1.5)
    return _swung(
        _filtered(_symbols(rng, [-1, 1], 1 / rate, count), 2 * rate).real * index * rate / 2
    )


def _qam(rng: Generator, width: float, count: int) -> Samples:
    points = np.add.outer([-3, -1, 1, 3], [-3j, -1j, 1j, 3j]).ravel()
    return _filtered(_symbols(rng, points, 1.25 / width, count), width)


def _ofdm(rng: Generator, width: float, count: int) -> Samples:
    size = round(56 / width)
    carriers = np.zeros((count // size + 1, size), complex)
    carriers[:, np.r_[1:27, -26:0]] = 1j ** rng.integers(4, size=(len(carriers), 52))
    symbols = np.fft.ifft(carriers)
    return _filtered(np.c_[symbols[:, -size // 4 :], symbols].ravel()[:count], 1.2 * width)


def _chirps(rng: Generator, width: float, count: int) -> Samples:
    length = 128 / width
    place = np.arange(count) / length + _symbols(rng, np.arange(128) / 128, length, count)
    return _filtered(_swung(0.9 * width * (place % 1 - 0.5)), 1.2 * width)


def _speech(rng: Generator, width: float, count: int) -> Samples:
    audio = _filtered(_noise(rng, count), width / 5).real
    return _swung(audio / audio.std() * width / 7)


def _pulse(_rng: Generator, _width: float, count: int) -> Samples:
    return np.ones(count, complex)


KINDS: dict[str, Callable[[Generator, float, int], Samples]] = {
    each.__name__[1:]: each for each in (_manchester, _gfsk, _qam, _ofdm, _chirps, _speech, _pulse)
}


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _add_emitter(rng: Generator, air: Samples, low: float, high: float) -> list[Truth]:
    """One that keeps between these shares of the rate."""
    kind = str(rng.choice(list(KINDS)))
    width = _log_uniform(rng, 0.004, 0.6 * (high - low))
    center = rng.uniform(low + 0.7 * width, high - 0.7 * width)
    snr_db = rng.uniform(15 if kind == "pulse" else 6, 40)
    count = round(6 / width if kind == "pulse" else _log_uniform(rng, 400 / width, SAMPLES / 4))
    start = int(rng.integers(SAMPLES // 3))
    if kind not in ("pulse", "manchester") and rng.random() < 1 / 8:
        start, count = 0, SAMPLES
    power = NOISE_POWER * width * 10 ** (snr_db / 10)
    sent: list[Truth] = []
    while start + count <= SAMPLES and len(sent) < 5:
        x = KINDS[kind](rng, width, count) * _swung(np.full(count, center))
        air[start : start + count] += x * np.sqrt(power / np.mean(abs(x) ** 2))
        below = np.cumsum(
            np.fft.fftshift(abs(np.fft.fft(x, 8 * count if count < 4096 else count)) ** 2)
        )
        band = (np.searchsorted(below / below[-1], [0.05, 0.95]) / len(below) - 0.5) * RATE_HZ
        sent.append(
            Truth(kind, start, start + count, band[0], band[1], 10 * np.log10(power), snr_db)
        )
        start += count + round(_log_uniform(rng, 1, 6) * max(count / 2, 250 / width))
    return sent


def make_scene(seed: int) -> tuple[NDArray[np.complex64], list[Truth], bool]:
    """With whether the receiver kept its gain, so that powers can be judged."""
    rng = np.random.default_rng([seed, 1])
    air = np.sqrt(NOISE_POWER) * _noise(rng, SAMPLES)
    edges = np.linspace(-0.38, 0.38, rng.integers(2, 7))
    truths = [each for band in zip(edges, edges[1:]) for each in _add_emitter(rng, air, *band)]
    steps, rolls_off, mirrors, offsets = rng.random(4) < (0.15, 0.5, 0.5, 0.5)
    if steps:
        air[rng.integers(SAMPLES) :] *= _log_uniform(rng, 0.3, 3)
    if rolls_off:
        air = np.fft.ifft(np.fft.fft(air) / (1 + (np.fft.fftfreq(SAMPLES, 1.0) / 0.47) ** 30))
    if mirrors:
        air += air.conj() * _log_uniform(rng, 0.003, 0.03) * 1j ** rng.uniform(0, 4)
    if offsets:
        air += np.sqrt(NOISE_POWER) * _log_uniform(rng, 0.1, 5)
    return air.astype(np.complex64), truths, not steps


def _is_match(event: Any, truth: Truth) -> bool:
    """They share 60% of their joint time, and it covers 70% of the band in ten times the width."""
    times = sorted(
        [event.sample_start, event.sample_start + event.sample_count, truth.start, truth.end]
    )
    apart = times[1] == min(truth.end, event.sample_start + event.sample_count)
    covered_hz = min(event.freq_upper_hz, truth.high_hz) - max(event.freq_lower_hz, truth.low_hz)
    width_hz = truth.high_hz - truth.low_hz
    return bool(
        not apart
        and times[2] - times[1] >= 0.6 * (times[3] - times[0])
        and covered_hz >= 0.7 * width_hz
        and event.freq_upper_hz - event.freq_lower_hz <= 10 * width_hz
    )


def score(seed: int, device: str = "auto") -> Score:
    samples, truths, keeps_gain = make_scene(seed)
    found = gpufft.analyze(
        samples, sample_rate=RATE_HZ, center_freq=0, device=device, waterfall=False
    )
    events = [each for each in found.bursts if each.kind in ("burst", "steady")]
    pairs = [
        (next((each for each in events if _is_match(each, truth)), None), truth) for truth in truths
    ]
    matched = [(event, truth) for event, truth in pairs if event is not None]
    clear = [(event, truth) for event, truth in matched if truth.snr_db >= CLEAR_DB]
    return Score(
        2 * len(matched) / (len(truths) + len(events)),
        [truth for event, truth in pairs if event is None],
        len(events) - len(matched),
        [abs(event.power - truth.power_db) for event, truth in clear if keeps_gain],
        [
            max(
                abs(int(event.sample_start) - truth.start),
                abs(int(event.sample_start + event.sample_count) - truth.end),
            )
            / (truth.end - truth.start)
            for event, truth in clear
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first scene's seed")
    parser.add_argument("count", type=int)
    given = parser.parse_args()
    scores = []
    for seed in range(given.first, given.first + given.count):
        scores.append(each := score(seed))
        if each.f1 < 1:
            missed = [truth.kind for truth in each.missed]
            print(f"{seed}: {each.f1:.2f}, {each.false} false, missed {missed}")
    powers = np.concatenate([each.power_errors_db for each in scores])
    edges = np.concatenate([each.edge_errors for each in scores])
    print(f"F1 {np.mean([each.f1 for each in scores]):.3f}")
    print(f"power within 0.5 dB: {np.mean(powers <= 0.5):.1%} of {len(powers)}")
    print(f"edges within 5% of the length: {np.mean(edges <= 0.05):.1%} of {len(edges)}")


if __name__ == "__main__":
    main()
