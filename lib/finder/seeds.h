/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_SEEDS_H
#define GPUFFT_FINDER_SEEDS_H

/*
 * A *seed* is a box of some plane that holds more than noise would. Boxes of every length and width
 * compete by one measure: their excess over the background, in standard deviations of noise. That
 * is highest for the box that has the signal's own shape, however strong the signal is.
 */

#include "finder/receiver.h"
#include "finder/sighting.h"

enum { MOST_SEEDS = 1 << 16, MOST_TABLES = 192 };

typedef struct {
    extent time, band;
    double size; /* Of its frames. */
    float deflection;
    float excess;    /* Its mean density over the background. */
    float allowance; /* The part of that which noise may have given. */
} seed;

/** A table of boxes of one plane. */
typedef struct {
    size_t plane, rows, columns;
} box_shape;

typedef struct {
    /* What the sift kernel reads and writes, in one buffer on each side of the bus. */
    struct sifting *host, *device;
    box_shape shapes[MOST_TABLES];
    seed *each; /* The best first. */
    size_t count;
    calendar looked_at; /* Scratch. */
    bool crowded;       /* The threshold had to be raised. */
} seeds;

/** Close it after a failure too. */
gpufft_status gpufft_seeds_open(seeds *self, gpufft_device *device);
void gpufft_seeds_close(seeds *self, gpufft_device *device);

/** Puts the best first. */
void gpufft_seeds_sort(seeds *self);

/** Also sets the planes' weights, which are 1 / base. Noise passes `sigmas` as seldom as a box. */
gpufft_status gpufft_seeds_find(seeds *self, planes *from, const receiver *model, double sigmas);

#endif
