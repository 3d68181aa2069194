/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_ATOMICS_H
#define GPUFFT_KERNELS_ATOMICS_H

/* For strips that write to one place. A CPU runs a launch on one thread, and so needs no more. */

#include "kernels/language.h"

#ifdef __OPENCL_C_VERSION__
#define ATOMIC_OR(word, bits) atomic_or(word, bits)
#define ATOMIC_ADD(word, more) atomic_add(word, more)
#define ATOMIC_NEXT(word) atomic_inc(word)
#elif defined(__CUDACC__)
#define ATOMIC_OR(word, bits) atomicOr(word, bits)
#define ATOMIC_ADD(word, more) atomicAdd(word, more)
#define ATOMIC_NEXT(word) atomicAdd(word, 1U)
#else
#define ATOMIC_OR(word, bits) (*(word) |= (bits))
#define ATOMIC_ADD(word, more) (*(word) += (more))
#define ATOMIC_NEXT(word) ((*(word))++)
#endif

/** The count is right once the launch has ended. */
DEVICE void gpufft_atomic_count(GLOBAL uint64_t *count, uint32_t more)
{
#ifdef __OPENCL_C_VERSION__
    /* Many GPUs have no atomics on 64 bits, so whoever wraps the low half carries to the high. */
    GLOBAL uint32_t *halves = (GLOBAL uint32_t *)count;
    if (ATOMIC_ADD(halves, more) > UINT_MAX - more)
        ATOMIC_ADD(halves + 1, 1U);
#elif defined(__CUDACC__)
    ATOMIC_ADD((unsigned long long *)count, more);
#else
    ATOMIC_ADD(count, more);
#endif
}

#endif
