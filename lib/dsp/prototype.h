/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_PROTOTYPE_H
#define GPUFFT_DSP_PROTOTYPE_H

/*
 * A down-converter's taps, in the form from which each channel's response is one small transform.
 *
 * A channel takes only the bins of twice its output's band. To cut the taps' response off there
 * would make them endless, so it is tapered from the edge of the output's band to twice that. Such
 * taps reach GPUFFT_TAPER_STEPS outputs further at each end, and two values for each output hold
 * them.
 */

#include <gpufft/status.h>

#include <stdbool.h>
#include <stddef.h>

enum { GPUFFT_TAPER_STEPS = 12, GPUFFT_TAPERED_ALIASES = 2 };

typedef struct {
    float *taps; /* As they were given. */
    size_t tap_count;
    double *values; /* Complex: `aliases` for each output, from `lead` before the first tap. */
    size_t count, lead;
    size_t aliases;
    size_t lookahead; /* In outputs. */
} gpufft_prototype;

/** The number of taps that are designed where none are given. */
size_t gpufft_designed_tap_count(size_t decimation);

/** NULL taps are designed. Close it after a failure too. */
gpufft_status gpufft_prototype_open(gpufft_prototype *prototype, const float *taps,
                                    size_t tap_count, bool complex_taps, size_t decimation,
                                    bool tapered);

void gpufft_prototype_close(gpufft_prototype *prototype);

/** Writes `width` complex floats whose transform is `gain` times the response, `offset` bins up. */
void gpufft_prototype_shift(const gpufft_prototype *prototype, double offset, double gain,
                            float *shifted, size_t width);

#endif
