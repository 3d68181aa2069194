# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft report`: its flags, and the files that it writes."""

from __future__ import annotations

import argparse
import logging
import re
import sys
import time
from pathlib import Path

from .._base import (
    MAX_TIME_S,
    Check,
    OptionError,
    check_outputs,
    checked,
    frequency_range,
    inherited_descriptor,
    parse_seconds,
    parse_time,
    printable,
    replacing,
    sample_warnings,
    unseen_channels,
    warn_of_channels,
)
from .._engine import ANALYSIS_CHECKS
from .._report import Report, png_writer
from .._store import READER_CHECKS, UNSEEN, Archive, Window, is_surveyed, open_store
from . import report_text
from .arguments import adder

log = logging.getLogger(__name__)

_EXAMPLES = """examples:
  gpufft report roof.db
  gpufft report roof.db --since 7d --png week.png
  gpufft report roof.db --since 2026-03-01 --until 2026-03-02T06:00 --range 433M:435M --json
  gpufft report roof.db --channels 433.92M:25k,434.5M:25k --csv occupancy.csv"""


def _moment(text: str) -> float:
    text = text.strip()
    if re.fullmatch(r"\d{9,11}(\.\d*)?", text):
        return min(float(text), MAX_TIME_S)
    if re.fullmatch(r"[\d.]+\s*(s|min|h|d)", text):
        return max(time.time() - parse_seconds(text), 0)
    if not re.match(r"\d{4}-", text):
        raise ValueError(f"{text!r} is not a time such as 2026-03-01, 2026-03-01T06:00 or 7d")
    return parse_time(text + "T00:00" * (len(text) == len("2026-03-01")))


_CHECKS: dict[str, Check] = {
    "since": _moment,
    "until": _moment,
    "range": frequency_range,
    "report_interval": READER_CHECKS["interval"],
    **{keyword: ANALYSIS_CHECKS[keyword] for keyword in ("channels", "png", "csv")},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s STORE [flags]"
    parser.epilog = _EXAMPLES
    parser.add_argument("store", metavar="STORE", help="a store, which may still be being written")
    add = adder(parser, "what to report on (default: all of it)", _CHECKS)
    add("since", metavar="TIME", help="in UTC, as 2026-03-01 or 2026-03-01T06:00; or ago, as 7d")
    add("until", metavar="TIME", help="the same")
    add("range", metavar="LOW:HIGH", help="frequencies, such as 433M:435M")
    add("channels", metavar="CENTER:WIDTH", help="a list (default: those that the sensor measured)")
    add("recording", metavar="FILE", help="one recording of a survey, by its name or its path")
    add = adder(parser, "outputs (a file that exists is replaced)", _CHECKS)
    add("png", metavar="FILE", help="a figure: spectra, occupancy, the waterfall and the events")
    add("csv", metavar="FILE", help="a table of occupancy and power, by channel and hour")
    add("report_interval", metavar="SECONDS", help="whole minutes in place of that hour")
    add("json", action="store_true", help="print JSON, with every event, not the summary")


def run(args: argparse.Namespace) -> int:
    given = checked(_CHECKS, **{key: vars(args)[key] for key in _CHECKS})
    paths: dict[str, Path] = {key: given[key] for key in ("png", "csv") if key in given}
    window = Window.of(*map(given.get, ("since", "until", "range")))
    with open_store(args.store) as store:
        archive = Archive(store)
        if args.recording is not None:
            store._keep_to([archive.find(args.recording)])
        report = Report(store, window, given.get("channels"), archive)
        real = store.path.resolve()
        own = [Path(f"{real}{suffix}") for suffix in ("", "-wal", "-shm")]
        check_outputs(paths, [each.stat() for each in own if each.exists()])
        names = (each.name for each in store.runs(1) if not is_surveyed(each))
        title = printable(args.recording or "".join(names) or store.path.name)
        if "csv" in paths and not (report.channels or report.channel_totals):
            raise OptionError(
                "the sensor measured no channel there: give --channels, such as 433.92M:25k"
            )
        warn_of_channels(unseen_channels(report.channels, report.channel_totals), UNSEEN)
        if len(report.gains) > 1:
            log.warning("the span has %d gains, so levels are given for each", len(report.gains))
        for text in sample_warnings(report.clipped_samples, 0):
            log.warning("%s", text)
        if "png" in paths:
            write_png = png_writer("--png")
            with replacing(paths["png"]) as file:
                write_png(report, title, file)
        if "csv" in paths:
            lines = report_text.as_csv(report, given.get("report_interval", 3600))
            with replacing(paths["csv"]) as file:
                file.writelines(map(str.encode, lines))
        if args.json:
            sys.stdout.writelines(report_text.as_json(report))
        else:
            # The summary would spoil a file that goes to standard output.
            stream = sys.stderr if 1 in map(inherited_descriptor, paths.values()) else sys.stdout
            stream.writelines(report_text.summary(report))
    return 0
