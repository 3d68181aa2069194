/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_SCREENING_H
#define GPUFFT_BACKENDS_SCREENING_H

/* The kernel that compares a monitor's rows with thresholds: its arguments and arithmetic. */

#include "backends/kernel_math.h"

/** A row is cut into tiles of this many cells. A word of flags has a bit for each of 32 tiles. */
#define GPUFFT_TILE 32

/** Leaves room to add and scale levels without overflow. */
#define GPUFFT_MOST_POWER 1e30F

/**
 * Flags each tile in which a cell's power is over `upper` or under `lower`, and writes the power of
 * that tile's cells. Other tiles are not written. One more word of flags follows those of a row's
 * tiles. It is not 0 if a cell is over `alarm` or under `lower`.
 */
typedef struct {
    const float *levels;
    size_t rows, bins;
    bool db;
    const float *upper, *lower,
        *alarm;          /* One for each bin. If `upper` is NULL, every tile is flagged. */
    uint32_t *flags;     /* Zeroed, with gpufft_flag_words() + 1 for each row. */
    float *power;        /* Shaped as `levels`, in the back end's host memory. */
    double *sum;         /* Gains each bin's power, times `weight`, in the rows... */
    size_t first_summed; /* ...from this one on. */
    double weight;
} gpufft_screen;

static inline size_t gpufft_flag_words(size_t bins)
{
    return (bins - 1) / GPUFFT_TILE / 32 + 1;
}

/** The floor and NaN become a level whose power has no bit set in its exponent, and so is 0. */
GPUFFT_SHARED float gpufft_clamp_db(float db)
{
    const float known = db > GPUFFT_FLOOR_DB ? db : -382.0F;
    return known < -GPUFFT_FLOOR_DB ? known : -GPUFFT_FLOOR_DB;
}

/** 10^(db/10) to 5e-6, in a form that compilers vectorize: powf would take most of a row's time. */
GPUFFT_SHARED float gpufft_from_clamped_db(float db)
{
    const float octaves = db * 0.33219281F;
    const int32_t exponent = (int32_t)(octaves + 127.5F);
    const float x = (octaves - (float)(exponent - 127)) * 0.69314718F;
    const int32_t bits = exponent << 23;
    float scale = 0;
    memcpy(&scale, &bits, sizeof scale);
    return scale * (1 + x * (1 + x * (0.5F + x * (1 / 6.0F + x * (1 / 24.0F + x * (1 / 120.0F))))));
}

GPUFFT_SHARED float gpufft_clamp_power(float power)
{
    const float known = power > GPUFFT_FLOOR_POWER ? power : 0;
    return known < GPUFFT_MOST_POWER ? known : GPUFFT_MOST_POWER;
}

#ifndef __CUDACC__
/** As one loop, the clamps would keep it scalar. */
GPUFFT_SHARED void gpufft_levels_to_power(float *restrict power, const float *restrict levels,
                                          size_t count, bool db)
{
    for (size_t k = 0; k < count && !db; k++)
        power[k] = gpufft_clamp_power(levels[k]);
    for (size_t k = 0; k < count && db; k++)
        power[k] = gpufft_clamp_db(levels[k]);
    for (size_t k = 0; k < count && db; k++)
        power[k] = gpufft_from_clamped_db(power[k]);
}
#endif

#endif
