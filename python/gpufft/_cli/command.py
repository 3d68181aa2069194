# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the subcommand, and turns each failure into one line and an exit status."""

from __future__ import annotations

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .._base import OptionError, describe, options_spelled, printable
from .._core import version
from . import arguments, convert, extract, info, report, scan, serve, spectrum, survey, watch

log = logging.getLogger("gnuradio.gpufft")

_EXAMPLES = """examples:
  gpufft info
  gpufft spectrum capture.sigmf-meta --png capture.png
  gpufft extract capture.sigmf-meta --out bursts
  gpufft scan soapy:driver=rtlsdr --range 88M:108M --sweeps 10 --png fm.png
  gpufft watch soapy:driver=rtlsdr --center 433.92M --store roof.db --port 8073
  gpufft report roof.db --since 7d --png week.png
  gpufft serve roof.db
  gpufft survey recordings/ --store archive.db
  gpufft convert spectrometer.grc -o spectrometer_gpu.grc
  gpufft bench

Run `gpufft COMMAND --help` for a command's flags."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message} (see {self.prog} --help)")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        kind = "note" if record.levelno == logging.INFO else record.levelname.lower()
        return f"gpufft: {kind}: {printable(record.getMessage())}"


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="gpufft",
        description="Spectra of radios and their recordings, on the GPU if there is one.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gpufft {version()}")
    commands = parser.add_subparsers(metavar="COMMAND", title="commands", required=True)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    add("info", "list the devices and versions, and test each device").set_defaults(run=info.run)
    command = add("spectrum", "find the spectrum, the peaks and the bursts of a recording")
    arguments.add_spectrum_arguments(command)
    command.set_defaults(run=spectrum.run)
    command = add("extract", "write each burst of a recording as a SigMF recording of its own")
    arguments.add_extract_arguments(command)
    command.set_defaults(run=extract.run)
    command = add("scan", "sweep a radio over a range, and find its spectrum, peaks and bursts")
    scan.add_arguments(command)
    command.set_defaults(run=spectrum.run)
    command = add("watch", "run an unattended sensor, which keeps what it hears in a store")
    watch.add_arguments(command)
    command.set_defaults(run=watch.run, argv=argv)
    command = add("report", "say what a store has heard, when, and how busy each channel was")
    report.add_arguments(command)
    command.set_defaults(run=report.run)
    command = add("serve", "show stores in a browser: live, their history, events and health")
    serve.add_arguments(command)
    command.set_defaults(run=serve.run)
    command = add("survey", "analyse many recordings into one store, on many cores or machines")
    survey.add_arguments(command)
    command.set_defaults(run=survey.run)
    command = add(
        "convert", "rewrite a saved flowgraph with the GPU's blocks, and say if it moved whole"
    )
    convert.add_arguments(command)
    command.set_defaults(run=convert.run)
    command = add("bench", "measure this machine beside stock GNU Radio")
    if argv and argv[0] == "bench":
        from .._bench import add_arguments, run

        add_arguments(command)
        command.set_defaults(run=run)
    return parser.parse_args(argv)


def _fill_closed_streams() -> None:
    """Otherwise a file that we open would take a closed stream's descriptor, and get its text."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115


def main(argv: Sequence[str] | None = None) -> int:
    _fill_closed_streams()
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        with options_spelled(arguments.flag):
            status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has what it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Exception, KeyboardInterrupt) as error:
        log.error("%s", describe(error))
        return 2 if isinstance(error, OptionError) else 1
    finally:
        log.removeHandler(handler)
