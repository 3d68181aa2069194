# SPDX-License-Identifier: GPL-3.0-or-later
composites:

- names: [mute_cc, mute_ff]
  kind: Arithmetic
  help: Passes a stream, or multiplies it by 0 while it is muted. A bool on "set_mute" also switches it.
  companion:
  - id: gpufft_blocks_mute_xx
    label: Mute
    parameters:
    - float_type
    - {id: mute, label: Mute, dtype: raw, default: 'False', options: ['True', 'False']}
    inputs: [{}, {domain: message, id: set_mute, optional: true}]
    call: mute_${type.suffix}(bool(${mute}))
    callbacks: ['set_mute(bool(${mute}))']

- names: [phase_shift]
  kind: Mixing
  help: Turns every sample by one angle. A number on "shift" also sets it.
  companion:
  - id: gpufft_blocks_phase_shift
    label: Phase Shift
    parameters:
    - {id: shift, label: Phase Shift, dtype: float, default: '0.0'}
    - {id: is_radians, label: Units, dtype: enum, options: ['True', 'False'],
       option_labels: [Radians, Degrees]}
    inputs: [{dtype: complex}, {domain: message, id: shift, optional: true}]
    outputs: [{dtype: complex}]
    call: phase_shift(${shift}, ${is_radians})
    callbacks: ['set_shift(${shift})']
