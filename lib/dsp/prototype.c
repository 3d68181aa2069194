/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/prototype.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "dsp/low_pass.h"
#include "dsp/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Kaiser's rules give these for 85 dB, with a transition from 0.4 to 0.5 of the output's rate. */
enum { DESIGNED_STEPS = 56 };
#define DESIGNED_CUTOFF 0.45
#define DESIGNED_BETA 8.5

/* The taper is a box out to 0.75 of the output's rate, smoothed by a Gaussian of this width. */
#define TAPER_CUTOFF 0.75
#define TAPER_SMOOTHING 0.08

size_t gpufft_designed_tap_count(size_t decimation)
{
    return DESIGNED_STEPS * decimation + 1;
}

/* Places are counted in half samples, since the decimation may be odd. */
static gpufft_status taper(gpufft_prototype *prototype, size_t parts, size_t decimation)
{
    const size_t reach = 2 * GPUFFT_TAPER_STEPS * decimation;
    double *kernel = NULL;
    CALLOC(kernel, reach + 1);
    for (size_t place = 0; place <= reach; place++) {
        const double steps = (double)place / (double)(2 * decimation);
        kernel[place] = TAPER_CUTOFF * gpufft_sinc(2 * TAPER_CUTOFF * steps) *
                        exp(-pow(M_PI * TAPER_SMOOTHING * steps, 2));
    }
    for (size_t value = 0; value < prototype->count; value++) {
        /* Of the value, from `reach` before the first tap. */
        const size_t place = value * decimation;
        const size_t end = min_size(prototype->tap_count, place / 2 + 1);
        for (size_t n = place > 2 * reach ? divide_up(place - 2 * reach, 2) : 0; n < end; n++) {
            const size_t apart = place - 2 * n;
            const double weight = kernel[apart > reach ? apart - reach : reach - apart];
            for (size_t part = 0; part < parts; part++)
                prototype->values[2 * value + part] += weight * prototype->taps[n * parts + part];
        }
    }
    free(kernel);
    return GPUFFT_OK;
}

gpufft_status gpufft_prototype_open(gpufft_prototype *prototype, const float *taps,
                                    size_t tap_count, bool complex_taps, size_t decimation,
                                    bool tapered)
{
    const size_t parts = taps && complex_taps ? 2 : 1;
    *prototype =
        (gpufft_prototype){.tap_count = tap_count, .count = tap_count, .aliases = decimation};
    CALLOC(prototype->taps, tap_count * parts);
    if (taps)
        memcpy(prototype->taps, taps, tap_count * parts * sizeof *taps);
    else
        gpufft_low_pass(prototype->taps, tap_count, DESIGNED_CUTOFF / (double)decimation,
                        DESIGNED_BETA);
    if (tapered) {
        prototype->aliases = GPUFFT_TAPERED_ALIASES;
        prototype->lookahead = GPUFFT_TAPER_STEPS;
        prototype->lead = GPUFFT_TAPERED_ALIASES * GPUFFT_TAPER_STEPS;
        prototype->count = 2 * prototype->lead + 2 * (tap_count - 1) / decimation + 1;
    }
    CALLOC(prototype->values, 2 * prototype->count);
    if (tapered)
        return taper(prototype, parts, decimation);
    for (size_t i = 0; i < tap_count * parts; i++)
        prototype->values[i * (2 / parts)] = prototype->taps[i];
    return GPUFFT_OK;
}

void gpufft_prototype_close(gpufft_prototype *prototype)
{
    free(prototype->taps);
    free(prototype->values);
}

void gpufft_prototype_shift(const gpufft_prototype *prototype, double offset, double gain,
                            float *shifted, size_t width)
{
    memset(shifted, 0, 2 * width * sizeof *shifted);
    for (size_t i = 0; i < prototype->count; i++) {
        const double angle =
            2 * M_PI * offset * ((double)i - (double)prototype->lead) / (double)width;
        const double re = gain * cos(angle), im = gain * sin(angle);
        const double *value = prototype->values + 2 * i;
        float *to = shifted + 2 * ((i + width - prototype->lead) % width);
        to[0] = (float)(value[0] * re - value[1] * im);
        to[1] = (float)(value[0] * im + value[1] * re);
    }
}
