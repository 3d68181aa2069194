# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of gr::filter's blocks that resample by any ratio.
twins:

- name: pfb_arb_resampler
  template: [Sample, Tap]
  variants:
    pfb_arb_resampler_ccc: [gr_complex, gr_complex]
    pfb_arb_resampler_ccf: [gr_complex, float]
    pfb_arb_resampler_fff: [float, float]
  kind: Resamplers
  manual: blocks.md#fir-filters-and-resamplers
  help: >-
    Gives `rate` items for each. The `taps` are a low-pass at `filter_size` times the input's rate,
    and it interpolates between them.
  make: [float rate, const std::vector<Tap> &taps, unsigned filter_size = 32]
  methods:
    void set_taps(const std::vector<Tap> &taps):
      Safe from any thread while running; the output has no gap.
    std::vector<std::vector<Tap>> taps() const: Those of each phase.
    void print_taps(): Prints them.
    void set_rate(float rate): Applies after the next output.
    void set_phase(float ph): Moves the next output within its sample, of which 2 pi is the whole.
    float phase() const:
    unsigned taps_per_filter() const:
    unsigned interpolation_rate() const: The number of phases.
    unsigned decimation_rate() const: The whole phases from one output to the next.
    float fractional_rate() const: The part of a phase that is left over.
    int group_delay() const: Stock's estimate, in outputs.
    float phase_offset(float freq, float fs): Stock's estimate for a tone, in radians.
  mechanism: arb_resampler_impl<Sample, Tap>
  companion: []

- name: mmse_resampler
  template: [Sample]
  variants:
    mmse_resampler_cc: [gr_complex]
    mmse_resampler_ff: [float]
  kind: Resamplers
  manual: blocks.md#fir-filters-and-resamplers
  help: >-
    Gives one item for each `resamp_ratio`, starting `phase_shift` of a sample late. It does not
    filter against aliases. A dictionary on `msg_in` may set resamp_ratio and mu. It has no input
    for a stream of ratios.
  make: [float phase_shift, float resamp_ratio]
  methods:
    float mu() const: Where the next output lies within its sample, from 0 to 1.
    float resamp_ratio() const:
    void set_mu(float mu):
    void set_resamp_ratio(float resamp_ratio): Applies after the next output.
  mechanism: mmse_resampler_impl<Sample>
  companion:
  - id: gpufft_mmse_resampler_xx
    label: Fractional Resampler
    parameters:
    - float_type
    - {id: phase_shift, label: Phase Shift, dtype: real}
    - {id: resamp_ratio, label: Resampling Ratio, dtype: real}
    inputs: [{}, {domain: message, id: msg_in, optional: true}]
    imports: [from gnuradio import filter]
    call: mmse_resampler_${type.suffix}(${phase_shift}, ${resamp_ratio})
    callbacks: ['set_resamp_ratio(${resamp_ratio})']
    rate: 1 / resamp_ratio
    work: 8 / resamp_ratio

composites:

- names: [arb_resampler_ccc, arb_resampler_ccf, arb_resampler_fff]
  kind: Resamplers
  manual: blocks.md#fir-filters-and-resamplers
  help: >-
    Gives `rrate` items for each. The `taps` are a low-pass at `nfilts` times the input's rate. With
    none, it designs them.
  companion:
  - id: gpufft_pfb_arb_resampler_xxx
    label: Polyphase Arbitrary Resampler
    is_fft: true
    parameters:
    - id: type
      label: Type
      dtype: enum
      options: [ccf, fff, ccc]
      option_labels: [Complex (real taps), Float (real taps), Complex (complex taps)]
      option_attributes:
        port: [complex, float, complex]
        taps: [real_vector, real_vector, complex_vector]
      hide: part
    - {id: rrate, label: Resampling Rate, dtype: real}
    - {id: taps, label: Taps, dtype: '${type.taps}'}
    - {id: nfilts, label: Number of Filters, dtype: int, default: '32'}
    - {id: atten, label: 'Attenuation (ignored, as in stock)', dtype: real, default: '100', hide: part}
    - {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
    inputs: &samples [{dtype: '${type.port}'}]
    outputs: *samples
    asserts: [rrate > 0]
    imports: [from gnuradio.filter import pfb, from gnuradio.filter import firdes]
    call: arb_resampler_${type}(${rrate}, (${taps}), ${nfilts})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})', 'set_rate(${rrate})']
    rate: rrate
    work: 2 * rrate * len(taps) / nfilts if len(taps) else 45 * max(1, rrate)
