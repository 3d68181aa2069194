# SPDX-License-Identifier: GPL-3.0-or-later
help: The twin of gr::blocks::file_source.
twins:

- name: file_source
  kind: Sources
  manual: recordings.md#file_source
  help: >-
    Gives `len` items of a file from number `offset` on, or all the rest if `len` is 0. It reads on
    several threads when the flowgraph is fast.
  make: [size_t itemsize, const char *filename, bool repeat = false, uint64_t offset = 0,
         uint64_t len = 0]
  options: source_options
  keywords:
    int nthreads = 0: The most threads that read. 0 lets the block choose.
  methods:
    bool seek(int64_t seek_point, int whence):
      In items. `whence` is SEEK_SET, SEEK_CUR or SEEK_END, which counts backwards.
    void open(const char *filename, bool repeat, uint64_t offset = 0, uint64_t len = 0):
      Goes on with another file. If that cannot be opened, it keeps the present one, and throws
      where stock does.
    void close(): Ends the stream.
    void set_begin_tag(pmt::pmt_t val):
      The key of a tag on the first item of each pass, whose value counts the repeats.
  mechanism: file_source_impl
  companion:
  - id: gpufft_blocks_file_source
    label: File Source
    help: |-
      Reads a file, a pipe or a device, on several threads when the flowgraph is fast enough to need them.

      Offset and Length: in items. A Length of 0 reads to the end.

      Add begin tag: the key of a tag on the first item of each pass, such as pmt.intern("begin").
    parameters:
    - {id: file, label: File, dtype: file_open}
    - {id: type, label: Output Type, dtype: enum, options: [complex, float, int, short, byte], hide: part,
       option_attributes: {size: [gr.sizeof_gr_complex, gr.sizeof_float, gr.sizeof_int,
                                  gr.sizeof_short, gr.sizeof_char]}}
    - {id: repeat, label: Repeat, dtype: enum, options: ['True', 'False'], option_labels: ['Yes', 'No']}
    - vlen
    - {id: begin_tag, label: Add begin tag, dtype: raw, default: pmt.PMT_NIL}
    - {id: offset, label: Offset, dtype: int, default: '0'}
    - {id: length, label: Length, dtype: int, default: '0'}
    inputs: []
    imports: [from gnuradio import blocks, import pmt]
    call: file_source(${type.size} * ${vlen}, ${file}, ${repeat}, ${offset}, ${length})
    then: ['set_begin_tag(${begin_tag})']
    callbacks: ['open(${file}, ${repeat})', 'self.${id}.set_begin_tag(${begin_tag})']
