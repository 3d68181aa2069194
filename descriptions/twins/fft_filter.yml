# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of gr::filter's FFT filters.
twins:

- name: fft_filter
  template: [Sample, Tap]
  variants:
    fft_filter_ccc: [gr_complex, gr_complex]
    fft_filter_ccf: [gr_complex, float]
    fft_filter_fff: [float, float]
  kind: Filters
  manual: blocks.md#fir-filters-and-resamplers
  help: Filters by fast convolution, or directly where that is cheaper. Of `convolve(x, taps)`, it gives the first of each `decimation` items.
  make: [int decimation, const std::vector<Tap> &taps, int nthreads = 1]
  methods:
    void set_taps(const std::vector<Tap> &taps):
      Safe from any thread while running; the output has no gap.
    std::vector<Tap> taps() const:
    void set_nthreads(int n):
    int nthreads() const:
  ratio: decimation
  mechanism: fir_impl<fft_filter, Sample, Tap>
  given: by_fft(decimation, taps, nthreads)
  companion:
  - id: gpufft_fft_filter_xxx
    label: FFT Filter
    is_fft: true
    help: |-
      A decimating FIR filter by fast convolution, on the GPU. It also gives the last samples of a finite stream.

      Taps: for example firdes.low_pass(1, samp_rate, samp_rate/8, samp_rate/32). They can change while running, with no gap in the output.

      Sample Delay: the filter's delay in samples, by which tags are moved.
    parameters:
    - &type
      id: type
      label: Type
      dtype: enum
      options: [ccc, ccf, fff]
      option_labels: [Complex (complex taps), Complex (real taps), Float (real taps)]
      option_attributes:
        port: [complex, complex, float]
        taps: [complex_vector, float_vector, float_vector]
      hide: part
    - decim
    - {id: taps, label: Taps, dtype: '${type.taps}'}
    - {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
    - nthreads
    inputs: &samples [{dtype: '${type.port}'}]
    outputs: *samples
    asserts: [decim > 0, len(taps) > 0]
    imports: [from gnuradio import filter, from gnuradio.filter import firdes]
    call: fft_filter_${type}(${decim}, ${taps}, ${nthreads})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})', 'set_nthreads(${nthreads})']
    work: 6 * log2(4 * len(taps))

  - &designed
    id: gpufft_filter_fft_low_pass_filter
    label: FFT Low Pass Filter
    is_fft: true
    help: GPU FFT Filter, with taps from firdes.low_pass.
    parameters:
    - *type
    - decim
    - gain
    - samp_rate
    - {id: cutoff_freq, label: Cutoff (Hz), dtype: real}
    - {id: width, label: Transition (Hz), dtype: real}
    - win
    - beta
    - nthreads
    inputs: *samples
    outputs: *samples
    imports: [from gnuradio import filter, from gnuradio.filter import firdes,
              from gnuradio.fft import window]
    call: fft_filter_${type}(${decim},
      firdes.low_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}), ${nthreads})
    callbacks:
    - set_taps(firdes.low_pass(${gain}, ${samp_rate}, ${cutoff_freq}, ${width}, ${win}, ${beta}))
    - set_nthreads(${nthreads})
    work: 6 * log2(10 * samp_rate / width)

  - <<: *designed
    id: gpufft_filter_fft_rrc_filter
    label: FFT Root Raised Cosine Filter
    help: GPU FFT Filter, with taps from firdes.root_raised_cosine.
    parameters:
    - *type
    - decim
    - gain
    - samp_rate
    - sym_rate
    - roll_off
    - ntaps
    - nthreads
    call: fft_filter_${type}(${decim},
      firdes.root_raised_cosine(${gain}, ${samp_rate}, ${sym_rate}, ${alpha}, ${ntaps}), ${nthreads})
    callbacks:
    - set_taps(firdes.root_raised_cosine(${gain}, ${samp_rate}, ${sym_rate}, ${alpha}, ${ntaps}))
    - set_nthreads(${nthreads})
    work: 6 * log2(4 * ntaps)
