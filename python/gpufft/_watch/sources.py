# SPDX-License-Identifier: GPL-3.0-or-later
"""The source block for each kind of input, and the frame and the row that suit it."""

from __future__ import annotations

import logging
import os
import stat
from dataclasses import dataclass, field, replace
from typing import Any

from .. import _blocks
from .._base import OptionError, checked, option
from .._recording_source import recording_source
from ..analysis import Options, make_plan, plan_sweep, suit_signals, suit_stream
from ..io import (
    INPUT_CHECKS,
    STANDARD_INPUT,
    Capture,
    Overrides,
    open_recording,
    radio_input,
    refuse_their_options,
    udp_input,
)
from .settings import Settings

log = logging.getLogger(__name__)

# A sensor that is told its rate starts before any packet has come. Floats then hold whatever is
# sent, but above this rate they cost too much, and nobody sends them.
_MOST_FLOAT_RATE_HZ = 25e6


@dataclass
class Source:
    block: Any
    rate_hz: float
    options: Options
    """With a size and an average."""
    center_hz: float = 0.0
    """For a block that may not tag it."""
    sweep: radio_input.Sweep | None = None
    samples: int | None = None
    """How many a file will give."""
    first: Capture | None = None
    """Of a file or a pipe."""
    counters: dict[str, Any] = field(default_factory=dict)
    """Methods that count trouble, by what they count."""


def _open_radio(settings: Settings, given: Overrides) -> Source:
    wanted, options = settings.sweep, settings.options
    if given.time is not None:
        raise OptionError(f"a radio's samples are dated as they come: omit {option('time')}")
    if given.center_freq is None and not wanted:
        raise OptionError(
            f"a radio needs {option('center_freq', '100M')}, or {option('range', '88M:108M')}"
        )

    def make(**tuning: Any) -> _blocks.radio_source:
        return _blocks.radio_source(
            settings.input.removeprefix(radio_input.SCHEME),
            given.sample_rate or 0,
            format=given.format.name if given.format else None,
            channel=given.channel or 0,
            device=options.device,
            **radio_input.tuning_keywords(given),
            **tuning | ({} if given.settle is None else {"settle_s": given.settle}),
        )

    radio, sweep = make(center_freq=wanted.middle_hz if wanted else given.center_freq), None
    if wanted:
        # The dwell is whole frames, at the rate that the radio really takes.
        sweep, fft_size, average = plan_sweep(
            radio.sample_rate(), radio.bandwidth(), wanted, options
        )
        options = replace(options, fft_size=fft_size, average=average)
        radio = make(
            sweep=wanted.range, dwell_s=sweep.dwell_s, usable=sweep.usable, sweeps=sweep.sweeps
        )
    rate_hz = radio.sample_rate()
    counters = {"overflow(s) of the radio": radio.overflows}
    return Source(radio, rate_hz, suit_stream(options, rate_hz), sweep=sweep, counters=counters)


def _open_packets(settings: Settings, given: Overrides) -> Source:
    if given.time is not None:
        raise OptionError(f"packets are dated as they come: omit {option('time')}")
    host, port, stored, said, more = udp_input.parse_address(settings.input, given)
    if not port:
        raise OptionError(f"{settings.input}: a sensor needs a port that its sender can know")
    format = stored.name
    if more["protocol"] == "vita49" and not given.sample_rate:
        format = "auto"
    elif more["protocol"] == "vita49" and (
        said["bits"] > 16 or said["sample_rate"] <= _MOST_FLOAT_RATE_HZ
    ):
        format = "cf32"
    source = _blocks.packet_source(
        host,
        port,
        format=format,
        stream_ids=more.pop("stream_id", None),
        device=settings.options.device,
        **said,
        **more,
    )
    log.info("receiving on %s, port %d", host, port)
    # Only the sender knows its rate, and every block must. Each call sleeps for a moment.
    while not (given.sample_rate or source.await_stream(0)):
        pass
    rate_hz = given.sample_rate or source.sample_rate()
    if not rate_hz:
        raise udp_input.no_rate()
    counters = {
        "lost packet(s)": source.lost_packets,
        "packet(s) that could not be read": source.malformed_packets,
    }
    options = suit_stream(settings.options, rate_hz)
    center_hz = source.center_freq() or said["center_freq"]
    return Source(source, rate_hz, options, center_hz, counters=counters)


def _is_pipe(path: str) -> bool:
    return path == STANDARD_INPUT or (
        os.path.exists(path) and not stat.S_ISREG(os.stat(path).st_mode) and not os.path.isdir(path)
    )


def _open_recording(settings: Settings) -> Source:
    options, samples = settings.options, None
    if not _is_pipe(settings.input):
        with open_recording(settings.input, **settings.described) as recording:
            plan = make_plan(recording, suit_signals(recording, options))
        options = replace(plan.options, fft_size=plan.fft_size, average=plan.average)
        samples = plan.samples
        if samples and plan.captures[0].time is None:
            mend = option("time")
            log.info("the recording's time is not known, so it is stored from now: give %s", mend)
    given = {key: value for key, value in settings.described.items() if value is not None}
    source = recording_source(settings.input, device=options.device, **given)
    rate_hz = source.sample_rate()
    options = suit_stream(options, rate_hz)
    return Source(source, rate_hz, options, samples=samples, first=source._first_capture)


def is_radio(settings: Settings) -> bool:
    return settings.input.startswith(radio_input.SCHEME)


def open_source(settings: Settings) -> Source:
    given = Overrides(**checked(INPUT_CHECKS, **settings.described))
    if is_radio(settings):
        refuse_their_options(given)
        with radio_input.refusals_as_options():
            return _open_radio(settings, given)
    radio_input.refuse_its_options(given)
    if settings.input.startswith(udp_input.SCHEME):
        with radio_input.refusals_as_options():
            return _open_packets(settings, given)
    return _open_recording(settings)
