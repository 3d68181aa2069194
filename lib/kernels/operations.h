/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_OPERATIONS_H
#define GPUFFT_KERNELS_OPERATIONS_H

/* What each gpufft_operation takes and gives. */

#include "kernels/kernel.h"

enum {
    GPUFFT_HAS_REAL = 1,    /* With `real`, its values are half as large. */
    GPUFFT_BY_PART = 2,     /* It treats the two parts of a complex value as two real values. */
    GPUFFT_OPERAND = 4,     /* Its constant is a value like its input's, or a vector of them. */
    GPUFFT_SWAPS = 8,       /* It heeds `swap`. */
    GPUFFT_TWO_OUTPUTS = 16 /* Each has `output_bytes`. */
};

/** No inputs means any number. Bytes are those of one value, and none means that it is unknown. */
typedef struct {
    uint32_t inputs, input_bytes, output_bytes, constants, traits;
} gpufft_map_shape;

HOST gpufft_map_shape gpufft_shape(uint32_t inputs, uint32_t input_bytes, uint32_t output_bytes,
                                   uint32_t constants, uint32_t traits)
{
    const gpufft_map_shape shape = {inputs, input_bytes, output_bytes, constants, traits};
    return shape;
}

HOST gpufft_map_shape gpufft_shape_of(gpufft_operation operation)
{
    const uint32_t by_part = GPUFFT_HAS_REAL | GPUFFT_BY_PART;
    switch (operation) {
    case GPUFFT_OPERATION_ADD:
    case GPUFFT_OPERATION_SUBTRACT:
        return gpufft_shape(0, 8, 8, 0, by_part);
    case GPUFFT_OPERATION_MULTIPLY:
    case GPUFFT_OPERATION_DIVIDE:
        return gpufft_shape(0, 8, 8, 0, GPUFFT_HAS_REAL);
    case GPUFFT_OPERATION_MAXIMUM:
    case GPUFFT_OPERATION_MINIMUM:
        return gpufft_shape(0, 4, 4, 0, 0);
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
        return gpufft_shape(2, 8, 8, 0, 0);
    case GPUFFT_OPERATION_ADD_CONSTANT:
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        return gpufft_shape(1, 8, 8, 1, GPUFFT_HAS_REAL | GPUFFT_OPERAND);
    case GPUFFT_OPERATION_CONJUGATE:
        return gpufft_shape(1, 8, 8, 0, 0);
    case GPUFFT_OPERATION_MAGNITUDE:
    case GPUFFT_OPERATION_MAGNITUDE_SQUARED:
    case GPUFFT_OPERATION_ANGLE:
    case GPUFFT_OPERATION_REAL_PART:
    case GPUFFT_OPERATION_IMAGINARY_PART:
        return gpufft_shape(1, 8, 4, 0, 0);
    case GPUFFT_OPERATION_ANGLE_STEP:
        return gpufft_shape(1, 8, 4, 1, 0);
    case GPUFFT_OPERATION_TO_PARTS:
    case GPUFFT_OPERATION_TO_POLAR:
        return gpufft_shape(1, 8, 4, 0, GPUFFT_TWO_OUTPUTS);
    case GPUFFT_OPERATION_FROM_REAL:
        return gpufft_shape(1, 4, 8, 0, 0);
    case GPUFFT_OPERATION_FROM_PARTS:
    case GPUFFT_OPERATION_FROM_POLAR:
        return gpufft_shape(2, 4, 8, 0, 0);
    case GPUFFT_OPERATION_ABSOLUTE:
        return gpufft_shape(1, 4, 4, 0, 0);
    case GPUFFT_OPERATION_LOG10:
        return gpufft_shape(1, 4, 4, 2, 0);
    case GPUFFT_OPERATION_FROM_INT32:
    case GPUFFT_OPERATION_TO_INT32:
        return gpufft_shape(1, 8, 8, 1, by_part);
    case GPUFFT_OPERATION_FROM_INT16:
        return gpufft_shape(1, 4, 8, 1, by_part | GPUFFT_SWAPS);
    case GPUFFT_OPERATION_FROM_INT8:
        return gpufft_shape(1, 2, 8, 1, by_part | GPUFFT_SWAPS);
    case GPUFFT_OPERATION_FROM_UINT8:
        return gpufft_shape(1, 2, 8, 1, by_part);
    case GPUFFT_OPERATION_TO_INT16:
        return gpufft_shape(1, 8, 4, 1, by_part);
    case GPUFFT_OPERATION_TO_INT8:
        return gpufft_shape(1, 8, 2, 1, by_part);
    case GPUFFT_OPERATION_TO_UINT8:
        return gpufft_shape(1, 8, 2, 2, by_part);
    }
    return gpufft_shape(0, 0, 0, 0, 0);
}

#endif
