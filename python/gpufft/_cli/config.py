# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a TOML file as the flags that its keys name."""

from __future__ import annotations

import argparse
import difflib
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from .._base import OptionError

_MAX_BYTES = 1 << 24
_PATHS = ("store", "out", "token-file", "tls-cert", "tls-key")
_PAIRS = ("range",)


def _load(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    with path.open("rb") as file:
        text = file.read(_MAX_BYTES + 1)
    if len(text) > _MAX_BYTES:
        raise OptionError(f"{path}: a file of settings may have at most {_MAX_BYTES >> 20} MiB")
    try:
        settings: dict[str, Any] = tomllib.loads(text.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise OptionError(f"{path} is not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise OptionError(
            f'{path} is not TOML: {error}. A value with a unit needs quotes, as in rate = "2.4M"'
        ) from None
    return settings


def _as_text(key: str, value: Any) -> str:
    if isinstance(value, (bool, dict)):
        kind = "table" if isinstance(value, dict) else "truth value"
        raise OptionError(f"{key} cannot be a {kind}")
    if not isinstance(value, list):
        return str(value)
    if key == "alarm":
        return shlex.join(_as_text(key, each) for each in value)
    parts = (_as_text(_PAIRS[0], each) for each in value)
    return (":" if key in _PAIRS else ",").join(parts)


def read_config(path: Path, parser: argparse.ArgumentParser) -> tuple[list[str], str | None]:
    """Its flags, and its input. A path counts from the file's own folder."""
    known = {flag[2:] for action in parser._actions for flag in action.option_strings}
    known = known - {"config", "help", ""} | {"input"}
    texts = {}
    for written, value in _load(path).items():
        key = written.replace("_", "-")
        try:
            if key == "gain" and isinstance(value, dict):
                value = [f"{name}={db}" for name, db in value.items()]
            if isinstance(value, dict):
                raise OptionError(f"it takes no tables: leave out [{written}]")
            if key not in known:
                hints = [f": is it {each}?" for each in difflib.get_close_matches(key, known, 1)]
                raise OptionError(f"there is no setting {written}{''.join(hints)}")
            if key in texts:
                raise OptionError(f"{key} is given twice")
            texts[key] = _as_text(key, value)
        except OptionError as error:
            raise OptionError(f"{path}: {error}") from None
    name = texts.get("input", "-")
    is_file = name != "-" and not name.startswith(("soapy:", "udp://"))
    for key in texts.keys() & {*_PATHS, *["input"] * is_file}:
        texts[key] = os.path.join(path.parent, os.path.expanduser(texts[key]))
    source = texts.pop("input", None)
    # An empty list is the same as none.
    flags = [f"--{key}={text}" for key, text in texts.items() if text]
    try:
        parser.parse_args(flags)
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from None
    return flags, source
