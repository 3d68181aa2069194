# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one list of events from those of a recording's parts, which overlap at each cut.

Two parts have learned their floors from different rows, so they may place one burst a row apart.
Near a cut, events are therefore paired by their overlap, and not shared out by their starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import NOISE, is_kind
from .cutting import NEAR_ROWS, Cutting

Events = NDArray[Any]
"""Records of the store's EVENT."""

# Of the time that two events take together, the share that both must have to be one.
_LEAST_SHARED = 0.2
_SLACK_ROWS = 2
# A burst among a part's first rows leaves a faint trace in its floor, which fades in time.
_TRACE_SNR_DB = 6
_TRACE_FLOOR_TIMES = 3


def _end(events: Any) -> Any:
    return events["sample_start"] + events["sample_count"]


def _shared(one: tuple[Any, Any], others: tuple[Any, Any]) -> Any:
    """Of intervals. It is negative for those that lie apart."""
    both = np.minimum(one[1], others[1]) - np.maximum(one[0], others[0])
    either = np.maximum(one[1], others[1]) - np.minimum(one[0], others[0])
    return both / np.maximum(either, 1e-30)


def _band(events: Any) -> tuple[Any, Any]:
    return events["freq_lower_hz"], events["freq_upper_hz"]


def _pairs(before: Events, after: Events, first: int, end: int) -> dict[int, int]:
    """Indices into the two, by how alike they are between these samples. The likest go first."""
    spans = after["sample_start"].clip(first, end), _end(after).clip(first, end)
    ranked = []
    for index, event in enumerate(before):
        span = max(event["sample_start"], first), min(_end(event), end)
        in_time, in_band = _shared(span, spans), _shared(_band(event), _band(after))
        # A rise of the noise lies under every signal, and is none of them.
        matches = is_kind(after, NOISE) == is_kind(event, NOISE)
        alike = np.flatnonzero(matches & (in_time >= _LEAST_SHARED) & (in_band > 0))
        ranked += [(-in_time[other] * in_band[other], index, int(other)) for other in alike]
    pairs: dict[int, int] = {}
    taken = set()
    for _, index, other in sorted(ranked):
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    return pairs


def _is_piece(event: Any, unfinished: Events) -> bool:
    """Whether it is one of those into which max_duration has cut a signal."""
    meeting = unfinished[_end(unfinished) == event["sample_start"]]
    return bool(event["unfinished"] or np.any(_shared(_band(event), _band(meeting)) > 0))


class Seams:
    """Takes the events of each part in turn, and gives those that no later part can change."""

    def __init__(self, cutting: Cutting) -> None:
        self._cutting = cutting
        self._index = -1
        self._held: Events | None = None

    def add(self, events: Events) -> Events:
        self._index += 1
        done = events[:0]
        if self._held is not None:
            done, events = self._sew(self._held, events)
        self._held = events
        return np.r_[done, events] if self._index == len(self._cutting.parts) - 1 else done

    def _sew(self, before: Events, after: Events) -> tuple[Events, Events]:
        """Those that are done, and those to hold."""
        cut, reach = self._cutting.parts[self._index].first, NEAR_ROWS * self._cutting.row_samples

        def near(events: Events) -> Events:
            found: Events = events[
                (_end(events) > cut - reach) & (events["sample_start"] < cut + reach)
            ]
            return found

        unfinished = [each[each["unfinished"] != 0] for each in (before, after)]
        sewn = np.array(list(self._across(near(before), near(after), unfinished)), before.dtype)
        later = after[after["sample_start"] >= cut + reach]
        return before[_end(before) <= cut - reach], np.r_[sewn, later]

    def _across(self, before: Events, after: Events, unfinished: list[Events]) -> Iterator[Any]:
        cut, seen_end = self._cutting.parts[self._index - 1][2:]
        longest = (self._cutting.options.max_duration or np.inf) * self._cutting.rate_hz
        pairs = _pairs(before, after, self._cutting.parts[self._index].read_first, seen_end)
        # The two parts cut a long signal at different times, so their pieces meet at the cut.
        pieces = [_is_piece(each, unfinished[1]) for each in after]
        for index, event in enumerate(before):
            other = pairs.get(index)
            is_piece = _is_piece(event, unfinished[0])
            if other is not None:
                length = _end(after[other]) - event["sample_start"]
                is_piece = pieces[other] = is_piece or pieces[other] or length > longest
                if not is_piece:
                    yield self._joined(event, after[other])
                    continue
            if event["sample_start"] < cut:
                yield self._up_to(event, cut) if is_piece else event
        paired = set(pairs.values())
        for other, event in enumerate(after):
            if other in paired and not pieces[other]:
                continue
            if event["sample_start"] >= cut:
                yield event
            elif _end(event) > (cut if pieces[other] else self._doubted_until(event)):
                yield self._spanning(event, cut, _end(event))

    def _doubted_until(self, event: Any) -> float:
        """For one that began before the cut, though the earlier part did not find it."""
        cutting = self._cutting
        earlier = cutting.parts[self._index - 1]
        trace = _TRACE_FLOOR_TIMES * cutting.options.for_rows("floor_time") * cutting.rate_hz
        return earlier.read_end + (trace if event["snr_db"] < _TRACE_SNR_DB else 0)

    def _spanning(self, event: Any, first: int, end: int) -> Any:
        event, rate_hz = event.copy(), self._cutting.rate_hz
        event["time"] += (first - event["sample_start"]) / rate_hz
        event["sample_start"], event["sample_count"] = first, end - first
        event["duration_s"] = (end - first) / rate_hz
        return event

    def _up_to(self, event: Any, cut: int) -> Any:
        piece = self._spanning(event, event["sample_start"], min(_end(event), cut))
        piece["unfinished"] |= _end(event) > cut
        return piece

    def _joined(self, early: Any, late: Any) -> Any:
        """A part that saw all of it has measured it as the whole recording would."""
        earlier, later = self._cutting.parts[self._index - 1 : self._index + 1]
        slack = _SLACK_ROWS * self._cutting.row_samples
        if _end(late) <= min(_end(early) + slack, earlier.read_end - slack):
            return early
        if early["sample_start"] >= max(late["sample_start"] - slack, later.read_first + slack):
            return late
        event = self._spanning(early, early["sample_start"], max(_end(early), _end(late)))
        for name in ("peak_freq_hz", "center_hz", "level", "snr_db"):
            event[name] = (late if late["level"] > early["level"] else early)[name]
        event["kind"] = (late if late["sample_count"] > early["sample_count"] else early)["kind"]
        event["overloaded"] |= late["overloaded"]
        event["freq_lower_hz"] = min(early["freq_lower_hz"], late["freq_lower_hz"])
        for name in ("freq_upper_hz", "occupied_bandwidth_hz"):
            event[name] = max(early[name], late[name])
        share = np.clip((later.first - event["sample_start"]) / event["sample_count"], 0, 1)
        power = share * 10 ** (early["power"] / 10) + (1 - share) * 10 ** (late["power"] / 10)
        event["power"] = 10 * np.log10(power)
        return event
