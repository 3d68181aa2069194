# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft watch`: turns flags, and a file of them, into a sensor's settings, and runs it."""

from __future__ import annotations

import argparse
import logging
import shlex
import shutil
from contextlib import closing
from pathlib import Path

from .._base import Check, OptionError, checked, number, options_spelled, parse_bytes, parse_seconds
from .._engine import (
    EXTRACTION_CHECKS,
    MAX_SECONDS,
    PIECE_S,
    SWEEP_CHECKS,
    WINDOW,
    Options,
    path_of,
)
from .._store import STORE_CHECKS
from .._watch import Sensor, Settings
from . import scan, serve
from .arguments import (
    add_analysis_arguments,
    add_recording_arguments,
    adder,
    extraction_of,
    flag,
    options_of,
    overrides_of,
    sweep_of,
)
from .config import read_config
from .progress import Progress

log = logging.getLogger(__name__)

_RECORDING_BYTES = "1G"
_EXAMPLES = """examples:
  gpufft watch soapy:driver=rtlsdr --center 433.92M --store roof.db --out bursts
  gpufft watch soapy:driver=rtlsdr --range 88M:108M --store fm.db --port 8080
  gpufft watch udp://0.0.0.0:4991 --store mast.db --alarm 'logger -t burst'
  gpufft watch --config roof.toml

It runs until Ctrl-C or the input's end, and continues a store that is there."""

_HELP = {
    "max_peaks": argparse.SUPPRESS,
    "window": "boxcar, hann, hamming, blackman, blackmanharris or flattop "
    f"(default: {Options.window}, or {WINDOW} for a sweep)",
    "unit": "of masks and alarms; the store is always in dBFS (default: dBFS)",
    "max_duration": f"give a longer burst in pieces (default: {PIECE_S:g})",
    "report_interval": "measure the channels anew this often (default: 1)",
    "out": "write each burst's samples there, and link them from the store",
    "max_bytes": f"a cap on the folder's recordings; 0 is none (default: {_RECORDING_BYTES})",
}
# The store is read by others, and a command may hold a secret.
_UNSHOWN = ("alarm",)


def _command(text: str) -> list[str]:
    words = shlex.split(text)
    if not words or not shutil.which(words[0]):
        raise ValueError(f"there is no program {(words or [text])[0]!r} that may be run")
    if operators := {"|", "||", "&&", ";", ">", ">>", "<", "&"}.intersection(words):
        raise ValueError(f"no shell runs it, so {min(operators)} does nothing: use a script")
    return words


_CHECKS: dict[str, Check] = {
    "store": path_of("file"),
    "step": STORE_CHECKS["step_s"],
    "store_bytes": STORE_CHECKS["max_bytes"],
    "alarm": _command,
    "alarm_interval": number(parse_seconds, 0, MAX_SECONDS),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT --store FILE [flags]"
    parser.epilog = _EXAMPLES
    add = adder(parser, "sensor", _CHECKS)
    add("store", metavar="FILE", help="the store to make or to continue")
    add("config", metavar="FILE", help="a TOML file of these settings; a flag overrides it")
    add("name", help="of the sensor, in reports and alarms (default: the input)")
    add("step", metavar="SECONDS", help="the finest step of stored spectra, up to 1 (default: 1)")
    add(
        "store_bytes",
        metavar="SIZE",
        help="a cap, such as 2G, that drops the oldest (default: none)",
    )
    add("alarm", metavar="COMMAND", help="run on each onset, with the event as JSON on its input")
    add("alarm_interval", metavar="SECONDS", help="pass over onsets this long after an alarm")
    serve.add_server_arguments(parser)
    scan.add_sweep_arguments(parser, required=False)
    add_analysis_arguments(parser)
    add_recording_arguments(parser, required=False)
    for action in parser._actions:
        action.help = _HELP.get(action.dest, action.help)
        if action.dest == "input":
            action.nargs, action.required, action.metavar = "?", False, "INPUT"
    parser.set_defaults(parser=parser)


def _with_config(args: argparse.Namespace) -> argparse.Namespace:
    flags, source = read_config(Path(args.config), args.parser)
    merged: argparse.Namespace = args.parser.parse_args([*flags, *args.argv[1:]])
    merged.input = merged.input or source
    return merged


def _refuse_without(args: argparse.Namespace, needed: str, *others: str) -> None:
    for other in others:
        if vars(args)[other] is not None and vars(args)[needed] is None:
            raise OptionError(f"{flag(other)} needs {flag(needed)}")


def _settings(args: argparse.Namespace) -> Settings:
    if not args.input or not args.store:
        raise OptionError("a sensor needs an input and --store (see gpufft watch --help)")
    if args.range and args.out:
        raise OptionError("a sweep has only scraps of each burst: omit --out, or --range")
    _refuse_without(args, "range", *SWEEP_CHECKS)
    _refuse_without(args, "out", *EXTRACTION_CHECKS)
    _refuse_without(args, "alarm", "alarm_interval")
    own = checked(_CHECKS, **{key: vars(args)[key] for key in _CHECKS})
    most_bytes = parse_bytes(_RECORDING_BYTES)
    return Settings(
        input=args.input,
        described=overrides_of(args),
        options=options_of(args),
        sweep=sweep_of(args),
        extraction=extraction_of(args, max_bytes=most_bytes) if args.out else None,
        store=own["store"],
        step_s=own.get("step", 1.0),
        store_bytes=own.get("store_bytes", 0),
        name=args.name or ("standard input" if args.input == "-" else args.input),
        alarm=own.get("alarm", []),
        alarm_interval_s=own.get("alarm_interval", 0.0),
        shown={
            flag(key)[2:].replace("-", "_"): value
            for key, value in vars(args).items()
            if isinstance(value, str) and key not in _UNSHOWN
        },
    )


def _spelled(keyword: str, value: str) -> str:
    """The store's cap is the one keyword that is not its flag."""
    return flag("store_bytes" if keyword == "max_bytes" else keyword, value)


def run(args: argparse.Namespace) -> int:
    args = _with_config(args) if args.config else args
    settings = _settings(args)
    with closing(Progress()) as progress:
        with options_spelled(_spelled):
            sensor = Sensor(settings, progress)
        # From here on, a signal lets the flowgraph finish.
        progress(0, sensor.samples)
        with serve.beside(settings.store, args):
            log.info("watching %s, into %s", settings.input, settings.store)
            whole = sensor.run()
    if not whole:
        log.warning("interrupted: the store has only the first part of the recording")
    return 0 if whole else 1
