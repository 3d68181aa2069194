# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags of `gpufft spectrum`, and their limits."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..io._quantities import MAX_HZ, MIN_RATE_HZ, parse_hz, parse_seconds, parse_time
from ..io._recording import MAX_CHANNELS, Overrides
from ..io._sample_types import SampleType

MAX_FFT_SIZE = 1 << 26
MAX_AVERAGE = 1 << 36
MAX_SECONDS = 1e10
UNITS = ("dBFS", "dBFS/Hz", "power", "power/Hz")

_EXAMPLES = """examples:
  gpufft spectrum capture.sigmf-meta --png capture.png
  gpufft spectrum g001_433.92M_250k.cu8 --json
  gpufft spectrum dump.bin --format cs16 --rate 20M --center 2412M --npz dump.npz
  gpufft spectrum night.wav --start 2h --duration 10min --annotations bursts.sigmf-meta
  rtl_sdr -f 100M -s 2.4M - | gpufft spectrum - --format cu8 --rate 2.4M --center 100M --csv log.csv

Ctrl-C stops the reading, and the outputs are still written."""

Value = TypeVar("Value")


def _reasoned(parse: Callable[[str], Value]) -> Callable[[str], Value]:
    """argparse drops the text of a ValueError."""

    def convert(text: str) -> Value:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return convert


def _within(parse: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        if not low <= (value := parse(text)) <= high:
            raise ValueError(f"must be from {low:.12g} to {high:.12g}, not {text}")
        return value

    return _reasoned(convert)


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a whole number") from None


def _overlap(text: str) -> float:
    share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= share < 1:
        raise ValueError(f"must be at least 0 and below 1, such as 0.5 or 50%, not {text}")
    return share


def _unit(text: str) -> str:
    return next((unit for unit in UNITS if unit.lower() == text.lower()), text)


def _output(text: str) -> Path:
    if text in ("", "-"):
        raise ValueError("must name a file")
    return Path(text)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input (each overrides the metadata and the name)").add_argument
    add(
        "--format",
        type=_reasoned(SampleType.parse),
        help="cu8, cs8, cs16 or cf32 for IQ; s16 or f32 for real samples; or a SigMF datatype",
    )
    add(
        "--rate",
        type=_within(parse_hz, MIN_RATE_HZ, MAX_HZ),
        metavar="HZ",
        help="sample rate, such as 2.4M or 250k",
    )
    add(
        "--center",
        type=_within(parse_hz, -MAX_HZ, MAX_HZ),
        metavar="HZ",
        help="centre frequency, such as 433.92M",
    )
    add("--time", type=_reasoned(parse_time), help="of the first sample: 2025-11-15T17:34:32Z")
    add(
        "--channel",
        type=_within(_whole, 0, MAX_CHANNELS - 1),
        metavar="N",
        help="which of several channels, from 0; in a WAV file, read as real samples",
    )


def overrides(args: argparse.Namespace) -> Overrides:
    return Overrides(args.format, args.rate, args.center, args.time, args.channel)


def add_spectrum_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [flags]"
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "input", metavar="FILE", help="a SigMF, WAV or raw recording, or - for standard input"
    )
    add_input_arguments(parser)

    add = parser.add_argument_group("analysis").add_argument
    add(
        "--start",
        type=_within(parse_seconds, 0, MAX_SECONDS),
        default=0.0,
        metavar="SECONDS",
        help="skip this much, such as 1.5, 30ms, 10min or 1:30:00",
    )
    add(
        "--duration",
        type=_within(parse_seconds, 1e-12, MAX_SECONDS),
        metavar="SECONDS",
        help="read at most this much",
    )
    add(
        "--fft-size",
        type=_within(_whole, 2, MAX_FFT_SIZE),
        metavar="N",
        help="samples in a frame (default: 64 to 4096, by the input's length)",
    )
    add(
        "--overlap",
        type=_reasoned(_overlap),
        default=0.5,
        metavar="SHARE",
        help="of one frame with the next (default: 0.5)",
    )
    add(
        "--window",
        type=str.lower,
        default="hann",
        help="boxcar, hann, hamming, blackman, blackmanharris or flattop (default: hann)",
    )
    add(
        "--average",
        type=_within(_whole, 1, MAX_AVERAGE),
        metavar="N",
        help="frames in a row: lower it to time short bursts, raise it to find weak ones "
        "(default: by the input's length)",
    )
    add("--unit", type=_unit, choices=UNITS, default="dBFS", help="of levels (default: dBFS)")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: auto)")

    add = parser.add_argument_group("outputs (a file that exists is replaced)").add_argument
    for flag, meaning in (
        ("--png", "a figure: mean and max spectra, the waterfall and the bursts"),
        ("--csv", "a log in rtl_power's format, one line a second, written as it goes"),
        ("--annotations", "SigMF metadata: the recording's own, with the bursts added"),
        ("--npz", "NumPy arrays: freq_hz, mean, max and min over the whole input"),
    ):
        add(flag, type=_reasoned(_output), metavar="FILE", help=meaning)
    add("--append", action="store_true", help="add to the --csv log instead of replacing it")
    add("--json", action="store_true", help="print JSON, with every burst, not the summary")
