# SPDX-License-Identifier: GPL-3.0-or-later
help: Samples in, one unscaled forward FFT per frame out.
make: [int fft_size]

keywords:
  std::string format = "cf32":
  double overlap = 0.0:
  window_spec window:
  bool shift = true: Real formats are lowest frequency first either way.
  std::string output = "complex": Or "power" or "db".
  int nthreads = 1:
  int taps_per_bin = 1: Above 1, a polyphase filter bank, whose frames span this many times fft_size.

methods:
  size_t bins() const:
    The output's vector length, which is fft_size, or fft_size / 2 + 1 for a real format.
  void set_window(const window_spec &window):
keeps_gil: [bins]
