# SPDX-License-Identifier: GPL-3.0-or-later
"""After 3.10.12, and under the same version number, a ring must say what type it is."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from gnuradio import gr

ROOT = Path(__file__).parents[3]
METHOD = "virtual buffer_type get_buffer_type() const = 0;"


def test_our_ring_compiles_where_that_method_is_required(tmp_path):
    header = Path(gr.prefix(), "include/gnuradio/buffer.h")
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    if not header.exists() or not shutil.which(compiler[0]) or "LD_PRELOAD" in os.environ:
        pytest.skip("it needs a compiler and GNU Radio's headers, and no sanitizer")
    text, neighbour = header.read_text(), "virtual int space_available() = 0;"
    if METHOD not in text:
        text = "#include <gnuradio/buffer_type.h>\n" + text.replace(neighbour, neighbour + METHOD)
    assert METHOD in text
    (tmp_path / "gnuradio").mkdir()
    (tmp_path / "gnuradio/buffer.h").write_text(text)
    folders = [
        f"-I{each}" for each in (tmp_path, ROOT / "lib", ROOT / "include", header.parents[1])
    ]
    flags = ["-std=c++17", "-fsyntax-only", "-DSPDLOG_FMT_EXTERNAL", *folders]
    subprocess.check_call([*compiler, *flags, ROOT / "lib/blocks/scheduler/ring_size.cc"])
