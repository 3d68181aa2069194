# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags that the commands share. Each is a keyword of the library."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from .._base import Check, checked
from .._engine import (
    ANALYSIS_CHECKS,
    EXTRACTION_CHECKS,
    ROW_DEFAULTS,
    SWEEP_CHECKS,
    UNITS,
    WINDOW,
    Extraction,
    Options,
    SweepOptions,
)
from ..io import INPUT_CHECKS, Overrides

_CHECKS = INPUT_CHECKS | ANALYSIS_CHECKS | EXTRACTION_CHECKS
_SHORTER = {"sample_rate": "rate", "center_freq": "center"}

_EXAMPLES = """examples:
  gpufft spectrum capture.sigmf-meta --png capture.png
  gpufft spectrum g001_433.92M_250k.cu8 --json
  gpufft spectrum dump.bin --format cs16 --rate 20M --center 2412M --npz dump.npz
  gpufft spectrum night.wav --start 2h --duration 10min --annotations bursts.sigmf-meta
  rtl_sdr -f 100M -s 2.4M - | gpufft spectrum - --format cu8 --rate 2.4M --center 100M --csv log.csv

Ctrl-C stops the reading, and the outputs are still written."""

_EXTRACT_EXAMPLES = """examples:
  gpufft extract capture.sigmf-meta --out bursts
  gpufft extract g001_433.92M_2000k.cu8 --out packets --pad 2ms
  rtl_sdr -f 868M -s 2.4M - | gpufft extract - --format cu8 --rate 2.4M --center 868M --out bursts

It prints the name of each recording's data file when the recording is whole."""


_BURST_FLAGS = (
    ("false_alarm_rate", "P", "the chance that a cell of noise starts a burst"),
    ("min_snr", "DB", "how far over the floor a burst must be"),
    ("max_gap", "SECONDS", "join bursts across a pause up to this long, such as 10ms"),
    ("max_gap_hz", "HZ", "join cells across a gap up to this wide"),
    ("min_duration", "SECONDS", "leave out shorter bursts"),
    ("max_duration", "SECONDS", "give a longer burst in pieces"),
    (
        "floor_width",
        "SHARE",
        "of the band: a wider steady signal is taken for the floor "
        f"(default: {ROW_DEFAULTS['floor_width']}, or less if the input states a narrow bandwidth)",
    ),
    ("exclude", "LOW:HIGH", "a list of ranges in which nothing is sought"),
    ("exclude_dc", "HZ", "the same, this far to each side of the centre"),
    ("exclude_edge", "HZ", "the same, this far in from each end of the band"),
    ("max_peaks", "N", "the most peaks to find"),
    ("channels", "CENTER:WIDTH", "a list of channels, to measure their power and occupancy"),
    ("report_interval", "SECONDS", "measure the channels anew this often (default: once in all)"),
)
_ROW_TITLE = (
    "bursts in the spectrum's own rows (each of these, --fft-size or --average asks for that)"
)
_ROW_FLAGS = (
    ("mask", "LEVELS", "your own threshold: one level, or one for each bin"),
    ("mask_points", "HZ:LEVEL", "the same as a list of corners, such as 433M:-60,434M:-40"),
    ("hysteresis", "DB", "how far under the threshold a burst goes on"),
    ("floor_time", "SECONDS", "how long the noise floor remembers"),
)


def flag(keyword: str, value: str = "") -> str:
    """How an option of the library is written on the command line."""
    return f"--{_SHORTER.get(keyword, keyword).replace('_', '-')} {value}".rstrip()


def adder(
    parser: argparse.ArgumentParser, title: str, checks: Mapping[str, Check] = _CHECKS
) -> Callable[..., None]:
    """Adds flags by their keywords. Each is checked at once, and kept as text."""
    group = parser.add_argument_group(title)

    def add(keyword: str, **settings: Any) -> None:
        def check(text: str) -> str:
            try:
                checks[keyword](text)
            except ValueError as error:
                # argparse drops the text of a ValueError.
                raise argparse.ArgumentTypeError(str(error)) from error
            return text

        if keyword in checks:
            settings["type"] = check
        group.add_argument(flag(keyword), dest=keyword, **settings)

    return add


def input_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """For open_recording()."""
    return {keyword: getattr(args, keyword) for keyword in INPUT_CHECKS}


def _values(args: argparse.Namespace, kind: type, checks: Mapping[str, Check]) -> dict[str, Any]:
    return checked(checks, **{each.name: getattr(args, each.name) for each in fields(kind)})


def overrides_of(args: argparse.Namespace) -> Overrides:
    return Overrides(**checked(INPUT_CHECKS, **input_keywords(args)))


def sweep_of(args: argparse.Namespace) -> SweepOptions | None:
    is_sweep = getattr(args, "range", None)
    return SweepOptions(**_values(args, SweepOptions, SWEEP_CHECKS)) if is_sweep else None


def options_of(args: argparse.Namespace) -> Options:
    window = WINDOW if sweep_of(args) else Options.window
    return Options(**{"window": window} | _values(args, Options, ANALYSIS_CHECKS))


def extraction_of(args: argparse.Namespace, **defaults: Any) -> Extraction:
    return Extraction(**defaults | _values(args, Extraction, EXTRACTION_CHECKS))


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = adder(parser, "input (each overrides the metadata and the name)")
    add(
        "format",
        help="cu8, cs8, cs16 or cf32 for IQ; s16 or f32 for real samples; or a SigMF datatype",
    )
    add("sample_rate", metavar="HZ", help="sample rate, such as 2.4M or 250k")
    add("center_freq", metavar="HZ", help="centre frequency, such as 433.92M")
    add("time", help="of the first sample: 2025-11-15T17:34:32Z")
    add(
        "channel",
        metavar="N",
        help="which of several channels, from 0; in a WAV file, read as real samples",
    )
    add("bits", metavar="N", help="of VITA 49 samples: 4 to 16, or 32 for floats")
    add("byte_order", metavar="ORDER", help="of VITA 49 samples: big or little")
    add(
        "gain",
        metavar="DB",
        help="of a radio, or of its elements, as in LNA=24,VGA=20 (default: a moderate one)",
    )
    add(
        "freq_offset",
        metavar="HZ",
        help="what a converter before the radio adds: 125M for an up-converter, "
        "or --freq-offset=-9750M for an LNB",
    )
    add("settle", metavar="SECONDS", help="left out after a radio is tuned (default: 10ms)")


def add_analysis_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="FILE",
        help="a recording (SigMF, WAV, raw, .npy, pcap, .iq.tar, .wv, SDRangel, PortaPack, File "
        "Meta Sink or MIDAS Blue), - for standard input, udp://HOST:PORT, "
        "or soapy:ARGS for a radio",
    )
    add_analysis_flags(parser)


def add_analysis_flags(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)

    add = adder(parser, "analysis")
    add("start", metavar="SECONDS", help="skip this much, such as 1.5, 30ms, 10min or 1:30:00")
    add("duration", metavar="SECONDS", help="read at most this much")
    add(
        "fft_size",
        metavar="N",
        help="samples in a frame (default: 64 to 4096, by the input's length)",
    )
    add("overlap", metavar="SHARE", help=f"of one frame with the next (default: {Options.overlap})")
    add(
        "window",
        help="boxcar, hann, hamming, blackman, blackmanharris or flattop "
        f"(default: {Options.window})",
    )
    add(
        "average",
        metavar="N",
        help="frames in a row: lower it to time short bursts, raise it to find weak ones "
        "(default: by the input's length)",
    )
    add("unit", metavar=f"{{{','.join(UNITS)}}}", help=f"of levels (default: {Options.unit})")
    add("device", default=Options.device, help="auto (the default), cpu, cuda[:N] or opencl[:N]")

    for title, flags, defaults in (
        ("bursts (a list has commas between its parts)", _BURST_FLAGS, vars(Options)),
        (_ROW_TITLE, _ROW_FLAGS, ROW_DEFAULTS),
    ):
        add = adder(parser, title)
        for keyword, metavar, meaning in flags:
            default = defaults.get(keyword)
            add(keyword, metavar=metavar, help=meaning + f" (default: {default})" * bool(default))


def add_spectrum_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [flags]"
    parser.epilog = _EXAMPLES
    add_analysis_arguments(parser)
    add = adder(parser, "outputs (a file that exists is replaced)")
    for keyword, meaning in (
        ("png", "a figure: mean and max spectra, the waterfall and the bursts"),
        ("csv", "a log in rtl_power's format, one line a second, written as it goes"),
        ("annotations", "SigMF metadata: the recording's own, with the bursts added"),
        ("npz", "NumPy arrays: freq_hz, mean, max and min over the whole input"),
    ):
        add(keyword, metavar="FILE", help=meaning)
    add("append", action="store_true", help="add to the --csv log instead of replacing it")
    add("json", action="store_true", help="print JSON, with every burst, not the summary")


def add_extract_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --out FOLDER [flags]"
    parser.epilog = _EXTRACT_EXAMPLES
    add_analysis_arguments(parser)
    add_recording_arguments(parser, required=True)


def add_recording_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    add = adder(parser, "recordings (no file is replaced or deleted)")
    add(
        "out",
        metavar="FOLDER",
        required=required,
        help="where they go; it is made if it is missing",
    )
    add("pad", metavar="SECONDS", help=f"before and after each burst (default: {Extraction.pad})")
    add(
        "min_width",
        metavar="HZ",
        help="cut a narrower burst out this wide, and so at a higher rate",
    )
    add(
        "max_bytes",
        metavar="SIZE",
        help="a cap on the folder's recordings, such as 500M (default: none)",
    )
