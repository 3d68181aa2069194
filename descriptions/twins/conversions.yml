# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that give each value in another type.
twins:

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

- name: complex_to_imag
  kind: Type
  help: Gives the imaginary part of each value.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_imag>
  given: describe(GPUFFT_OPERATION_IMAGINARY_PART, vlen)
  companion:
  - id: gpufft_blocks_complex_to_imag
    label: Complex to Imag
    parameters: [vlen]
    inputs: [{dtype: complex}]
    outputs: [{dtype: float}]
    call: complex_to_imag(${vlen})

- name: complex_to_arg
  kind: Type
  help: Gives the angle of each value, in radians.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_arg>
  given: describe(GPUFFT_OPERATION_ANGLE, vlen)
  companion:
  - id: gpufft_blocks_complex_to_arg
    label: Complex to Arg
    parameters: [vlen]
    inputs: [{dtype: complex}]
    outputs: [{dtype: float}]
    call: complex_to_arg(${vlen})

- name: complex_to_float
  kind: Type
  help: Gives the real part of each value and, if the second output is connected, the imaginary part.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_float>
  given: describe(GPUFFT_OPERATION_TO_PARTS, vlen)
  companion:
  - id: gpufft_blocks_complex_to_float
    label: Complex to Float
    parameters: [vlen]
    inputs: [{dtype: complex}]
    outputs: [{dtype: float, label: re}, {dtype: float, label: im, optional: true}]
    call: complex_to_float(${vlen})

- name: float_to_complex
  kind: Type
  help: Joins real and imaginary parts. With one input, the imaginary part is 0.
  make: [size_t vlen = 1]
  mechanism: plain<float_to_complex>
  given: describe(GPUFFT_OPERATION_FROM_PARTS, vlen)
  companion:
  - id: gpufft_blocks_float_to_complex
    label: Float to Complex
    parameters: [vlen]
    inputs: [{dtype: float, label: re}, {dtype: float, label: im, optional: true}]
    outputs: [{dtype: complex}]
    call: float_to_complex(${vlen})

- name: complex_to_magphase
  kind: Type
  help: Gives the magnitude of each value and, if the second output is connected, its angle.
  make: [size_t vlen = 1]
  mechanism: plain<complex_to_magphase>
  given: describe(GPUFFT_OPERATION_TO_POLAR, vlen)
  companion:
  - id: gpufft_blocks_complex_to_magphase
    label: Complex to Mag Phase
    parameters: [vlen]
    inputs: [{dtype: complex}]
    outputs: [{dtype: float, label: mag}, {dtype: float, label: phase, optional: true}]
    call: complex_to_magphase(${vlen})

- name: magphase_to_complex
  kind: Type
  help: Joins magnitudes and angles in radians. With one input, the angle is 0.
  make: [size_t vlen = 1]
  mechanism: plain<magphase_to_complex>
  given: describe(GPUFFT_OPERATION_FROM_POLAR, vlen)
  companion:
  - id: gpufft_blocks_magphase_to_complex
    label: Magnitude and Phase to Complex
    parameters: [vlen]
    inputs: [{dtype: float, label: mag}, {dtype: float, label: phase, optional: true}]
    outputs: [{dtype: complex}]
    call: magphase_to_complex(${vlen})

- name: conjugate_cc
  kind: Type
  help: Gives the conjugate of each sample.
  make: []
  mechanism: plain<conjugate_cc>
  given: describe(GPUFFT_OPERATION_CONJUGATE, 1)
  companion:
  - {id: gpufft_blocks_conjugate_cc, label: Complex Conjugate, parameters: [],
     inputs: [{dtype: complex}], outputs: [{dtype: complex}], call: conjugate_cc()}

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
  mechanism: from_pairs<interleaved_short_to_complex>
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
    rate: 1 / 2

- name: interleaved_char_to_complex
  kind: Type
  help: >-
    Makes a complex sample of each pair of 8-bit integers, divided by `scale_factor`. With
    `vector_input`, an item is a pair.
  make: [bool vector_input = false, float scale_factor = 1.0]
  methods:
    void set_scale_factor(float new_value):
  ratio: decimation
  mechanism: from_pairs<interleaved_char_to_complex>
  given: GPUFFT_OPERATION_FROM_INT8, vector_input, false, scale_factor
  companion:
  - id: gpufft_blocks_interleaved_char_to_complex
    label: IChar to Complex
    parameters: [*scale, *paired]
    inputs: [{dtype: byte, vlen: '${vector_input.vlen}'}]
    outputs: [{dtype: complex}]
    call: interleaved_char_to_complex(${vector_input}, ${scale_factor})
    callbacks: ['set_scale_factor(${scale_factor})']
    rate: 1 / 2

- name: complex_to_interleaved_short
  kind: Type
  help: >-
    Gives the nearest pair of 16-bit integers to each sample times `scale_factor`. An item is one
    integer, or a pair if the output is a vector.
  make: [bool vector = false, float scale_factor = 1.0]
  methods:
    void set_scale_factor(float new_value):
  ratio: interpolation
  mechanism: to_pairs_of<complex_to_interleaved_short>
  given: GPUFFT_OPERATION_TO_INT16, vector, scale_factor
  companion:
  - id: gpufft_blocks_complex_to_interleaved_short
    label: Complex to IShort
    parameters:
    - *scale
    - &pairing {<<: *paired, id: vector_output, label: Vector Output}
    inputs: [{dtype: complex}]
    outputs: [{dtype: short, vlen: '${vector_output.vlen}'}]
    call: complex_to_interleaved_short(${vector_output}, ${scale_factor})
    callbacks: ['set_scale_factor(${scale_factor})']
    rate: '2'

- name: complex_to_interleaved_char
  kind: Type
  help: >-
    Gives the nearest pair of 8-bit integers to each sample times `scale_factor`. An item is one
    integer, or a pair if the output is a vector.
  make: [bool vector = false, float scale_factor = 1.0]
  methods:
    void set_scale_factor(float new_value):
  ratio: interpolation
  mechanism: to_pairs_of<complex_to_interleaved_char>
  given: GPUFFT_OPERATION_TO_INT8, vector, scale_factor
  companion:
  - id: gpufft_blocks_complex_to_interleaved_char
    label: Complex to IChar
    parameters: [*scale, *pairing]
    inputs: [{dtype: complex}]
    outputs: [{dtype: byte, vlen: '${vector_output.vlen}'}]
    call: complex_to_interleaved_char(${vector_output}, ${scale_factor})
    callbacks: ['set_scale_factor(${scale_factor})']
    rate: '2'

- &scaled
  name: short_to_float
  kind: Type
  help: Gives each 16-bit integer as a float, divided by `scale`.
  make: [size_t vlen = 1, float scale = 1.0]
  methods:
    float scale() const:
    void set_scale(float scale):
  mechanism: with_scale<short_to_float>
  given: GPUFFT_OPERATION_FROM_INT16, vlen, scale
  companion:
  - &scaled_block
    id: gpufft_blocks_short_to_float
    label: Short to Float
    parameters: [vlen, {id: scale, label: Scale, dtype: real, default: '1'}]
    inputs: [{dtype: short}]
    outputs: [{dtype: float}]
    call: short_to_float(${vlen}, ${scale})
    callbacks: ['set_scale(${scale})']

- <<: *scaled
  name: float_to_short
  help: Gives the nearest 16-bit integer to each float times `scale`.
  mechanism: with_scale<float_to_short>
  given: GPUFFT_OPERATION_TO_INT16, vlen, scale
  companion:
  - {<<: *scaled_block, id: gpufft_blocks_float_to_short, label: Float to Short,
     inputs: [{dtype: float}], outputs: [{dtype: short}], call: 'float_to_short(${vlen}, ${scale})'}

- <<: *scaled
  name: char_to_float
  help: Gives each 8-bit integer as a float, divided by `scale`.
  mechanism: with_scale<char_to_float>
  given: GPUFFT_OPERATION_FROM_INT8, vlen, scale
  companion:
  - {<<: *scaled_block, id: gpufft_blocks_char_to_float, label: Char to Float,
     inputs: [{dtype: byte}], outputs: [{dtype: float}], call: 'char_to_float(${vlen}, ${scale})'}

- <<: *scaled
  name: float_to_char
  help: Gives the nearest 8-bit integer to each float times `scale`.
  mechanism: with_scale<float_to_char>
  given: GPUFFT_OPERATION_TO_INT8, vlen, scale
  companion:
  - {<<: *scaled_block, id: gpufft_blocks_float_to_char, label: Float to Char,
     inputs: [{dtype: float}], outputs: [{dtype: byte}], call: 'float_to_char(${vlen}, ${scale})'}

- <<: *scaled
  name: int_to_float
  help: Gives each 32-bit integer as a float, divided by `scale`.
  mechanism: with_scale<int_to_float>
  given: GPUFFT_OPERATION_FROM_INT32, vlen, scale
  companion:
  - {<<: *scaled_block, id: gpufft_blocks_int_to_float, label: Int to Float,
     inputs: [{dtype: int}], outputs: [{dtype: float}], call: 'int_to_float(${vlen}, ${scale})'}

- <<: *scaled
  name: float_to_int
  help: Gives the nearest 32-bit integer to each float times `scale`.
  mechanism: with_scale<float_to_int>
  given: GPUFFT_OPERATION_TO_INT32, vlen, scale
  companion:
  - {<<: *scaled_block, id: gpufft_blocks_float_to_int, label: Float to Int,
     inputs: [{dtype: float}], outputs: [{dtype: int}], call: 'float_to_int(${vlen}, ${scale})'}

- name: uchar_to_float
  kind: Type
  help: Gives each byte as a float from 0 to 255.
  make: []
  mechanism: plain<uchar_to_float>
  given: describe<float>(GPUFFT_OPERATION_FROM_UINT8, 1, {1.0F})
  companion:
  - {id: gpufft_blocks_uchar_to_float, label: UChar to Float, parameters: [],
     inputs: [{dtype: byte}], outputs: [{dtype: float}], call: uchar_to_float()}

- name: float_to_uchar
  kind: Type
  help: Gives the nearest byte, from 0 to 255, to each float times `scale` plus `bias`.
  make: [size_t vlen = 1, float scale = 1.0, float bias = 0.0]
  methods:
    float scale() const:
    float bias() const:
    void set_scale(float scale):
    void set_bias(float bias):
  mechanism: float_to_uchar_impl
  companion:
  - id: gpufft_blocks_float_to_uchar
    label: Float to UChar
    parameters:
    - vlen
    - {id: scale, label: Scale, dtype: real, default: '1'}
    - {id: bias, label: Bias, dtype: real, default: '0'}
    inputs: [{dtype: float}]
    outputs: [{dtype: byte}]
    call: float_to_uchar(${vlen}, ${scale}, ${bias})
    callbacks: ['set_scale(${scale})', 'set_bias(${bias})']
