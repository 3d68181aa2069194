# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the gpufft command, in this process or in its own."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from gnuradio.gpufft._cli import main

COMMAND = [sys.executable, "-m", "gnuradio.gpufft"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def gpufft(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([str(each) for each in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def spectrum(*arguments):
    """The JSON of a call that must succeed."""
    outcome = gpufft("spectrum", *arguments, "--json")
    assert outcome.status == 0, outcome.err
    return strict_json(outcome.out)


def refusal(status, *arguments):
    """The one line of a call that must fail."""
    outcome = gpufft(*arguments)
    assert (outcome.status, outcome.out) == (status, "")
    (line,) = (each for each in outcome.err.splitlines() if not each.startswith("gpufft: note: "))
    assert line.startswith("gpufft: error: ")
    return line
