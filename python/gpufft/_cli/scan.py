# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags of `gpufft scan`, which is `gpufft spectrum` of a radio that sweeps."""

import argparse

from .._engine import DWELL_S, FFT_SIZE, WINDOW, SweepOptions
from .arguments import add_spectrum_arguments, flag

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sweep_arguments(parser, required=True)
    add_spectrum_arguments(parser)
    parser.usage = "%(prog)s soapy:ARGS --range LOW:HIGH [flags]"
    parser.epilog = _EXAMPLES
    for action in parser._actions:
        action.help = _HELP.get(action.dest, action.help)
        action.metavar = "soapy:ARGS" if action.dest == "input" else action.metavar
