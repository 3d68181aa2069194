# SPDX-License-Identifier: GPL-3.0-or-later
"""The sensor of `gpufft watch`: a flowgraph of the public blocks, and the loop that keeps it going."""
