# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads recordings, such as SigMF, WAV and raw files, and pipes, without a flowgraph."""

from ._files import find
from ._inputs import open_array, open_described, open_recording, set_date
from ._listing import (
    WHOLLY_HASHED_BYTES,
    FileStamp,
    Found,
    Listing,
    are_intact,
    digest_of,
    find_recording,
)
from ._metadata import metadata_of
from ._options import INPUT_CHECKS, Overrides
from ._player import Part, Player
from ._radio import SCHEME as RADIO_SCHEME
from ._radio import Radio, Sweep, refuse_its_options
from ._recording import Capture, Recording
from ._sigmf import ARCHIVE, DATA, META, Fields, load_metadata, sample_start
from ._sources import Source
from ._stamps import Stamp, is_break, make_stamps
from ._udp import SCHEME as UDP_SCHEME

# The other names are for the module's own packages.
__all__ = ["Capture", "Recording", "open_recording"]
