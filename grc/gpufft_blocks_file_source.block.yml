# SPDX-License-Identifier: GPL-3.0-or-later
id: gpufft_blocks_file_source
label: GPU File Source
flags: [python]

parameters:
-   {id: file, label: File, dtype: file_open}
-   {id: type, label: Output Type, dtype: enum, options: [complex, float, int, short, byte], hide: part,
     option_attributes: {size: [gr.sizeof_gr_complex, gr.sizeof_float, gr.sizeof_int, gr.sizeof_short, gr.sizeof_char]}}
-   {id: repeat, label: Repeat, dtype: enum, default: 'True', options: ['True', 'False'],
     option_labels: ['Yes', 'No']}
-   {id: vlen, label: Vector Length, dtype: int, default: '1', hide: "${ 'part' if vlen == 1 else 'none' }"}
-   {id: begin_tag, label: Add begin tag, dtype: raw, default: pmt.PMT_NIL}
-   {id: offset, label: Offset, dtype: int, default: '0'}
-   {id: length, label: Length, dtype: int, default: '0'}
-   {id: device, label: Device, category: Advanced, dtype: string, hide: part,
     options: ['"auto"', '"cpu"', '"cuda"'], option_labels: [Automatic, CPU, GPU]}

outputs:
-   {domain: stream, dtype: '${ type }', vlen: '${ vlen }'}

asserts:
- ${ vlen > 0 }

templates:
    imports: |-
        from gnuradio import blocks
        from gnuradio import gpufft
        import pmt
    make: |-
        gpufft.file_source(${type.size}*${vlen}, ${file}, ${repeat}, ${offset}, ${length}, device=${device})
        self.${id}.set_begin_tag(${begin_tag})
    callbacks:
    - open(${file}, ${repeat})
    - self.${id}.set_begin_tag(${begin_tag})

documentation: |-
    Reads a file, a pipe or a device. It replaces File Source, with the same parameters, items and tags, and reads on several threads when the flowgraph is fast enough to need them.

    Offset and Length: in items. A Length of 0 reads to the end.

    Add begin tag: the key of a tag on the first item of each pass, such as pmt.intern("begin").

    Device: that of the blocks which it feeds. For a GPU it asks for a larger buffer.

file_format: 1
