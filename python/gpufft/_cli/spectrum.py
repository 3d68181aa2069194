# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft spectrum`: from a recording to its outputs."""

import argparse
import logging
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import BinaryIO

from .. import _core
from ..analysis import _report as report
from ..analysis._annotations import write_annotations
from ..analysis._findings import Collector
from ..analysis._plan import make_plan
from ..analysis._run import Result, analyse, make_monitor
from ..io._errors import CommandError, UsageError
from ..io._inputs import open_recording
from ..io._outputs import check_outputs, replacing
from ..io._quantities import format_seconds
from .arguments import overrides
from .progress import Progress

log = logging.getLogger(__name__)

Writer = Callable[[Result, BinaryIO], None]


def _writers(args: argparse.Namespace) -> dict[Path, Writer]:
    """For the files that are written at the end."""
    writers: dict[Path, Writer] = {}
    if args.npz:
        writers[args.npz] = report.write_npz
    if path := args.annotations:
        writers[path] = partial(write_annotations, flags=overrides(args), path=path)
    if args.png:
        try:
            from ..analysis._figure import write_png
        except ImportError as error:
            raise CommandError(f"--png needs python3-matplotlib ({error})") from error
        writers[args.png] = write_png
    return writers


def _write(writers: dict[Path, Writer], result: Result) -> bool:
    """One failure does not cost the other outputs: a live stream cannot be read again."""
    succeeded = True
    for path, write in writers.items():
        try:
            with replacing(path) as file:
                write(result, file)
        except OSError as error:
            log.error("%s: %s", path, error.strerror or error)
            succeeded = False
    return succeeded


def run(args: argparse.Namespace) -> int:
    if args.append and not args.csv:
        raise UsageError("--append needs --csv")
    with open_recording(args.input, overrides(args)) as recording:
        is_file = recording.samples is not None
        names = ("png", "csv", "annotations", "npz")
        check_outputs({f"--{n}": getattr(args, n) for n in names if getattr(args, n)}, recording)
        plan = make_plan(recording, args)
        writers = _writers(args)
        monitor = make_monitor(recording, plan, args.device)
        csv = _core.CsvLog(bytes(args.csv), monitor.bins, args.append) if args.csv else None
        if csv and is_file and plan.captures[0].time_s is None:
            log.info("the recording's time is not known, so the log starts from now: give --time")

        with (
            closing(Collector(plan, monitor, csv, waterfalls=bool(args.png))) as collector,
            closing(Progress(plan.samples)) as progress,
        ):

            def go_on(samples: int) -> bool:
                # A live stream would otherwise run on for good without its log.
                return progress.go_on(samples) and (is_file or not collector.log_failed)

            result = analyse(recording, plan, monitor, collector, go_on)
            progress.hide_bar()
            if result.in_offsets:
                log.info("the centre is not known, so frequencies are offsets: give --center")
            # Ctrl-C is how a live stream ends, but it leaves a file half read.
            cut_short = is_file and result.samples != plan.samples
            if cut_short:
                done = format_seconds(result.duration_s)
                log.warning("interrupted: the outputs cover only the first %s", done)
            written = _write(writers, result) and not collector.log_failed
        sys.stdout.writelines(report.as_json(result) if args.json else report.summary(result))
    return 0 if written and not cut_short else 1
