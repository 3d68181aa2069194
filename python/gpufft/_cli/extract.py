# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft extract`: writes the recordings, and prints the name of each."""

import argparse
import logging
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._base import checked
from ..analysis import ANALYSIS_CHECKS, EXTRACTION_CHECKS, Extraction, Options, extract
from ..io import open_recording
from .arguments import input_keywords
from .progress import Progress

log = logging.getLogger(__name__)


def _print_name(path: Path) -> None:
    # The recordings are still written when nobody reads their names.
    with suppress(BrokenPipeError):
        print(path, flush=True)


def run(args: argparse.Namespace) -> int:
    def given(kind: type) -> dict[str, Any]:
        return {each.name: getattr(args, each.name) for each in fields(kind)}

    options = Options(**checked(ANALYSIS_CHECKS, **given(Options)))
    wanted = Extraction(**checked(EXTRACTION_CHECKS, **given(Extraction)))
    with (
        open_recording(args.input, **input_keywords(args)) as recording,
        closing(Progress()) as progress,
    ):
        outcome = extract(recording, options, wanted, _print_name, progress)
    log.info("wrote %d recording(s) into %s", outcome.recordings, args.out)
    if outcome.missing:
        log.error("%d burst(s) were left out", sum(outcome.missing.values()))
    return 1 if outcome.missing or outcome.interrupted else 0
