# SPDX-License-Identifier: GPL-3.0-or-later
"""What goes wrong, and how a message names the option that mends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class InputError(ValueError):
    """The input cannot be used as it is."""


class OptionError(ValueError):
    """The call is at fault, and the message names the option that mends it."""


Spelling = Callable[[str, str], str]


def _as_keyword(keyword: str, value: str) -> str:
    return f"`{keyword}={value!r}`" if value else f"`{keyword}`"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def option(keyword: str, value: object = "") -> str:
    """An option, with a value if one is given, as the caller would write it."""
    return _spelling.get()(keyword, str(value))


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """For a caller whose options are not keywords."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def printable(text: str) -> str:
    """Escapes what would break a line or steer a terminal. A file's name can hold anything."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    if isinstance(error, MemoryError):
        return f"out of memory: {error}"
    return str(error)
