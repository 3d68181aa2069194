/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_TELLER_H
#define GPUFFT_FINDER_TELLER_H

/* Takes searched windows in order, and gives a finder's events, its activity and its reports. */

#include <gpufft/finder.h>

#include "detector/reporter.h"
#include "finder/search.h"
#include "finder/trails.h"

/** The noise's level against the lowest that it has lately had. */
typedef struct {
    double usual;
    bool risen;
    bool explained; /* The rise came with a signal. */
} noise_watch;

typedef struct {
    const gpufft_finder_config *config;
    bool real;
    gpufft_span clock; /* Of some sample since the last break. */
    uint64_t origin;   /* The number of the first of them. */
    trails trails;
    noise_watch noise;
    reporter reporter;
    float *floor, *starts; /* For the reporter. */
    double report_rows;
    sighting *sightings;
    gpufft_presence *presences;
    uint64_t clipped_samples, crowded_samples;
} teller;

/** `config` must outlast it. Free it after a failure too. */
gpufft_status gpufft_teller_init(teller *self, const gpufft_finder_config *config, bool real);
void gpufft_teller_free(teller *self);

/** The samples from one report to the next. */
double gpufft_report_samples(const teller *self, size_t window_samples);

/** The window began `start` samples after the break, and has room for `window_samples`. */
gpufft_status gpufft_teller_take(teller *self, const search *done, double start,
                                 size_t window_samples);

/** Sends the report under way, if there is one. */
void gpufft_teller_report(teller *self);

#endif
