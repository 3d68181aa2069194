# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Many receivers on one stream: each channel is mixed to 0 Hz, filtered and decimated.

  Outputs carry rx_rate, the input's rx_time, and rx_freq; or, for a vector of several channels,
  channel_freqs. The message port "cmd" takes a dictionary, or one pair, with the keys freq (and
  channel, if there are several), freqs and center_freq.
includes: [gnuradio/gpufft/freq_xlating_fir_filter.h, optional]
make: [double sample_rate, const std::vector<double> &frequencies, int decimation,
       'const std::vector<float> &taps = {}']
make_help: With no taps, a low-pass is designed that is flat over 80% of the output's band.

keywords:
  std::string format = "cf32":
  double center_freq = 0.0: The input's, from which the channels' frequencies are measured.
  bool split = false: One port for each channel, and not one vector of them all.
  int nthreads = 1:

methods:
  std::vector<double> frequencies() const:
  double center_freq() const:
  double output_rate() const:
  std::vector<float> taps() const: Those that were given, or designed.
  void set_frequency(int channel as index, double frequency):
    A retune keeps the channel's phase continuous, and does not touch the others.
  void set_frequencies(const std::vector<double> &frequencies, std::optional<double> center_freq = {}):
    As many as there are. The centre may move with them, in one step.
  void set_center_freq(double center_freq): >-
    For a radio that has been retuned: the channels stay on their frequencies. One that is then
    outside the band gives zeros, until it is inside again.
keeps_gil: [frequencies, center_freq, output_rate, set_frequency, set_frequencies, set_center_freq]
