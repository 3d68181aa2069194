# SPDX-License-Identifier: GPL-3.0-or-later
"""The failures that the command reports in one line."""


class CommandError(Exception):
    """The input or the machine is at fault."""

    status = 1


class UsageError(CommandError):
    """The call is at fault, and the message names the flag that mends it."""

    status = 2


def printable(text: str) -> str:
    """Escapes what would break a line or steer a terminal. A file's name can hold anything."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
