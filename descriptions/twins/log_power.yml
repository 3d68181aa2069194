# SPDX-License-Identifier: GPL-3.0-or-later
composites:

- names: [stream_to_vector_decimator]
  kind: Shape
  help: Groups items into vectors of `vlen`, and passes about `vec_rate` of those each second.
  companion:
  - id: gpufft_blocks_stream_to_vector_decimator
    label: Stream to Vec Decim
    parameters:
    - any_type
    - &sample_rate {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
    - {id: vec_rate, label: Vector Rate, dtype: real, default: '30'}
    - {id: vlen, label: Vector Length, dtype: int, default: '1024'}
    inputs: [{vlen: 1}]
    call: stream_to_vector_decimator(${type.size}, ${sample_rate}, ${vec_rate}, ${vlen})
    callbacks: ['set_sample_rate(${sample_rate})', 'set_vec_rate(${vec_rate})']
    rate: 1 / max(1, round(sample_rate / vlen / vec_rate))

- names: [logpwrfft_c, logpwrfft_f]
  kind: Transforms
  manual: twins.md#logpwrfft
  help: >-
    Gives about `frame_rate` power spectra each second, in dB, and drops the samples between them.
    GPU Spectrum Monitor uses every sample.
  companion:
  - id: gpufft_logpwrfft_x
    label: Log Power FFT
    is_fft: true
    parameters:
    - {id: type, label: Input Type, dtype: enum, options: [complex, float], hide: part,
       option_attributes: {fcn: [c, f]}}
    - *sample_rate
    - {id: fft_size, label: FFT Size, dtype: int, default: '1024'}
    - {id: ref_scale, label: Reference Scale, dtype: real, default: '2'}
    - {id: frame_rate, label: Frame Rate, dtype: real, default: '30'}
    - &switch {id: average, label: Average, dtype: bool, default: 'False',
               options: ['True', 'False'], option_labels: ['On', 'Off']}
    - {id: avg_alpha, label: Average Alpha, dtype: real, default: '1.0'}
    - {<<: *switch, id: shift, label: FFT Shift}
    outputs: [{dtype: float, vlen: '${fft_size}'}]
    asserts: [fft_size > 0]
    imports: [from gnuradio.fft import logpwrfft]
    call: >-
      logpwrfft_${type.fcn}(${sample_rate}, ${fft_size}, ${ref_scale}, ${frame_rate}, ${avg_alpha},
      ${average}, shift=${shift})
    callbacks: ['set_sample_rate(${sample_rate})', 'set_avg_alpha(${avg_alpha})',
                'set_average(${average})']
    rate: 1 / max(1, round(sample_rate / fft_size / frame_rate))
    work: log2(fft_size) / max(1, round(sample_rate / fft_size / frame_rate))
