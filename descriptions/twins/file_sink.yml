# SPDX-License-Identifier: GPL-3.0-or-later
help: The twin of gr::blocks::file_sink.
twins:

- name: file_sink
  kind: Ends
  manual: twins.md#file_sink
  help: >-
    Writes items to a file, a pipe or a device. A failed write, as to a full disk, is its fault, and
    ends the flowgraph.
  make: [size_t itemsize, const char *filename, bool append = false]
  methods:
    bool open(const char *filename):
      Goes on with another file. If that cannot be opened, it keeps the present one.
    void close(): Closes the file. Items are dropped until another is opened.
    void do_update(): Writes the few items that it may be holding back.
    void set_unbuffered(bool unbuffered): Whether it holds none back.
  mechanism: file_sink_impl
  companion:
  - id: gpufft_blocks_file_sink
    label: File Sink
    parameters:
    - {id: file, label: File, dtype: file_save}
    - any_type
    - vlen
    - {id: unbuffered, label: Unbuffered, dtype: bool, default: 'False', options: ['False', 'True'],
       option_labels: ['Off', 'On']}
    - {id: append, label: Append file, dtype: bool, default: 'False', options: ['True', 'False'],
       option_labels: [Append, Overwrite]}
    outputs: []
    call: file_sink(${type.size} * ${vlen}, ${file}, ${append})
    then: ['set_unbuffered(${unbuffered})']
    callbacks: ['set_unbuffered(${unbuffered})', 'open(${file})']
