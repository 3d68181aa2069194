# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_spectrum_display
label: Spectrum Display
category: '[GPU FFT]'
flags: [python, need_qt_gui]

parameters:
-   {id: title, label: Title, dtype: string, default: '""', hide: '${ "none" if title else "part" }'}
-   {id: bins, label: Bins, dtype: int, default: '0', options: ['0'], option_labels: [Automatic],
     hide: '${ "none" if bins else "part" }'}
-   id: traces
    label: Traces
    dtype: raw
    options: ['[]', '["mean"]', '["max"]', '["mean", "max"]', '["mean", "max", "min"]',
        '["mean", "max", "min", "occupancy"]']
    option_labels: [Automatic, mean, max, 'mean, max', 'mean, max, min', 'mean, max, min, occupancy']
    hide: ${ "none" if traces else "part" }
-   {id: waterfall_s, label: Waterfall (s), dtype: real, default: '10'}
-   {id: min_db, label: Min Level (dB), dtype: raw, hide: '${ "part" if min_db is None else "none" }'}
-   {id: max_db, label: Max Level (dB), dtype: raw, hide: '${ "part" if max_db is None else "none" }'}
-   {id: refresh_rate_hz, label: Refresh Rate (Hz), dtype: real, default: '20', hide: part}
-   {id: gui_hint, label: GUI Hint, dtype: gui_hint, hide: part}

inputs:
-   &trace
    domain: stream
    label: trace0
    dtype: float
    vlen: ${ bins or next((each.source_port.vlen for each in inputs[0].connections(True)), 1) }
-   {<<: *trace, label: trace1, optional: '${ not traces }', hide: '${ 0 < len(traces) < 2 }'}
-   {<<: *trace, label: trace2, optional: '${ not traces }', hide: '${ 0 < len(traces) < 3 }'}
-   {<<: *trace, label: trace3, optional: '${ not traces }', hide: '${ 0 < len(traces) < 4 }'}
-   {domain: message, id: persistence, optional: true}
-   {domain: message, id: events, optional: true}

asserts:
- ${ bins >= 0 }
- ${ len(set(traces) & {"mean", "max", "min", "occupancy"}) == len(traces) }
- ${ waterfall_s > 0 }

templates:
    # The Mako lets the inputs' vlen see the connections: see python/gpufft/_companion.py.
    imports: |-
        <% block = bins._param.parent_block; block.block_namespace["inputs"] = block.sinks %>\
        from gnuradio import gpufft
    make: |-
        <% from gnuradio.gpufft._companion import input_bins, input_count %>\
        gpufft.spectrum_display(${bins if bins() else input_bins(bins)}, title=${title},
            traces=(${traces if traces() else ["mean", "max", "min", "occupancy"][:input_count(bins)]}),
            waterfall_s=${waterfall_s}, min_db=${min_db or None}, max_db=${max_db or None},
            refresh_rate_hz=${refresh_rate_hz})
        ${gui_hint() % f"self.{id}.widget()"}

documentation: |-
    Shows the rows of a GPU Spectrum Monitor: live traces, max and min hold, markers, band power and a waterfall. Its axes and unit come from the monitor, and follow a retune. When rows come faster than it draws, it merges them and keeps their peaks.

    Bins: Automatic takes the vector length of what is connected.

    Traces: Automatic offers four inputs. Connect as many of the monitor's outputs as you like, from the top, in any order. With max among them, the waterfall and the max hold show even the shortest burst.

    Waterfall: the seconds of the stream that it spans.

    Min Level, Max Level: the ends of the level axis. Blank follows the signal.

    persistence: from the monitor, drawn behind the traces.

    events: from a Signal Finder or a Burst Detector, drawn as boxes on the waterfall.

    In the window, the wheel zooms and a drag pans. Over a vertical axis they move that axis. A double click places a marker.

file_format: 1
