# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that keep runs of items, or repeat them.
twins:

- name: keep_m_in_n
  kind: Shape
  help: Of each `n` items, passes `m` from number `offset` on. Those past the end are the first.
  make: [size_t itemsize, int m, int n, int offset]
  methods:
    void set_m(int m):
    void set_n(int n):
    void set_offset(int offset):
  mechanism: keep_m_in_n_impl
  companion:
  - id: gpufft_blocks_keep_m_in_n
    label: Keep M in N
    parameters:
    - any_type
    - {id: m, label: M, dtype: int, default: '1'}
    - {id: n, label: N, dtype: int, default: '2'}
    - {id: offset, label: Offset, dtype: int, default: '0'}
    - vlen
    asserts: [0 < m <= n, 0 <= offset < n]
    call: keep_m_in_n(${type.size} * ${vlen}, ${m}, ${n}, ${offset})
    callbacks: ['set_offset(${offset})', 'set_m(${m})', 'set_n(${n})']
    rate: m / n

- name: repeat
  kind: Shape
  help: Gives each item `repeat` times. A pair on "interpolation" also sets that number.
  make: [size_t itemsize, int repeat]
  methods:
    int interpolation() const:
    void set_interpolation(int interp):
  mechanism: repeat_impl
  companion:
  - id: gpufft_blocks_repeat
    label: Repeat
    help: Gives each item as many times as Interpolation says.
    parameters: [any_type, {id: interp, label: Interpolation, dtype: int}, vlen]
    call: repeat(${type.size} * ${vlen}, ${interp})
    callbacks: ['set_interpolation(${interp})']
