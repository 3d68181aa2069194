# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV files. libsndfile decodes them; this finds the samples that it would miss."""

from __future__ import annotations

import io
import logging
import os
import struct
import threading
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from ._errors import CommandError, UsageError
from ._recording import Capture, Contents, Overrides
from ._sample_types import Bytes, SampleType
from ._sources import Extents, warn_of_cut_sample

log = logging.getLogger(__name__)

_COMPONENT_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_SIGMF_TYPES = {"PCM_U8": "u8", "PCM_16": "s16", "PCM_32": "s32", "FLOAT": "f32", "DOUBLE": "f64"}
_MAX_HEADER_BYTES = 1 << 24
_SCRATCH_COMPONENTS = 1 << 18


def is_wav(descriptor: int) -> bool:
    magic = os.pread(descriptor, 12, 0)
    return magic[:4] in (b"RIFF", b"RIFX", b"RF64") and magic[8:] == b"WAVE"


@dataclass
class _Layout:
    """Where the chunks put the samples."""

    extents: Extents
    header_bytes: int = 0
    first_chunk_bytes: int = 0
    trailing_bytes: int = 0
    regular: bool = True
    """One data chunk with a true length."""
    center_hz: float | None = None


def _auxi_center_hz(chunk: bytes) -> float | None:
    """SpectraVue, SDR#, HDSDR and SDRuno write two times, year first, and then the centre."""
    year, center_hz = struct.unpack("<H30xI", chunk.ljust(36, b"\0"))
    return float(center_hz) if 1970 <= year < 3000 and center_hz else None


def _walk(descriptor: int) -> _Layout:
    """libsndfile believes a length that was never written, and stops after one data chunk."""
    end = os.fstat(descriptor).st_size
    chunk = struct.Struct(">4sI" if os.pread(descriptor, 4, 0) == b"RIFX" else "<4sI")
    finished = chunk.unpack(os.pread(descriptor, 8, 0))[1] + 8 == end
    layout = _Layout(Extents(descriptor))
    position, long_size, data_chunks, lost = 12, None, 0, False
    while position + 8 <= end:
        name, size = chunk.unpack(os.pread(descriptor, 8, position))
        position += 8
        if name == b"data":
            size = long_size if long_size is not None and size == 0xFFFFFFFF else size
            if not data_chunks:
                layout.header_bytes, layout.first_chunk_bytes = position, size
            data_chunks += 1
            layout.extents.append(position, min(size, end - position))
            layout.trailing_bytes = max(0, end - position - size)
        elif data_chunks and name[:3] in (b"ID3", b"TAG"):
            break
        elif name == b"ds64":
            long_size = int.from_bytes(os.pread(descriptor, 8, position + 8), "little")
        elif name == b"auxi":
            layout.center_hz = _auxi_center_hz(os.pread(descriptor, min(size, 36), position))
        if position + size > end or not (name.isascii() and name.decode().isprintable()):
            lost = name == b"data" or not (finished and layout.first_chunk_bytes)
            break
        position += size + size % 2

    if not data_chunks or layout.header_bytes > _MAX_HEADER_BYTES:
        raise CommandError("the WAV file is damaged: no data chunk follows its header")
    layout.regular = data_chunks == 1 and not lost
    if lost and data_chunks > 1:
        log.warning("the WAV file is cut or damaged at byte %d; reading up to there", position)
    elif lost:
        log.warning(
            "the WAV header's length, %d bytes, was never written or is wrong; reading all %d",
            layout.first_chunk_bytes,
            end - layout.header_bytes,
        )
        layout.extents = Extents(descriptor)
        layout.extents.append(layout.header_bytes, end - layout.header_bytes)
        layout.trailing_bytes = 0
    return layout


class _JoinedFile:
    """The extents as one file without a header, for libsndfile."""

    def __init__(self, extents: Extents) -> None:
        self._extents = extents
        self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._extents.size_bytes)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        out = memoryview(buffer)[: max(0, self._extents.size_bytes - self._position)]
        try:
            self._extents.read(self._position, out)
        except (CommandError, OSError):
            # No exception can cross libsndfile. The short read is reported above it.
            return 0
        self._position += len(out)
        return len(out)


class _WavSource:
    """Both channels as I and Q, or one as real samples."""

    def __init__(self, sound: Any, channel: int | None) -> None:
        self._sound = sound
        self._channel = channel
        self._lock = threading.Lock()
        component = np.int16 if _COMPONENT_BYTES[sound.subtype] <= 2 else np.float32
        self.delivered = SampleType(np.dtype(component), is_complex=channel is None)
        self.samples = int(sound.frames)

    def read(self, first: int, out: Bytes) -> None:
        target = out.view(self.delivered.component).reshape(-1, self.delivered.components)
        with self._lock:
            self._sound.seek(first)
            if self._sound.channels == self.delivered.components:
                self._fill(target)
                return
            step = _SCRATCH_COMPONENTS // self._sound.channels
            scratch = np.empty((step, self._sound.channels), target.dtype)
            for done in range(0, len(target), step):
                frames = scratch[: len(target) - done]
                self._fill(frames)
                target[done : done + step, 0] = frames[:, self._channel]

    def _fill(self, frames: Any) -> None:
        if len(self._sound.read(out=frames)) != len(frames):
            raise CommandError("the WAV file could not be read to its end")


def _open(descriptor: int, layout: _Layout) -> Any:
    try:
        import soundfile
    except (ImportError, OSError) as error:
        raise CommandError(f"WAV needs libsndfile: install python3-soundfile ({error})") from error

    try:
        if layout.regular:
            # A failed open closes the descriptor, even when asked not to.
            sound = soundfile.SoundFile(os.dup(descriptor))
        else:
            sound = soundfile.SoundFile(io.BytesIO(os.pread(descriptor, layout.header_bytes, 0)))
        if sound.subtype not in _COMPONENT_BYTES:
            raise CommandError(f"the WAV file holds {sound.subtype_info}, not PCM or floats")
        if layout.regular:
            return sound
        return soundfile.SoundFile(
            _JoinedFile(layout.extents),
            format="RAW",
            samplerate=sound.samplerate,
            channels=sound.channels,
            subtype=sound.subtype,
            endian="BIG" if sound.endian == "BIG" else "LITTLE",
        )
    except RuntimeError as error:
        cause = str(error).rpartition(": ")[2]
        raise CommandError(f"libsndfile cannot read the WAV header: {cause}") from error


def read_wav(file: BinaryIO, flags: Overrides) -> Contents:
    if flags.format:
        raise UsageError("a WAV file states its own format: leave out --format")
    layout = _walk(file.fileno())
    sound = _open(file.fileno(), layout)
    is_iq = sound.channels == 2 and flags.channel is None
    source = _WavSource(sound, None if is_iq else flags.choose_channel(sound.channels))
    warn_of_cut_sample(
        layout.extents.size_bytes % (sound.channels * _COMPONENT_BYTES[sound.subtype])
    )
    contents = Contents(
        source,
        f"WAV {sound.subtype}, {'IQ' if is_iq else 'real'}",
        float(sound.samplerate),
        [Capture(center_hz=layout.center_hz)],
    )
    if len(layout.extents) == 1 and sound.subtype in _SIGMF_TYPES:
        order = "_be" if sound.endian == "BIG" else "_le"
        stored = SampleType.parse(f"{'c' * is_iq}{_SIGMF_TYPES[sound.subtype]}{order}")
        contents.sigmf = {
            "global": {
                "core:datatype": stored.sigmf_name,
                "core:num_channels": sound.channels // stored.components,
                "core:trailing_bytes": layout.trailing_bytes,
            },
            "captures": [{"core:sample_start": 0, "core:header_bytes": layout.header_bytes}],
        }
    return contents
