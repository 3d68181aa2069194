# SPDX-License-Identifier: GPL-3.0-or-later
"""`python3 -m gnuradio.gpufft` is the `gpufft` command."""

import sys

from ._cli import main

if __name__ == "__main__":
    sys.exit(main())
