# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV files. libsndfile reads their format; this finds the samples, some of which it would miss."""

from __future__ import annotations

import io
import logging
import os
import struct
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from .._base import InputError, OptionError, option
from ._auxi import read_auxi
from ._file_names import NameFacts
from ._layout import Extents, Layout
from ._options import Overrides
from ._recording import Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

_COMPONENTS = {
    "PCM_U8": ("u", 8),
    "PCM_16": ("i", 16),
    "PCM_24": ("i", 24),
    "PCM_32": ("i", 32),
    "FLOAT": ("f", 32),
    "DOUBLE": ("f", 64),
}
_MAX_HEADER_BYTES = 1 << 24
_MAX_AUXI_BYTES = 1 << 16


@dataclass
class _Chunks:
    """Where the chunks put the samples."""

    extents: Extents
    header_bytes: int = 0
    first_chunk_bytes: int = 0
    regular: bool = True
    """One data chunk with a true length."""
    auxi: bytes = b""


def _walk(descriptor: int) -> _Chunks:
    """libsndfile believes a length that was never written, and stops after one data chunk."""
    end = os.fstat(descriptor).st_size
    chunk = struct.Struct(">4sI" if os.pread(descriptor, 4, 0) == b"RIFX" else "<4sI")
    finished = chunk.unpack(os.pread(descriptor, 8, 0))[1] + 8 == end
    chunks = _Chunks(Extents())
    position, long_size, data_chunks, lost = 12, None, 0, False
    while position + 8 <= end:
        name, size = chunk.unpack(os.pread(descriptor, 8, position))
        position += 8
        if name == b"data":
            size = long_size if long_size is not None and size == 0xFFFFFFFF else size
            if not data_chunks:
                chunks.header_bytes, chunks.first_chunk_bytes = position, size
            data_chunks += 1
            chunks.extents.append(position, min(size, end - position))
        elif data_chunks and name[:3] in (b"ID3", b"TAG"):
            break
        elif name == b"ds64":
            long_size = int.from_bytes(os.pread(descriptor, 8, position + 8), "little")
        elif name == b"auxi":
            chunks.auxi = os.pread(descriptor, min(size, _MAX_AUXI_BYTES), position)
        if position + size > end or not (name.isascii() and name.decode().isprintable()):
            lost = name == b"data" or not (finished and chunks.first_chunk_bytes)
            break
        position += size + size % 2

    if not data_chunks or chunks.header_bytes > _MAX_HEADER_BYTES:
        raise InputError("the WAV file is damaged: no data chunk follows its header")
    chunks.regular = data_chunks == 1 and not lost
    if lost and data_chunks > 1:
        log.warning("the WAV file is cut or damaged at byte %d; reading up to there", position)
    elif lost:
        log.warning(
            "the WAV header's length, %d bytes, was never written or is wrong; reading all %d",
            chunks.first_chunk_bytes,
            end - chunks.header_bytes,
        )
        chunks.extents = Extents()
        chunks.extents.append(chunks.header_bytes, end - chunks.header_bytes)
    return chunks


def _read_header(descriptor: int, chunks: _Chunks) -> Any:
    try:
        import soundfile
    except (ImportError, OSError) as error:
        raise ImportError(f"WAV needs libsndfile: install python3-soundfile ({error})") from error

    try:
        if chunks.regular:
            # A failed open closes the descriptor, even when asked not to.
            header = soundfile.info(os.dup(descriptor))
        else:
            header = soundfile.info(io.BytesIO(os.pread(descriptor, chunks.header_bytes, 0)))
    except RuntimeError as error:
        cause = str(error).rpartition(": ")[2]
        raise InputError(f"libsndfile cannot read the WAV header: {cause}") from error
    if header.subtype not in _COMPONENTS:
        raise InputError(f"the WAV file holds {header.subtype_info}, not PCM or floats")
    return header


def read_wav(file: BinaryIO, given: Overrides, named: NameFacts) -> Contents:
    """Two channels are I and Q, unless one is chosen."""
    if given.format:
        raise OptionError(f"a WAV file states its own format: leave out {option('format')}")
    chunks = _walk(file.fileno())
    header = _read_header(file.fileno(), chunks)
    is_iq = header.channels == 2 and given.channel is None
    stored = SampleType.usual(*_COMPONENTS[header.subtype], is_iq, header.endian == "BIG")
    if stored.kind == "u":
        stored = replace(stored, zero=128.0)
    channels = header.channels // stored.components
    encoding = Encoding(stored, channels, given.choose_channel(channels))
    return Contents(
        FileSource(Layout(file, chunks.extents, encoding)),
        f"WAV {header.subtype}, {'IQ' if is_iq else 'real'}",
        float(header.samplerate),
        [read_auxi(chunks.auxi, named.center_hz)],
    )
