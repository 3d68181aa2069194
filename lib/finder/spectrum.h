/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_SPECTRUM_H
#define GPUFFT_FINDER_SPECTRUM_H

/* A signal's band and power, from the mean spectrum of its time. */

#include "finder/scene.h"

/** What is sought, and where. */
typedef struct {
    extent time, band;
    double density; /* Roughly. */
    double span;    /* The least width to look at. */
    double pause;   /* Of a packet, whose spectrum is a comb in frames that hold several pulses. */
    extent whole;   /* Unless it is empty, all that stands out in this band is one signal. */
    bool may_have_sidebands;
    bool is_line; /* It has been read as one, and only sidebands are still sought. */
} spectrum_hint;

typedef enum {
    SPECTRUM_EMPTY, /* There is nothing but what is known. */
    SPECTRUM_LATER, /* The same, but the hint has changed. */
    SPECTRUM_READ,
    SPECTRUM_AGAIN /* It is read, but the hint, which has changed, asks for a better look. */
} spectrum_verdict;

/** At the resolution that suits the hint. */
question gpufft_spectrum_question(const scene *self, const spectrum_hint *hint);

/**
 * Fills in what a spectrum tells of `found`. Without `sums`, it reads the plane's quiet levels, for
 * a steady signal.
 */
spectrum_verdict gpufft_spectrum_read(scene *self, const question *asked, const float *sums,
                                      spectrum_hint *hint, emitter *found);

/** The share of the energy of a question's frames that falls within a time. */
double gpufft_share_of_frames(const question *asked, extent time);

#endif
