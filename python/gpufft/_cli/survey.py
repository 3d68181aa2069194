# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft survey`: its flags, its workers, and what it tells of each recording."""

from __future__ import annotations

import argparse
import logging
import os
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base import (
    Check,
    InputError,
    OptionError,
    checked,
    describe,
    format_seconds,
    printable,
    sample_warnings,
    thread_count,
    unseen_channels,
    warn_of_channels,
    whole,
)
from .._engine import ANALYSIS_CHECKS, OUTPUTS, Graph, Options, make_plan, path_of
from .._store import open_store
from .._survey import Request, open_ledger
from ..io import INPUT_CHECKS, Found, Listing, Overrides, open_array, refuse_its_options
from .arguments import add_analysis_flags, adder, flag, input_keywords
from .progress import Progress

if TYPE_CHECKING:
    from .._survey import Added

log = logging.getLogger(__name__)

_EXAMPLES = """examples:
  gpufft survey recordings/ --store archive.db
  gpufft survey dumps/*.bin --format cs16 --rate 20M --center 2412M --store wifi.db --workers 4
  gpufft survey /shared/recordings --store archive.db --scheduler tcp://head:8786

Running it again adds only what is new. See the result with gpufft report or gpufft serve."""

_CHECKS: dict[str, Check] = {"store": path_of("file"), "workers": whole(1, 1024)}
# A store has no peaks, and keeps its channels by the minute.
_UNUSED = (*OUTPUTS, "max_peaks", "report_interval")
# Less work than this does not pay for a worker's start.
_WORKER_BYTES = 1 << 27


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... --store STORE [flags]"
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "inputs",
        metavar="FILE",
        nargs="+",
        help="a recording, or a folder with recordings under it",
    )
    add = adder(parser, "survey", _CHECKS)
    add("store", metavar="STORE", required=True, help="it is made if it is missing")
    add("workers", metavar="N", help="processes (default: one for each GPU, or else each core)")
    add("scheduler", metavar="ADDRESS", help="of a Dask cluster whose workers see the same files")
    add_analysis_flags(parser)


class _Tally:
    """Prints a line for each recording that is added or fails."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.counts: Counter[str] = Counter()
        self.total = 0
        self._done = 0

    def _tell(self, found: Found, text: str) -> None:
        self._done += 1
        self._progress.make_room()
        print(f"[{self._done}/{self.total}] {_shown(found.path)}: {text}", flush=True)

    def added(self, found: Found, added: Added) -> None:
        if added.spoiled_frames:
            self.warned(found, "left out frames that hold NaN or Inf")
        for text in sample_warnings(added.clipped_samples, added.crowded_samples):
            self.warned(found, text)
        self.counts["replaced" if added.replaces else "added"] += 1
        text = f"{format_seconds(added.observed_s)}, {added.events} burst(s)"
        text += ", dated by its file" * (not added.is_dated)
        self._tell(found, text + ", in place of what it gave before" * added.replaces)

    def known(self, found: Found) -> None:
        self.counts["already there"] += 1
        self._tell(found, "already there")

    def warned(self, found: Found, text: str) -> None:
        self._progress.make_room()
        log.warning("%s: %s", _shown(found.path), text)

    def failed(self, found: Found, error: Exception) -> None:
        self._done += 1
        self.unreadable(found.path, error)

    def unreadable(self, path: Path, error: Exception) -> None:
        self.counts["failed"] += 1
        self._progress.make_room()
        log.error("%s: %s", _shown(path), describe(error).removeprefix(f"{path}: "))


def _shown(path: Path) -> str:
    here = Path.cwd()
    return printable(str(path.relative_to(here) if path.is_relative_to(here) else path))


def _settings(inputs: dict[str, Any], analysis: dict[str, Any]) -> dict[str, Any]:
    """Those that bear on the result, in one form however they were spelled."""
    settings = inputs | {key: each for key, each in analysis.items() if each != vars(Options)[key]}
    settings.pop("device", None)
    return settings | ({"format": inputs["format"].name} if "format" in inputs else {})


def _try_options(options: Options) -> str:
    """So that a wrong one is one error, and not one for each file. Gives the device."""
    tried = replace(options, start=0, duration=None, fft_size=64, mask=())
    recording = open_array(np.zeros(64, np.complex64), Overrides(sample_rate=1))
    with Graph(recording, make_plan(recording, tried)) as graph:
        return graph.device


def _local_devices(options: Options) -> list[str]:
    """Every GPU of CUDA's, unless the user has named one device.

    OpenCL's list may hold a CPU, or one GPU under two drivers, so only the chosen one is used.
    """
    device = _try_options(options)
    asked = os.environ.get("GPUFFT_DEVICE") if options.device == "auto" else options.device
    if not device.startswith("cuda") or ":" in (asked or ""):
        return [device]
    return [each.name for each in _core.devices() if each.name.startswith("cuda")]


def run(args: argparse.Namespace) -> int:
    if args.workers and args.scheduler is not None:
        raise OptionError("give --workers or --scheduler, not both: a cluster has its own workers")
    given = checked(_CHECKS, store=args.store, workers=args.workers)
    inputs = checked(INPUT_CHECKS, **input_keywords(args))
    refuse_its_options(Overrides(**inputs))
    keywords = {key: vars(args)[key] for key in ANALYSIS_CHECKS if key not in _UNUSED}
    analysis = checked(ANALYSIS_CHECKS, **keywords)
    request = Request(input_keywords(args), Options(**analysis), flag)
    # A cluster's devices are its own.
    tried = request.options if args.scheduler is None else replace(request.options, device="cpu")
    devices = _local_devices(tried)

    from .._survey import Driver, local_cluster, remote_cluster

    store, finished = given["store"].resolve(), True
    with ExitStack() as stack:
        progress = stack.enter_context(closing(Progress("B")))
        tally = _Tally(progress)
        listing = stack.enter_context(closing(Listing(store, tally.unreadable)))
        for name in args.inputs:
            listing.add(Path(name))
        if not len(listing):
            raise InputError(f"found no recording to survey in {', '.join(args.inputs[:3])}")
        request = replace(request, shares_time="time" in inputs and len(listing) > 1)
        ledger = stack.enter_context(open_ledger(store, _settings(inputs, analysis)))
        tally.counts["already there"] = listing.leave_out(ledger.is_unchanged)
        tally.total, total_bytes = len(listing), sum(each.size_bytes for each in listing)
        if tally.total:
            if args.scheduler is None:
                useful = min(thread_count(), tally.total + total_bytes // _WORKER_BYTES)
                workers = given.get("workers", useful if devices == ["cpu"] else len(devices))
                cluster = stack.enter_context(local_cluster(workers, devices))
            else:
                cluster = stack.enter_context(remote_cluster(args.scheduler))
            finished = Driver(cluster, ledger, request, tally).run(
                iter(listing), lambda done_bytes: progress(done_bytes, total_bytes)
            )
    kinds = ("added", "replaced", "already there", "failed")
    counts = [f"{tally.counts[each]} {each}" for each in kinds if tally.counts[each]]
    others = f"; {listing.passed_over} other file(s) passed over" * bool(listing.passed_over)
    print(f"{printable(args.store)}: {', '.join(counts) or 'nothing added'}{others}")
    if finished and request.options.channels:
        with open_store(store) as surveyed:
            unseen = unseen_channels(request.options.channels, surveyed.occupancy())
        warn_of_channels(unseen, "were not observed whole in any recording")
    if not finished:
        log.warning("interrupted: survey again to add the rest")
    return 0 if finished and not tally.counts["failed"] else 1
