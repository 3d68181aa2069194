/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_PASSBAND_H
#define GPUFFT_DETECTOR_PASSBAND_H

#include <stddef.h>

/**
 * Takes the steady signals out of `background`, which leaves the passband's shape in `floor`.
 *
 * Slopes, steps and gentle ripple stay. What stands out over fewer than `width` bins goes, if it is
 * narrow, steep-sided or high. `error` is the relative error of one bin of `background`.
 * `scratch` holds 2 * bins floats.
 */
void gpufft_fit_passband(float *floor, const float *background, size_t bins, size_t width,
                         double error, float *scratch);

#endif
