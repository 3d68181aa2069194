/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_TRAINS_H
#define GPUFFT_FINDER_TRAINS_H

/* A *train* is the sightings that follow each other closely, and may be one emitter's pulses. */

#include "finder/pulses.h"
#include "finder/sighting.h"

typedef struct {
    double max_gap, max_gap_width; /* The user's, in time and in frequency. */
    double longest_wait;           /* For the pulse after a plain one. */
    sighting **list;               /* The caller fills it. One that has been taken is NULL. */
    size_t count;
    sighting
        packet; /* The last strong one, whose timing holds for its emitter's next pulses too. */

    /* Of the last train. Each of its pulses stands for the next `parts` of its members. */
    sighting **members;
    pulse *pulses;
    double end; /* A later sighting that starts by then would be part of it. */
    float *scratch;
} trains;

/** For up to `most` sightings. Free it after a failure too. */
gpufft_status gpufft_trains_init(trains *self, size_t most);
void gpufft_trains_free(trains *self);

/** Puts the list in order of time. */
void gpufft_trains_sort(trains *self);

/** Takes the train that starts at this place in the list, and gives the count of its pulses. */
size_t gpufft_trains_take(trains *self, size_t first);

#endif
