# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft watch`: a flowgraph of the public blocks, and the loop that keeps it going."""
