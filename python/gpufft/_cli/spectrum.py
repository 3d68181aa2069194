# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft spectrum`: calls analyze() with its flags, and prints the result."""

import argparse
import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from .._base import inherited_descriptor
from ..analysis import OUTPUTS, OutputError, analyze
from ..io import Recording, open_recording
from . import findings
from .arguments import analysis_keywords, input_keywords
from .progress import Progress

log = logging.getLogger(__name__)


def run(args: argparse.Namespace) -> int:
    with open_recording(args.input, **input_keywords(args)) as recording:
        return analyze_and_print(args, recording, analysis_keywords(args))


def analyze_and_print(
    args: argparse.Namespace, recording: Recording, keywords: dict[str, Any]
) -> int:
    failed = False
    with closing(Progress()) as progress:
        try:
            result = analyze(recording, **keywords, waterfall=False, progress=progress)
        except OutputError as error:
            log.error("%s", error)
            result, failed = error.analysis, True

    outputs = [Path(path) for keyword in OUTPUTS if (path := getattr(args, keyword))]
    if args.json:
        sys.stdout.writelines(findings.as_json(result))
    else:
        # The summary would spoil a file that goes to standard output.
        stream = sys.stderr if 1 in map(inherited_descriptor, outputs) else sys.stdout
        stream.writelines(findings.summary(recording, result))
    return 1 if failed or result.interrupted else 0
