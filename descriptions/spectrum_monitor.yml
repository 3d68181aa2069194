# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  A gap-free, calibrated power spectrum: each `average` frames make one row on every trace's port.

  Rows carry the tags rx_freq, rx_rate, rx_time (when known), sample_start, frames and gpufft_row
  whenever they do not simply follow the row before. gpufft_row is a dictionary of the C API's
  gpufft_row under its field names, with `unit` and `trace` as symbols. Of the times it has only
  host_time, on a stream that nobody has dated. It and rx_time come again four times a second.

  The message port "cmd" takes what UHD and SoapySDR sources take, and the keys average and
  threshold. The port "persistence" gives pairs of a dictionary (bins, levels, min_db, max_db,
  unit, first_bin_hz, bin_hz, frames, samples) and floats, counts[level * bins + column].
includes: [gpufft/unpacker.h]
make: [int fft_size, double sample_rate]

keywords_help: Lists of levels hold one value, or one for each bin before display reduction.
keywords:
  std::string format = "cf32":
  double center_freq = 0.0:
  window_spec window = "hann":
  double overlap = 0.5:
  int64_t average = 64:
  std::vector<std::string> traces = {"mean"} as names: One output port each.
  std::string unit = "dBFS":
  std::vector<float> calibration_db:
  std::vector<float> threshold: In `unit`, after calibration. Occupancy needs it.
  int64_t settle = 0: Samples left out after each break.
  int display_bins = 0: Reduces rows to this many bins. 0 means all.
  double persistence_rate_hz = 0.0:
    Histograms published for each second of stream time. 0 means none.
  double persistence_decay_s = 1.0: 0 means no decay.
  double persistence_min_db = -140.0:
  double persistence_max_db = 0.0:
  int persistence_levels = 128:
  int persistence_bins = 1024: At most.
  int nthreads = 1:
  std::vector<std::string> ignore_tags as names:
    Input tags to pass over, any of "rx_freq", "rx_rate" and "rx_time".
  int taps_per_bin = 1: Above 1, a polyphase filter bank, whose frames span this many times fft_size.
  double average_s = 0.0:
    Unless it is 0, a row's length in place of `average`, to the nearest number of frames.
  gpufft_encoding encoding = {}:
    Unless its bits are 0, this takes the place of `format`, as in gpufft_monitor_config.
after: {average_s: average}

methods:
  size_t bins() const: The outputs' vector length.
  std::vector<double> frequencies() const as array:
    Each bin's centre in Hz, with the centre frequency added.
  double rbw_hz() const: The window's noise bandwidth.
  double min_burst_s() const: The shortest burst that is always measured at full level.
  double center_freq() const:
  double sample_rate() const:
  int64_t average() const:
  void set_center_freq(double center_freq):
    For sources that tag nothing. A new value is a break, after the samples now queued.
  void set_sample_rate(double sample_rate): As set_center_freq(), for the rate.
  void set_time(double time_s):
    The time of the next sample to arrive, in seconds since 1970. It is a break too. Later rx_time
    tags count from there, unless they are dates themselves.
  void set_average(int64_t average):
    The open row ends when it has this many frames, or at once if it has more.
  void set_average_s(double average_s):
    A row's length in seconds, in place of `average`. It holds through a change of the sample rate.
  void set_threshold(const std::vector<float> &threshold as levels): Applies from the next frame.
  uint64_t frames() const: Frames transformed since the flowgraph started, spoiled ones too.
  uint64_t spoiled_frames() const: Frames left out of rows since the start, for holding NaN or Inf.
  uint64_t rows() const: Rows made since the start.
  uint64_t breaks() const: Breaks since the start.
keeps_gil: [bins]
