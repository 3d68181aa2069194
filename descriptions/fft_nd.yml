# SPDX-License-Identifier: GPL-3.0-or-later
help: One unscaled 2-D or 3-D transform of each complex vector, as a row-major array of `shape`.
make: [const std::vector<int> &shape, bool forward, '*', bool shift = false, int nthreads = 1]
make_help: '`shift` centres every axis: of the result going forward, of the input going back.'
