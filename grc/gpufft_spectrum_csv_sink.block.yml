# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_spectrum_csv_sink
label: Spectrum CSV Sink
category: '[GPU FFT]'
flags: [python]

parameters:
- {id: bins, label: Bins, dtype: int, default: '0', options: ['0'], option_labels: [Automatic],
   hide: '${ "none" if bins else "part" }'}
- {id: path, label: File, dtype: file_save, default: spectrum.csv}
- {id: interval_s, label: Interval (s), dtype: real, default: '1.0'}
- id: overwrite
  label: Overwrite
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: append
  label: Append
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']

inputs:
- domain: stream
  dtype: float
  vlen: ${ bins or next((each.source_port.vlen for each in inputs[0].connections(True)), 1) }

asserts:
- ${ bins >= 0 }
- ${ interval_s >= 0 }
- ${ not (overwrite and append) }

templates:
  # The Mako lets the inputs' vlen see the connections: see python/gpufft/_companion.py.
  imports: |-
    <% block = bins._param.parent_block; block.block_namespace["inputs"] = block.sinks %>\
    from gnuradio import gpufft
  make: |-
    <% from gnuradio.gpufft._companion import input_bins %>\
    gpufft.spectrum_csv_sink(
        ${bins if bins() else input_bins(bins)},
        ${path}, overwrite=${overwrite}, append=${append}, interval_s=${interval_s})

documentation: |-
  Logs a Spectrum Monitor's mean, max or min output in rtl_power's CSV format, stamped in UTC.

  Bins: Automatic takes the vector length of what is connected.
  Interval: the time merged into one line. 0 gives each row its own.
  Overwrite, Append: what to do with a file that exists. With neither, the flowgraph does not start.

file_format: 1
