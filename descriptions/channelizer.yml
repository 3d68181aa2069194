# SPDX-License-Identifier: GPL-3.0-or-later
help: >-
  A polyphase filter bank: one vector of channels per step, as pfb.channelizer_ccf gives them.
make: [int channels, const std::vector<float> &taps]
keywords:
  double oversample_rate = 1.0: channels / D for a whole D from 1 to channels.
  std::string format = "cf32":
  std::vector<int> channel_map: The channels to give, in order. Empty means all.
  int nthreads = 1:
