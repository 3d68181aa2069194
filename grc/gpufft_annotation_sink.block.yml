# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_annotation_sink
label: Annotation Sink
category: '[GPU FFT]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_save, default: bursts.sigmf-meta}
- id: overwrite
  label: Overwrite
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: format
  label: Sample Format
  dtype: enum
  default: cf32
  options: [cf32, cs16, cs8, cu8, f32, s16]
  hide: part
- {id: description, label: Description, dtype: string, default: '', hide: part}

inputs:
- {domain: message, id: events}

templates:
  imports: from gnuradio import gpufft
  make: |-
    gpufft.annotation_sink(
        ${path}, overwrite=${overwrite}, format="${format}", description=${description})

documentation: |-
  Writes the events of a Signal Finder or a Burst Detector as SigMF annotations. The file is valid at every moment.

  File: name it NAME.sigmf-meta. Samples recorded to NAME.sigmf-data then open with their bursts marked.
  Overwrite: without it, a file that exists keeps the flowgraph from starting.
  Sample Format: that of the monitor's input.
  Description: free text, kept in the file.

file_format: 1
