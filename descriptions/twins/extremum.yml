# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that find the highest value, or the lowest.
twins:

- name: max_ff
  kind: Arithmetic
  help: >-
    Gives the highest value in the vectors of up to 32 inputs or, if `vlen_out` is their length, the
    highest at each place.
  make: [size_t vlen, size_t vlen_out = 1]
  mechanism: extreme<max_ff>
  given: vlen, vlen_out, false, false
  companion:
  - &extreme
    id: gpufft_blocks_max_xx
    label: Max
    parameters:
    - &floats {id: type, label: Type, dtype: enum, options: [float]}
    - &inputs {id: num_inputs, label: Num Inputs, dtype: int, default: '1', hide: part}
    - vlen
    - {id: vlen_out, label: Output Vector Length, dtype: int, default: '1',
       hide: "${'part' if vlen == 1 else 'none'}"}
    inputs: [{multiplicity: '${num_inputs}'}]
    outputs: [{vlen: '${vlen_out}'}]
    asserts: [1 <= num_inputs <= 32, vlen_out == 1 or vlen_out == vlen]
    call: max_ff(${vlen}, ${vlen_out})
    rate: vlen_out / vlen

- name: min_ff
  kind: Arithmetic
  help: >-
    Gives the lowest value in the vectors of up to 32 inputs or, if `vlen_out` is their length, the
    lowest at each place.
  make: [size_t vlen, size_t vlen_out = 1]
  mechanism: extreme<min_ff>
  given: vlen, vlen_out, true, false
  companion:
  - {<<: *extreme, id: gpufft_blocks_min_xx, label: Min, call: 'min_ff(${vlen}, ${vlen_out})'}

- name: argmax_fs
  kind: Arithmetic
  help: >-
    Finds the highest value in the vectors of up to 32 inputs. The first output is its place in the
    vector, and the second the number of its input, as 16-bit integers.
  make: [size_t vlen]
  mechanism: extreme<argmax_fs>
  given: vlen, 1, false, true
  companion:
  - id: gpufft_blocks_argmax_xx
    label: Argmax
    parameters: [*floats, {<<: *inputs, default: '2'}, vlen]
    inputs: [{multiplicity: '${num_inputs}'}]
    outputs: [{label: max_vec, dtype: short, vlen: 1}, {label: max_inp, dtype: short, vlen: 1}]
    asserts: [1 <= num_inputs <= 32]
    call: argmax_fs(${vlen})
    rate: 1 / vlen
