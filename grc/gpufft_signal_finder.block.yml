# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_signal_finder
label: GPU Signal Finder
category: '[GPU FFT]'
flags: [python]

parameters:
- sample_format
- {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
- {id: center_freq, label: Center Freq (Hz), dtype: real, default: '0'}
- {id: unit, label: Unit, dtype: enum, options: [dBFS, dBFS/Hz, power, power/Hz], hide: part}
- {id: rbw_hz, label: RBW (Hz), dtype: real, default: '0.0', hide: part}
- {id: floor_width, label: Floor Width, dtype: real, default: '0.75', hide: part}
- {id: exclude, label: Exclude, dtype: raw, default: '[]', hide: part}
- {id: exclude_dc_hz, label: Exclude DC (Hz), dtype: real, default: '0.0', hide: part}
- {id: exclude_edge_hz, label: Exclude Edge (Hz), dtype: real, default: '0.0', hide: part}
- {id: settle, label: Settle (samples), dtype: int, default: '0', hide: part}
- ignore_tags
- id: false_alarm_rate
  label: False Alarm Rate
  category: Events
  dtype: real
  default: '1e-12'
  hide: part
- {id: min_snr_db, label: Min SNR (dB), dtype: real, default: '0.0', hide: part, category: Events}
- max_gap_s
- max_gap_hz
- min_duration_s
- max_duration_s
- report_interval_s
- max_peaks
- measured_channels
- {id: nthreads, label: CPU Threads, category: Advanced, dtype: int, default: '1', hide: part}
- device
- ring_bytes
- max_wait_s

inputs:
- {domain: stream, dtype: '${ format.port }'}
- {domain: message, id: cmd, optional: true}

outputs:
- {domain: message, id: events, optional: true}
- {domain: message, id: peaks, optional: true}
- {domain: message, id: channels, optional: true}
- {domain: message, id: onsets, optional: true}

asserts:
- ${ sample_rate > 0 }
- ${ 0 < false_alarm_rate <= 0.1 }

templates:
  imports: from gnuradio import gpufft
  make: |-
    gpufft.signal_finder(
        ${sample_rate},
        format="${format}",
        center_freq=${center_freq},
        unit="${unit}",
        rbw_hz=${rbw_hz},
        false_alarm_rate=${false_alarm_rate},
        min_snr_db=${min_snr_db},
        max_gap_s=${max_gap_s},
        max_gap_hz=${max_gap_hz},
        min_duration_s=${min_duration_s},
        max_duration_s=${max_duration_s},
        floor_width=${floor_width},
        report_interval_s=${report_interval_s},
        max_peaks=${max_peaks},
        channels=${channels},
        exclude=${exclude},
        exclude_dc_hz=${exclude_dc_hz},
        exclude_edge_hz=${exclude_edge_hz},
        settle=${settle},
        ignore_tags=(${ignore_tags or []}),
        nthreads=${nthreads},
        device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})
  callbacks:
  - set_center_freq(${center_freq})
  - set_sample_rate(${sample_rate})
  - set_false_alarm_rate(${false_alarm_rate})
  - set_min_snr_db(${min_snr_db})
  - set_exclude(${exclude})
  - set_exclude_dc_hz(${exclude_dc_hz})
  - set_exclude_edge_hz(${exclude_edge_hz})
  - set_channels(${channels})

documentation: |-
  Finds what transmitted, when and where. Connect it to the samples. It looks at several resolutions at once, so it needs no FFT size, average or gap.

  Input Format, Sample Rate, Center Freq, Settle, Ignore Tags and cmd: as for Spectrum Monitor.
  RBW: the bandwidth in which levels and the noise floor are given. 0 is that of 4096 bins with a Hann window.
  Floor Width: a steady signal wider than this share of the band is taken for the floor.
  Exclude: a list of (lower, upper) in Hz, in which nothing is sought.
  Exclude DC, Exclude Edge: the same, this far to each side of the centre, and in from each end.
  False Alarm Rate: the chance that one cell of noise starts an event.
  Min SNR: drops weaker events.
  Max Gap: also joins bursts across a pause, or a gap in frequency, up to this size.
  Min Duration: drops shorter events.
  Max Duration: reports a longer signal in pieces.
  Report Interval: how often peaks and channels are sent.
  Channels: a list of (centre, width) in Hz, such as [(433.92e6, 25e3)].

  Connect "events" to an Annotation Sink, a Burst Extractor, a Store Sink or a Spectrum Display. The extractor, and the monitor behind the other two, must read the same output as this block. "onsets" tells of each signal as it starts.

file_format: 1
