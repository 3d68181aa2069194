# SPDX-License-Identifier: GPL-3.0-or-later
help: The twin of gr::fft's transform.
twins:

- name: fft_v
  template: [T]
  variants: {fft_vcc: [gr_complex], fft_vfc: [float]}
  kind: Transforms
  manual: blocks.md#fft_vcc-and-fft_vfc
  help: >-
    Gives one unscaled FFT of each vector. An empty window is none. On the CPU, `nthreads` threads
    share the vectors.
  make: [int fft_size, bool forward, const std::vector<float> &window, bool shift = false,
         int nthreads = 1]
  methods:
    bool set_window(const std::vector<float> &window):
      False, and no change, for a window of the wrong length.
    void set_nthreads(int n):
    int nthreads() const:
  mechanism: fft_impl<T>
  companion:
  - id: gpufft_fft_vxx
    label: FFT
    is_fft: true
    work: 3 * log2(fft_size)
    help: |-
      Gives one unscaled FFT of each vector, on the GPU.

      FFT Size: any size works, and gpufft.optimal_size(n) is the next fast one.

      Window: FFT Size taps, or blank for none. It can change while running.

      Shift: puts 0 Hz in the middle, of the output going forward and of the input going back.

      GPU Stream FFT takes samples without a Stream to Vector in front, which is much faster.
    parameters:
    - {id: type, label: Input Type, dtype: enum, options: [complex, float], hide: part,
       option_attributes: {fcn: [vcc, vfc]}}
    - {id: fft_size, label: FFT Size, dtype: int, default: '1024'}
    - {id: forward, label: Forward/Reverse, dtype: enum, options: ['True', 'False'],
       option_labels: [Forward, Reverse]}
    - {id: window, label: Window, dtype: real_vector, default: window.blackmanharris(1024)}
    - {id: shift, label: Shift, dtype: enum, options: ['True', 'False'], option_labels: ['Yes', 'No']}
    - nthreads
    inputs: [{vlen: '${fft_size}'}]
    outputs: [{dtype: complex, vlen: '${fft_size}'}]
    asserts: [fft_size > 0, 'len(window) in (0, fft_size)']
    imports: [from gnuradio import fft, from gnuradio.fft import window]
    call: fft_${type.fcn}(${fft_size}, ${forward}, ${window or '[]'}, ${shift}, ${nthreads})
    callbacks: ['set_nthreads(${nthreads})', "set_window(${window or '[]'})"]
