/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_AIRTIME_H
#define GPUFFT_DETECTOR_AIRTIME_H

/* Keeps a finder's activity, and says how long each bin was occupied in a stretch of samples. */

#include <gpufft/finder.h>

typedef struct {
    uint64_t sample_start, sample_count, clipped_samples;
} clipping;

/** All zeros is an empty one. */
typedef struct {
    gpufft_presence *presences; /**< By their starts. */
    size_t presence_count, presence_room;
    clipping *clippings;
    size_t clipping_count, clipping_room;
    uint64_t known_until; /**< The end of the latest activity. */
} airtime;

gpufft_status gpufft_airtime_add(airtime *self, const gpufft_activity *activity);

/**
 * Sets each of the row's `bins` to the samples from its start up to `end` in which a presence
 * covered the bin. `scratch` has a value for each bin too.
 */
void gpufft_airtime_busy(const airtime *self, const gpufft_row *row, uint64_t end, double *busy,
                         double *scratch, size_t bins);

/** Those of an activity that lies partly outside count by their share. */
uint64_t gpufft_airtime_clipped(const airtime *self, uint64_t first, uint64_t end);

/** Drops what ends before this sample. */
void gpufft_airtime_forget(airtime *self, uint64_t first);

/** Leaves it empty. */
void gpufft_airtime_free(airtime *self);

#endif
