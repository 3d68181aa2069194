/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/sizes.h>

#include "base/error.h"

#include <inttypes.h>

/** a * b, or 0 on overflow. */
static uint64_t times(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX / b ? 0 : a * b;
}

gpufft_status gpufft_optimal_size(uint64_t n, uint64_t *size)
{
    REQUIRE(size, "size must not be NULL");
    uint64_t best = 0;
    for (uint64_t a = 1; a; a = a < n ? times(a, 7) : 0)
        for (uint64_t b = a; b; b = b < n ? times(b, 5) : 0)
            for (uint64_t c = b; c; c = c < n ? times(c, 3) : 0) {
                uint64_t candidate = c;
                while (candidate && candidate < n)
                    candidate = times(candidate, 2);
                if (candidate && (!best || candidate < best))
                    best = candidate;
            }
    REQUIRE(best, "n is too large: no good size from %" PRIu64 " on fits in 64 bits", n);
    *size = best;
    return GPUFFT_OK;
}

static uint64_t without_factors_up_to(uint64_t n, uint64_t largest)
{
    for (uint64_t factor = 2; factor <= largest; factor++)
        while (n % factor == 0)
            n /= factor;
    return n;
}

gpufft_status gpufft_size_class_of(uint64_t n, gpufft_size_class *size_class)
{
    REQUIRE(size_class, "size_class must not be NULL");
    REQUIRE(n > 0, "n must be at least 1");
    if (without_factors_up_to(n, 7) == 1)
        *size_class = GPUFFT_SIZE_SMALL_PRIMES;
    else if (without_factors_up_to(n, 127) == 1)
        *size_class = GPUFFT_SIZE_OTHER_PRIMES;
    else
        *size_class = GPUFFT_SIZE_BLUESTEIN;
    return GPUFFT_OK;
}
