# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that join streams of any type into one, or deal one out.
twins:

- name: interleave
  kind: Shape
  help: Takes `blocksize` items from each of up to 32 streams in turn.
  make: &turns [size_t itemsize, unsigned blocksize = 1]
  mechanism: weaving_block<interleave>
  given: itemsize, weave{weave::joined, weave::in_turns, {}, blocksize}
  companion:
  - id: gpufft_blocks_interleave
    label: Interleave
    parameters: &in_turns
    - any_type
    - &streams {id: num_streams, label: Num Streams, dtype: int, default: '2'}
    - {id: blocksize, label: Block Size, dtype: int, default: '1'}
    - vlen
    inputs: &each [{multiplicity: '${num_streams}'}]
    asserts: &joined [0 < num_streams <= 32]
    call: interleave(${type.size} * ${vlen}, ${blocksize})
    rate: num_streams

- name: deinterleave
  kind: Shape
  help: Gives `blocksize` items to each of its outputs in turn.
  make: *turns
  mechanism: weaving_block<deinterleave>
  given: itemsize, weave{weave::dealt, weave::in_turns, {}, blocksize}
  companion:
  - id: gpufft_blocks_deinterleave
    label: Deinterleave
    parameters: *in_turns
    outputs: *each
    asserts: &dealt [num_streams > 0]
    call: deinterleave(${type.size} * ${vlen}, ${blocksize})
    rate: 1 / num_streams

- name: streams_to_stream
  kind: Shape
  help: Takes one item from each of up to 32 streams in turn.
  make: &counted [size_t itemsize, size_t nstreams]
  ratio: interpolation
  mechanism: streams_to_stream_impl
  companion:
  - id: gpufft_blocks_streams_to_stream
    label: Streams to Stream
    parameters: &one_each [any_type, *streams, vlen]
    inputs: *each
    asserts: *joined
    call: streams_to_stream(${type.size} * ${vlen}, ${num_streams})
    rate: num_streams

- name: stream_to_streams
  kind: Shape
  help: Gives one item to each of its outputs in turn.
  make: *counted
  ratio: decimation
  mechanism: stream_to_streams_impl
  companion:
  - id: gpufft_blocks_stream_to_streams
    label: Stream to Streams
    parameters: *one_each
    outputs: *each
    asserts: *dealt
    call: stream_to_streams(${type.size} * ${vlen}, ${num_streams})
    rate: 1 / num_streams

- name: streams_to_vector
  kind: Shape
  help: Makes a vector of one item from each of up to 32 streams.
  make: *counted
  mechanism: weaving_block<streams_to_vector>
  given: itemsize, weave{weave::joined, weave::as_vectors, nstreams}
  companion:
  - id: gpufft_blocks_streams_to_vector
    label: Streams to Vector
    parameters: *one_each
    inputs: *each
    outputs: &all [{vlen: '${vlen * num_streams}'}]
    asserts: *joined
    call: streams_to_vector(${type.size} * ${vlen}, ${num_streams})
    rate: num_streams

- name: vector_to_streams
  kind: Shape
  help: Gives each item of a vector to the output of its number.
  make: *counted
  mechanism: weaving_block<vector_to_streams>
  given: itemsize, weave{weave::dealt, weave::as_vectors, nstreams}
  companion:
  - id: gpufft_blocks_vector_to_streams
    label: Vector to Streams
    parameters: *one_each
    inputs: *all
    outputs: *each
    asserts: *dealt
    call: vector_to_streams(${type.size} * ${vlen}, ${num_streams})
    rate: 1 / num_streams
