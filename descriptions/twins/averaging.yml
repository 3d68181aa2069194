# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks and gr::filter that average a stream of vectors.
twins:

- name: integrate
  template: [T]
  variants: {integrate_cc: [gr_complex], integrate_ff: [float]}
  kind: Averaging
  help: Gives the sum of each `decim` items.
  make: [int decim, unsigned vlen = 1]
  ratio: decimation
  mechanism: integrate_impl<T>
  companion:
  - id: gpufft_blocks_integrate_xx
    label: Integrate
    parameters: [float_type, {id: decim, label: Decimation, dtype: int}, vlen]
    call: integrate_${type.suffix}(${decim}, ${vlen})

- name: single_pole_iir_filter_ff
  kind: Averaging
  help: Gives y = `alpha` x + (1 - `alpha`) y, for each place in the vector.
  make: [double alpha, unsigned vlen = 1]
  methods:
    void set_taps(double alpha):
  mechanism: single_pole_impl
  companion:
  - id: gpufft_single_pole_iir_filter_xx
    label: Single Pole IIR Filter
    parameters:
    - {id: type, label: Type, dtype: enum, options: [float]}
    - {id: alpha, label: Alpha, dtype: real, default: '1.0'}
    - vlen
    stock_type: complex
    imports: [from gnuradio import filter]
    call: single_pole_iir_filter_ff(${alpha}, ${vlen})
    callbacks: ['set_taps(${alpha})']
