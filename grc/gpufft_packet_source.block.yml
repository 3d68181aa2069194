# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_packet_source
label: GPU Packet Source
flags: [python, throttle]

parameters:
-   {id: host, label: Listen On, dtype: string, default: 127.0.0.1}
-   {id: port, label: Port, dtype: int, default: 4991}
-   id: protocol
    label: Protocol
    dtype: enum
    options: [vita49, raw, sequence]
    option_labels: [VITA 49 or DIFI, 'UDP Sink, no header', 'UDP Sink, sequence number']
-   id: format
    label: Format
    dtype: enum
    options: [cf32, cs16, cs8, cu8, f32, s16]
    option_labels: [Complex float, Complex int16, Complex int8, Complex uint8, Real float, Real int16]
    option_attributes:
        port: [complex, sc16, sc8, sc8, float, short]
-   id: stream_ids
    label: Stream IDs
    dtype: int_vector
    default: '[]'
    hide: ${ ('none' if stream_ids else 'part') if protocol == 'vita49' else 'all' }
-   {id: sample_rate, label: Sample Rate, category: Without Context, dtype: real, default: 0, hide: part}
-   {id: center_freq, label: Center Freq (Hz), category: Without Context, dtype: real, default: 0, hide: part}
-   id: bits
    label: Bits
    category: Without Context
    dtype: int
    default: 0
    hide: ${ 'part' if protocol == 'vita49' else 'all' }
-   {id: interface, label: Multicast Interface, category: Advanced, dtype: string, hide: part}
-   {id: buffer_bytes, label: Receive Buffer (bytes), category: Advanced, dtype: int, default: 0, hide: part}
-   {id: device, label: Device, category: Advanced, dtype: string, hide: part,
     options: ['"auto"', '"cpu"', '"cuda"'], option_labels: [Automatic, CPU, GPU]}

outputs:
-   domain: stream
    dtype: ${ format.port }
    multiplicity: ${ max(len(stream_ids), 1) if protocol == 'vita49' else 1 }

asserts:
- ${ 0 <= port <= 65535 }
- ${ bits == 0 or 4 <= bits <= 16 }
- ${ protocol != 'vita49' or format in ('cf32', 'cs16', 'cs8') }

templates:
    imports: from gnuradio import gpufft
    make: |-
        gpufft.packet_source(
            ${host}, ${port}, protocol="${protocol}", format="${format}",
        % if protocol == 'vita49':
            stream_ids=(${stream_ids}), bits=${bits},
        % endif
            sample_rate=${sample_rate}, center_freq=${center_freq}, interface=${interface},
            buffer_bytes=${buffer_bytes}, device=${device})

documentation: |-
    Receives samples in UDP packets, with the tags rx_rate, rx_freq and rx_time. After a loss, a new rx_time gives the true time.

    Listen On: an address of this machine, 0.0.0.0 for all of them, or a multicast group.

    Format: VITA 49 samples of 4 to 16 bits are scaled to Complex float, int16 or int8. Complex int16 is the fastest way into a GPU Spectrum Monitor. For UDP Sink, choose what it sends.

    Stream IDs: each gets an output. With none, the output has the first stream that comes.

    Without Context: what holds until a context packet says otherwise. 0 means not known.

file_format: 1
