# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that regroup, delay or drop items of any type.
twins:

- name: stream_to_vector
  kind: Shape
  help: Gives each `nitems_per_block` items as one.
  make: [size_t itemsize, size_t nitems_per_block]
  ratio: decimation
  mechanism: stream_to_vector_impl
  companion:
  - id: gpufft_blocks_stream_to_vector
    label: Stream to Vector
    help: Gives each Num Items items as one vector.
    parameters: &grouped [any_type, {id: num_items, label: Num Items, dtype: int, default: '2'}, vlen]
    outputs: [{vlen: '${vlen * num_items}'}]
    asserts: [num_items > 0]
    call: stream_to_vector(${type.size} * ${vlen}, ${num_items})

- name: vector_to_stream
  kind: Shape
  help: Gives each item as `nitems_per_block` of `itemsize`.
  make: [size_t itemsize, size_t nitems_per_block]
  ratio: interpolation
  mechanism: vector_to_stream_impl
  companion:
  - id: gpufft_blocks_vector_to_stream
    label: Vector to Stream
    help: Gives each vector as Num Items items.
    parameters: *grouped
    inputs: [{vlen: '${vlen * num_items}'}]
    asserts: [num_items > 0]
    call: vector_to_stream(${type.size} * ${vlen}, ${num_items})

- name: head
  kind: Shape
  help: Passes `nitems` items, and ends. Its output need not be connected.
  make: [size_t sizeof_stream_item, uint64_t nitems]
  methods:
    void reset(): Counts from 0 again.
    void set_length(uint64_t nitems):
  mechanism: head_impl
  companion:
  - id: gpufft_blocks_head
    label: Head
    help: Passes Num Items items, and ends.
    parameters: [any_type, {id: num_items, label: Num Items, dtype: int, default: '1024'}, vlen]
    outputs: [{optional: true}]
    call: head(${type.size} * ${vlen}, ${num_items})
    callbacks: ['set_length(${num_items})']

- name: skiphead
  kind: Shape
  help: Drops the first `nitems_to_skip` items, with their tags.
  make: [size_t itemsize, uint64_t nitems_to_skip]
  mechanism: skiphead_impl
  companion:
  - id: gpufft_blocks_skiphead
    label: Skip Head
    help: Drops the first Num Items items, with their tags.
    parameters: [any_type, {id: num_items, label: Num Items, dtype: int, default: '1024'}, vlen]
    call: skiphead(${type.size} * ${vlen}, ${num_items})

- name: null_sink
  kind: Ends
  help: Throws items away where they are, so they do not come down from the GPU.
  make: [size_t sizeof_stream_item]
  mechanism: null_sink_impl
  companion:
  - id: gpufft_blocks_null_sink
    label: Null Sink
    parameters:
    - any_type
    - vlen
    - {id: num_inputs, label: Num Inputs, dtype: int, default: '1', hide: part}
    - {id: bus_structure_sink, label: Bus Connections, dtype: raw, default: '[[0,],]', hide: part}
    inputs: [{multiplicity: '${num_inputs}'}]
    outputs: []
    asserts: [num_inputs >= 1]
    call: null_sink(${type.size} * ${vlen})

- name: null_source
  kind: Sources
  help: Gives zeros where its readers are, so they need not go up to the GPU.
  make: [size_t sizeof_stream_item]
  mechanism: null_source_impl
  companion:
  - id: gpufft_blocks_null_source
    label: Null Source
    parameters:
    - any_type
    - vlen
    - {id: num_outputs, label: Num Outputs, dtype: int, default: '1', hide: part}
    - {id: bus_structure_source, label: Bus Connections, dtype: raw, default: '[[0,],]', hide: part}
    inputs: []
    outputs: [{multiplicity: '${num_outputs}'}]
    call: null_source(${type.size} * ${vlen})

- name: delay
  kind: Shape
  help: >-
    Puts `delay` items of zeros before each of up to 32 streams. A message on "dly" also sets their
    number.
  make: [size_t itemsize, int delay]
  methods:
    int dly() const:
    void set_dly(int d): A longer delay puts in zeros, and a shorter one drops items.
  mechanism: delay_impl
  companion:
  - id: gpufft_blocks_delay
    label: Delay
    parameters:
    - any_type
    - {id: delay, label: Delay, dtype: int, default: '0'}
    - {id: num_ports, label: Num Ports, dtype: int, default: '1', hide: part}
    - vlen
    inputs: [{multiplicity: '${num_ports}'}, {domain: message, id: dly, optional: true}]
    outputs: [{multiplicity: '${num_ports}'}]
    asserts: [1 <= num_ports <= 32]
    call: delay(${type.size} * ${vlen}, ${delay})
    callbacks: ['set_dly(int(${delay}))']

- name: keep_one_in_n
  kind: Shape
  help: Passes the last of each `n` items.
  make: [size_t itemsize, int n]
  methods:
    void set_n(int n): Counts from the next item.
  mechanism: keep_one_in_n_impl
  companion:
  - id: gpufft_blocks_keep_one_in_n
    label: Keep 1 in N
    parameters: [any_type, {id: n, label: N, dtype: int, default: '1'}, vlen]
    asserts: [n > 0]
    call: keep_one_in_n(${type.size} * ${vlen}, ${n})
    callbacks: ['set_n(${n})']
    rate: 1 / n
