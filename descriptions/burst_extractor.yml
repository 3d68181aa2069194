# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  Takes the input of a signal_finder and its messages on the port "events", or those of a
  spectrum_monitor and its burst_detector. Gives each burst as a PDU of complex samples on "bursts":
  mixed to 0 Hz, filtered, and decimated to a rate that suits its width. It passes over events of
  the kinds noise and spur.

  A PDU has its event's keys, but center_freq_hz and sample_rate_hz are its own. It adds
  input_center_freq_hz, first_sample and decimation: its sample i falls on the input's
  first_sample + i * decimation.
make: [double sample_rate]

keywords_help: The fields mean what they do in gpufft_extractor_config.
keywords:
  std::string format = "cf32":
  double history_s = 0.0:
  double pad_s = 0.01:
  double min_width_hz = 0.0:
  int nthreads = 1:

methods:
  double history_s() const: How much of the stream is kept, at `sample_rate`.
  uint64_t bursts() const: The events that gave a PDU. The count goes on through a restart.
  uint64_t lost_bursts() const: The events that gave none. The count goes on through a restart.
keeps_gil: [history_s, bursts, lost_bursts]
