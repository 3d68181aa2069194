# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Finds what transmitted, when and where, in a stream of samples. It looks at several resolutions
  and measures each signal at the one that suits it, so it needs no FFT size, average or gap.

  Its ports "events", "onsets", "peaks" and "channels" give a burst_detector's messages. It follows
  the tags rx_freq, rx_rate and rx_time and the port "cmd" as a spectrum_monitor does, and numbers
  its samples as one that reads the same output. The two then share one upload to a GPU.

  Each setter of a choice takes effect from the next samples, and keeps the open events.
includes: [gpufft/unpacker.h, utility]
make: [double sample_rate]

keywords_help: The choices mean what they do in gpufft_detector_config.
keywords:
  std::string format = "cf32":
  double center_freq = 0.0:
  std::string unit = "dBFS":
  double rbw_hz = 0.0:
    The bandwidth in which levels and the noise floor are given, at `sample_rate`. Give a monitor's,
    to compare them with its rows. 0 means that of 4096 bins with a Hann window.
  double false_alarm_rate = 1e-12:
  double min_snr_db = 0.0: Drops weaker events. 0 drops none.
  double max_gap_s = 0.0:
  double max_gap_hz = 0.0:
  double min_duration_s = 0.0:
  double max_duration_s = 5.0:
  double floor_width = 0.75:
  double report_interval_s = 1.0:
  int max_peaks = 10:
  std::vector<std::pair<double, double>> channels as channels:
    Each an absolute centre and a width, in Hz.
  std::vector<std::pair<double, double>> exclude as ranges: Each a lower and an upper frequency.
  double exclude_dc_hz = 0.0:
  double exclude_edge_hz = 0.0:
  int64_t settle = 0: Samples left out after each break.
  std::vector<std::string> ignore_tags as names:
    Input tags to pass over, any of "rx_freq", "rx_rate" and "rx_time".
  int nthreads = 1:
  gpufft_encoding encoding = {}:
    Unless its bits are 0, this takes the place of `format`, as in gpufft_monitor_config.

methods:
  double center_freq() const:
  double sample_rate() const:
  void set_center_freq(double center_freq):
    For sources that tag nothing. A new value is a break, after the samples now queued.
  void set_sample_rate(double sample_rate): As set_center_freq(), for the rate.
  void set_time(double time_s):
    The time of the next sample to arrive, in seconds since 1970. It is a break too. Later rx_time
    tags count from there, unless they are dates themselves.
  void set_false_alarm_rate(double false_alarm_rate):
  void set_min_snr_db(double min_snr_db): Sets how far over the floor an event must be.
  void set_exclude(const std::vector<std::pair<double, double>> &exclude as ranges):
    Sets the ranges in which nothing is sought.
  void set_exclude_dc_hz(double exclude_dc_hz):
    Sets how far to each side of the centre nothing is sought.
  void set_exclude_edge_hz(double exclude_edge_hz):
    Sets how far in from each end of the band nothing is sought.
  void set_channels(const std::vector<std::pair<double, double>> &channels as channels):
    Sends the report under way, and measures these channels from then on.
  size_t unobserved_channels() const:
    How many of the channels it has warned of, since no tuning has held them whole.
  uint64_t clipped_samples() const: Samples at the converter's limit, since the flowgraph started.
  uint64_t crowded_samples() const:
    Samples since the start that held too many signals to give each an event of its own.
  double delay_s() const: The most of the stream that follows an event's end before it is sent.
keeps_gil: [unobserved_channels, clipped_samples, crowded_samples, delay_s]
