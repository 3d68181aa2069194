/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_ELEMENTWISE_H
#define GPUFFT_ELEMENTWISE_H

#include <gpufft/device.h>

#define GPUFFT_MAX_INPUTS 32

/** Arithmetic on each value of one stream, or of several in step, in single precision. */
typedef struct gpufft_elementwise gpufft_elementwise;

typedef enum {
    GPUFFT_OPERATION_ADD = 0,            /**< The sum of the inputs. */
    GPUFFT_OPERATION_MULTIPLY,           /**< Their product. */
    GPUFFT_OPERATION_MULTIPLY_CONJUGATE, /**< The first of two, times the second's conjugate. */
    GPUFFT_OPERATION_MULTIPLY_CONSTANT,  /**< Constants: one factor, or a vector of them. */
    GPUFFT_OPERATION_CONJUGATE,
    GPUFFT_OPERATION_MAGNITUDE,
    GPUFFT_OPERATION_MAGNITUDE_SQUARED,
    GPUFFT_OPERATION_REAL_PART,
    GPUFFT_OPERATION_LOG10,      /**< Constants n and k: n log10(max(x, FLT_MIN)) + k, of floats. */
    GPUFFT_OPERATION_FROM_INT16, /**< Pairs of integers to complex. Constant: their divisor. */
    GPUFFT_OPERATION_FROM_INT8,
    GPUFFT_OPERATION_FROM_UINT8,
    GPUFFT_OPERATION_FROM_INT32,
    /** Complex to the nearest pair of integers in range. Constant: a factor. NaN is the most. */
    GPUFFT_OPERATION_TO_INT16,
    GPUFFT_OPERATION_TO_INT8,
    /** A second constant is added after the factor. Here and in the next, NaN is the least. */
    GPUFFT_OPERATION_TO_UINT8,
    GPUFFT_OPERATION_TO_INT32,
    GPUFFT_OPERATION_SUBTRACT, /**< The first input less each of the others. */
    GPUFFT_OPERATION_DIVIDE,   /**< The first input over each of the others. */
    GPUFFT_OPERATION_MAXIMUM,  /**< Of inputs of floats. NaN counts only in the first. */
    GPUFFT_OPERATION_MINIMUM,
    GPUFFT_OPERATION_ADD_CONSTANT, /**< Constants: one term, or a vector of them. */
    GPUFFT_OPERATION_ABSOLUTE,     /**< Of floats. */
    GPUFFT_OPERATION_IMAGINARY_PART,
    GPUFFT_OPERATION_ANGLE,      /**< In radians. It is 0 where each part is 0 or NaN. */
    GPUFFT_OPERATION_ANGLE_STEP, /**< The angle from the value before. Constant: a factor. */
    GPUFFT_OPERATION_TO_PARTS,   /**< Two outputs: the real and the imaginary part. */
    GPUFFT_OPERATION_TO_POLAR,   /**< Two outputs: the magnitude and the angle. */
    GPUFFT_OPERATION_FROM_REAL,  /**< Floats to complex. */
    GPUFFT_OPERATION_FROM_PARTS, /**< The reverse of GPUFFT_OPERATION_TO_PARTS. */
    GPUFFT_OPERATION_FROM_POLAR  /**< The reverse of GPUFFT_OPERATION_TO_POLAR. */
} gpufft_operation;

typedef struct {
    gpufft_operation operation;
    bool real;              /**< For arithmetic, or integers: single values in place of pairs. */
    size_t vector_length;   /**< Values in an item, at most GPUFFT_MAX_FFT_SIZE. 0 means 1. */
    size_t inputs;          /**< 0 means as many as the operation needs, or 2. */
    const float *constants; /**< Copied. A complex one is a pair of floats. */
    size_t constant_count;
    bool swap;      /**< Of each pair of integers, the first is the imaginary part. */
    size_t threads; /**< CPU threads to spread the values over. 0 means 1. */
} gpufft_elementwise_config;

/** Makes the object. On failure `*step` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_elementwise_create(gpufft_elementwise **step, gpufft_device *device,
                                                   const gpufft_elementwise_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_elementwise_destroy(gpufft_elementwise *step);

/** Bytes in one item of an input. */
GPUFFT_API size_t gpufft_elementwise_input_bytes(const gpufft_elementwise *step);
/** Bytes in one item of an output. */
GPUFFT_API size_t gpufft_elementwise_output_bytes(const gpufft_elementwise *step);

/** Takes `items` from each input, and writes as many. Memory is as stream.h describes. */
GPUFFT_API gpufft_status gpufft_elementwise_process(gpufft_elementwise *step,
                                                    const void *const *inputs, void *output,
                                                    size_t items);

/** The same with a list of outputs, which an operation that has two of them needs. */
GPUFFT_API gpufft_status gpufft_elementwise_process_outputs(gpufft_elementwise *step,
                                                            const void *const *inputs,
                                                            void *const *outputs, size_t items);

/** Starts a new stream, with 0 as the value before its first. */
GPUFFT_API gpufft_status gpufft_elementwise_reset(gpufft_elementwise *step);

/** As many as it was made with. They apply from the next call. */
GPUFFT_API gpufft_status gpufft_elementwise_set_constants(gpufft_elementwise *step,
                                                          const float *constants, size_t count);

/** Changes the config's `swap`, from the next call. */
GPUFFT_API gpufft_status gpufft_elementwise_set_swap(gpufft_elementwise *step, bool swap);

#endif
