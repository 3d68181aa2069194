# SPDX-License-Identifier: GPL-3.0-or-later
help: The twin of gr::analog::sig_source.
twins:

- name: sig_source
  template: [T]
  variants: {sig_source_c: [gr_complex], sig_source_f: [float]}
  kind: Sources
  manual: twins.md#oscillators
  help: >-
    Gives a periodic wave that does not drift. It is made on the GPU if a block there reads it, and
    else on the host. A message on the port cmd sets freq, ampl, phase or offset.
  make: [double sampling_freq, int waveform, double wave_freq, double ampl, T offset = 0, float phase = 0]
  make_help: The waveform is one of gr-analog's, such as GR_COS_WAVE. The phase is in radians.
  methods:
    double sampling_freq() const:
    int waveform() const:
    double frequency() const:
    double amplitude() const:
    T offset() const:
    float phase() const: That of the next item, from -pi to pi.
    void set_sampling_freq(double sampling_freq):
    void set_waveform(int waveform):
    void set_frequency(double frequency): Keeps the phase.
    void set_amplitude(double amplitude):
    void set_offset(T offset):
    void set_phase(float phase):
  mechanism: sig_source_impl<T>
  companion:
  - id: gpufft_analog_sig_source_x
    label: Signal Source
    parameters:
    - &type {id: type, label: Output Type, dtype: enum, options: [complex, float], hide: part,
             option_attributes: {suffix: [c, f], number: [complex, real]}}
    - samp_rate
    - {id: waveform, label: Waveform, dtype: raw, default: analog.GR_COS_WAVE,
       options: [analog.GR_CONST_WAVE, analog.GR_SIN_WAVE, analog.GR_COS_WAVE, analog.GR_SQR_WAVE,
                 analog.GR_TRI_WAVE, analog.GR_SAW_WAVE],
       option_labels: [Constant, Sine, Cosine, Square, Triangle, Saw Tooth]}
    - {id: freq, label: Frequency, dtype: real, default: '1000'}
    - {id: amp, label: Amplitude, dtype: real, default: '1'}
    - {id: offset, label: Offset, dtype: '${type.number}', default: '0'}
    - {id: phase, label: Initial Phase (Radians), dtype: real, default: '0'}
    inputs: [{domain: message, id: cmd, optional: true}]
    imports: [from gnuradio import analog]
    call: sig_source_${type.suffix}(${samp_rate}, ${waveform}, ${freq}, ${amp}, ${offset}, ${phase})
    callbacks: ['set_sampling_freq(${samp_rate})', 'set_waveform(${waveform})', 'set_frequency(${freq})',
                'set_amplitude(${amp})', 'set_offset(${offset})', 'set_phase(${phase})']
  - id: gpufft_analog_const_source_x
    label: Constant Source
    help: Gives one value for ever. It is made on the GPU if a block there reads it.
    parameters: [*type, {id: const, label: Constant, dtype: '${type.number}', default: '0'}]
    inputs: []
    imports: [from gnuradio import analog]
    call: sig_source_${type.suffix}(0, analog.GR_CONST_WAVE, 0, 0, ${const})
    callbacks: ['set_offset(${const})']
