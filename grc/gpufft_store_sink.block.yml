# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_store_sink
label: Store Sink
flags: [python]

parameters:
- {id: bins, label: Bins, dtype: int, default: '0', options: ['0'], option_labels: [Automatic],
   hide: '${ "none" if bins else "part" }'}
- {id: path, label: File, dtype: file_save, default: spectrum.db}
- {id: step_s, label: Step (s), dtype: real, default: '1.0', hide: part}
- {id: max_bytes, label: Max Bytes, dtype: real, default: '0', hide: '${ "none" if max_bytes else "part" }'}
- {id: name, label: Name, dtype: string, default: '', hide: '${ "none" if name else "part" }'}
- {id: gain_db, label: Gain (dB), dtype: raw, default: None, hide: '${ "part" if gain_db is None else "none" }'}
- {id: settings, label: Settings, dtype: raw, default: '{}', hide: part}

inputs:
- &trace
  domain: stream
  label: trace0
  dtype: float
  vlen: ${ bins or next((each.source_port.vlen for each in inputs[0].connections(True)), 1) }
- {<<: *trace, label: trace1, optional: true}
- {<<: *trace, label: trace2, optional: true}
- {domain: message, id: events, optional: true}
- {domain: message, id: channels, optional: true}
- {domain: message, id: recordings, optional: true}

asserts:
- ${ bins >= 0 }
- ${ 0.001 <= step_s <= 1 }
- ${ max_bytes >= 0 }

templates:
  # The Mako lets the inputs' vlen see the connections: see python/gpufft/_companion.py.
  imports: |-
    <% block = bins._param.parent_block; block.block_namespace["inputs"] = block.sinks %>\
    from gnuradio import gpufft
  make: |-
    <% from gnuradio.gpufft._companion import input_bins %>\
    gpufft.store_sink(
        ${bins if bins() else input_bins(bins)},
        ${path}, step_s=${step_s}, max_bytes=${max_bytes}, name=${name},
        settings=${settings or None}, gain_db=${gain_db})
  callbacks:
  - set_gain_db(${gain_db})

documentation: |-
  Keeps a Spectrum Monitor's rows and the messages of a Signal Finder or a Burst Detector in a store, which is one SQLite file. Old spectra merge into coarser steps of time and keep their peaks, so it can run for months.

  Connect the monitor's mean and, if you like, its max and its occupancy. Use the inputs from the top, in any order.

  Bins: Automatic takes the vector length of what is connected.
  File: a store that is already there is continued.
  Step: the finest step of the spectra. It divides a second, as 0.1 and 0.25 do.
  Max Bytes: past it, what was written first is dropped. 0 means no cap.
  Gain: the radio's, or the variable that sets it. Reports keep the levels of each gain apart.
  Name, Settings: a text and a dictionary, which are kept with the run.

  events, channels: from the finder's or the detector's ports of those names. A finder that reads the same output as the monitor also gives each bin's occupancy.
  recordings: from a Burst SigMF Sink, which links each event to its samples.

file_format: 1
