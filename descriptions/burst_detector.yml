# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Finds what transmitted, when and where, in a spectrum_monitor's mean or max trace.

  Every message is a dictionary with sample_start, sample_count, duration_s, time, time_known,
  center_freq_hz, sample_rate_hz and unit. The ports add:

  - "events", as a signal ends: freq_lower_hz, freq_upper_hz, peak_freq_hz, level, snr_db,
    occupied_bandwidth_hz, center_hz, power, kind, overloaded and unfinished.
  - "onsets", as it starts: the same, of its first few rows.
  - "peaks": noise_floor, and the vectors freq_hz, level and snr_db, strongest first.
  - "channels": the vectors index, center_hz, width_hz, power and occupancy.

  It works where the monitor does, so rows that only it reads stay on the GPU. Each setter takes
  effect from the next row, and keeps the floor and the open events.
includes: [utility]
base: block
make: [int bins]

keywords_help: The fields mean what they do in gpufft_detector_config, except that 0 means 0.
keywords:
  double false_alarm_rate = 1e-12:
  double min_snr_db = 1.0:
  std::vector<float> mask: None, one level, or one for each bin.
  double hysteresis_db = 6.0:
  double max_gap_s = 0.0:
  double max_gap_hz = 0.0:
  double min_duration_s = 0.0:
  double max_duration_s = 5.0:
  double floor_time_s = 10.0:
  double floor_width = 0.75:
  double report_interval_s = 1.0:
  int max_peaks = 10:
  std::vector<std::pair<double, double>> channels as channels:
    Each an absolute centre and a width, in Hz.
  std::vector<std::pair<double, double>> mask_points as points:
    Each an absolute frequency and a level, in place of `mask`.
  std::vector<std::pair<double, double>> exclude as ranges: Each a lower and an upper frequency.
  double exclude_dc_hz = 0.0:
  double exclude_edge_hz = 0.0:

methods:
  void set_false_alarm_rate(double false_alarm_rate):
  void set_min_snr_db(double min_snr_db): Sets the least threshold over the floor.
  void set_hysteresis_db(double hysteresis_db): Sets how far under the threshold an event goes on.
  void set_mask(const std::vector<float> &mask as levels):
    Sets or, if empty, removes the mask of levels. One that is not empty replaces any points.
  void set_mask_points(const std::vector<std::pair<double, double>> &mask_points as points):
    Sets or, if empty, removes the mask of points. One that is not empty replaces any levels.
  void set_exclude(const std::vector<std::pair<double, double>> &exclude as ranges):
    Sets the ranges in which nothing is sought.
  void set_exclude_dc_hz(double exclude_dc_hz):
    Sets how far to each side of the centre nothing is sought.
  void set_exclude_edge_hz(double exclude_edge_hz):
    Sets how far in from each end of the rows nothing is sought.
  void set_channels(const std::vector<std::pair<double, double>> &channels as channels):
    Sends the report under way, and measures these channels from then on.
  size_t unobserved_channels() const:
    How many of the channels it has warned of, since no row has held them whole.
keeps_gil: [make, unobserved_channels]
