/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_PERSISTENCE_H
#define GPUFFT_MONITOR_PERSISTENCE_H

/* The persistence histogram's decay. The device only counts; each reading folds its counts in. */

#include "monitor/reducer.h"

typedef struct {
    gpufft_reducer *reducer;
    uint64_t *fresh;
    double *decayed;
    double decay_s;
    double elapsed_s; /* Stream time since the last reading. */
} gpufft_persistence;

gpufft_status gpufft_persistence_check(const gpufft_persistence_config *config);

/** Turns on the reducer's histogram, if the config asks for one. */
gpufft_status gpufft_persistence_open(gpufft_persistence *persistence, gpufft_reducer *reducer,
                                      const gpufft_persistence_config *config);

/** Before the reducer is closed. Accepts one that was never opened. */
void gpufft_persistence_close(gpufft_persistence *persistence);

gpufft_status gpufft_persistence_clear(gpufft_persistence *persistence);

gpufft_status gpufft_persistence_read(gpufft_persistence *persistence, float *counts,
                                      double *frames);

#endif
