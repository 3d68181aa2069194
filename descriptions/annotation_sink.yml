# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Writes the events of a signal_finder or a burst_detector as the annotations of a SigMF file.

  It opens the file when it is made, and the file is valid at every moment after that. While the
  flowgraph runs, a hidden copy lies beside it.
base: block
make: [const std::string &path as path]
keywords:
  bool overwrite = false: Otherwise a file that exists is an error.
  std::string format = "cf32": Of the monitor's input. It gives core:datatype.
  std::string description as text: UTF-8, for core:description.
keeps_gil: [make]
