# SPDX-License-Identifier: GPL-3.0-or-later
"""This machine's figures beside stock GNU Radio's and the hardware's limits."""

import argparse
import ast
import re
from pathlib import Path

SPEED_SUITES = (
    "fft",
    "monitor",
    "filter",
    "channels",
    "detector",
    "finder",
    "bursts",
    "sweep",
    "chain",
    "flowgraph",
    "packets",
    "sink",
    "rings",
    "transform",
    "welch",
)
SUITES = {
    **{name: (name,) for name in (*SPEED_SUITES, "twins", "study")},
    "speed": SPEED_SUITES,
    "all": (*SPEED_SUITES, "twins", "study"),
}
MAX_SECONDS = 3600


def _suite(text: str) -> str:
    if text not in SUITES:
        raise argparse.ArgumentTypeError(f"{text!r} is none of {', '.join(SUITES)}")
    return text


def seconds(text: str) -> float:
    value = float(text)
    if not 0 < value <= MAX_SECONDS:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most {MAX_SECONDS}, not {text}")
    return value


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text}")
    return int(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as fault:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {fault}") from None


def _keyword(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        number = ast.literal_eval(value)
    except (SyntaxError, ValueError):
        number = None
    if not name.isidentifier() or not isinstance(number, (int, float)):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER")
    return name, number


def add_block_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", default="auto", help="auto (the default), or a device that gpufft info lists")
    add(
        "--set",
        type=_keyword,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help="a keyword for every block of ours, such as ring_bytes=16777216",
    )
    # For the tests: every path at sizes that measure nothing.
    add("--tiny", action="store_true", help=argparse.SUPPRESS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        type=_suite,
        metavar="SUITE",
        help=f"{', '.join(SUITES)}; speed is the others but twins and study."
        " Without one, a short table",
    )
    add("--only", type=_pattern, metavar="REGEX", help="run only the cases whose names match")
    add_block_arguments(parser)
    add("--seconds", type=seconds, default=0.3, metavar="S", help="length of a timing (0.3)")
    add("--jobs", type=_count, default=1, metavar="N", help="cases at once, in processes (1)")
    add("--no-peers", action="store_true", help="leave out stock, FFTW, SciPy and CuPy")
    add("--cupy-python", metavar="PATH", help="a Python that has CuPy, to measure it too")
    add("--json", type=Path, metavar="FILE", help="write the figures, after each case")
    add("--plots", type=Path, metavar="DIR", help="draw the figures into this folder")
    add("--load", type=Path, metavar="FILE", help="show what --json wrote, and measure nothing")


def run(args: argparse.Namespace) -> int:
    """Returns 1 if a case failed or gave a wrong output. A missed target is only reported."""
    # Imported late, since SciPy and the stock blocks take a second to load.
    from .runner import run_and_report

    return run_and_report(args)
