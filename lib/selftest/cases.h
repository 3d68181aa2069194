/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SELFTEST_CASES_H
#define GPUFFT_SELFTEST_CASES_H

/* The inputs that the kernels' cases share, and the cases that have files of their own. */

#include "selftest/compare.h"

void of_running_sums(uint32_t floats);
void of_values(uint32_t width);
void of_finding(uint32_t width);
void of_spectrograms(void);

/** Noise with NaN, Inf and 0 in it. */
static inline float *spoiled(size_t count)
{
    float *values = buffer(FLOATS, count);
    const float odd[] = {0.0F, NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < 4 && i < count / 8; i++)
        values[below(count)] = odd[i];
    return values;
}

static inline void *samples(gpufft_format format, size_t count)
{
    return GPUFFT_HOLDS_FLOATS(format) ? spoiled(count * GPUFFT_PARTS(format))
                                       : buffer(BYTES, count * gpufft_format_bytes(format));
}

static inline void *complexes(size_t count)
{
    return buffer(FLOATS, 2 * count);
}

static inline float *uniform(size_t count, float least, float most)
{
    float *values = buffer(FLOATS, count);
    for (size_t i = 0; i < count; i++)
        values[i] = least + (values[i] + 1) / 2 * (most - least);
    return values;
}

void of_medians(uint32_t columns, bool double_precision);

void of_resamplers(uint32_t count);
void of_long_resamplers(void);

#endif
