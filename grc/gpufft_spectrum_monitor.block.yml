# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_spectrum_monitor
label: GPU Spectrum Monitor
category: '[GPU FFT]'
flags: [python]

parameters:
-   sample_format
-   {id: sample_rate, label: Sample Rate, dtype: real, default: samp_rate}
-   {id: center_freq, label: Center Freq (Hz), dtype: real, default: '0'}
-   {id: fft_size, label: FFT Size, dtype: int, default: '1024'}
-   id: window
    label: Window
    dtype: raw
    default: '"hann"'
    options: ['"boxcar"', '"hann"', '"hamming"', '"blackman"', '"blackmanharris"', '"flattop"']
    option_labels: [Rectangular, Hann, Hamming, Blackman, Blackman-Harris, Flat top]
-   {id: taps_per_bin, label: Taps per Bin, dtype: int, default: '1', hide: part}
-   {id: overlap, label: Overlap, dtype: real, default: '0.5'}
-   {id: average_in, label: Average In, dtype: enum, options: [frames, seconds],
     option_labels: [Frames, Seconds], hide: part}
-   {id: average, label: Average (frames), dtype: int, default: '64',
     hide: '${ "none" if average_in == "frames" else "all" }'}
-   {id: average_s, label: Average (s), dtype: real, default: '0.1',
     hide: '${ "none" if average_in == "seconds" else "all" }'}
-   id: traces
    label: Traces
    dtype: raw
    options: ['["mean"]', '["max"]', '["mean", "max"]', '["mean", "max", "min"]',
        '["mean", "max", "min", "occupancy"]']
    option_labels: [mean, max, 'mean, max', 'mean, max, min', 'mean, max, min, occupancy']
-   {id: unit, label: Unit, dtype: enum, options: [dBFS, dBFS/Hz, power, power/Hz]}
-   id: calibration_db
    label: Calibration (dB)
    dtype: raw
    hide: ${ 'part' if calibration_db is None else 'none' }
-   id: threshold
    label: Occupancy Threshold
    dtype: raw
    hide: ${ 'none' if 'occupancy' in str(traces) else 'part' }
-   {id: settle, label: Settle (samples), dtype: int, default: '0', hide: part}
-   ignore_tags
-   id: display_bins
    label: Display Bins
    dtype: int
    default: '0'
    hide: ${ 'none' if display_bins else 'part' }
-   {id: persistence_rate_hz, label: Pictures per Second, category: Persistence, dtype: real,
     default: '0', hide: part}
-   {id: persistence_decay_s, label: Decay (s), category: Persistence, dtype: real,
     default: '1', hide: part}
-   {id: persistence_min_db, label: Min Level (dB), category: Persistence, dtype: real,
     default: '-140', hide: part}
-   {id: persistence_max_db, label: Max Level (dB), category: Persistence, dtype: real,
     default: '0', hide: part}
-   {id: persistence_levels, label: Levels, category: Persistence, dtype: int,
     default: '128', hide: part}
-   {id: persistence_bins, label: Max Bins, category: Persistence, dtype: int,
     default: '1024', hide: part}
-   {id: nthreads, label: CPU Threads, category: Advanced, dtype: int, default: '1', hide: part}
-   device
-   ring_bytes
-   max_wait_s

inputs:
-   {domain: stream, dtype: '${ format.port }'}
-   {domain: message, id: cmd, optional: true}

outputs:
-   domain: stream
    label: trace
    dtype: float
    vlen: ${ min(display_bins or fft_size, fft_size if format.sides == 2 else fft_size // 2 + 1) }
    multiplicity: ${ len(traces) }
-   {domain: message, id: persistence, optional: true, hide: '${ not persistence_rate_hz }'}

asserts:
- ${ fft_size > 0 }
- ${ sample_rate > 0 }
- ${ 0 <= overlap < 1 }
- ${ taps_per_bin > 0 }
- ${ (average_s if average_in == "seconds" else average) > 0 }
- ${ len(set(traces) & {"mean", "max", "min", "occupancy"}) == len(traces) > 0 }
- ${ "occupancy" not in traces or threshold is not None }

templates:
    # A port's label cannot be an expression, so this template, which Companion renders after every
    # edit, names the outputs. Saved connections go by their numbers.
    imports: |-
        <%
            first = traces._param.parent_block.sources[0]
            names = traces() if isinstance(traces(), (list, tuple)) else []
            for port, name in zip([first, *first.clones], names):
                port.name = str(name)
        %>\
        from gnuradio import gpufft
        from gnuradio.fft import window
    make: |-
        gpufft.spectrum_monitor(${fft_size}, ${sample_rate}, format="${format}",
            center_freq=${center_freq}, window=${window or '[]'}, overlap=${overlap},
            ${f"average_s={average_s}" if average_in == "seconds" else f"average={average}"},
            traces=(${traces}), unit="${unit}",
            calibration_db=(${calibration_db or None}), threshold=(${threshold or None}),
            settle=${settle}, display_bins=${display_bins},
            persistence_rate_hz=${persistence_rate_hz}, persistence_decay_s=${persistence_decay_s},
            persistence_min_db=${persistence_min_db}, persistence_max_db=${persistence_max_db},
            persistence_levels=${persistence_levels}, persistence_bins=${persistence_bins},
            nthreads=${nthreads}, ignore_tags=(${ignore_tags or []}),
            taps_per_bin=${taps_per_bin},
            device=${device}, ring_bytes=${ring_bytes}, max_wait_s=${max_wait_s})
    callbacks:
    - set_center_freq(${center_freq})
    - set_sample_rate(${sample_rate})
    - ${f"set_average_s({average_s})" if average_in == "seconds" else f"set_average({average})"}
    - set_threshold((${threshold or None}))

documentation: |-
    A calibrated power spectrum that misses no sample. It gives one spectrum, a row, on every output for each Average, lowest frequency first. Connect the outputs to Spectrum Display, Burst Detector, Store Sink or Spectrum CSV Sink, which take the row's length from the connection. It is FFT Size (FFT Size / 2 + 1 for a real format, or Display Bins if that is set).

    Input Format: integer samples go to the GPU as they are. Connect a radio's sc16 or sc8 output, or a File Source of short or byte with Vector Length 2. RTL-SDR recordings are Complex uint8.

    Sample Rate, Center Freq: the tags rx_rate and rx_freq override them. Both can change while running, and no row spans the change.

    Ignore Tags: stock blocks that decimate or shift a stream pass the radio's rx_rate and rx_freq on unchanged. Behind them, ignore those tags.

    Average: the length of a row, in frames or in seconds. Seconds become the nearest number of frames, at whatever rate the stream has.

    Traces: one output each, in this order and under these names. The mean is of linear power; max shows short bursts at their full level; occupancy is the share of frames above Occupancy Threshold.

    Unit: a full-scale tone reads 0 dBFS with every window. dBFS/Hz is for noise. The other two are the same, linear.

    Calibration: added to every level, for example to read dBm. It and the threshold are one number, or a list with one for each bin.

    Settle: samples left out after a retune.

    Display Bins: reduces rows to this many bins and keeps their peaks. 0 keeps all.

    Persistence: set Pictures per Second to 10 or so, and an output appears that carries a histogram of level by frequency for Spectrum Display.

    cmd: takes the messages that tune a UHD or SoapySDR source (freq, tune, rate, time, chan, direction), and the keys average and threshold.

    Taps per Bin: above 1, a polyphase filter bank, whose bins are flat and leak far less. 4 is usual. Typed taps must then number Taps per Bin times FFT Size.

file_format: 1
