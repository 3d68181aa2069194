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

# The generator adds these to a twin itself.
device: {id: device, label: Device, dtype: string, default: '"auto"', category: Advanced, hide: part,
         options: ['"auto"', '"cpu"', '"cuda"', '"opencl"'],
         option_labels: [Automatic, CPU, GPU by CUDA, GPU by OpenCL]}
ring_bytes: {id: ring_bytes, label: Ring Bytes, dtype: int, default: '0', category: Advanced, hide: part}
max_wait_s: {id: max_wait_s, label: Max Wait (s), dtype: real, default: '0.005', category: Advanced,
             hide: part}
