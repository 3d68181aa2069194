/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_VECTORIZED_H
#define GPUFFT_BASE_VECTORIZED_H

#include <stdint.h>
#include <string.h>

/* Kernels are plain loops, built for AVX2 too. ThreadSanitizer cannot run the code that chooses. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

/** The value if `mask` is -1, and 0 if it is 0. A choice within a sum would not be vectorized. */
static inline float masked(float value, int32_t mask)
{
    int32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits &= mask;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

#endif
