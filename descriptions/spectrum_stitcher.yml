# SPDX-License-Identifier: GPL-3.0-or-later
help: >-
  Makes one row of a whole range from each sweep of a spectrum_monitor's trace. Its rows are tagged
  as a monitor's are, and each also has the tag sweep_s.
base: block
make: [int bins, double low_hz, double high_hz]
make_help: "`bins` is the length of the monitor's rows."

keywords_help: The fields mean what they do in gpufft_stitcher_config.
keywords:
  double usable = 0.75:
  int output_bins = 0:

methods:
  size_t bins() const: Values in a row that it gives.
  std::vector<double> frequencies() const: The centre of each bin, in Hz.
  uint64_t sweeps() const: The rows that it has given since start().
  uint64_t dropped_sweeps() const: Sweeps left out for having fewer tunings than the one before.
keeps_gil: [make, bins, frequencies, sweeps, dropped_sweeps]
