# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens an input of any format, and settles its rate, centres and times."""

from __future__ import annotations

import errno
import fcntl
import logging
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from . import _sigmf, _wav
from ._errors import CommandError, UsageError
from ._file_names import NameFacts, read_name
from ._quantities import MAX_HZ, MIN_RATE_HZ, format_si
from ._recording import Capture, Contents, Overrides, Recording
from ._sigmf import ARCHIVE, DATA, META, beside
from ._sources import Extents, FileSource, Pipe

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
_COMPRESSED = {".gz", ".xz", ".bz2", ".zst", ".zip", ".7z", ".tgz"}


def _read_stored(file: BinaryIO, flags: Overrides, named: NameFacts) -> Contents:
    """A WAV file, a raw file or a pipe."""
    descriptor = file.fileno()
    status = os.fstat(descriptor)
    regular = stat.S_ISREG(status.st_mode)
    if regular and _wav.is_wav(descriptor):
        return _wav.read_wav(file, flags)
    if file.isatty():
        raise UsageError("the input is a terminal: name a file, or pipe samples in")
    if regular and not status.st_size:
        raise CommandError("the input is empty")
    if not flags.format and str(file.name).lower().endswith(".wav"):
        raise CommandError("the file has no WAV header; if it holds raw samples, give --format")
    stored = flags.format or named.format
    if stored is None:
        raise UsageError(
            "the sample format is not known: give --format, such as cu8 (rtl_sdr), "
            "cs8 (hackrf_transfer), cs16 or cf32 (GNU Radio)"
            + ("" if flags.rate or named.rate_hz else ", and --rate")
        )
    if not flags.format and not stored.is_complex:
        log.info("reading real samples, by the extension; for IQ give --format c%s", stored.name)
    flags.choose_channel(1)
    sigmf = {"global": {"core:datatype": stored.sigmf_name}}
    if not regular:
        # A larger pipe rides out our start-up and our pauses, where a radio would drop samples.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)
        return Contents(Pipe(descriptor, stored), f"raw {stored.name}", sigmf=sigmf)
    extents = Extents(descriptor)
    extents.append(file.tell(), status.st_size - file.tell())
    return Contents(FileSource(extents, stored), f"raw {stored.name}", sigmf=sigmf)


def _find(path: Path) -> Path:
    """The file itself, or the SigMF recording whose stem this is."""
    if path.exists() and not path.is_dir():
        return path
    # Completion in a shell stops at the part that the two names of a pair share.
    stem = Path(str(path).removesuffix(".sigmf-").removesuffix("."))
    found = beside(stem, META) or beside(stem, ARCHIVE) or beside(path / path.name, META)
    if found is None:
        code = errno.EISDIR if path.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), str(path))
    return found


def _read_file(
    path: Path, flags: Overrides, named: NameFacts, open_input: Callable[[Path], BinaryIO]
) -> Contents:
    extension = path.suffix.lower()
    if extension in _COMPRESSED:
        raise CommandError("the input is compressed: unpack it, or pipe its raw samples in")
    if extension == ".sigmf-collection":
        raise CommandError(f"this is a collection: name the {META} file of one of its recordings")
    if extension == ARCHIVE:
        return _sigmf.read_archive(open_input(path), flags)
    if extension == META:
        return _sigmf.read_pair(path, flags, open_input)
    meta = beside(path.with_suffix(""), META)
    if meta and (extension == DATA or _sigmf.describes(meta, path)):
        return _sigmf.read_pair(meta, flags, open_input)
    if extension == DATA and not flags.format:
        raise CommandError(f"{path.with_suffix(META)} is missing: or give --format and --rate")
    return _read_stored(open_input(path), flags, named)


def _settle_rate(contents: Contents, flags: Overrides, named: NameFacts) -> float:
    if rate_hz := flags.rate or contents.sample_rate_hz:
        return rate_hz
    if named.rate_hz is None or not MIN_RATE_HZ <= named.rate_hz <= MAX_HZ:
        raise UsageError("the sample rate is not known: give --rate, such as --rate 2.4M")
    log.info("the file's name gives the rate, %s", format_si(named.rate_hz, "S/s", 10))
    return named.rate_hz


def _settle_centers(captures: list[Capture], flags: Overrides, named: NameFacts) -> None:
    known = [each.center_hz for each in captures if each.center_hz is not None]
    if known:
        center_hz = known[0]
    elif flags.center is not None:
        center_hz = flags.center
    elif named.center_hz is not None and named.center_hz <= MAX_HZ:
        center_hz = named.center_hz
        log.info("the file's name gives the centre, %s", format_si(center_hz, "Hz", 12))
    else:
        return
    if known and len(known) < len(captures):
        log.warning("a capture has no core:frequency; taking that of its neighbour")
    if flags.center is not None and len(set(known)) > 1:
        log.info("--center moves the first capture; the others keep their distance from it")
    first_hz = center_hz
    for capture in captures:
        center_hz = center_hz if capture.center_hz is None else capture.center_hz
        capture.center_hz = (
            center_hz if flags.center is None else flags.center + (center_hz - first_hz)
        )


def _settle_times(
    captures: list[Capture], rate_hz: float, flags: Overrides, named: NameFacts
) -> None:
    """A capture without a time follows on from the one before."""
    first = captures[0]
    if flags.time is not None and first.time_s is not None:
        shift_s = flags.time - first.time_s
        for capture in captures:
            capture.time_s = None if capture.time_s is None else max(0.0, capture.time_s + shift_s)
    elif first.time_s is None:
        first.time_s = named.time_s if flags.time is None else flags.time
    for before, capture in zip(captures, captures[1:]):
        if capture.time_s is None and before.time_s is not None:
            elapsed = capture.sample_start - before.sample_start + capture.lost_samples
            capture.time_s = before.time_s + elapsed / rate_hz


@contextmanager
def open_recording(name: str, flags: Overrides) -> Iterator[Recording]:
    with ExitStack() as files:
        descriptors: list[int] = []

        def open_input(path: Path | int) -> BinaryIO:
            file = files.enter_context(open(path, "rb", buffering=0, closefd=path != 0))
            descriptors.append(file.fileno())
            return file

        path = None if name == STANDARD_INPUT else _find(Path(name))
        named = read_name(path.name) if path else NameFacts()
        if path:
            contents = _read_file(path, flags, named, open_input)
        else:
            contents = _read_stored(open_input(0), flags, named)
        if not isinstance(contents.source, Pipe) and not contents.source.samples:
            raise CommandError("the input is empty: it holds no samples")
        rate_hz = _settle_rate(contents, flags, named)
        _settle_centers(contents.captures, flags, named)
        _settle_times(contents.captures, rate_hz, flags, named)
        yield Recording(path, contents, rate_hz, descriptors)
