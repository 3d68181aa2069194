# SPDX-License-Identifier: GPL-3.0-or-later
"""Warns of each name that the build exports, and that the reference does not describe."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import python_api
from docutils import nodes
from gnuradio import gpufft
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

ROOT = Path(__file__).parents[2]
BUILD = Path(gpufft.__file__).parents[3]


def symbols(library: str) -> str:
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols"]
    (path,) = BUILD.glob(f"lib/**/{library}")
    return subprocess.check_output([*command, path], text=True)


def exported() -> Iterator[str]:
    # What lib/internal declares is for our own blocks and bindings, and is not installed.
    private = " ".join(path.read_text() for path in ROOT.glob("lib/internal/*.h"))
    declared = re.findall(r"GPUFFT_(?:API|DATA)([^;(]*)", private)
    yield from set(symbols("libgpufft.so").split()) - set(re.findall(r"\w+", " ".join(declared)))
    yield from re.findall(r"(gr::gpufft::\w+)(?:<.*>)?::make\(", symbols("libgnuradio-gpufft.so"))
    for module in python_api.modules():
        for name, value in python_api.public(module).items():
            if value not in python_api.modules():
                yield f"{module.__name__}.{name}"


def described(env: BuildEnvironment) -> Iterator[str]:
    """The names whose entry has text of its own, and not only members."""
    anchors = {
        anchor
        for page in env.found_docs
        for entry in env.get_doctree(page).findall(addnodes.desc)
        if any(isinstance(child, nodes.paragraph) for child in entry[-1])
        for anchor in entry[0]["ids"]
    }
    for domain in ("c", "cpp", "py"):
        for _, name, _, _, anchor, _ in env.get_domain(domain).get_objects():
            if anchor in anchors:
                yield name


def check(_app: Sphinx, env: BuildEnvironment) -> None:
    for name in sorted(set(exported()) - set(described(env))):
        logging.getLogger(__name__).warning(
            "%s has no doc comment, or its API's overview does not link to its header", name
        )


def setup(app: Sphinx) -> None:
    app.connect("env-check-consistency", check)
