# SPDX-License-Identifier: GPL-3.0-or-later
"""What befalls a file or a folder while it is written. Each gives where it went, or None."""

import resource
import shutil
from contextlib import contextmanager


def renamed(path):
    return path.rename(path.with_name(f"old-{path.name}"))


def rotated(path):
    """As logrotate does by default."""
    moved = renamed(path)
    path.mkdir() if moved.is_dir() else path.touch()
    return moved


def removed(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def parent_renamed(path):
    return renamed(path.parent) / path.name


def parent_removed(path):
    removed(path.parent)


MISHAPS = [renamed, rotated, removed, parent_renamed, parent_removed]


@contextmanager
def files_limited_to(size_bytes):
    """As on a full disk, a write past this size fails, in all of the process."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
