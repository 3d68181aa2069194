/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_PATCHWORK_H
#define GPUFFT_MONITOR_PATCHWORK_H

/* Which tuning of a sweep gives which frequencies. */

#include <gpufft/stitcher.h>

/** The rows of one tuning, merged. */
typedef struct {
    gpufft_row row; /**< Its first, with the frames of all. */
    float *power;
} sweep_tuning;

/**
 * Writes the output's bins as linear power, and NaN where no tuning reaches. The tunings ascend,
 * and differ only in their centres. `config` has its defaults filled in.
 */
void gpufft_patchwork(const gpufft_stitcher_config *config, const sweep_tuning *tunings,
                      size_t count, float *power);

#endif
