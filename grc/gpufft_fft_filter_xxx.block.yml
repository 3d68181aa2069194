# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_fft_filter_xxx
label: GPU FFT Filter
category: '[GPU FFT]'
flags: [python]

parameters:
-   id: type
    label: Type
    dtype: enum
    options: [ccc, ccf, fff]
    option_labels: [Complex (complex taps), Complex (real taps), Float (real taps)]
    option_attributes:
        port: [complex, complex, float]
        taps: [complex_vector, float_vector, float_vector]
    hide: part
-   {id: decim, label: Decimation, dtype: int, default: '1'}
-   {id: taps, label: Taps, dtype: '${ type.taps }'}
-   {id: samp_delay, label: Sample Delay, dtype: int, default: '0', hide: part}
-   {id: nthreads, label: CPU Threads, dtype: int, default: '1', hide: part}
-   {id: device, label: Device, category: Advanced, dtype: string, hide: part,
     options: ['"auto"', '"cpu"', '"cuda"'], option_labels: [Automatic, CPU, GPU]}
-   {id: ring_bytes, label: Ring Bytes, category: Advanced, dtype: int, default: '0', hide: part}
-   {id: max_wait_s, label: Max Wait (s), category: Advanced, dtype: real, default: '0.005', hide: part}

inputs:
-   {domain: stream, dtype: '${ type.port }'}

outputs:
-   {domain: stream, dtype: '${ type.port }'}

asserts:
- ${ decim > 0 }
- ${ len(taps) > 0 }

templates:
    imports: |-
        from gnuradio import filter
        from gnuradio import gpufft
        from gnuradio.filter import firdes
    make: |-
        gpufft.fft_filter_${type}(${decim}, ${taps}, ${nthreads},
            device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})
        self.${id}.declare_sample_delay(${samp_delay})
    callbacks:
    - set_taps(${taps})
    - set_nthreads(${nthreads})

documentation: |-
    A decimating FIR filter by fast convolution, on the GPU. It replaces the FFT Filter block, with the same parameters and the same numbers, and it also gives the last samples of a finite stream.

    Taps: for example firdes.low_pass(1, samp_rate, samp_rate/8, samp_rate/32). They can change while running, with no gap in the output.

    Sample Delay: the filter's delay in samples, by which tags are moved.

    Advanced: the defaults need no touching. Device is the first GPU, else the CPU; type "cuda:1" for another. Ring Bytes sizes the buffers (0 chooses). Max Wait is the longest that input gathers into a batch.

file_format: 1
