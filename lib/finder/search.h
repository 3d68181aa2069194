/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_SEARCH_H
#define GPUFFT_FINDER_SEARCH_H

/* The search of one window, from its samples to its sightings. Windows can be searched at once. */

#include "finder/inquiry.h"
#include "finder/seeds.h"

enum { MOST_PARTS = 34, WAVE_SEEDS = 1024 };

/** What the search of a window is told. */
typedef struct {
    size_t length, plane_count, margin;
    double false_alarm_rate, floor_width;
    floor_shape before;
    /* The mean spectrum is wanted from each of these times to the next, in this plane. */
    double cuts[MOST_PARTS + 1];
    size_t part_count, report_plane;
} search_order;

typedef struct {
    size_t room; /* The longest window. */
    search_order order;
    scene window;
    seeds seeds;
    inquiries waiting;
    seed chosen[WAVE_SEEDS]; /* By rank. */
    calendar claims;
    const float *parts[MOST_PARTS]; /* Sums, which last until the next search. */
    size_t part_rows[MOST_PARTS];
} search;

/** For windows up to this size. Destroy it after a failure too. */
gpufft_status gpufft_search_create(search **made, const transforms *shared, size_t length,
                                   size_t plane_count, double rbw_share);

/** Accepts NULL. */
void gpufft_search_destroy(search *self);

/** Obeys its order, for the samples in its planes. What is known and not gone is the result. */
gpufft_status gpufft_search_run(search *self);

#endif
