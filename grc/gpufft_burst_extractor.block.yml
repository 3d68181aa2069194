# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_burst_extractor
label: GPU Burst Extractor
category: '[GPU FFT]'
flags: [python]

parameters:
-   id: format
    label: Input Format
    dtype: enum
    options: [cf32, cs16, cs8, cu8, f32, s16]
    option_labels: [Complex float, Complex int16, Complex int8, Complex uint8, Real float, Real int16]
    option_attributes:
        port: [complex, sc16, sc8, sc8, float, short]
-   {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
-   {id: pad_s, label: Padding (s), dtype: real, default: '0.01'}
-   {id: min_width_hz, label: Min Width (Hz), dtype: real, default: '0', hide: '${ "none" if min_width_hz else "part" }'}
-   {id: history_s, label: History (s), dtype: real, default: '0', hide: '${ "none" if history_s else "part" }'}
-   {id: nthreads, label: CPU Threads, category: Advanced, dtype: int, default: '1', hide: part}
-   device
-   ring_bytes
-   max_wait_s

inputs:
-   {domain: stream, dtype: '${ format.port }'}
-   {domain: message, id: events}

outputs:
-   {domain: message, id: bursts, optional: true}

asserts:
- ${ pad_s >= 0 }
- ${ min_width_hz >= 0 }
- ${ history_s == 0 or history_s > 2 * pad_s }

templates:
    imports: from gnuradio import gpufft
    make: |-
        gpufft.burst_extractor(${sample_rate}, format="${format}", history_s=${history_s},
            pad_s=${pad_s}, min_width_hz=${min_width_hz}, nthreads=${nthreads},
            device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})

documentation: |-
    Gives each burst that a Signal Finder or a Burst Detector finds as a PDU of complex samples: mixed to 0 Hz, filtered to its width, and decimated. The keys center_freq_hz and sample_rate_hz describe it.

    Connect its input to the same output as the finder's, or the Spectrum Monitor's, and its port events to the one of that name. It passes over events of the kinds noise and spur.

    Padding: added before and after each burst. It never crosses a retune or a break.

    Min Width: a narrower burst is cut out this wide. A burst's rate is two to four times its width.

    History: how much of the stream is kept on the device. It must outlast the longest burst and the delay of its event. 0 keeps 8 s, but at least 64 MiB and at most 1 GiB. A burst that has left it is counted, and the log says so.

file_format: 1
