# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft scan`: sets a radio sweeping, and goes on as `gpufft spectrum` does."""

import argparse

from .._base import OptionError, checked
from ..analysis import DWELL_S, FFT_SIZE, SWEEP_CHECKS, WINDOW, SweepOptions, start_sweep
from ..io import open_recording, radio_input
from . import spectrum
from .arguments import add_spectrum_arguments, analysis_keywords, flag, input_keywords

_EXAMPLES = """examples:
  gpufft scan soapy:driver=rtlsdr --range 88M:108M --sweeps 10 --png fm.png
  gpufft scan soapy:driver=hackrf --rate 20M --range 1G:6G --bin-width 1M --csv log.csv
  gpufft scan soapy:driver=gpufft_sim --range 88M:108M --sweeps 2     (needs no radio)

Without --sweeps or --duration, it runs until Ctrl-C. The outputs are still written."""

# Where a flag of `gpufft spectrum` needs other words for a sweep, or has no use.
_HELP = {
    "input": "a SoapySDR radio, such as soapy:driver=rtlsdr; soapy: alone takes the first radio",
    "format": "cs8, cu8, cs16 or cf32 (default: the radio's own)",
    "sample_rate": "sample rate, such as 2.4M (default: one that the radio's link carries)",
    "channel": "which of the radio's channels, from 0",
    "fft_size": f"samples in a frame, 256 or more (default: {FFT_SIZE}, or by --bin-width)",
    "window": f"boxcar, hann, hamming, blackman, blackmanharris or flattop (default: {WINDOW})",
    "average": "frames from each tuning, in place of --dwell",
    "csv": "a log in rtl_power's format, one line a sweep and at most one a second",
    **dict.fromkeys(("center_freq", "time", "start"), argparse.SUPPRESS),
}


def add_sweep_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    group = parser.add_argument_group("sweep")
    for keyword, metavar, meaning in (
        ("range", "LOW:HIGH", "the frequencies to cover, such as 88M:108M"),
        ("sweeps", "N", "stop after this many"),
        ("bin_width", "HZ", "at most this wide; each holds its highest level (default: the FFT's)"),
        ("dwell", "SECONDS", f"what is taken from each tuning (default: {DWELL_S})"),
        ("usable", "SHARE", f"of the radio's band, 0.4 to 1 (default: {SweepOptions.usable})"),
    ):
        group.add_argument(
            flag(keyword), metavar=metavar, help=meaning, required=required and keyword == "range"
        )


def sweep_options(args: argparse.Namespace) -> SweepOptions:
    wanted = SweepOptions(**checked(SWEEP_CHECKS, **{key: vars(args)[key] for key in SWEEP_CHECKS}))
    if not args.input.startswith(radio_input.SCHEME):
        raise OptionError(
            f"a sweep needs a radio, such as {radio_input.SCHEME}driver=rtlsdr; "
            "gpufft spectrum reads a recorded one"
        )
    if args.center_freq is not None:
        raise OptionError("--range says where to tune: omit --center")
    return wanted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sweep_arguments(parser, required=True)
    add_spectrum_arguments(parser)
    parser.usage = "%(prog)s soapy:ARGS --range LOW:HIGH [flags]"
    parser.epilog = _EXAMPLES
    for action in parser._actions:
        action.help = _HELP.get(action.dest, action.help)
        action.metavar = "soapy:ARGS" if action.dest == "input" else action.metavar


def run(args: argparse.Namespace) -> int:
    wanted = sweep_options(args)
    described = input_keywords(args) | {"center_freq": wanted.middle_hz}
    with open_recording(args.input, **described) as recording:
        keywords = start_sweep(recording, wanted, analysis_keywords(args))
        return spectrum.analyze_and_print(args, recording, keywords)
