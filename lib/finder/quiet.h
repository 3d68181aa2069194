/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_QUIET_H
#define GPUFFT_FINDER_QUIET_H

/* A plane's *quiet* levels are its columns' means between bursts. */

#include "detector/background.h"
#include "finder/model.h"
#include "monitor/row_input.h"

/** Short stretches of a plane, spread over the window. */
question gpufft_quiet_question(const planes *from, size_t p);

/** Sets the plane's quiet levels from the answer, at a gain of 1. */
void gpufft_find_quiet(receiver *self, const question *asked, const float *sums);

/** Sums each row. Those over the result hold a signal that is far stronger than all else. */
float gpufft_most_calm_total(float *totals, const float *rows, size_t count, size_t size);

static inline noise_model model_of(double freedom)
{
    return (noise_model){{freedom, 1}, {freedom, 1}, 1, 1 / sqrt(freedom)};
}

static inline float highest_of(const float *values, size_t count)
{
    float top = 0;
    for (size_t i = 0; i < count; i++)
        top = higher(top, values[i]);
    return top;
}

#endif
