# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks whose log goes to Python's, and whose fault becomes an exception."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._blocks import _block, _control
from .errors import InputError, OptionError

log = logging.getLogger(__name__)


@contextmanager
def making_blocks() -> Iterator[None]:
    """Those that are made within keep their logs, and what they refuse is a wrong option."""
    _control.keep_logs(True)
    try:
        yield
    except (InputError, OptionError):
        raise
    except ValueError as error:
        raise OptionError(str(error)) from error
    finally:
        _control.keep_logs(False)


def relay_log(block: _block, is_heard: bool = True) -> Exception | None:
    """Logs what the block has said since the last call, and gives the fault that has ended it."""
    lines, fault, is_of_file = _control.take_log(block)
    for is_warning, text in lines if is_heard else ():
        log.log(logging.WARNING if is_warning else logging.INFO, "%s", os.fsdecode(text))
    return (OSError if is_of_file else RuntimeError)(os.fsdecode(fault)) if fault else None
