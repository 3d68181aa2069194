# SPDX-License-Identifier: GPL-3.0-or-later
help: >-
  Logs a spectrum_monitor's mean, max or min trace in rtl_power's format. It opens the file when it
  is made.
base: block
make: [int bins, const std::string &path as path]
keywords:
  bool overwrite = false: With neither this nor append, a file that exists is an error.
  bool append = false: Goes on after the file's last whole line.
  double interval_s = 1.0: Stream time merged into a line. 0 gives each row its own.
