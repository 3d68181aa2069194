# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of gr::filter's frequency-translating filters.
twins:

- name: freq_xlating_fir_filter
  template: [Sample, Tap]
  variants:
    freq_xlating_fir_filter_ccc: [gr_complex, gr_complex]
    freq_xlating_fir_filter_ccf: [gr_complex, float]
    freq_xlating_fir_filter_fcc: [float, gr_complex]
    freq_xlating_fir_filter_fcf: [float, float]
  kind: Filters
  manual: ../guide/channels.md#one-channel-as-in-stock
  help: >-
    Moves `center_freq` to 0 Hz, filters and decimates. A message on "freq" also retunes it. For
    several channels of one stream, the down-converter is far faster.
  make: [int decimation, const std::vector<Tap> &taps, double center_freq, double sampling_freq]
  methods:
    void set_center_freq(double center_freq):
    double center_freq() const:
    void set_taps(const std::vector<Tap> &taps):
    std::vector<Tap> taps() const:
  ratio: decimation
  mechanism: xlating_impl<Sample, Tap>
  companion:
  - id: gpufft_freq_xlating_fir_filter_xxx
    label: Frequency Xlating FIR Filter
    is_fft: true
    parameters:
    - id: type
      label: Type
      dtype: enum
      options: [ccc, ccf, fcc, fcf]
      option_labels: [Complex (complex taps), Complex (real taps), Real (complex taps),
                      Real (real taps)]
      option_attributes:
        input: [complex, complex, float, float]
        taps: [complex_vector, real_vector, complex_vector, real_vector]
    - decim
    - {id: taps, label: Taps, dtype: '${type.taps}'}
    - {id: center_freq, label: Center Frequency, dtype: real, default: '0'}
    - samp_rate
    inputs: [{dtype: '${type.input}'}, {domain: message, id: freq, optional: true}]
    outputs: [{dtype: complex}]
    imports: [from gnuradio import filter, from gnuradio.filter import firdes]
    call: freq_xlating_fir_filter_${type}(${decim}, ${taps}, ${center_freq}, ${samp_rate})
    callbacks: ['set_taps(${taps})', 'set_center_freq(${center_freq})']
    work: 2 * len(taps) / decim

composites:

- names: [freq_xlating_fft_filter_ccc]
  kind: Filters
  manual: ../guide/channels.md#one-channel-as-in-stock
  help: Moves `center_freq` to 0 Hz, filters and decimates.
  companion:
  - id: gpufft_freq_xlating_fft_filter_ccc
    label: Frequency Xlating FFT Filter
    is_fft: true
    parameters:
    - decim
    - {id: taps, label: Taps, dtype: complex_vector}
    - {id: center_freq, label: Center Frequency, dtype: real, default: '0'}
    - samp_rate
    - {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
    - {id: nthreads, label: Threads (ignored), dtype: int, default: '1', hide: part}
    inputs: [{dtype: complex}]
    outputs: [{dtype: complex}]
    imports: [from gnuradio import filter, from gnuradio.filter import firdes]
    call: freq_xlating_fft_filter_ccc(${decim}, ${taps}, ${center_freq}, ${samp_rate})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})', 'set_center_freq(${center_freq})', 'set_nthreads(${nthreads})']
    work: 6 * log2(4 * len(taps))
