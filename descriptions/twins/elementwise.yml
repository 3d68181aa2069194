# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that convert, or compute with, each value by itself.
twins:

- name: interleaved_short_to_complex
  kind: Type
  help: >-
    Makes a complex sample of each pair of 16-bit integers, divided by `scale_factor`. With
    `vector_input`, an item is a pair. `swap` takes Q before I.
  make: [bool vector_input = false, bool swap = false, float scale_factor = 1.0]
  methods:
    void set_swap(bool swap):
    void set_scale_factor(float new_value):
  ratio: decimation
  mechanism: from_integers<interleaved_short_to_complex>
  given: GPUFFT_OPERATION_FROM_INT16, vector_input, swap, scale_factor
  companion:
  - id: gpufft_blocks_interleaved_short_to_complex
    label: IShort to Complex
    parameters:
    - &scale {id: scale_factor, label: Scale Factor, dtype: float, default: '1.0'}
    - &paired {id: vector_input, label: Vector Input, dtype: enum, options: ['False', 'True'],
               option_labels: ['No', 'Yes'], option_attributes: {vlen: [1, 2]}}
    - {id: swap, label: Swap, dtype: enum, options: ['False', 'True'], option_labels: ['No', 'Yes'],
       hide: part}
    inputs: [{dtype: short, vlen: '${vector_input.vlen}'}]
    outputs: [{dtype: complex}]
    call: interleaved_short_to_complex(${vector_input}, ${swap}, ${scale_factor})
    callbacks: ['set_swap(${swap})', 'set_scale_factor(${scale_factor})']

- name: interleaved_char_to_complex
  kind: Type
  help: >-
    Makes a complex sample of each pair of 8-bit integers, divided by `scale_factor`. With
    `vector_input`, an item is a pair.
  make: [bool vector_input = false, float scale_factor = 1.0]
  methods:
    void set_scale_factor(float new_value):
  ratio: decimation
  mechanism: from_integers<interleaved_char_to_complex>
  given: GPUFFT_OPERATION_FROM_INT8, vector_input, false, scale_factor
  companion:
  - id: gpufft_blocks_interleaved_char_to_complex
    label: IChar to Complex
    parameters: [*scale, *paired]
    inputs: [{dtype: byte, vlen: '${vector_input.vlen}'}]
    outputs: [{dtype: complex}]
    call: interleaved_char_to_complex(${vector_input}, ${scale_factor})
    callbacks: ['set_scale_factor(${scale_factor})']

- name: complex_to_mag
  kind: Type
  help: Gives the magnitude of each value.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_mag>
  given: describe(GPUFFT_OPERATION_MAGNITUDE, vlen)
  companion:
  - {id: gpufft_blocks_complex_to_mag, label: Complex to Mag, parameters: [vlen],
     inputs: [{dtype: complex}], outputs: [{dtype: float}], call: 'complex_to_mag(${vlen})'}

- name: complex_to_mag_squared
  kind: Type
  help: Gives the squared magnitude of each value.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_mag_squared>
  given: describe(GPUFFT_OPERATION_MAGNITUDE_SQUARED, vlen)
  companion:
  - {id: gpufft_blocks_complex_to_mag_squared, label: Complex to Mag^2, parameters: [vlen],
     inputs: [{dtype: complex}], outputs: [{dtype: float}], call: 'complex_to_mag_squared(${vlen})'}

- name: complex_to_real
  kind: Type
  help: Gives the real part of each value.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_real>
  given: describe(GPUFFT_OPERATION_REAL_PART, vlen)
  companion:
  - {id: gpufft_blocks_complex_to_real, label: Complex to Real, parameters: [vlen],
     inputs: [{dtype: complex}], outputs: [{dtype: float}], call: 'complex_to_real(${vlen})'}

- name: conjugate_cc
  kind: Type
  help: Gives the conjugate of each sample.
  make: []
  mechanism: plain<conjugate_cc>
  given: describe(GPUFFT_OPERATION_CONJUGATE, 1)
  companion:
  - {id: gpufft_blocks_conjugate_cc, label: Complex Conjugate, parameters: [],
     inputs: [{dtype: complex}], outputs: [{dtype: complex}], call: conjugate_cc()}

- name: multiply_conjugate_cc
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
    - {id: const, label: Constant, dtype: '${type.vector if vlen > 1 else type}', default: '1'}
    - vlen
    asserts: [vlen == 1 or len(const) == vlen]
    call: multiply_const_${'v' * (vlen() > 1)}${type.suffix}(${const})
    callbacks: ['set_k(${const})']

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
