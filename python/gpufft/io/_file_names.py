# SPDX-License-Identifier: GPL-3.0-or-later
"""What recorders write into the names of their files."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from .._base import parse_hz, parse_time
from ._sample_types import SampleType

# URH counts the bits of both components: its complex16s is cs8.
_EXTENSIONS = {
    "c8": "cs8",
    "c16": "cs16",
    "cfile": "cf32",
    "complex": "cf32",
    "complex64": "cf32",
    "complex128": "cf64",
    "complex16s": "cs8",
    "complex16u": "cu8",
    "complex32s": "cs16",
    "complex32u": "cu16",
}

_NUMBER = r"\d+(?:\.\d+)?"
_URH_NUMBER = r"\d+(?:[_.]\d{1,3})?[kMG]?"
_STAMP = r"(?P<date>\d{8})[_T](?P<clock>\d{6})"

# What a file manager or a browser adds to a copy, and then the extension.
_END = r"(?: ?\((?:\w+ )?(?:\d+|copy)\)| (?:- )?copy(?: \(?\d+\)?)?)*(?:\.sigmf|\.iq)?(?:\.[\w-]+)?"

# Only a whole name matches. A lone "2.4M" could be a rate, a centre or neither, and a longer name
# is that of something which was made from a recording, perhaps at another rate.
_CONVENTIONS = [
    re.compile(pattern + _END, re.IGNORECASE | re.DOTALL)
    for pattern in (
        # gqrx_20230806_151838_428000000_200000_fc.raw
        rf"gqrx_{_STAMP}_(?P<center>\d+)_(?P<rate>\d+)_(?P<cf32>fc)",
        # sigdigger_20240102_123000Z_1000000_433500000_float32_iq.raw, at first with no time.
        rf"sigdigger_(?:{_STAMP}Z_)?(?P<rate>\d+)_(?P<center>-?\d+)_(?P<cf32>float32)_iq",
        # SDRSharp_20190521_170204Z_137500000Hz_IQ.wav, and HDSDR and SDRuno. AF is audio.
        rf"(?:.*[_ -])?{_STAMP}Z_(?P<center>{_NUMBER}[kM]?Hz)(?:_IQ|_RF)?(?:_\d+)?",
        # KiwiSDR: 20171127T104156Z_77500_DF0KL_iq.wav
        r"(?P<date>\d{8})T(?P<clock>\d{6})Z_(?P<center>\d+)_(?:.*_)?iq",
        # SDR++: baseband_100000000Hz_12-30-00_01-02-2024.wav
        r"baseband_(?P<center>\d+)Hz_[\d_-]+",
        # rtl_433: g001_433.92M_250k.cu8. In "_433_92M", the underscore may be a decimal point.
        rf"(?:.*[_ -])?(?!(?<=[_ -]\d{{3}}_)\d{{1,3}}M)(?P<center>{_NUMBER}(?:M|[kMG]?Hz))"
        rf"_(?P<rate>{_NUMBER}(?:k|[kM]?sps))",
        # SatDump: 2024-01-02_12-30-00_6000000SPS_1701300000Hz.cs16, perhaps with milliseconds.
        r"(?:(?P<date>\d{4}-\d\d-\d\d)_)?(?P<clock>\d\d-\d\d-\d\d)(?:-(?P<ms>\d{3,4}))?"
        r"_(?P<rate>\d+)(?P<iq>SPS)_(?P<center>\d+)Hz",
        # URH: HackRF-20240102_123000-433_92MHz-2MSps-2MHz.complex16s. Its time is local.
        rf".*-(?P<center>{_URH_NUMBER}Hz)-(?P<rate>{_URH_NUMBER}Sps)(?:-{_URH_NUMBER}Hz)?",
    )
]


@dataclass
class NameFacts:
    format: SampleType | None = None
    rate_hz: float | None = None
    center_hz: float | None = None
    time_s: float | None = None


def read_name(name: str) -> NameFacts:
    found = next((m.groupdict() for c in _CONVENTIONS if (m := c.fullmatch(name))), {})
    extension = PurePath(name).suffix[1:].lower()
    facts = NameFacts(SampleType.parse("cf32") if "cf32" in found else None)
    with suppress(ValueError):
        facts.format = SampleType.parse(_EXTENSIONS.get(extension, extension))
    # These recorders write only IQ, so real samples or audio were made from their file.
    if "cf32" in found and (extension == "wav" or not (facts.format and facts.format.is_complex)):
        return facts if extension != "wav" else NameFacts()
    if "rate" in found:
        facts.rate_hz = parse_hz(found["rate"].replace("_", "."))
    if "center" in found:
        facts.center_hz = parse_hz(found["center"].replace("_", "."))
    # SatDump records only IQ, and its older versions call that f32, s16 and s8.
    if "iq" in found and facts.format:
        facts.format = replace(facts.format, is_complex=True)
    if found.get("date"):
        day, clock = found["date"].replace("-", ""), found["clock"].replace("-", "")
        with suppress(ValueError):
            facts.time_s = parse_time(
                f"{day[:4]}-{day[4:6]}-{day[6:]}T{clock[:2]}:{clock[2:4]}:{clock[4:]}"
            )
            facts.time_s += int(found.get("ms") or 0) / 1000
    return facts
