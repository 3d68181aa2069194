/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_GAIN_H
#define GPUFFT_FINDER_GAIN_H

/* The gain that is common to the whole band, in each *step* of a window. */

#include "finder/model.h"

/** Both are NULL where the window is too short for the gain to change. */
typedef struct {
    const float *columns, *glimpses;
} step_sums;

/** Cuts the window into steps, whose gain is 1 until it is learnt. */
step_sums gpufft_gain_ask(receiver *self, planes *from);

/** From the answers, and the floor. */
void gpufft_gain_learn(receiver *self, step_sums sums);

/** Whether the whole band's power varies far less than that of noise of the same spectrum would. */
bool gpufft_has_even_envelope(const receiver *self, step_sums sums);

#endif
