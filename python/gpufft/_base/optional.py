# SPDX-License-Identifier: GPL-3.0-or-later
"""Modules that need a library which the rest does not, and so load only when they are used."""

from importlib import import_module
from types import ModuleType


def figure_module(wanted_for: str, name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"{wanted_for} needs python3-matplotlib ({error})") from error
