# SPDX-License-Identifier: GPL-3.0-or-later
help: |-
  A SoapySDR radio, on one tuning or sweeping. The first sample, and each one after a retune or an
  overflow, has true tags rx_freq, rx_rate and rx_time. No sample that was taken before a retune
  had settled comes out.

  A setter never throws. If the radio does not take its value, it warns, and the radio goes on as
  it was.
includes: [map, optional, utility]
preamble: |
  /** The values of a radio's gain elements, by name, in its driver's own terms. */
  using gain_elements = std::map<std::string, double>;
make: [const std::string &args, double sample_rate]
make_help: '`args` are as in gpufft_radio_config. A `sample_rate` of 0 takes a moderate one.'

needs_options: true
keywords_help:
  Give center_freq or sweep. Fields mean what they do in gpufft_radio_config and gpufft_sweep.
keywords:
  std::optional<double> center_freq:
  std::optional<std::pair<double, double>> sweep as range: Its lowest and highest frequency, in Hz.
  std::optional<double> gain: In dB. None is a moderate one.
  double dwell_s = 0.02:
  double settle_s = 0.01:
  double usable = 0.75:
  uint64_t sweeps = 0:
  std::string format as optional_text: Empty for the radio's own.
  size_t channel = 0:
  gain_elements gains as optional_gains: Set after `gain`.
  double freq_offset = 0.0: What a converter before the radio adds, in Hz.

methods:
  std::string label() const as any_text: What the radio calls itself.
  std::string format() const: The output's format, as a monitor takes it.
  double sample_rate() const: The rate that the radio took.
  double center_freq() const:
    The centre that the radio took last. During a sweep, that of the present tuning.
  double gain() const: The gain that the radio took, in dB.
  gain_elements gains() const: The value of each of its gain elements, by name.
  double bandwidth() const: What its filter passes, in Hz, or the sample rate if that is less.
  size_t tunings() const: In a sweep, or 0 on one tuning.
  uint64_t overflows() const: How often the radio has lost samples.
  uint64_t lost_samples() const: To overflows. It is an estimate if the radio has no time stamps.
  void set_center_freq(double hz): Stays on this centre from here on, which ends a sweep.
  void set_gain(double db, const gain_elements &gains = {}):
    Sets the overall gain, in which more is louder, and then the elements in `gains`. It is a break.
  void set_gain(const std::string &name, double db): Sets one gain element, and leaves the others.
keeps_gil: [sample_rate]
