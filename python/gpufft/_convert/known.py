# SPDX-License-Identifier: GPL-3.0-or-later
"""What the converter knows of blocks, by their ids in Companion."""

from __future__ import annotations

from dataclasses import dataclass

PREFIX = "gpufft_"
MAX_INPUTS = 32


@dataclass(frozen=True)
class Swap:
    """A stock block that becomes ours when its id gains the prefix."""

    is_fft: bool = False
    """It pays by itself. Other blocks pay only in company."""
    types: tuple[str, ...] = ()
    """The values of `type` that we have, if stock has more."""
    default_type: str = "complex"
    """Stock's, for a file that gives none."""
    inputs: str = ""
    """The parameter that counts its inputs."""


_FLOATS = ("complex", "float")

SWAPS = {
    "fft_vxx": Swap(is_fft=True),
    "fft_filter_xxx": Swap(is_fft=True),
    "filter_fft_low_pass_filter": Swap(is_fft=True),
    "filter_fft_rrc_filter": Swap(is_fft=True),
    "freq_xlating_fir_filter_xxx": Swap(
        is_fft=True, types=("ccc", "ccf", "fcc", "fcf"), default_type="ccc"
    ),
    "blocks_file_source": Swap(),
    "blocks_stream_to_vector": Swap(),
    "blocks_vector_to_stream": Swap(),
    "blocks_head": Swap(),
    "blocks_delay": Swap(inputs="num_ports"),
    "blocks_keep_one_in_n": Swap(),
    "blocks_interleaved_short_to_complex": Swap(),
    "blocks_interleaved_char_to_complex": Swap(),
    "blocks_complex_to_mag": Swap(),
    "blocks_complex_to_mag_squared": Swap(),
    "blocks_complex_to_real": Swap(),
    "blocks_conjugate_cc": Swap(),
    "blocks_multiply_conjugate_cc": Swap(),
    "blocks_multiply_xx": Swap(types=_FLOATS, inputs="num_inputs"),
    "blocks_add_xx": Swap(types=_FLOATS, inputs="num_inputs"),
    "blocks_multiply_const_vxx": Swap(types=_FLOATS),
    "blocks_multiply_const_xx": Swap(types=_FLOATS),
    "blocks_nlog10_ff": Swap(),
    "blocks_integrate_xx": Swap(types=_FLOATS),
    "single_pole_iir_filter_xx": Swap(types=("float",)),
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
