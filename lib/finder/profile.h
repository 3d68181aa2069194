/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_PROFILE_H
#define GPUFFT_FINDER_PROFILE_H

/*
 * When a signal is on, from the power in its band over time: a *profile*.
 *
 * The first profile has frames that are long enough to tell its band from its neighbours'. The
 * second has the shortest frames in which it stands clear of the noise. Those take in the
 * neighbours too, so the second may trim and split what the first found, but not add to it.
 */

#include "finder/scene.h"

typedef struct {
    size_t count;    /* Of the scene's pulses: the signal's transmissions, in order. */
    double slack;    /* Of their times. */
    extent seen;     /* The time that the profile covered. */
    bool is_crowded; /* At times it has far more than the power of the signal. */
    bool
        goes_on; /* In the second profile, its power lasts beyond its time, at another frequency. */
} transmissions;

/** The first profile, over `range`. */
question gpufft_wide_profile(const scene *self, const sighting *seen, extent range);

/** The second. False if it would show nothing that the first did not. */
bool gpufft_close_profile(const scene *self, const sighting *seen, question *asked);

/** Finds what shares some of the sighting's time. If it `is_close`, only within that time. */
transmissions gpufft_profile_read(scene *self, const question *asked, const float *sums,
                                  const sighting *seen, bool is_close);

#endif
