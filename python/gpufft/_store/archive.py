# SPDX-License-Identifier: GPL-3.0-or-later
"""The recordings of a surveyed store: what each is called, and which may be shown together."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._base import InputError, printable
from .reader import Store, is_surveyed, open_store
from .runs import Run


def stands_apart(run: Run) -> bool:
    """With no centre or no date, its place among the others would be made up."""
    return is_surveyed(run) and run.settings.get("apart", run.settings["dated_by"] == "file")


class Archive:
    """A store that no survey has written has no recordings, and costs one query."""

    def __init__(self, store: Store) -> None:
        self._path = store.path
        runs = store.runs()[::-1] if store._has_recordings() else []
        self.recordings = {each.id: each for each in runs if is_surveyed(each)}
        counts = Counter(each.name for each in self.recordings.values())
        self.names = {
            key: run.name if counts[run.name] == 1 else printable(str(run.settings.get("path")))
            for key, run in self.recordings.items()
        }
        """By run: its file's name, or its path where that name is not its own."""
        self.apart = sorted(
            (each.id for each in runs if stands_apart(each)), key=self.names.__getitem__
        )
        self.together = [each.id for each in runs if not stands_apart(each)]

    def find(self, name: str) -> int:
        """The run of a recording, from its file's name or its path."""
        file = Path(name)
        path = os.fspath(file.parent.resolve() / file.name)
        runs = self.recordings.values()
        found = [each for each in runs if each.settings.get("path") == path] or [
            each for each in runs if printable(name) in (each.name, Path(each.name).stem)
        ]
        if len(found) == 1:
            return found[0].id
        listed = ", ".join(self.names[each.id] for each in (found or list(runs))[:3])
        has = f"{len(found)} recordings" if found else "no recording"
        hint = f"give one such as {listed}" if listed else "only gpufft survey adds them"
        raise InputError(f"{self._path} has {has} named {name}: {hint}")

    @contextmanager
    def only(self, runs: Sequence[int]) -> Iterator[Store]:
        with open_store(self._path) as store:
            store._keep_to(runs)
            yield store
