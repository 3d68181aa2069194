# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_fft_vxx
label: GPU FFT
category: '[GPU FFT]'
flags: [python]

parameters:
-   {id: type, label: Input Type, dtype: enum, options: [complex, float], hide: part,
     option_attributes: {fcn: [vcc, vfc]}}
-   {id: fft_size, label: FFT Size, dtype: int, default: '1024'}
-   {id: forward, label: Forward/Reverse, dtype: enum, options: ['True', 'False'],
     option_labels: [Forward, Reverse]}
-   {id: window, label: Window, dtype: real_vector, default: window.blackmanharris(1024)}
-   {id: shift, label: Shift, dtype: enum, options: ['True', 'False'], option_labels: ['Yes', 'No']}
-   {id: nthreads, label: CPU Threads, dtype: int, default: '1', hide: part}
-   {id: device, label: Device, category: Advanced, dtype: string, hide: part,
     options: ['"auto"', '"cpu"', '"cuda"'], option_labels: [Automatic, CPU, GPU]}
-   {id: ring_bytes, label: Ring Bytes, category: Advanced, dtype: int, default: '0', hide: part}
-   {id: max_wait_s, label: Max Wait (s), category: Advanced, dtype: real, default: '0.005', hide: part}

inputs:
-   {domain: stream, dtype: '${ type }', vlen: '${ fft_size }'}

outputs:
-   {domain: stream, dtype: complex, vlen: '${ fft_size }'}

asserts:
- ${ fft_size > 0 }
- ${ len(window) in (0, fft_size) }

templates:
    imports: |-
        from gnuradio import fft
        from gnuradio import gpufft
        from gnuradio.fft import window
    make: |-
        gpufft.fft_${type.fcn}(${fft_size}, ${forward}, ${window or '[]'}, ${shift}, ${nthreads},
            device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})
    callbacks:
    - set_nthreads(${nthreads})
    - set_window(${window or '[]'})

documentation: |-
    One unscaled FFT of each vector, on the GPU. It replaces the FFT block, with the same parameters and the same numbers.

    FFT Size: any size works, and gpufft.optimal_size(n) is the next fast one.

    Window: FFT Size taps, or blank for none. It can change while running.

    Shift: puts 0 Hz in the middle, of the output going forward and of the input going back.

    GPU Stream FFT takes samples without a Stream to Vector in front, which is much faster.

    Advanced: the defaults need no touching. Device is the first GPU, else the CPU; type "cuda:1" for another. Ring Bytes sizes the buffers (0 chooses). Max Wait is the longest that input gathers into a batch.

file_format: 1
