/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of the median kernel. */

#include "selftest/cases.h"

static void of_a_digit(gpufft_median_params p)
{
    const contents kind = p.double_precision ? DOUBLES : FLOATS;
    const size_t count = (size_t)3 * p.frames * p.columns;
    void *values = buffer(kind, count);
    gpufft_store_wide(p.double_precision, values, below(count), NAN);
    uint64_t *keys = buffer(BYTES, p.places * sizeof(uint64_t[2]));
    uint32_t *counts = buffer(BYTES, p.places * sizeof(uint32_t[GPUFFT_MEDIAN_COUNTS]));
    /* The keys of values from 0.5 to 1, as far as they have been found. */
    const uint64_t half = p.double_precision ? (uint64_t)0xbfe << 52 : (uint64_t)0xbf << 56;
    for (size_t i = 0; i < (size_t)2 * p.places; i++)
        keys[i] = (half | keys[i] >> 12) >> p.shift >> 2 << 2 << p.shift;
    for (size_t i = 0; i < (size_t)GPUFFT_MEDIAN_COUNTS * p.places; i++)
        counts[i] = below(2) * below(p.frames);
    const gpufft_median_buffers b = {values, keys, counts, buffer(kind, p.places)};
    COMPARE(gpufft_median, p, b);
}

void of_medians(uint32_t columns, bool double_precision)
{
    gpufft_median_params p = {.scale = 0.7,
                              .frames = columns < 100 ? GPUFFT_MEDIAN_SEGMENT + 2 : 3,
                              .columns = columns,
                              .first_place = 1,
                              .places = 2 * columns,
                              .double_precision = double_precision};
    for (uint32_t kind = 0; kind < 4; kind++) {
        p.decides = kind % 2;
        p.shift = kind < 2 ? 62 : double_precision ? 0 : 32;
        of_a_digit(p);
    }
}
