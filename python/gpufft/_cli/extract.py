# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft extract`: writes the recordings, and prints the name of each."""

import argparse
import logging
from contextlib import closing, suppress
from pathlib import Path

from .._engine import open_input
from .._extract import extract
from .arguments import extraction_of, options_of, overrides_of
from .progress import Progress

log = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    written = 0

    def print_name(path: Path) -> None:
        nonlocal written
        written += 1
        # The recordings are still written when nobody reads their names.
        with suppress(BrokenPipeError):
            print(path, flush=True)

    wanted = extraction_of(args)
    recording, options = open_input(args.input, overrides_of(args), options_of(args), None)
    with recording, closing(Progress()) as progress:
        outcome = extract(recording, options, wanted, print_name, progress)
    log.info("wrote %d recording(s) into %s", written, args.out)
    if outcome.missed_bursts:
        log.error("%d burst(s) were left out", outcome.missed_bursts)
    return 1 if outcome.missed_bursts or outcome.interrupted else 0
