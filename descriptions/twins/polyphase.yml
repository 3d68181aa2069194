# SPDX-License-Identifier: GPL-3.0-or-later
composites:

- names: [channelizer_ccf]
  kind: Filters
  manual: ../guide/channels.md#equal-channels-as-in-stock
  help: >-
    Splits a band into equal channels, each on its own port. Channel k of M is centred on k / M of
    the sample rate. With no taps, it designs a low-pass.
  companion:
  - id: gpufft_pfb_channelizer_ccf
    label: Polyphase Channelizer
    is_fft: true
    parameters:
    - {id: nchans, label: Channels, dtype: int, default: '1', hide: part}
    - &taps {id: taps, label: Taps, dtype: real_vector}
    - {id: osr, label: Oversampling Ratio, dtype: real, default: '1.0'}
    - &atten {id: atten, label: Attenuation (dB), dtype: real, default: '100'}
    - &delay {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
    - {id: ch_map, label: Channel Map, dtype: int_vector, default: '[]'}
    - {id: bus_structure_source, label: Bus Connections, dtype: raw, default: '[[0,],]', hide: part}
    inputs: &samples [{dtype: complex}]
    outputs: &channels [{dtype: complex, multiplicity: '${nchans}'}]
    imports: &imports [from gnuradio.filter import pfb, from gnuradio.filter import firdes]
    call: channelizer_ccf(${nchans}, (${taps}), ${osr}, ${atten})
    then: ['set_channel_map((${ch_map}))', 'declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})', 'set_channel_map(${ch_map})']
    rate: osr / nchans
    work: osr * len(taps) / nchans

- names: [channelizer_hier_ccf]
  kind: Filters
  manual: ../guide/channels.md#equal-channels-as-in-stock
  help: Splits a band into equal channels, and gives each of `outchans` on its own port.
  companion:
  - id: gpufft_pfb_channelizer_hier_ccf
    label: Hierarchical Polyphase Channelizer
    is_fft: true
    parameters:
    - {id: nchans, label: Channels, dtype: int, default: '3', hide: part}
    - {id: n_filterbanks, label: Filter Banks (ignored), dtype: int, default: '4', hide: part}
    - {id: taps, label: Taps, dtype: raw, default: None}
    - {id: outchans, label: Output Channels, dtype: raw, default: None}
    - *atten
    - {id: bw, label: Passband (channels), dtype: real, default: '1.0'}
    - {id: tb, label: Transition (channels), dtype: real, default: '0.2'}
    - {id: ripple, label: Ripple (dB), dtype: real, default: '0.1'}
    inputs: *samples
    outputs: *channels
    imports: [from gnuradio.filter import pfb]
    call: >-
      channelizer_hier_ccf(${nchans}, ${n_filterbanks}, ${taps}, ${outchans}, ${atten}, ${bw},
      ${tb}, ${ripple})
    callbacks: ['set_taps(${taps})']
    rate: 1 / nchans

- names: [decimator_ccf]
  kind: Filters
  manual: ../guide/channels.md#equal-channels-as-in-stock
  help: Gives one of `decim` equal channels of a band. With no taps, it designs a low-pass.
  companion:
  - id: gpufft_pfb_decimator_ccf
    label: Polyphase Decimator
    is_fft: true
    parameters:
    - {id: decim, label: Decimation, dtype: int}
    - *taps
    - {id: channel, label: Output Channel, dtype: int, default: '0'}
    - *atten
    - &ignored {id: fft_rot, label: FFT Rotator (ignored), dtype: raw, default: 'True',
                options: ['True', 'False'], hide: part}
    - {<<: *ignored, id: fft_filts, label: FFT Filters (ignored)}
    - *delay
    inputs: *samples
    outputs: *samples
    imports: *imports
    call: decimator_ccf(${decim}, (${taps}), ${channel}, ${atten}, ${fft_rot}, ${fft_filts})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})', 'set_channel(int(${channel}))']
    work: len(taps) / decim

- names: [interpolator_ccf]
  kind: Resamplers
  manual: blocks.md#fir-filters-and-resamplers
  help: Gives `interp` items for each. With no taps, it designs a low-pass.
  companion:
  - id: gpufft_pfb_interpolator_ccf
    label: Polyphase Interpolator
    is_fft: true
    parameters: [{id: interp, label: Interpolation, dtype: int}, *taps, *atten, *delay]
    inputs: *samples
    outputs: *samples
    imports: *imports
    call: interpolator_ccf(${interp}, (${taps}), ${atten})
    then: ['declare_sample_delay(${samp_delay})']
    callbacks: ['set_taps(${taps})']
    work: len(taps) or 16 * interp
