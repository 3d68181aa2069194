# SPDX-License-Identifier: GPL-3.0-or-later
import argparse
import sys

from . import add_arguments, run

parser = argparse.ArgumentParser(prog="gpufft bench")
add_arguments(parser)
sys.exit(run(parser.parse_args()))
