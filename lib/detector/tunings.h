/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TUNINGS_H
#define GPUFFT_DETECTOR_TUNINGS_H

/* A floor for each tuning, so that a sweep finds it again when it returns. */

#include "detector/floor.h"

#define MAX_TUNINGS 4096

/** All zeros is an empty one. */
typedef struct {
    noise_floor *floors[MAX_TUNINGS];
    size_t count;
    size_t cells; /**< That the floors hold together. */
    uint32_t lot;
} tunings;

void gpufft_tunings_free(tunings *self);

/** The floor for `row`, made if there is none that suits it. Any other may be freed. */
gpufft_status gpufft_tunings_find(tunings *self, const gpufft_detector_config *config,
                                  const gpufft_row *row, noise_floor **floor);

#endif
