/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_PASSBAND_H
#define GPUFFT_DETECTOR_PASSBAND_H

#include <stdbool.h>
#include <stddef.h>

/**
 * Takes the steady signals out of `background`, which leaves the passband's shape in `floor`.
 *
 * Slopes, steps and gentle ripple stay. What stands out over less than `share` of the band goes, if
 * it is narrow, steep-sided or high. Past a third, it must also have level noise on both sides.
 * `error` is the relative error of one bin of `background`.
 * `scratch` holds 2 * bins floats.
 */
void gpufft_fit_passband(float *floor, const float *background, size_t bins, double share,
                         double error, bool is_modulated, float *scratch);

#endif
