/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BASE_ARITHMETIC_H
#define GPUFFT_BASE_ARITHMETIC_H

#include <stddef.h>

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

/** The greatest power of two that is at most n, or 1. */
static inline size_t floor_power_of_two(size_t n)
{
    size_t power = 1;
    while (power <= n / 2)
        power *= 2;
    return power;
}

#endif
