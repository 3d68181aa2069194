# SPDX-License-Identifier: GPL-3.0-or-later
"""Batched FFTs on the GPU, or on the CPU where there is none."""

from typing import TYPE_CHECKING

from . import _core, _lazy
from ._array_block import array_block as array_block
from ._arrays import pinned_empty as pinned_empty
from ._blocks import *  # noqa: F403
from ._channel_model import channel_model as channel_model
from ._channels import channelizer_ccf as channelizer_ccf
from ._channels import channelizer_hier_ccf as channelizer_hier_ccf
from ._channels import decimator_ccf as decimator_ccf
from ._channels import freq_xlating_fft_filter_ccc as freq_xlating_fft_filter_ccc
from ._core import DeviceInfo as DeviceInfo
from ._core import devices as devices
from ._core import no_gpu_reason as no_gpu_reason
from ._demodulators import am_demod_cf as am_demod_cf
from ._demodulators import fm_deemph as fm_deemph
from ._demodulators import fm_demod_cf as fm_demod_cf
from ._demodulators import nbfm_rx as nbfm_rx
from ._demodulators import wfm_rcv as wfm_rcv
from ._gains import mute_cc as mute_cc
from ._gains import mute_ff as mute_ff
from ._gains import phase_shift as phase_shift
from ._log_power import logpwrfft_c as logpwrfft_c
from ._log_power import logpwrfft_f as logpwrfft_f
from ._log_power import stream_to_vector_decimator as stream_to_vector_decimator
from ._resamplers import arb_resampler_ccc as arb_resampler_ccc
from ._resamplers import arb_resampler_ccf as arb_resampler_ccf
from ._resamplers import arb_resampler_fff as arb_resampler_fff
from ._resamplers import interpolator_ccf as interpolator_ccf
from ._sizes import optimal_size as optimal_size
from ._sizes import size_class as size_class
from ._transform import Transform as Transform

__version__ = _core.version()

if TYPE_CHECKING:
    from . import analysis as analysis
    from . import io as io
    from . import store as store
    from ._qt import spectrum_display as spectrum_display
    from ._recording_source import recording_source as recording_source
    from ._signal import csd as csd
    from ._signal import spectrogram as spectrogram
    from ._signal import welch as welch
    from ._store import open_store as open_store
    from ._store import store_sink as store_sink
    from .analysis import analyze as analyze
    from .io import open_recording as open_recording
else:
    # These are imported when they are first asked for, so that a flowgraph starts without them.
    _HOMES = {
        "spectrum_display": "._qt",
        "analyze": ".analysis",
        "open_recording": ".io",
        "recording_source": "._recording_source",
        "open_store": "._store",
        "store_sink": "._store",
        "welch": "._signal",
        "csd": "._signal",
        "spectrogram": "._signal",
        **dict.fromkeys(("analysis", "io", "store"), "."),
    }
    __getattr__ = _lazy.on_first_use(__name__, _HOMES)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
