/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_ORIGINS_H
#define GPUFFT_DETECTOR_ORIGINS_H

/* Whether a track is a signal of its own, a part of another, or only what another has caused. */

#include "detector/track.h"

#include <gpufft/row.h>

static inline bool near_rows(uint64_t a, uint64_t b)
{
    return a <= b + STEADY_ROWS - 1 && b <= a + STEADY_ROWS - 1;
}

/** Whether `narrow` was there before `wide` came to lie around it. */
bool gpufft_lies_under(const track *narrow, const track *wide);

/** Whether `brief` is no more than what `strong` splattered as it started or ended. */
bool gpufft_is_click_of(const track *brief, const track *strong);

/** Whether `signal` never came out from under `cover`, and so was only the way that it began. */
bool gpufft_is_preamble_of(const track *signal, const track *cover);

/** Whether `part` lies within the time and the band of `whole`, and is brief or far weaker. */
bool gpufft_is_scrap_of(const track *part, const track *whole);

/** A short, wide pulse near the threshold crosses it only here and there. */
bool gpufft_are_one_pulse(const track *a, const track *b, int32_t bins);

/**
 * Whether it is a stronger signal's noise, sidelobe, image or harmonic: it looked so in most rows,
 * or it came with that signal's `rise` and went with its `fall`.
 */
bool gpufft_is_by_product(const track *signal, switching rise, switching fall, int32_t bins,
                          const gpufft_row *row);

#endif
