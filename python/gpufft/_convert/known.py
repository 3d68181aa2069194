# SPDX-License-Identifier: GPL-3.0-or-later
"""What the converter knows of blocks, by their ids in Companion.

Patterns match a whole id, less our prefix. Expressions are over a block's parameters.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

PREFIX = "gpufft_"
GLANCE = "gpufft_glance"
MAX_INPUTS = 32


@dataclass(frozen=True)
class Swap:
    """A stock block that becomes ours when its id gains the prefix. See Companion's fields."""

    inputs: int | None
    """Its streams in, unless a parameter counts them."""
    options: dict[str, list[str]]
    """The values that we have of each enum."""
    defaults: dict[str, str]
    rate: str
    work: str
    lacks: dict[str, str]
    asserts: list[str]
    kind: str


# The build writes that file from the twins' descriptions.
SWAPS: dict[str, Swap] = {
    key: Swap(**fields)
    for key, fields in json.loads(Path(__file__).with_name("swaps.json").read_text()).items()
}

# Ids that GNU Radio has dropped, each with that of the block which took over its parameters.
RENAMED = {
    "fractional_resampler_xx": "mmse_resampler_xx",
    "rational_resampler_base_xxx": "rational_resampler_xxx",
    # Until 3.7, an id began with gr_ or blks2_, and not with the name of a component.
    **{
        old + re.sub(r"^(blocks|analog|channels)_", "", key): key
        for key in SWAPS
        for old in ("gr_", "blks2_")
    },
}
# What it has dropped with no such heir.
DROPPED = r"(wxgui|blks2)_.*"

# Radios and sound cards, and the parameters in which they have their rate.
HARDWARE = (
    r"(?i).*(usrp|uhd_|osmosdr|rtlsdr|soapy|iio_|pluto|limesdr|sdrplay|bladerf|hackrf|airspy|_fcd"
    r"|hermes|hpsdr|red_pitaya|sidekiq).*|(audio|radio)_(source|sink)"
)
RATE_KEYS = ("samp_rate", "sample_rate", "samplerate")
THROTTLES = r"blocks_throttle2?"
DISPLAYS = r"(qtgui|wxgui|bokehgui|fosphor|video_sdl)_.*|spectrum_display"
# Any other block in which a stream ends computes, as a decoder does.
SINKS = r"(?i:.*(sink|probe|to_pdu|_send|_save).*)|blocks_tag_debug"
# Sources that give as much as is taken. Any other waits for the world outside.
FREE_SOURCES = r"(blocks|analog|digital|sigmf)_(?!udp|tcp).*source.*"
# Sources that only unpack messages.
MESSAGE_SOURCES = r".*pdu_to_\w*stream.*"
# Sources that have no twin and compute each sample, and a twin that holds one.
SLOW_SOURCES = (
    r"analog_(noise|random_uniform)_source_x|blocks_wavfile_source|channels_channel_model"
)
# Blocks of ours that read and write on the host, whichever device they are given.
ON_HOST = r"(blocks_file|radio|recording|packet)_source|(?!blocks_null).*_sink|spectrum_display"

# Samples out for each one in, of blocks that have no twin. The first pattern that matches counts.
RATES = {
    r"analog_wfm_rcv_pll": "1 / audio_decimation",
    r"analog_(nb|w)fm_tx": "quad_rate / audio_rate",
    r"digital_(symbol_sync_xx|pfb_clock_sync_xxx)": "osps / sps",
    r"digital_clock_recovery_mm_xx": "1 / omega",
    r"digital_(constellation_modulator|g[fm]sk_mod)": "8 * samples_per_symbol",
    r"blocks_unpack_k_bits_bb": "k",
    r"blocks_pack_k_bits_bb": "1 / k",
    r"blocks_repack_bits_bb": "k / l",
    r"ival_decimator": "1 / decimation",
    r"spectrum_monitor": "1 / average",
    r"downconverter": "len(frequencies) / decimation",
    r"analog_(agc|pll|\w+_squelch|fm_preemph|rail|\w+_modulator).*|iir_filter_xxx|channels_.*"
    r"|digital_(costas|fll|map|binary_slicer|diff|chunks).*|glance|stream_fft"
    r"|blocks_(vco|threshold|selector|swapiq|multiply_matrix).*": "1",
}

# Qt's sinks that draw a frame now and then, and ignore the rest: the parameter with its length.
GLANCING = {
    "qtgui_sink_x": "fftsize",
    "qtgui_freq_sink_x": "fftsize",
    "qtgui_waterfall_sink_x": "fftsize",
    "qtgui_time_sink_x": "size",
    "qtgui_const_sink_x": "size",
    "qtgui_histogram_sink_x": "size",
    "qtgui_vector_sink_f": "",
    "qtgui_number_sink": "",
}

# What to do about a stock block that has no twin.
ADVICE = {
    r"epy_block": "runs Python on the CPU; GPU Array Block runs such a step on the GPU",
    DROPPED: "is no longer in GNU Radio; replace it",
}


def first_match(table: Mapping[str, str], kind: str) -> str:
    return next((text for pattern, text in table.items() if re.fullmatch(pattern, kind)), "")
