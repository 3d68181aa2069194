# SPDX-License-Identifier: GPL-3.0-or-later
help: >-
  A polyphase filter bank: one vector of channels per step, as pfb.channelizer_ccf gives them.
make: [int channels, const std::vector<float> &taps]
keywords:
  double oversample_rate = 1.0: channels / D for a whole D from 1 to channels.
  std::string format = "cf32":
  std::vector<int> channel_map: The channels to give, in order. Empty means all.
  int nthreads = 1:
  bool split = false: Gives each channel its own port, in place of the vector.
  int advance = 0: Also multiplies channel k by `exp(2j pi k advance / channels)`.
methods:
  void set_taps(const std::vector<float> &taps): Safe while running; the output has no gap.
  std::vector<float> taps() const:
  void set_channel_map(const std::vector<int> &channel_map): It must name as many as are given now.
  std::vector<int> channel_map() const:
