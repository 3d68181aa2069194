# SPDX-License-Identifier: GPL-3.0-or-later
"""The `gpufft` command. Its flags and outputs are public; these modules are not."""

from .command import main
