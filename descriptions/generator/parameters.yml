# SPDX-License-Identifier: GPL-3.0-or-later
# Parameters in Companion that several blocks have. A description, or a file in grc/, gives only the key.
any_type:
  id: type
  label: Type
  dtype: enum
  options: [complex, float, int, short, byte]
  option_attributes:
    size: [gr.sizeof_gr_complex, gr.sizeof_float, gr.sizeof_int, gr.sizeof_short, gr.sizeof_char]
float_type: {id: type, label: Type, dtype: enum, options: [complex, float],
             option_attributes: {suffix: [cc, ff], vector: [complex_vector, real_vector]}}
vlen: {id: vlen, label: Vector Length, dtype: int, default: '1',
       hide: "${'part' if vlen == 1 else 'none'}"}
decim: {id: decim, label: Decimation, dtype: int, default: '1'}
gain: {id: gain, label: Gain, dtype: real, default: '1'}
samp_rate: {id: samp_rate, label: Sample Rate, dtype: real, default: samp_rate}
win: {id: win, label: Window, dtype: raw, default: window.WIN_HAMMING,
      options: [window.WIN_HAMMING, window.WIN_HANN, window.WIN_BLACKMAN, window.WIN_RECTANGULAR,
                window.WIN_KAISER],
      option_labels: [Hamming, Hann, Blackman, Rectangular, Kaiser]}
beta: {id: beta, label: Kaiser's Beta, dtype: real, default: '6.76'}
sym_rate: {id: sym_rate, label: Symbol Rate, dtype: real, default: '1.0'}
roll_off: {id: alpha, label: Alpha, dtype: real, default: '0.35'}
ntaps: {id: ntaps, label: Num Taps, dtype: int, default: 11*samp_rate}
nthreads: {id: nthreads, label: CPU Threads, dtype: int, default: '1', hide: part}

# Of the monitor and the finder.
sample_format:
  id: format
  label: Input Format
  dtype: enum
  options: [cf32, cs16, cs8, cu8, f32, s16]
  option_labels: [Complex float, Complex int16, Complex int8, Complex uint8, Real float, Real int16]
  option_attributes:
    port: [complex, sc16, sc8, sc8, float, short]
    sides: [2, 2, 2, 2, 1, 1]
ignore_tags:
  id: ignore_tags
  label: Ignore Tags
  dtype: raw
  default: '[]'
  options: ['[]', '["rx_rate"]', '["rx_freq"]', '["rx_freq", "rx_rate"]', '["rx_time"]',
            '["rx_freq", "rx_rate", "rx_time"]']
  option_labels: [none, rx_rate, rx_freq, 'rx_freq, rx_rate', rx_time, all]
  hide: ${ 'none' if ignore_tags else 'part' }

# Of the detector and the finder.
max_gap_s: {id: max_gap_s, label: Max Gap (s), dtype: real, default: '0.0', hide: part, category: Events}
max_gap_hz: {id: max_gap_hz, label: Max Gap (Hz), dtype: real, default: '0.0', hide: part,
             category: Events}
min_duration_s: {id: min_duration_s, label: Min Duration (s), dtype: real, default: '0.0', hide: part,
                 category: Events}
max_duration_s: {id: max_duration_s, label: Max Duration (s), dtype: real, default: '5.0', hide: part,
                 category: Events}
report_interval_s: {id: report_interval_s, label: Report Interval (s), dtype: real, default: '1.0',
                    hide: part, category: Reports}
max_peaks: {id: max_peaks, label: Max Peaks, dtype: int, default: '10', hide: part, category: Reports}
measured_channels: {id: channels, label: Channels, dtype: raw, default: '[]', hide: part,
                    category: Reports}

# The generator adds these to a twin itself.
device: {id: device, label: Device, dtype: string, default: '"auto"', category: Advanced, hide: part,
         options: ['"auto"', '"cpu"', '"cuda"', '"opencl"'],
         option_labels: [Automatic, CPU, GPU by CUDA, GPU by OpenCL]}
ring_bytes: {id: ring_bytes, label: Ring Bytes, dtype: int, default: '0', category: Advanced, hide: part}
max_wait_s: {id: max_wait_s, label: Max Wait (s), dtype: real, default: '0.005', category: Advanced,
             hide: part}
