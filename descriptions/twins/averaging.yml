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

- name: moving_average
  template: [T]
  variants: {moving_average_cc: [gr_complex], moving_average_ff: [float]}
  kind: Averaging
  help: >-
    Gives `scale` times the sum of the last `length` items. The sums never drift, so `max_iter` is
    not needed.
  make: [int length, T scale, int max_iter = 4096, unsigned vlen = 1]
  methods:
    int length() const:
    T scale() const:
    void set_length_and_scale(int length, T scale):
    void set_length(int length): >-
      The next window begins where it would have, so a longer one leaves out the difference in
      outputs, and a shorter one adds it.
    void set_scale(T scale):
  mechanism: moving_average_impl<T>
  companion:
  - id: gpufft_blocks_moving_average_xx
    label: Moving Average
    parameters:
    - {id: type, label: Type, dtype: enum, options: [complex, float],
       option_attributes: {suffix: [cc, ff], scale: [complex, real]}}
    - {id: length, label: Length, dtype: int, default: '1000'}
    - {id: scale, label: Scale, dtype: '${type.scale}', default: '1'}
    - {id: max_iter, label: Max Iter, dtype: int, default: '4000', hide: part}
    - vlen
    call: moving_average_${type.suffix}(${length}, ${scale}, ${max_iter}, ${vlen})
    callbacks: ['set_length_and_scale(${length}, ${scale})']

- name: single_pole_iir_filter
  template: [T]
  variants: {single_pole_iir_filter_cc: [gr_complex], single_pole_iir_filter_ff: [float]}
  kind: Averaging
  help: Gives y = `alpha` x + (1 - `alpha`) y, for each place in the vector.
  make: [double alpha, unsigned vlen = 1]
  methods:
    void set_taps(double alpha):
  mechanism: single_pole_impl<T>
  companion:
  - id: gpufft_single_pole_iir_filter_xx
    label: Single Pole IIR Filter
    parameters: [float_type, {id: alpha, label: Alpha, dtype: real, default: '1.0'}, vlen]
    imports: [from gnuradio import filter]
    call: single_pole_iir_filter_${type.suffix}(${alpha}, ${vlen})
    callbacks: ['set_taps(${alpha})']

- name: rms
  template: [T]
  variants: {rms_cf: [gr_complex], rms_ff: [float]}
  kind: Averaging
  help: Gives the root of a running mean of the power, in which the newest item has the share `alpha`.
  make: [double alpha = 0.0001]
  methods:
    void set_alpha(double alpha): The mean starts from 0 again.
  mechanism: rms_impl<T>
  companion:
  - id: gpufft_blocks_rms_xx
    label: RMS
    parameters:
    - {id: type, label: Input Type, dtype: enum, options: [complex, float],
       option_attributes: {suffix: [cf, ff]}}
    - {id: alpha, label: Alpha, dtype: real, default: '0.0001'}
    outputs: [{dtype: float}]
    call: rms_${type.suffix}(${alpha})
    callbacks: ['set_alpha(${alpha})']
    lacks: {'not 0 <= alpha <= 1': takes an alpha from 0 to 1}

- name: dc_blocker
  template: [T]
  variants: {dc_blocker_cc: [gr_complex], dc_blocker_ff: [float]}
  kind: Filters
  help: >-
    Takes from each item the mean around it, as two moving averages in a row give it, or four with
    `long_form`. Longer averages make the notch at 0 Hz narrower.
  make: [int D, bool long_form = true]
  methods:
    int group_delay(): In items.
  mechanism: dc_blocker_impl<T>
  companion:
  - id: gpufft_dc_blocker_xx
    label: DC Blocker
    parameters:
    - {id: type, label: Type, dtype: enum, options: [cc, ff], option_labels: [Complex, Float],
       option_attributes: {port: [complex, float]}}
    - {id: length, label: Length, dtype: int, default: '32'}
    - {id: long_form, label: Long Form, dtype: bool, default: 'True'}
    inputs: &port [{dtype: '${type.port}'}]
    outputs: *port
    imports: [from gnuradio import filter]
    call: dc_blocker_${type}(${length}, ${long_form})
    work: 100 if long_form else 50  # Its queues and divisions cost as much as so many.
