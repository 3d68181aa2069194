# SPDX-License-Identifier: GPL-3.0-or-later
"""What the converter knows of blocks, by their ids in Companion."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

PREFIX = "gpufft_"
MAX_INPUTS = 32


@dataclass(frozen=True)
class Swap:
    """A stock block that becomes ours when its id gains the prefix."""

    is_fft: bool
    """It pays by itself. Other blocks pay only in company."""
    options: dict[str, list[str]]
    defaults: dict[str, str]
    inputs: str
    """The parameter that counts its inputs."""
    rate: str
    work: str
    lacks: dict[str, str]
    asserts: list[str]


# The build writes that file from the twins' descriptions.
SWAPS = {
    key: Swap(**fields)
    for key, fields in json.loads(Path(__file__).with_name("swaps.json").read_text()).items()
}

# Ours that have no stock twin, and count as FFTs.
OWN_FFTS = {
    "stream_fft",
    "spectrum_monitor",
    "channelizer",
    "downconverter",
    "fft_nd",
    "array_block",
}

# Any block with one of these parameters lowers the rate by that over its `interp`.
DECIMATIONS = ("decim", "decimation", "audio_decim", "audio_decimation")
# Others that lower it: the parameters that count items in, and items out.
RATIOS = {
    "blocks_keep_one_in_n": ("n", ""),
    "blocks_keep_m_in_n": ("n", "m"),
    "blocks_stream_to_vector_decimator": ("sample_rate", "vec_rate"),
    "logpwrfft_x": ("sample_rate", "frame_rate"),
    "spectrum_monitor": ("average", ""),
}

PADS = {"pad_source", "pad_sink"}

# Stock blocks with FFTs inside, which one of ours replaces, but not under the same parameters.
REPLACED = {
    "logpwrfft_x": "GPU Spectrum Monitor can replace it, and skips no frame",
    "pfb_channelizer_ccf": "GPU Channelizer can replace it",
    "pfb_channelizer_hier_ccf": "GPU Channelizer can replace it",
}

# What to say of a stock block that has no twin. The first pattern that matches its id counts.
REMARKS = {
    r"blocks_throttle2?": "sets the pace; to run at full speed, bypass it and convert again",
    r"(uhd_usrp|osmosdr|rtlsdr|soapy|iio|limesdr|audio)_(\w+_)?(source|sink)\w*": (
        "is hardware, which sets the pace"
    ),
    r"qtgui_(freq|waterfall)?_?sink_x": (
        "draws on the CPU; GPU Spectrum Monitor and Spectrum Display can replace it"
    ),
    r"qtgui_\w+": "draws on the CPU; give it fewer items, with a Keep 1 in N",
    r"epy_block": "runs Python on the CPU; GPU Array Block runs such a step on the GPU",
    r"fir_filter_xxx|(low|high|band)_pass_filter|band_reject_filter|root_raised_cosine_filter": (
        "filters on the CPU; GPU FFT Filter can take its taps"
    ),
    r"blocks_stream_to_vector_decimator": "has no twin; Stream to Vector and Keep 1 in N have",
    r"blocks_(file|null|vector)_sink(_x)?": "takes every item, on the CPU",
}
