# SPDX-License-Identifier: GPL-3.0-or-later
"""The XML file that describes the samples in Rohde & Schwarz's .iq.tar archives."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePosixPath
from tarfile import TarInfo
from xml.etree import ElementTree

from .._base import MAX_HZ, MIN_RATE_HZ, InputError, whole
from ._described import Header, hertz
from ._options import MAX_CHANNELS
from ._sample_types import SampleType

ROOT = b"<RS_IQ_TAR_FileFormat"
_TYPES = {"int8": "s8", "int16": "s16", "int32": "s32", "float32": "f32", "float64": "f64"}


def read_header(xml: bytes, members: Mapping[PurePosixPath, TarInfo]) -> Header:
    try:
        root = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"the .iq.tar archive's XML is damaged: {error}") from error

    def text(path: str) -> str:
        return root.findtext(path, "").strip()

    form, kind, name = text("{*}Format"), text("{*}DataType"), text("{*}DataFilename")
    if form not in ("complex", "real") or kind not in _TYPES:
        raise InputError(
            f"the .iq.tar archive holds {form!r:.20} samples of {kind!r:.20}: "
            "save them as complex float32"
        )
    data = next((each for path, each in members.items() if path.name == name), None)
    if data is None:
        raise InputError(f"the samples are missing: the .iq.tar archive holds no {name!r:.80}")
    try:
        channels = whole(1, MAX_CHANNELS)(text("{*}NumberOfChannels") or 1)
    except ValueError as error:
        raise InputError(f"the .iq.tar archive's NumberOfChannels: {error}") from None
    return Header(
        "Rohde & Schwarz",
        SampleType.parse("c" * (form == "complex") + _TYPES[kind]),
        data.offset_data,
        data.size,
        hertz(text("{*}Clock"), "Clock", MIN_RATE_HZ),
        hertz(text(".//{*}CenterFrequency"), "CenterFrequency", -MAX_HZ),
        channels,
    )
