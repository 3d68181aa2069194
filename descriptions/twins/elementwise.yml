# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that compute with each value by itself.
twins:

- name: multiply_conjugate_cc
  includes: [gnuradio/gpufft/conversions.h]  # This header gives every element-wise twin.
  kind: Arithmetic
  help: Multiplies the first input by the conjugate of the second.
  make: [size_t vlen = 1]
  mechanism: plain<multiply_conjugate_cc>
  given: describe(GPUFFT_OPERATION_MULTIPLY_CONJUGATE, vlen)
  companion:
  - id: gpufft_blocks_multiply_conjugate_cc
    label: Multiply Conjugate
    parameters: [vlen]
    inputs: [{dtype: complex, label: in0}, {dtype: complex, label: in1}]
    outputs: [{dtype: complex}]
    call: multiply_conjugate_cc(${vlen})

- name: multiply
  template: [T]
  variants: {multiply_cc: [gr_complex], multiply_ff: [float]}
  # Stock has both names, and its definition for Companion writes these.
  aliases: {multiply_vcc: multiply_cc, multiply_vff: multiply_ff}
  kind: Arithmetic
  help: Gives the product of up to 32 inputs.
  make: [size_t vlen = 1]
  mechanism: plain<multiply>
  given: describe<T>(GPUFFT_OPERATION_MULTIPLY, vlen)
  companion:
  - &many_inputs
    id: gpufft_blocks_multiply_xx
    label: Multiply
    call: multiply_${type.suffix}(${vlen})
    parameters:
    - float_type
    - {id: num_inputs, label: Num Inputs, dtype: int, default: '2', hide: part}
    - vlen
    inputs: [{multiplicity: '${num_inputs}'}]
    asserts: [2 <= num_inputs <= 32]

- name: add_blk
  template: [T]
  variants: {add_cc: [gr_complex], add_ff: [float]}
  aliases: {add_vcc: add_cc, add_vff: add_ff}
  kind: Arithmetic
  help: Gives the sum of up to 32 inputs.
  make: [size_t vlen = 1]
  mechanism: plain<add_blk>
  given: describe<T>(GPUFFT_OPERATION_ADD, vlen)
  companion:
  - {<<: *many_inputs, id: gpufft_blocks_add_xx, label: Add, call: 'add_${type.suffix}(${vlen})'}

- name: sub
  template: [T]
  variants: {sub_cc: [gr_complex], sub_ff: [float]}
  kind: Arithmetic
  help: Takes each of the other inputs from the first. There may be 32 in all.
  make: [size_t vlen = 1]
  mechanism: plain<sub>
  given: describe<T>(GPUFFT_OPERATION_SUBTRACT, vlen)
  companion:
  - {<<: *many_inputs, id: gpufft_blocks_sub_xx, label: Subtract, call: 'sub_${type.suffix}(${vlen})',
     asserts: [1 <= num_inputs <= 32]}

- name: divide
  template: [T]
  variants: {divide_cc: [gr_complex], divide_ff: [float]}
  kind: Arithmetic
  help: Divides the first input by each of the others. There may be 32 in all.
  make: [size_t vlen = 1]
  mechanism: plain<divide>
  given: describe<T>(GPUFFT_OPERATION_DIVIDE, vlen)
  companion:
  - {<<: *many_inputs, id: gpufft_blocks_divide_xx, label: Divide, call: 'divide_${type.suffix}(${vlen})'}

- name: add_const
  template: [T]
  variants: {add_const_cc: [gr_complex], add_const_ff: [float]}
  kind: Arithmetic
  help: Adds one constant to every value.
  make: [T k]
  methods:
    T k() const:
    void set_k(T k):
  mechanism: with_constant<add_const, T, T>
  given: GPUFFT_OPERATION_ADD_CONSTANT, k, 1
  companion: []

- name: add_const_v
  template: [T]
  variants: {add_const_vcc: [gr_complex], add_const_vff: [float]}
  kind: Arithmetic
  help: Adds a constant, which has one value for each place in the vector.
  make: [const std::vector<T> &k]
  methods:
    std::vector<T> k() const:
    void set_k(const std::vector<T> &k): Its length cannot change.
  mechanism: with_constant<add_const_v, T, const std::vector<T> &>
  given: GPUFFT_OPERATION_ADD_CONSTANT, k, values_of(k).size()
  companion:
  - id: gpufft_blocks_add_const_vxx
    label: Add Const
    parameters:
    - float_type
    - {id: const, label: Constant, dtype: '${type.vector if vlen > 1 else type}', default: '0'}
    - vlen
    asserts: [vlen == 1 or len(const) == vlen]
    call: add_const_${'v' * (vlen() > 1)}${type.suffix}(${const})
    callbacks: ['set_k(${const})']

- name: multiply_const
  template: [T]
  variants: {multiply_const_cc: [gr_complex], multiply_const_ff: [float]}
  kind: Arithmetic
  help: Multiplies every value by one constant.
  make: [T k, size_t vlen = 1]
  methods:
    T k() const:
    void set_k(T k):
  mechanism: with_constant<multiply_const, T, T>
  given: GPUFFT_OPERATION_MULTIPLY_CONSTANT, k, vlen
  companion:
  - id: gpufft_blocks_multiply_const_xx
    label: Fast Multiply Const
    parameters: [float_type, {id: const, label: Constant, dtype: '${type}', default: '0'}, vlen]
    call: multiply_const_${type.suffix}(${const}, ${vlen})
    callbacks: ['set_k(${const})']

- name: multiply_const_v
  template: [T]
  variants: {multiply_const_vcc: [gr_complex], multiply_const_vff: [float]}
  kind: Arithmetic
  help: Multiplies by a constant, which has one value for each place in the vector.
  make: [const std::vector<T> &k]
  methods:
    std::vector<T> k() const:
    void set_k(const std::vector<T> &k): Its length cannot change.
  mechanism: with_constant<multiply_const_v, T, const std::vector<T> &>
  given: GPUFFT_OPERATION_MULTIPLY_CONSTANT, k, values_of(k).size()
  companion:
  - id: gpufft_blocks_multiply_const_vxx
    label: Multiply Const
    parameters:
    - float_type
    - {id: mode, label: Mode, dtype: enum, options: [scalar, vector], default: vector,
       option_labels: [Scalar constant, Vector constant], hide: "${'part' if vlen > 1 else 'all'}"}
    - {id: const, label: Constant, default: '1',
       dtype: "${type.vector if vlen > 1 and mode == 'vector' else type}"}
    - vlen
    asserts: ["vlen == 1 or mode == 'scalar' or len(const) == vlen"]
    call: >-
      multiply_const_${'v' * (vlen() > 1 and mode == 'vector')}${type.suffix}(${const}${
      ', %s' % vlen if mode == 'scalar' else ''})
    callbacks: ['set_k(${const})']

- name: abs_ff
  kind: Arithmetic
  help: Gives the absolute value of each float.
  make: [size_t vlen = 1]
  mechanism: plain<abs_ff>
  given: describe(GPUFFT_OPERATION_ABSOLUTE, vlen)
  companion:
  - id: gpufft_blocks_abs_xx
    label: Abs
    parameters: [{id: type, label: Type, dtype: enum, options: [float]}, vlen]
    stock_type: int
    call: abs_ff(${vlen})

- name: nlog10_ff
  kind: Arithmetic
  help: Gives n log10(x) + k for each value x. Values below the least normal float count as that.
  make: [float n = 1.0, size_t vlen = 1, float k = 0.0]
  mechanism: plain<nlog10_ff>
  given: describe(GPUFFT_OPERATION_LOG10, vlen, {n, k})
  companion:
  - id: gpufft_blocks_nlog10_ff
    label: Log10
    parameters:
    - {id: n, label: n, dtype: real, default: '1'}
    - {id: k, label: k, dtype: real, default: '0'}
    - vlen
    inputs: [{dtype: float}]
    outputs: [{dtype: float}]
    call: nlog10_ff(${n}, ${vlen}, ${k})
