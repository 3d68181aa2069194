/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SIZES_H
#define GPUFFT_SIZES_H

#include <gpufft/status.h>

#include <stdint.h>

/** How hard a length is to transform. */
typedef enum {
    GPUFFT_SIZE_SMALL_PRIMES = 0, /**< No prime factor above 7: the fastest. */
    GPUFFT_SIZE_OTHER_PRIMES,     /**< No prime factor above 127. */
    GPUFFT_SIZE_BLUESTEIN         /**< Slower, less exact, and more memory. */
} gpufft_size_class;

/** The least 2^a 3^b 5^c 7^d that is at least n. An error if that does not fit in 64 bits. */
GPUFFT_API gpufft_status gpufft_optimal_size(uint64_t n, uint64_t *size);

/** Says how hard a length of n is. It is an error if n is 0. */
GPUFFT_API gpufft_status gpufft_size_class_of(uint64_t n, gpufft_size_class *size_class);

#endif
