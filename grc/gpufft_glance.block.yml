# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_glance
label: GPU Glance
category: '[GPU FFT]'
flags: [python]

parameters:
-   any_type
-   {id: stretch_items, label: Stretch (items), dtype: int, default: '8192'}
-   {id: period_s, label: Display Period (s), dtype: real, default: '0.1'}
-   {id: num_ports, label: Num Ports, dtype: int, default: '1', hide: part}
-   vlen
-   device
-   ring_bytes
-   max_wait_s

inputs:
-   &port {domain: stream, dtype: '${type}', vlen: '${vlen}', multiplicity: '${num_ports}'}

outputs:
-   *port

asserts:
- ${ vlen > 0 }
- ${ stretch_items > 0 }
- ${ 1 <= num_ports <= 32 }

templates:
    imports: from gnuradio import gpufft
    make: |-
        gpufft.glance(${type.size} * ${vlen}, ${stretch_items}, ${period_s},
            device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})
    callbacks:
    - set_stretch_items(${stretch_items})
    - set_period_s(${period_s})

documentation: |-
    Goes before a display, which then neither holds the flowgraph back nor costs a download of every sample. Up to 4 MS/s of complex samples, every item passes. Of a faster stream it passes only unbroken stretches, and drops the rest.

    Stretch: the items in each. Give a multiple of the display's FFT size or number of points.

    Display Period: the display's update period. Four stretches pass in that time.

file_format: 1
