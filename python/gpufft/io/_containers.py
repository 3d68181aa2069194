# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells from a file's first bytes what kind of container it is. Raw samples are none."""

from __future__ import annotations

import ctypes
import os
import re
import select
import zlib
from typing import NamedTuple

from .._base import InputError

HEAD_BYTES = 4096
_PIPE_HEAD_BYTES = 1 << 16
_PIPE_WAIT_S = 0.1
_SPLICE_F_NONBLOCK = 2

_UNPACK = "unpack it, or pipe its raw samples in"
_EXPORT = "save its samples with numpy.save(), or as a raw file"
_DECODE = "convert it to WAV"


class Container(NamedTuple):
    name: str
    signature: bytes
    """A regular expression."""
    advice: str = "name its file, since a pipe takes only raw samples"

    def refusal(self) -> InputError:
        return InputError(f"the input is {self.name}: {self.advice}")


WAV = Container("a WAV file", rb"(RIFF|RIFX|RF64).{4}WAVE")
CAPTURE = Container(
    "a packet capture",
    rb"\xa1\xb2(\xc3\xd4|<M)|(\xd4\xc3|M<)\xb2\xa1|\n\r\r\n.{4}(\x1a\x2b<M|M<\x2b\x1a)",
)
NPY = Container("a NumPy .npy file", rb"\x93NUMPY")
WV = Container("a Rohde & Schwarz .wv file", rb"\{TYPE: ?[A-Z0-9-]*WV")
ZIQ = Container("a SatDump .ziq file", rb"ZIQ_")
TAR = Container("a tar archive", rb".{257}ustar")
GZIP = Container("compressed with gzip", rb"\x1f\x8b\x08")
XZ = Container("compressed with xz", rb"\xfd7zXZ\0")
ZIP = Container("a zip archive", rb"PK\x03\x04")
# These two have no signature, so their readers recognise them.
BARE_PACKETS = Container("VITA 49 packets", b"")
SDRIQ = Container("an SDRangel .sdriq file", b"")
ARCHIVES = (TAR, GZIP, XZ, ZIP)

_CONTAINERS = (
    *(WAV, CAPTURE, NPY, WV, ZIQ, *ARCHIVES),
    Container("a MIDAS Blue file", rb"BLUE(IEEE|EEEI)"),
    Container("a MATLAB .mat file", rb"MATLAB \d\.\d MAT-file", _EXPORT),
    # Version 4 starts with a matrix: its type, rows, columns, whether it is complex, and its name.
    Container(
        "a MATLAB .mat file",
        rb"[\0\x01\x0a\x14\x1e\x28\x32\x33]\0{3}.{8}[\0\x01]\0{3}[\x02-\x40]\0{3}[A-Za-z]\w{0,62}\0"
        rb"(?!\0{2}.\0{3}.\0{3}.\0{3})",
        _EXPORT,
    ),
    Container("an HDF5 file", rb"(|.{512}|.{1024}|.{2048})\x89HDF\r\n\x1a\n", _EXPORT),
    Container("a file of Octave", rb"Octave-1-[LB]|# Created by Octave", _EXPORT),
    Container("a TDMS file of LabVIEW", rb"TDSm", _EXPORT),
    Container("a Tektronix .siq file", rb"RSASIQHT", _EXPORT),
    Container("a FITS file", rb"SIMPLE  =", _EXPORT),
    Container("VITA 49 in VRL frames", rb"VRLP", "take its packets out of their frames"),
    Container("a SatDump .ziq2 file", rb"ZIQ2", "convert it to cs16 with SatDump"),
    Container("a FLAC file", rb"fLaC", _DECODE),
    Container("an Ogg file", rb"OggS\0", _DECODE),
    Container("an AIFF file", rb"FORM.{4}AIF[FC]", _DECODE),
    Container("a Wave64 file", rb"riff\x2e\x91\xcf\x11", _DECODE),
    Container("a BW64 file", rb"BW64.{4}WAVE", _DECODE),
    Container("a CAF file", rb"caff\0\x01", _DECODE),
    Container("a Sun audio file", rb"\.snd\0", _DECODE),
    Container("compressed with bzip2", rb"BZh[1-9]1AY&SY", _UNPACK),
    Container("compressed with Zstandard", rb"\x28\xb5\x2f\xfd", _UNPACK),
    Container("compressed with LZ4", rb"\x04\x22\x4d\x18", _UNPACK),
    Container("compressed with 7-Zip", rb"7z\xbc\xaf\x27\x1c", _UNPACK),
    Container("compressed with RAR", rb"Rar!\x1a\x07", _UNPACK),
    Container("XML, or starts with it", rb"(\xef\xbb\xbf)?<\?xml |<DataFile ", _EXPORT),
    Container("an SQLite database", rb"SQLite format 3\0", "it holds no samples"),
    Container(
        "text with numbers, such as CSV",
        rb"(\xef\xbb\xbf)?([\t\r -~]{0,200}\n){0,40}([-+\d.,;eEij()\t\r ]{1,200}\n){16}",
        _EXPORT,
    ),
)


def _inflates(head: bytes) -> bool:
    """One file of noise in 16 million starts as gzip does."""
    try:
        zlib.decompressobj(31).decompress(head, 1)
    except zlib.error:
        return False
    return True


def recognise(head: bytes) -> Container | None:
    found = next((each for each in _CONTAINERS if re.match(each.signature, head, re.DOTALL)), None)
    return None if found is GZIP and not _inflates(head) else found


def peek_at_pipe(descriptor: int) -> bytes:
    """Its first bytes, which stay in it. A source that is still silent is taken to be live."""
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    waiting.poll(1000 * _PIPE_WAIT_S)
    reading, writing = os.pipe()
    try:
        size = ctypes.c_size_t(_PIPE_HEAD_BYTES)
        copied = ctypes.CDLL(None).tee(descriptor, writing, size, _SPLICE_F_NONBLOCK)
        return os.read(reading, copied) if copied > 0 else b""
    finally:
        os.close(reading)
        os.close(writing)
