/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_TRANSLATION_H
#define GPUFFT_INTERNAL_TRANSLATION_H

/*
 * To mix a stream down and filter it is to filter it with taps that are mixed up, and then to mix
 * down only the outputs that are kept.
 */

#include <gpufft/stream.h>

#include <stdint.h>

/** The fraction of hz / rate_hz, in 2^-64 turns, from more bits than a double has. */
GPUFFT_API uint64_t gpufft_to_turns(double hz, double rate_hz);

/** Writes complex taps, of which the nth is turned by n * `step`, in 2^-64 turns. */
GPUFFT_API void gpufft_shift_taps(float *shifted, const float *taps, size_t count,
                                  bool complex_taps, uint64_t step);

#endif
