# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_burst_sigmf_sink
label: Burst SigMF Sink
category: '[GPU FFT]'
flags: [python]

parameters:
- {id: folder, label: Folder, dtype: dir_select, default: bursts}
- {id: max_bytes, label: Max Bytes, dtype: real, default: 1e9}
- {id: description, label: Description, dtype: string, default: '', hide: part}

inputs:
- {domain: message, id: bursts}

outputs:
- {domain: message, id: recordings, optional: true}

asserts:
- ${ max_bytes >= 0 }

templates:
  imports: from gnuradio import gpufft
  make: gpufft.burst_sigmf_sink(${folder}, max_bytes=${max_bytes}, description=${description})

documentation: |-
  Writes each of a Burst Extractor's PDUs as a SigMF recording, named by its time, centre and rate. It never replaces or deletes a file.

  Folder: it is made if it is missing.
  Max Bytes: the most that the folder's recordings may take, earlier ones too. At the cap, bursts are skipped and the log says so. 0 means no cap.
  Description: free text, kept in each recording.

  recordings: tells a Store Sink of each file, so that it links the event to its samples.

file_format: 1
