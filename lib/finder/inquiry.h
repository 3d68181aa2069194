/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_INQUIRY_H
#define GPUFFT_FINDER_INQUIRY_H

/*
 * An *inquiry* takes a rough box to the signals in it. It reads their band from their time, and
 * their time from their band, in turn. Many go on in step, so that the device has one batch of
 * questions for each step.
 */

#include "finder/profile.h"
#include "finder/spectrum.h"

typedef enum {
    STEP_BAND,  /* Reads a spectrum, and goes on to `then`. */
    STEP_TIMES, /* Reads the first profile. */
    STEP_EDGES, /* Reads the second. */
    STEP_FOUND,
    STEP_NOTHING,
    STEP_LATER /* Its seed should wait for what another finds. */
} inquiry_step;

typedef struct {
    inquiry_step step, then;
    size_t rank; /* Of its seed. */
    int tries, rounds, moves;
    bool keeps_band, has_widened;
    spectrum_hint hint;
    extent range;      /* Of the first profile. */
    extent timed_band; /* The core and the power for which that was read. */
    double timed_power;
    question asked, spectrum, unmoved_spectrum;
    const float *answer;
    emitter found;
    emitter unmoved; /* As it was before it was last followed. */
} inquiry;

typedef struct {
    inquiry *each;
    size_t count; /* At most MOST_SIGHTINGS. */
} inquiries;

/** Takes them all to STEP_FOUND or beyond. One that finds several signals adds others. */
gpufft_status gpufft_inquire(inquiries *self, scene *window);

#endif
