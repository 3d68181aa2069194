# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_spectrum_stitcher
label: Spectrum Stitcher
flags: [python]

parameters:
- {id: bins, label: Bins, dtype: int, default: '0', options: ['0'], option_labels: [Automatic],
   hide: '${ "none" if bins else "part" }'}
- {id: low_hz, label: Low (Hz), dtype: real, default: 88e6}
- {id: high_hz, label: High (Hz), dtype: real, default: 108e6}
- {id: output_bins, label: Output Bins, dtype: int, default: '8192'}
- {id: usable, label: Usable Share, dtype: real, default: '0.75', hide: part}

inputs:
- domain: stream
  dtype: float
  vlen: ${ bins or next((each.source_port.vlen for each in inputs[0].connections(True)), 1) }

outputs:
- {domain: stream, dtype: float, vlen: '${output_bins}'}

asserts:
- ${ bins >= 0 and output_bins > 0 }
- ${ low_hz < high_hz }

templates:
  # The Mako lets the inputs' vlen see the connections: see python/gpufft/_companion.py.
  imports: |-
    <% block = bins._param.parent_block; block.block_namespace["inputs"] = block.sinks %>\
    from gnuradio import gpufft
  make: |-
    <% from gnuradio.gpufft._companion import input_bins %>\
    gpufft.spectrum_stitcher(
        ${bins if bins() else input_bins(bins)},
        ${low_hz}, ${high_hz}, output_bins=${output_bins}, usable=${usable})

documentation: |-
  Makes one row of the whole range from each sweep of a GPU Spectrum Monitor's output, for the detector, the display and the logs. It leaves out each tuning's centre and edges.

  Bins: Automatic takes the vector length of what is connected.
  Low, High, Usable Share: as the GPU Radio Source has them.
  Output Bins: each is the highest of the monitor's bins within it, so no carrier is lost.

  With the monitor's flat-top window, a carrier reads the same wherever it falls.

file_format: 1
