# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a recording's files, and chooses their reader."""

from __future__ import annotations

import errno
import fcntl
import logging
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from .._base import InputError, OptionError, option
from . import _blue, _file_meta, _pcap, _portapack, _sdriq, _sigmf, _wav
from ._containers import (
    ARCHIVES,
    BARE_PACKETS,
    CAPTURE,
    HEAD_BYTES,
    SDRIQ,
    WAV,
    WV,
    ZIQ,
    Container,
    peek_at_pipe,
    recognise,
)
from ._described import READERS
from ._file_names import NameFacts, read_name
from ._layout import Extents, Layout
from ._meta_headers import is_header
from ._options import Overrides
from ._recording import Contents
from ._sample_types import Encoding
from ._sigmf import ARCHIVE, DATA, META, beside
from ._sources import FileSource, Pipe

log = logging.getLogger(__name__)

_ARCHIVES = (ARCHIVE, ".gz", ".xz", ".zip", ".tgz")
_COMPRESSED = (".bz2", ".zst", ".7z")
# SatDump's and URH's.
_OWN_COMPRESSED = (".ziq", ".ziq2", ".coco")
_F_SETPIPE_SZ = 1031  # The module fcntl names it only from Python 3.10 on.

Open = Callable[[Path], BinaryIO]
"""Opens a file that the recording will close, and that no output may replace."""


def _read_raw(file: BinaryIO, given: Overrides, named: NameFacts) -> Contents:
    descriptor = file.fileno()
    status = os.fstat(descriptor)
    regular = stat.S_ISREG(status.st_mode)
    if file.isatty():
        raise OptionError("the input is a terminal: name a file, or pipe samples in")
    if regular and not status.st_size:
        raise InputError("the input is empty")
    if not given.format and str(file.name).lower().endswith(".wav"):
        raise InputError(
            f"the file has no WAV header; if it holds raw samples, give {option('format')}"
        )
    stored = given.format or named.format
    if stored is None:
        raise OptionError(
            f"the sample format is not known: give {option('format')}, such as cu8 (rtl_sdr), "
            "cs8 (hackrf_transfer), cs16 or cf32 (GNU Radio)"
            + ("" if given.sample_rate or named.rate_hz else f", and {option('sample_rate')}")
        )
    if not given.format and not stored.is_complex:
        mend = option("format", f"c{stored.name}")
        log.info("reading real samples, by the extension; for IQ give %s", mend)
    given.choose_channel(1)
    layout = Layout(file, Extents(), Encoding(stored))
    if not regular:
        # A larger pipe rides out our start-up and our pauses, where a radio would drop samples.
        with suppress(OSError):
            fcntl.fcntl(descriptor, _F_SETPIPE_SZ, 1 << 20)
        return Contents(Pipe(layout), f"raw {stored.name}")
    layout.extents.append(file.tell(), status.st_size - file.tell())
    return Contents(FileSource(layout), f"raw {stored.name}")


def _or_raw(
    read: Callable[[], Contents], raw: Callable[[], Contents], may_be_raw: bool
) -> Contents:
    """Whoever knows how the samples are stored can do without a header that cannot be read."""
    try:
        return read()
    except InputError as error:
        if not may_be_raw:
            raise
        log.warning("%s; reading the whole file as raw samples", error)
    return raw()


def _read_archive(file: BinaryIO, kind: Container | None, given: Overrides) -> Contents:
    from ._archives import read_archive  # Slow to import, and rarely needed.

    return read_archive(file, kind, given)


def _kind_of(read_at: Callable[[int, int], bytes], size_bytes: int) -> Container | None:
    head = read_at(HEAD_BYTES, 0)
    if kind := recognise(head):
        return kind
    if _sdriq.is_sdriq(head):
        return SDRIQ
    return BARE_PACKETS if _pcap.is_bare(read_at, size_bytes) else None


def _kind_of_file(descriptor: int) -> Container | None:
    return _kind_of(partial(os.pread, descriptor), os.fstat(descriptor).st_size)


def _refuse_container_in_pipe(descriptor: int) -> None:
    head = peek_at_pipe(descriptor)
    if kind := _kind_of(lambda size, at: head[at : at + size], len(head)):
        raise kind.refusal()


def read_stored(file: BinaryIO, given: Overrides, named: NameFacts) -> Contents:
    """A file that needs no other, or a pipe. Its contents count for more than its name."""
    descriptor, raw = file.fileno(), partial(_read_raw, file, given, named)
    extension, mode = Path(str(file.name)).suffix.lower(), os.fstat(descriptor).st_mode
    if stat.S_ISFIFO(mode):
        _refuse_container_in_pipe(descriptor)
    if not stat.S_ISREG(mode):
        return raw()
    kind = _kind_of_file(descriptor)
    if kind is WAV:
        return _wav.read_wav(file, given, named)
    if kind in ARCHIVES or (not kind and extension in _ARCHIVES):
        return _read_archive(file, kind, given)
    if kind in READERS:
        return READERS[kind](file, given)
    if kind in (CAPTURE, BARE_PACKETS):
        return _pcap.read_capture(file, given)
    if _blue.is_detached(descriptor):
        raise InputError("this Blue header is detached from its samples: name its file")
    if _blue.is_blue(descriptor):
        read = partial(_blue.read_blue, file, file, given)
    elif kind is SDRIQ or (not kind and extension == _sdriq.EXTENSION):
        read = partial(_sdriq.read_sdriq, file, given)
    elif kind:
        raise kind.refusal()
    elif is_header(descriptor):
        read = partial(_file_meta.read_file_meta, file, file, given, named)
    elif extension in _COMPRESSED or (extension in _OWN_COMPRESSED and not given.format):
        raise InputError("the input is compressed: unpack it, or pipe its raw samples in")
    else:
        return raw()
    return _or_raw(read, raw, bool(given.format))


def has_header(descriptor: int) -> bool:
    """Whether a file's contents show it to be a recording. An archive may hold anything."""
    recordings = (WAV, CAPTURE, BARE_PACKETS, SDRIQ, WV, ZIQ)
    return (
        _kind_of_file(descriptor) in recordings
        or _blue.is_blue(descriptor)
        or is_header(descriptor)
    )


def _sibling(stem: Path, *extensions: str) -> Path | None:
    return next(filter(None, (beside(stem, each) for each in extensions)), None)


def _needed(stem: Path, *extensions: str) -> Path:
    if found := _sibling(stem, *extensions):
        return found
    raise FileNotFoundError(f"the samples are missing: no {stem}{' or '.join(extensions)}")


def _read_with_sidecar(
    path: Path, given: Overrides, named: NameFacts, open_input: Open
) -> Contents:
    """Either file of a pair may be named."""
    file, stem, extension = open_input(path), path.with_suffix(""), path.suffix.lower()
    stored = partial(read_stored, file, given, named)
    if not path.is_file():
        return stored()
    if _blue.is_detached(file.fileno()):
        return _blue.read_blue(file, open_input(_needed(stem, _blue.DETACHED)), given)
    if extension == _file_meta.DETACHED and is_header(file.fileno()):
        named = read_name(stem.name)
        return _file_meta.read_file_meta(file, open_input(_needed(stem, "")), given, named)
    if extension == _portapack.NOTES and (found := _sibling(stem, *_portapack.EXTENSIONS)):
        raw = read_stored(open_input(found), given, read_name(found.name))
        return _portapack.with_notes(raw, file, given)

    may_be_raw = bool(given.format or named.format)
    if extension == _blue.DETACHED and (found := _sibling(stem, *_blue.HEADERS)):
        headers = open_input(found)
        if _blue.is_detached(headers.fileno()):
            return _or_raw(partial(_blue.read_blue, headers, file, given), stored, may_be_raw)
    if found := beside(path, _file_meta.DETACHED):
        headers = open_input(found)
        if is_header(headers.fileno()) and not is_header(file.fileno()):
            read = partial(_file_meta.read_file_meta, headers, file, given, named)
            return _or_raw(read, stored, may_be_raw)
    if extension in _portapack.EXTENSIONS:
        if found := beside(stem, _portapack.NOTES):
            return _portapack.with_notes(stored(), open_input(found), given)
        if not (given.sample_rate or named.rate_hz):
            notes = path.with_suffix(_portapack.NOTES.upper())
            raise OptionError(f"{notes} is missing: or give {option('sample_rate')}")
    return stored()


def find(path: Path) -> Path:
    """The file itself, or the SigMF recording whose stem this is."""
    if path.exists() and not path.is_dir():
        return path
    # Completion in a shell stops at the part that the two names of a pair share.
    stem = Path(str(path).removesuffix(".sigmf-").removesuffix("."))
    found = _sibling(stem, META, ARCHIVE) or beside(path / path.name, META)
    found = found or _sibling(stem, f"{ARCHIVE}.gz", f"{ARCHIVE}.xz", f"{ARCHIVE}.zip")
    if found is None:
        code = errno.EISDIR if path.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), str(path))
    return found


def read_file(path: Path, given: Overrides, named: NameFacts, open_input: Open) -> Contents:
    extension = path.suffix.lower()
    if extension == ".sigmf-collection":
        raise InputError(f"this is a collection: name the {META} file of one of its recordings")
    if extension in _ARCHIVES:
        return read_stored(open_input(path), given, named)
    if extension == META:
        return _sigmf.read_pair(path, given, open_input)
    meta = beside(path.with_suffix(""), META)
    if meta and (extension == DATA or _sigmf.describes(meta, path)):
        return _sigmf.read_pair(meta, given, open_input)
    if extension == DATA and not given.format:
        mend = f"{option('format')} and {option('sample_rate')}"
        raise FileNotFoundError(f"{path.with_suffix(META)} is missing: or give {mend}")
    return _read_with_sidecar(path, given, named, open_input)
