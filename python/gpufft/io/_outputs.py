# SPDX-License-Identifier: GPL-3.0-or-later
"""Where output files go: never over an input, and whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from ._errors import CommandError, UsageError
from ._recording import Recording


def check_outputs(paths: dict[str, Path], recording: Recording) -> None:
    """Refuses now what would otherwise fail after the long work. Keys are flags."""
    inputs = [os.fstat(descriptor) for descriptor in recording.descriptors]
    for flag, path in paths.items():
        if path.exists() and any(os.path.samestat(path.stat(), each) for each in inputs):
            raise UsageError(f"{flag} {path} would overwrite the input: give another name")
        if path.is_dir():
            raise UsageError(f"{flag} {path} is a folder: give a file's name")
        folder = path.resolve().parent
        if not path.exists() and not folder.is_dir():
            raise CommandError(f"{flag} {path}: there is no folder {folder}")
        needed = [path] if _is_special(path) else [folder, path]
        if any(each.exists() and not os.access(each, os.W_OK) for each in needed):
            raise CommandError(f"{flag} {path}: permission denied")
    for (flag, path), (other_flag, other) in combinations(paths.items(), 2):
        if path.resolve() == other.resolve() and not _is_special(path):
            raise UsageError(f"{flag} and {other_flag} name the same file")


def _is_special(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A failure leaves the file that was there before."""
    if _is_special(path):
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".gpufft-{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
