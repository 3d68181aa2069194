# SPDX-License-Identifier: GPL-3.0-or-later
"""What every package may use: errors, quantities, checks of options, and output files."""

from .block_logs import making_blocks, relay_log
from .channels import unseen_channels, warn_of_channels
from .checks import (
    Check,
    Pairs,
    channel_list,
    checked,
    frequency,
    frequency_range,
    number,
    pairs,
    whole,
    within,
)
from .errors import InputError, OptionError, Spelling, describe, option, options_spelled, printable
from .events import NOISE, SPUR, event_fields, is_kind, is_spur, sample_warnings, shown_events
from .levels import EXCURSION_DB, Band, Levels, in_unit, is_db, to_db
from .optional import figure_module
from .outputs import check_outputs, inherited_descriptor, is_stream, replacing
from .quantities import (
    EPOCH,
    MAX_HZ,
    MAX_TIME_S,
    MIN_RATE_HZ,
    format_hz,
    format_second,
    format_seconds,
    format_si,
    format_time,
    parse_bytes,
    parse_hz,
    parse_seconds,
    parse_time,
    si_prefix,
    time_unit,
)
from .threads import thread_count, threads_limited
