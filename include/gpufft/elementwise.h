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
    GPUFFT_OPERATION_FROM_INT8
} gpufft_operation;

typedef struct {
    gpufft_operation operation;
    bool real;            /**< To add, or multiply, floats and not complex values. */
    size_t vector_length; /**< Values in an item, at most GPUFFT_MAX_FFT_SIZE. 0 means 1. */
    size_t inputs;        /**< To add or multiply. 0 means as many as the operation needs, or 2. */
    const float *constants; /**< Copied. A complex factor is a pair of floats. */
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
/** Bytes in one item of the output. */
GPUFFT_API size_t gpufft_elementwise_output_bytes(const gpufft_elementwise *step);

/** Takes `items` from each input, and writes as many. Memory is as stream.h describes. */
GPUFFT_API gpufft_status gpufft_elementwise_process(gpufft_elementwise *step,
                                                    const void *const *inputs, void *output,
                                                    size_t items);

/** As many as it was made with. They apply from the next call. */
GPUFFT_API gpufft_status gpufft_elementwise_set_constants(gpufft_elementwise *step,
                                                          const float *constants, size_t count);

/** Changes the config's `swap`, from the next call. */
GPUFFT_API gpufft_status gpufft_elementwise_set_swap(gpufft_elementwise *step, bool swap);

#endif
