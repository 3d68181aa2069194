# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft convert`: writes a flowgraph with our blocks, and says what changed and what stayed."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from .._base import InputError, check_outputs, inherited_descriptor, printable, replacing

_EXAMPLES = """example:
  gpufft convert spectrometer.grc -o spectrometer_gpu.grc

Nothing in the flowgraph is imported or run, and the input is never written to."""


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
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    # They need PyYAML, which the other commands do not.
    from .._convert import conversion_report, plan_conversion, read_flowgraph, report_sections

    with args.input.open("rb") as file:
        check_outputs({"output": args.output}, [os.fstat(file.fileno())])
        try:
            flowgraph = read_flowgraph(file)
        except ValueError as error:
            raise InputError(f"{args.input}: {error}") from error
    folder = args.input.parent
    found = plan_conversion(flowgraph, lambda key: os.path.isfile(folder / f"{key}.grc"))
    with replacing(args.output) as file:
        file.write(found.text().encode())

    report = conversion_report(found)
    wrote = f"Wrote {args.output}" + ", in YAML where the input was XML" * flowgraph.from_xml
    # The report would spoil a flowgraph that goes to standard output.
    stream = sys.stderr if inherited_descriptor(args.output) == 1 else sys.stdout
    if args.json:
        print(json.dumps(report, indent=2), file=stream)
    else:
        lines = [*report_sections(report), wrote, report["summary"]]
        stream.writelines(f"{printable(line)}\n" for line in lines)
    return 0
