# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of gr::blocks::rotator_cc and gr::analog::quadrature_demod_cf.
twins:

- name: rotator_cc
  kind: Mixing
  manual: twins.md#oscillators
  help: >-
    Turns each sample by `phase_inc` radians more than the last, with no drift. A dictionary on the
    port cmd gives a new step as inc, from the next item or from item number offset.
  make: [double phase_inc = 0.0, bool tag_inc_updates = false]
  make_help: With `tag_inc_updates`, the item where a command acts gets the tag rot_phase_inc.
  methods:
    void set_phase_inc(double phase_inc): Keeps the phase.
  mechanism: rotator_impl
  companion:
  - id: gpufft_blocks_rotator_cc
    label: Rotator
    parameters:
    - {id: phase_inc, label: Phase Increment, dtype: real, default: '0.0'}
    - {id: tag_inc_update, label: Tag Increment Updates, dtype: enum, default: 'False',
       options: ['True', 'False'], option_labels: ['Yes', 'No'], hide: part}
    inputs: [{dtype: complex}, {domain: message, id: cmd, optional: true}]
    outputs: [{dtype: complex}]
    call: rotator_cc(${phase_inc}, ${tag_inc_update})
    callbacks: ['set_phase_inc(${phase_inc})']
  - id: gpufft_blocks_freqshift_cc
    label: Frequency Shift
    help: Moves the spectrum up by a number of Hz, with no drift.
    parameters:
    - {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
    - {id: freq, label: Frequency Shift, dtype: real, default: '0.0'}
    inputs: [{dtype: complex}]
    outputs: [{dtype: complex}]
    imports: [from gnuradio import blocks, import math]
    call: rotator_cc(2.0*math.pi*${freq}/${sample_rate})
    callbacks: ['set_phase_inc(2.0*math.pi*${freq}/${sample_rate})']

- name: quadrature_demod_cf
  kind: Mixing
  help: Gives the angle in radians from each sample to the next, times `gain`.
  make: [float gain]
  methods:
    void set_gain(float gain):
    float gain() const:
  mechanism: quadrature_demod_impl
  companion:
  - id: gpufft_analog_quadrature_demod_cf
    label: Quadrature Demod
    parameters: [{id: gain, label: Gain, dtype: real, default: samp_rate/(2*math.pi*fsk_deviation_hz)}]
    inputs: [{dtype: complex}]
    outputs: [{dtype: float}]
    imports: [from gnuradio import analog, import math]
    call: quadrature_demod_cf(${gain})
    callbacks: ['set_gain(${gain})']
