# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens a command's input."""

from __future__ import annotations

from dataclasses import replace

from .._base import OptionError, option
from ..io import RADIO_SCHEME, Overrides, Radio, Recording, open_described
from .options import Options
from .sweep import SweepOptions, start_sweep


def open_input(
    name: str, given: Overrides, options: Options, sweep: SweepOptions | None, waits: bool = True
) -> tuple[Recording, Options]:
    """With the options as a sweep settles them. It `waits` for a sender's first packets."""
    if not sweep:
        return open_described(name, given, waits), options
    if not name.startswith(RADIO_SCHEME):
        raise OptionError(
            f"a sweep needs a radio, such as {RADIO_SCHEME}driver=rtlsdr; "
            "gpufft spectrum reads a recorded one"
        )
    if given.center_freq is not None:
        raise OptionError(f"{option('range')} says where to tune: omit {option('center_freq')}")
    recording = open_described(name, replace(given, center_freq=sweep.middle_hz))
    recording.captures[0].center_freq = sweep.middle_hz
    radio = recording._source
    assert isinstance(radio, Radio)
    try:
        return recording, start_sweep(radio, sweep, options)
    except BaseException:
        recording.close()
        raise
