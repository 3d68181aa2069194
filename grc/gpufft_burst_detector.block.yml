# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_burst_detector
label: Burst Detector
category: '[GPU FFT]'
flags: [python]

parameters:
- {id: bins, label: Bins, dtype: int, default: '0', options: ['0'], option_labels: [Automatic],
   hide: '${ "none" if bins else "part" }'}
- {id: false_alarm_rate, label: False Alarm Rate, dtype: real, default: '1e-12'}
- {id: min_snr_db, label: Min SNR (dB), dtype: real, default: '1.0', hide: part}
- {id: mask, label: Mask, dtype: real_vector, default: '[]', hide: part}
- {id: mask_points, label: Mask Points, dtype: raw, default: '[]', hide: part}
- {id: hysteresis_db, label: Hysteresis (dB), dtype: real, default: '6.0', hide: part}
- {id: floor_time_s, label: Floor Time (s), dtype: real, default: '10.0', hide: part}
- {id: floor_width, label: Floor Width, dtype: real, default: '0.75', hide: part}
- {id: exclude, label: Exclude, dtype: raw, default: '[]', hide: part}
- {id: exclude_dc_hz, label: Exclude DC (Hz), dtype: real, default: '0.0', hide: part}
- {id: exclude_edge_hz, label: Exclude Edge (Hz), dtype: real, default: '0.0', hide: part}
- max_gap_s
- max_gap_hz
- min_duration_s
- max_duration_s
- report_interval_s
- max_peaks
- measured_channels

inputs:
- domain: stream
  dtype: float
  vlen: ${ bins or next((each.source_port.vlen for each in inputs[0].connections(True)), 1) }

outputs:
- {domain: message, id: events, optional: true}
- {domain: message, id: peaks, optional: true}
- {domain: message, id: channels, optional: true}
- {domain: message, id: onsets, optional: true}

asserts:
- ${ bins >= 0 }
- ${ 0 < false_alarm_rate <= 0.1 }

templates:
  # The Mako lets the inputs' vlen see the connections: see python/gpufft/_companion.py.
  imports: |-
    <% block = bins._param.parent_block; block.block_namespace["inputs"] = block.sinks %>\
    from gnuradio import gpufft
  make: |-
    <% from gnuradio.gpufft._companion import input_bins %>\
    gpufft.burst_detector(
        ${bins if bins() else input_bins(bins)},
        false_alarm_rate=${false_alarm_rate},
        min_snr_db=${min_snr_db},
        mask=${mask},
        hysteresis_db=${hysteresis_db},
        max_gap_s=${max_gap_s},
        max_gap_hz=${max_gap_hz},
        min_duration_s=${min_duration_s},
        max_duration_s=${max_duration_s},
        floor_time_s=${floor_time_s},
        floor_width=${floor_width},
        report_interval_s=${report_interval_s},
        max_peaks=${max_peaks},
        channels=${channels},
        mask_points=${mask_points},
        exclude=${exclude},
        exclude_dc_hz=${exclude_dc_hz},
        exclude_edge_hz=${exclude_edge_hz})
  callbacks:
  - set_false_alarm_rate(${false_alarm_rate})
  - set_min_snr_db(${min_snr_db})
  - set_hysteresis_db(${hysteresis_db})
  - set_mask(${mask})
  - set_mask_points(${mask_points})
  - set_exclude(${exclude})
  - set_exclude_dc_hz(${exclude_dc_hz})
  - set_exclude_edge_hz(${exclude_edge_hz})
  - set_channels(${channels})

documentation: |-
  Finds what transmitted, when and where. Connect it to a Spectrum Monitor's mean or max output. It learns the noise floor for itself.

  Bins: Automatic takes the vector length of what is connected.
  False Alarm Rate: the chance that one bin of noise in one row starts an event. It sets the threshold.
  Min SNR: the least threshold over the floor.
  Mask: your own threshold in the monitor's unit, as one level or one for each bin.
  Mask Points: the same as a list of (frequency, level), which holds at any tuning.
  Hysteresis: how far under the threshold an event goes on.
  Floor Time: how long the floor remembers.
  Floor Width: a steady signal wider than this share of the band is taken for the floor.
  Exclude: a list of (lower, upper) in Hz, in which nothing is sought.
  Exclude DC, Exclude Edge: the same, this far to each side of the centre, and in from each end.
  Max Gap: joins bursts across a pause, or a gap in frequency, up to this size.
  Min Duration: drops shorter events.
  Max Duration: reports a longer signal in pieces.
  Report Interval: how often peaks and channels are sent.
  Channels: a list of (centre, width) in Hz, such as [(433.92e6, 25e3)].

  Connect "events" to an Annotation Sink or a Spectrum Display. "onsets" tells of each signal as it starts.

file_format: 1
