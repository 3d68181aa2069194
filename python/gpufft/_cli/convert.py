# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft convert`: writes a flowgraph with our blocks, and says what changed and what stayed."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .._base import InputError, check_outputs, inherited_descriptor, printable, replacing

_EXAMPLES = """example:
  gpufft convert spectrometer.grc -o spectrometer_gpu.grc

Nothing in the flowgraph is evaluated or run, and the input is never written to."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument("input", metavar="IN.grc", type=Path, help="a saved flowgraph, YAML or XML")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT.grc",
        type=Path,
        required=True,
        help="the converted flowgraph (a file that exists is replaced)",
    )


def _section(title: str, blocks: dict[str, str]) -> Iterator[str]:
    if blocks:
        yield title
        width = min(40, max(map(len, blocks)))
        yield from (f"  {name:{width}}  {text}" for name, text in blocks.items())


def run(args: argparse.Namespace) -> int:
    # They need PyYAML, which the other commands do not.
    from .._convert import PREFIX, plan_swaps, read_flowgraph

    with args.input.open("rb") as file:
        check_outputs({"output": args.output}, [os.fstat(file.fileno())])
        try:
            flowgraph = read_flowgraph(file)
        except ValueError as error:
            raise InputError(f"{args.input}: {error}") from error
    found = plan_swaps(flowgraph, lambda key: os.path.isfile(args.input.parent / f"{key}.grc"))
    with replacing(args.output) as file:
        file.write(flowgraph.with_prefix(PREFIX, found.swapped).encode())

    nothing = "Nothing to swap" + ("." if found.has_fft else ": no FFT or FFT filter is enabled.")
    lines = [
        *(_section("Swapped:", found.swapped) if found.swapped else [nothing]),
        *_section("Left on the full-rate path, where the slowest sets the speed:", found.limits),
        *_section("Left on slow branches:", found.slow),
        f"Wrote {args.output}" + (", in YAML where the input was XML" * flowgraph.from_xml),
    ]
    # The report would spoil a flowgraph that goes to standard output.
    stream = sys.stderr if inherited_descriptor(args.output) == 1 else sys.stdout
    stream.writelines(f"{printable(line)}\n" for line in lines)
    return 0
