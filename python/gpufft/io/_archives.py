# SPDX-License-Identifier: GPL-3.0-or-later
"""Archives of SigMF and of Rohde & Schwarz: tar, plain or compressed, and zip. None is unpacked."""

from __future__ import annotations

import gzip
import io
import lzma
import math
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, BinaryIO, TypeVar

from .._base import InputError
from . import _iq_tar, _sigmf
from ._compressed import CompressedSource
from ._containers import GZIP, TAR, XZ, ZIP, Container
from ._described import contents_of
from ._inflated import Inflated, Read
from ._layout import Layout
from ._options import Overrides
from ._recording import Contents
from ._sigmf import DATA, META, Fields
from ._sources import FileSource

# A small compressed file can ask for far more memory than these allow.
_MAX_METADATA_BYTES = 64 << 20
_MAX_LISTING_BYTES = 256 << 10
_MAX_XZ_DICTIONARY_BYTES = 256 << 20
_INPUT_BYTES = 1 << 16
_NOT_SIGMF = (
    "the input is compressed, and is no SigMF archive: unpack it, or pipe its raw samples in"
)
# zipfile takes a damaged field for a feature that it lacks, or for a name in UTF-8.
_DAMAGE = (
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    NotImplementedError,
    UnicodeError,
)

Member = TypeVar("Member")
ReadAt = Callable[[int, int], bytes]


class _View(io.RawIOBase):
    """A file with a position of its own, of which only `budget_bytes` may be read."""

    def __init__(self, read_at: ReadAt, size_bytes: int, budget_bytes: float = math.inf) -> None:
        self._read_at, self._size_bytes, self._position = read_at, size_bytes, 0
        self.budget_bytes = budget_bytes

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._size_bytes - self._position, 0)
        size = left if size is None or size < 0 else min(size, left)
        self.budget_bytes -= size
        if self.budget_bytes < 0:
            raise InputError(
                "the archive's list of files is damaged or too long: "
                f"unpack it, and name its {META} file"
            )
        part = self._read_at(size, self._position) if size else b""
        self._position += len(part)
        return part

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size_bytes)[whence], 0)
        return self._position

    def seekable(self) -> bool:
        return True


def _view(file: BinaryIO, budget_bytes: float = math.inf) -> Any:
    def read_at(size_bytes: int, offset: int) -> bytes:
        return os.pread(file.fileno(), size_bytes, offset)

    return _View(read_at, os.fstat(file.fileno()).st_size, budget_bytes)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise InputError("the archive is cut short: its compressed data ends early") from error
    except _DAMAGE as error:
        raise InputError(f"the archive is damaged or cut short ({error!s:.120})") from error


class _Xz:
    """Reads as lzma.LZMAFile does, which takes as much memory as a file asks for."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._stream = file, self._new_stream()

    def _new_stream(self) -> lzma.LZMADecompressor:
        return lzma.LZMADecompressor(lzma.FORMAT_XZ, _MAX_XZ_DICTIONARY_BYTES + (1 << 20))

    def read(self, size: int) -> bytes:
        parts = []
        while size:
            stored = b""
            if self._stream.eof:
                # Zeros and more streams may follow.
                stored = self._stream.unused_data.lstrip(b"\0")
                while not stored and (more := self._file.read(_INPUT_BYTES)):
                    stored = more.lstrip(b"\0")
                if not stored:
                    break
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (stored := self._file.read(_INPUT_BYTES)):
                raise EOFError
            try:
                parts.append(self._stream.decompress(stored, size))
            except lzma.LZMAError as error:
                if "limit" not in str(error):
                    raise
                most = f"{_MAX_XZ_DICTIONARY_BYTES >> 20} MiB"
                raise InputError(f"the archive's xz dictionary is over {most}: unpack it") from None
            size -= len(parts[-1])
        return b"".join(parts)


def _inflated(start: Callable[[], Read]) -> Inflated:
    return Inflated(lambda: _as_damage()(start()))


def _recording(
    kind: str, members: Mapping[PurePosixPath, Member], load: Callable[[Member], Fields]
) -> tuple[Fields, Member]:
    """The metadata of the one recording among the members, and the member with its samples."""
    # macOS adds a "._" twin of each file.
    metas = [p for p in members if p.suffix.lower() == META and not p.name.startswith("._")]
    if not metas and any(path.suffix == ".npy" for path in members):
        raise InputError(
            f"the input is a {kind} archive of NumPy, such as .npz: name one .npy file from it"
        )
    if not metas:
        raise InputError(
            f"the {kind} archive holds no {META} file: unpack it, and name its recording"
        )
    if len(metas) > 1:
        raise InputError(
            f"the archive holds {len(metas)} recordings: unpack it and name one, such as {metas[0]}"
        )
    meta = metas[0]
    metadata = load(members[meta])
    name = meta.parent / (_sigmf.dataset_name(metadata) or meta.stem + DATA)
    data = next((m for p, m in members.items() if str(p).lower() == str(name).lower()), None)
    if data is None:
        raise InputError(f"the samples are missing: the archive holds no {name}")
    return metadata, data


def _read_members(
    view: Any,
    read_at: ReadAt,
    end: Callable[[], int],
    most_bytes: int,
    make_source: Callable[[Layout], FileSource],
    file: BinaryIO,
    given: Overrides,
) -> Contents:
    try:
        with tarfile.open(fileobj=view, mode="r:") as archive:
            members = {PurePosixPath(each.name): each for each in archive if each.isfile()}
    except InputError:
        raise
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        raise InputError(
            f"not a whole tar archive ({error!s:.120}): unpack it, and name its recording"
        ) from error
    for each in members.values():
        if each.issparse():
            raise InputError(f"the archive stores {each.name} as a sparse file: unpack it first")
        if not 0 <= each.size <= end() - each.offset_data:
            raise InputError(f"not a whole tar archive: it ends within {each.name}")
    for path, each in members.items():
        if path.suffix.lower() == ".xml" and each.size <= _MAX_METADATA_BYTES:
            xml = read_at(each.size, each.offset_data)
            if _iq_tar.ROOT in xml:
                return contents_of(_iq_tar.read_header(xml, members), file, given, make_source)

    def load(meta: tarfile.TarInfo) -> Fields:
        return _sigmf.parse_metadata(
            partial(read_at, meta.size, meta.offset_data), meta.size, most_bytes
        )

    metadata, data = _recording("tar", members, load)
    return _sigmf.read_dataset(make_source, file, metadata, data.offset_data, data.size, given)


def _read_tar(file: BinaryIO, given: Overrides) -> Contents:
    size_bytes, read_at = os.fstat(file.fileno()).st_size, partial(os.pread, file.fileno())
    listing = _View(read_at, size_bytes, 2 * size_bytes)
    most_bytes = _sigmf.MAX_METADATA_BYTES
    return _read_members(listing, read_at, lambda: size_bytes, most_bytes, FileSource, file, given)


def _read_compressed_tar(file: BinaryIO, start: Callable[[], Read], given: Overrides) -> Contents:
    stream = _inflated(start)
    # Before the whole of some other file is decompressed in vain.
    try:
        tarfile.TarInfo.frombuf(stream.read_at(tarfile.BLOCKSIZE, 0), "utf-8", "replace")
    except tarfile.HeaderError:
        raise InputError(_NOT_SIGMF) from None
    # The size is known only at the end, which the list of files reaches in the same pass.
    listing = _View(stream.read_at, 1 << 62, _MAX_LISTING_BYTES)
    make_source = partial(CompressedSource, stream=stream)
    return _read_members(
        listing, stream.read_at, stream.size_bytes, _MAX_METADATA_BYTES, make_source, file, given
    )


def _read_zip(file: BinaryIO, given: Overrides) -> Contents:
    view = _view(file, _MAX_LISTING_BYTES)
    with _as_damage():
        archive = zipfile.ZipFile(view)
    view.budget_bytes = math.inf

    def whole(member: zipfile.ZipInfo) -> Inflated:
        if member.flag_bits & 1:
            raise InputError("the archive is encrypted: unpack it first")
        # zipfile puts no bound on what one call of the other methods gives.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"the archive is compressed by zip's method {member.compress_type}, "
                "not by Deflate: unpack it first"
            )
        stream = _inflated(lambda: archive.open(member).read)
        with _as_damage():
            if stream.size_bytes() != member.file_size:
                raise InputError(f"the archive is damaged: {member.filename} has a wrong size")
        return stream

    def load(meta: zipfile.ZipInfo) -> Fields:
        size = meta.file_size
        return _sigmf.parse_metadata(
            lambda: whole(meta).read_at(size, 0), size, _MAX_METADATA_BYTES
        )

    # Some of Windows' programs write their own separator.
    members = {PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.infolist()}
    metadata, data = _recording("zip", members, load)
    make_source = partial(CompressedSource, stream=whole(data))
    return _sigmf.read_dataset(make_source, file, metadata, 0, data.file_size, given)


def read_archive(file: BinaryIO, kind: Container | None, given: Overrides) -> Contents:
    """One that is compressed is read through once, as a check. With no `kind`, its name is all."""
    if kind is GZIP:
        return _read_compressed_tar(
            file, lambda: gzip.GzipFile(fileobj=_view(file), mode="rb").read, given
        )
    if kind is XZ:
        return _read_compressed_tar(file, lambda: _Xz(_view(file)).read, given)
    if kind is ZIP:
        return _read_zip(file, given)
    if kind is not TAR and _sigmf.ARCHIVE not in map(str.lower, PurePosixPath(file.name).suffixes):
        raise InputError(_NOT_SIGMF)
    return _read_tar(file, given)
