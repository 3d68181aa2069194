# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of gr::filter's FIR filters, and of its rational resampler.
twins:

- name: fir_filter
  template: [Sample, Tap]
  variants:
    fir_filter_ccc: [gr_complex, gr_complex]
    fir_filter_ccf: [gr_complex, float]
    fir_filter_fcc: [float, gr_complex]
    fir_filter_fff: [float, float]
  kind: Filters
  manual: blocks.md#fir-filters-and-resamplers
  help: Of `convolve(x, taps)`, it gives the first of each whole `decimation` items.
  make: [int decimation, const std::vector<Tap> &taps]
  methods: &tap_methods
    void set_taps(const std::vector<Tap> &taps):
      Safe from any thread while running; the output has no gap.
    std::vector<Tap> taps() const:
  ratio: decimation
  mechanism: fir_impl<fir_filter, Sample, Tap>
  given: decimating(decimation, taps)
  companion:
  - &given_taps
    id: gpufft_fir_filter_xxx
    label: Decimating FIR Filter
    is_fft: true
    help: A FIR filter that keeps one of each Decimation outputs. Taps can change while running.
    parameters:
    - &type
      id: type
      label: Type
      dtype: enum
      options: [ccc, ccf, fcc, fff]
      option_labels: [Complex (complex taps), Complex (real taps), Float to complex (complex taps),
                      Float (real taps)]
      option_attributes:
        input: [complex, complex, float, float]
        output: [complex, complex, complex, float]
        taps: [complex_vector, real_vector, complex_vector, real_vector]
      hide: part
    - decim
    - &taps {id: taps, label: Taps, dtype: '${type.taps}'}
    - &delay {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
    inputs: &input [{dtype: '${type.input}'}]
    outputs: &output [{dtype: '${type.output}'}]
    asserts: [decim > 0, len(taps) > 0]
    imports: &imports [from gnuradio import filter, from gnuradio.filter import firdes]
    call: fir_filter_${type}(${decim}, ${taps})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})']
    work: len(taps) / decim

  - &designed
    id: gpufft_low_pass_filter
    label: Low Pass Filter
    is_fft: true
    help: A decimating or interpolating FIR filter, with taps from firdes.low_pass.
    parameters:
    - &real_form
      id: type
      label: FIR Type
      dtype: enum
      options: [fir_filter_ccf, interp_fir_filter_ccf, fir_filter_fff, interp_fir_filter_fff]
      option_labels: [Complex (decimating), Complex (interpolating), Float (decimating),
                      Float (interpolating)]
      option_attributes:
        input: [complex, complex, float, float]
        output: [complex, complex, float, float]
      hide: part
    - &decim {id: decim, label: Decimation, dtype: int, default: '1',
              hide: "${'all' if 'interp' in str(type) else 'none'}"}
    - &interp {id: interp, label: Interpolation, dtype: int, default: '1',
               hide: "${'none' if 'interp' in str(type) else 'all'}"}
    - gain
    - samp_rate
    - {id: cutoff_freq, label: Cutoff (Hz), dtype: real}
    - &width {id: width, label: Transition (Hz), dtype: real}
    - win
    - beta
    inputs: *input
    outputs: *output
    imports: [from gnuradio import filter, from gnuradio.filter import firdes,
              from gnuradio.fft import window]
    call: ${type}(${interp if 'interp' in str(type) else decim},
      firdes.low_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}))
    callbacks:
    - set_taps(firdes.low_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}))
    rate: interp if 'interp' in type else 1 / decim
    # The window and the transition alone decide the number of taps.
    work: len(firdes.low_pass(1, samp_rate, samp_rate / 4, width, win, beta))
      / (1 if 'interp' in type else decim)

  - <<: *designed
    id: gpufft_high_pass_filter
    label: High Pass Filter
    help: A decimating or interpolating FIR filter, with taps from firdes.high_pass.
    call: ${type}(${interp if 'interp' in str(type) else decim},
      firdes.high_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}))
    callbacks:
    - set_taps(firdes.high_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}))

  - &band
    <<: *designed
    id: gpufft_band_pass_filter
    label: Band Pass Filter
    help: A decimating or interpolating FIR filter, with taps from firdes.band_pass or complex_band_pass.
    parameters:
    - &any_form
      <<: *real_form
      options: [fir_filter_ccf, interp_fir_filter_ccf, fir_filter_fff, interp_fir_filter_fff,
                fir_filter_ccc, interp_fir_filter_ccc, fir_filter_fcc, interp_fir_filter_fcc]
      option_labels: [Complex (decimating), Complex (interpolating), Float (decimating),
                      Float (interpolating), 'Complex, complex taps (decimating)',
                      'Complex, complex taps (interpolating)', Float to complex (decimating),
                      Float to complex (interpolating)]
      option_attributes:
        <<: &any_ports
          input: [complex, complex, float, float, complex, complex, float, float]
          output: [complex, complex, float, float, complex, complex, complex, complex]
        fcn: [band_pass, band_pass, band_pass, band_pass, complex_band_pass, complex_band_pass,
              complex_band_pass, complex_band_pass]
    - *decim
    - *interp
    - gain
    - samp_rate
    - {id: low_cutoff_freq, label: Low Cutoff (Hz), dtype: real, default: '0'}
    - {id: high_cutoff_freq, label: High Cutoff (Hz), dtype: real, default: '1'}
    - {<<: *width, default: '1'}
    - win
    - beta
    asserts: [low_cutoff_freq <= high_cutoff_freq, width > 0]
    call: ${type}(${interp if 'interp' in str(type) else decim}, firdes.${type.fcn}(${gain},
      ${samp_rate}, ${low_cutoff_freq}, ${high_cutoff_freq}, ${width}, ${win}, ${beta}))
    callbacks:
    - set_taps(firdes.${type.fcn}(${gain}, ${samp_rate}, ${low_cutoff_freq}, ${high_cutoff_freq},
      ${width}, ${win}, ${beta}))

  - <<: *band
    id: gpufft_band_reject_filter
    label: Band Reject Filter
    help: A decimating or interpolating FIR filter, with taps from firdes.band_reject or complex_band_reject.
    parameters:
    - <<: *any_form
      option_attributes:
        <<: *any_ports
        fcn: [band_reject, band_reject, band_reject, band_reject, complex_band_reject,
              complex_band_reject, complex_band_reject, complex_band_reject]
    - *decim
    - *interp
    - gain
    - samp_rate
    - {id: low_cutoff_freq, label: Low Cutoff (Hz), dtype: real}
    - {id: high_cutoff_freq, label: High Cutoff (Hz), dtype: real}
    - *width
    - win
    - beta

  - <<: *designed
    id: gpufft_root_raised_cosine_filter
    label: Root Raised Cosine Filter
    help: A decimating or interpolating FIR filter, with taps from firdes.root_raised_cosine.
    parameters: [*real_form, *decim, *interp, gain, samp_rate, sym_rate, roll_off, ntaps]
    call: ${type}(${interp if 'interp' in str(type) else decim},
      firdes.root_raised_cosine(${gain}, ${samp_rate}, ${sym_rate}, ${alpha}, ${ntaps}))
    callbacks:
    - set_taps(firdes.root_raised_cosine(${gain}, ${samp_rate}, ${sym_rate}, ${alpha}, ${ntaps}))
    work: ntaps / (1 if 'interp' in type else decim)

- name: interp_fir_filter
  template: [Sample, Tap]
  variants:
    interp_fir_filter_ccc: [gr_complex, gr_complex]
    interp_fir_filter_ccf: [gr_complex, float]
    interp_fir_filter_fcc: [float, gr_complex]
    interp_fir_filter_fff: [float, float]
  kind: Filters
  manual: blocks.md#fir-filters-and-resamplers
  help: Puts `interpolation` - 1 zeros after each item, and filters that.
  make: [unsigned interpolation, const std::vector<Tap> &taps]
  methods: *tap_methods
  ratio: interpolation
  mechanism: fir_impl<interp_fir_filter, Sample, Tap>
  given: interpolating(interpolation, taps)
  companion:
  - <<: *given_taps
    id: gpufft_interp_fir_filter_xxx
    label: Interpolating FIR Filter
    help: A FIR filter that gives Interpolation outputs for each item. Taps can change while running.
    parameters: [*type, &plain_interp {id: interp, label: Interpolation, dtype: int, default: '1'},
                 *taps, *delay]
    asserts: [interp > 0, len(taps) > 0]
    call: interp_fir_filter_${type}(${interp}, ${taps})
    work: len(taps)

- name: rational_resampler
  template: [Sample, Tap]
  variants:
    rational_resampler_ccc: [gr_complex, gr_complex]
    rational_resampler_ccf: [gr_complex, float]
    rational_resampler_fcc: [float, gr_complex]
    rational_resampler_fff: [float, float]
  kind: Resamplers
  manual: blocks.md#fir-filters-and-resamplers
  help: >-
    Changes the rate by `interpolation` / `decimation`. With no `taps`, it reduces that fraction and
    designs a low-pass, which passes `fractional_bw` of the lower rate, or 0.4 if that is 0.
  make: [unsigned interpolation, unsigned decimation, 'const std::vector<Tap> &taps = {}',
         float fractional_bw = 0]
  methods:
    <<: *tap_methods
    unsigned interpolation() const:
    unsigned decimation() const:
  mechanism: fir_impl<rational_resampler, Sample, Tap>
  given: resampling(interpolation, decimation, taps, fractional_bw)
  companion:
  - id: gpufft_rational_resampler_xxx
    label: Rational Resampler
    is_fft: true
    help: >-
      Changes the rate by Interpolation / Decimation. With no Taps, it designs a low-pass, which
      passes Fractional BW of the lower rate, or 0.4 if that is 0.
    parameters: [*type, *plain_interp, decim, {<<: *taps, default: '[]'},
                 {id: fbw, label: Fractional BW, dtype: real, default: '0'}]
    inputs: *input
    outputs: *output
    imports: *imports
    call: rational_resampler_${type}(${interp}, ${decim}, (${taps}), ${fbw or 0})
    callbacks: ['set_taps(${taps})']
    work: len(taps) / decim if len(taps) else 33 * max(1, interp / decim)
    lacks: {fractional_bw: calls its bandwidth fbw}  # As GNU Radio 3.6 named it.

- name: hilbert_fc
  kind: Filters
  help: Gives the analytic signal of real items, delayed by half of `ntaps`, which is made odd.
  make: [unsigned ntaps, int window = 0, double param = 6.76]
  make_help: '`window` is a gr::fft::window::win_type, by default Hamming, and `param` is its own.'
  mechanism: fir_impl<hilbert_fc, float, gr_complex>
  given: analytic(ntaps, window, param)
  companion:
  - id: gpufft_hilbert_fc
    label: Hilbert
    is_fft: true
    help: Gives the analytic signal of real items, delayed by half of Num Taps.
    parameters:
    - {id: num_taps, label: Num Taps, dtype: int, default: '65'}
    - {id: win, label: Window, dtype: raw, default: window.WIN_HAMMING, hide: part,
       options: [window.WIN_HAMMING, window.WIN_HANN, window.WIN_BLACKMAN, window.WIN_BLACKMAN_hARRIS,
                 window.WIN_RECTANGULAR, window.WIN_KAISER],
       option_labels: [Hamming, Hann, Blackman, Blackman-Harris, Rectangular, Kaiser]}
    - beta
    inputs: [{dtype: float}]
    outputs: [{dtype: complex}]
    asserts: [num_taps > 1]
    imports: [from gnuradio import filter, from gnuradio.fft import window]
    call: hilbert_fc(${num_taps}, ${win}, ${beta})
    work: num_taps
