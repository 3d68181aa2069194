# SPDX-License-Identifier: GPL-3.0-or-later
composites:

- names: [channel_model]
  kind: Filters
  help: >-
    Simulates a channel: a clock error, echoes, a frequency offset in cycles a sample, and noise.
    The noise is stock's, so the CPU makes it.
  companion:
  - id: gpufft_channels_channel_model
    label: Channel Model
    parameters:
    - {id: noise_voltage, label: Noise Voltage, dtype: real, default: '0.0'}
    - {id: freq_offset, label: Frequency Offset, dtype: real, default: '0.0'}
    - {id: epsilon, label: Epsilon, dtype: real, default: '1.0'}
    - {id: taps, label: Taps, dtype: complex_vector, default: 1.0 + 1.0j}
    - {id: seed, label: Seed, dtype: int, default: '0'}
    - {id: block_tags, label: Block Tag Propagation, dtype: enum, default: 'False',
       options: ['True', 'False'], option_labels: ['Yes', 'No']}
    inputs: &samples [{dtype: complex}]
    outputs: *samples
    imports: [from gnuradio import channels, from gnuradio.filter import firdes]
    call: channel_model(${noise_voltage}, ${freq_offset}, ${epsilon}, ${taps}, ${seed}, ${block_tags})
    callbacks: ['set_noise_voltage(${noise_voltage})', 'set_frequency_offset(${freq_offset})',
                'set_taps(${taps})', 'set_timing_offset(${epsilon})']
    rate: 1 / epsilon
    work: 8 + len(taps)
