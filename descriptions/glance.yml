# SPDX-License-Identifier: GPL-3.0-or-later
help: >-
  Goes before a display. It passes all of a slow stream, and of a fast one only a few stretches of
  `stretch_items` in each `period_s`. Up to 32 streams stay in step.
make: [size_t itemsize, size_t stretch_items, double period_s = 0.1]

keywords:
  double slow_bytes_per_s = 32e6: The highest rate of one stream at which every item passes.

methods:
  void set_stretch_items(size_t stretch_items): From the next stretch on.
  void set_period_s(double period_s):
