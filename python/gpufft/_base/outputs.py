# SPDX-License-Identifier: GPL-3.0-or-later
"""Where output files go: never over an input, and whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from .errors import OptionError, option


def check_outputs(paths: dict[str, Path], inputs: Sequence[os.stat_result]) -> None:
    """Refuses now what would otherwise fail after the long work. Keys are keywords."""
    for keyword, path in paths.items():
        output = option(keyword, path)
        if path.exists() and any(os.path.samestat(path.stat(), each) for each in inputs):
            raise OptionError(f"{output} would overwrite the input: give another name")
        if path.is_dir():
            raise OptionError(f"{output} is a folder: give a file's name")
        if inherited_descriptor(path) is not None:
            continue
        folder = path.resolve().parent
        if not path.exists() and not folder.is_dir():
            raise FileNotFoundError(f"{output}: there is no folder {folder}")
        needed = [path] if is_stream(path) else [folder, path]
        if any(each.exists() and not os.access(each, os.W_OK) for each in needed):
            raise PermissionError(f"{output}: permission denied")
    for (keyword, path), (other_keyword, other) in combinations(paths.items(), 2):
        if path.resolve() == other.resolve() and (path.is_file() or not path.exists()):
            raise OptionError(f"{option(keyword)} and {option(other_keyword)} name the same file")


def inherited_descriptor(path: Path) -> int | None:
    """The descriptor that a path such as /dev/stdout stands for, as in lib/io/file.c."""
    named = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", str(path))
    for descriptor in [int(named[1])] if named else [1, 2]:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)) and not path.samefile(
                os.devnull
            ):
                return descriptor
    return None


def is_stream(path: Path) -> bool:
    """Whether writing goes on from where it is, and replaces nothing."""
    return inherited_descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A failure leaves the file that was there before."""
    if is_stream(path):
        descriptor = inherited_descriptor(path)
        with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".gpufft-{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            # Otherwise a power cut could leave the name on a file that was never written.
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
