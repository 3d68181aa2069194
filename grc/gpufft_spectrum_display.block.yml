# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_spectrum_display
label: Spectrum Display
category: '[GPU FFT]'
flags: [python, need_qt_gui]

parameters:
-   {id: title, label: Title, dtype: string, default: '""', hide: '${ "none" if title else "part" }'}
-   {id: bins, label: Bins, dtype: int, default: '1024'}
-   id: traces
    label: Traces
    dtype: raw
    options: ['["mean"]', '["max"]', '["mean", "max"]', '["mean", "max", "min"]',
        '["mean", "max", "min", "occupancy"]']
    option_labels: [mean, max, 'mean, max', 'mean, max, min', 'mean, max, min, occupancy']
-   {id: waterfall_s, label: Waterfall (s), dtype: real, default: '10'}
-   {id: min_db, label: Min Level (dB), dtype: raw, hide: '${ "part" if min_db is None else "none" }'}
-   {id: max_db, label: Max Level (dB), dtype: raw, hide: '${ "part" if max_db is None else "none" }'}
-   {id: refresh_rate_hz, label: Refresh Rate (Hz), dtype: real, default: '20', hide: part}
-   {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}

inputs:
-   {domain: stream, label: trace, dtype: float, vlen: '${ bins }', multiplicity: '${ len(traces) }'}
-   {domain: message, id: persistence, optional: true}
-   {domain: message, id: events, optional: true}

asserts:
- ${ bins > 0 }
- ${ len(set(traces) & {"mean", "max", "min", "occupancy"}) == len(traces) > 0 }
- ${ waterfall_s > 0 }

templates:
    imports: from gnuradio import gpufft
    make: |-
        gpufft.spectrum_display(${bins}, traces=(${traces}), title=${title},
            waterfall_s=${waterfall_s}, min_db=${min_db or None}, max_db=${max_db or None},
            refresh_rate_hz=${refresh_rate_hz})
        ${gui_hint() % f"self.{id}.widget()"}

documentation: |-
    Shows the rows of a GPU Spectrum Monitor: live traces, max and min hold, a peak marker and a waterfall. Its axes and unit come from the monitor, and follow a retune. When rows come faster than it draws, it merges them and keeps their peaks.

    Bins: the vector length of the monitor's outputs, which is usually its FFT Size.

    Traces: one input each, as on the monitor. With max among them, the waterfall and the max hold show even the shortest burst.

    Waterfall: the seconds of the stream that it spans.

    Min Level, Max Level: the ends of the level axis. Blank follows the signal.

    persistence: from the monitor, drawn behind the traces.

    events: from a Burst Detector, drawn as boxes on the waterfall.

    In the window, the wheel zooms and a drag pans. Over a vertical axis they move that axis.

file_format: 1
