/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_KEYING_H
#define GPUFFT_DETECTOR_KEYING_H

/*
 * Where a packet's pauses are about as long as a row, some show and some do not, which would cut it
 * at random. So a train of short, narrow pulses is joined if several of its pauses are too short to
 * be sure of. One whose pauses all show stays pulses, and so do slots, which are long, wide or
 * regular.
 */

#include "detector/track.h"

/** The longest pulse, and the longest pause, of a train. */
#define KEYING_ROWS 16

/** Whether a track that has ended could be a pulse of a train. */
bool gpufft_is_pulse(const track *signal, int32_t bins);

/** The longest pause that a keyed track goes on through. */
static inline uint64_t gpufft_keying_reach(const keying *state)
{
    const uint64_t rows = 6 + 3 * (uint64_t)state->pause_rows.hi;
    return rows < KEYING_ROWS ? rows : KEYING_ROWS;
}

/** Whether its train may yet be joined. Its first few pulses decide that for all. */
bool gpufft_keying_is_open(const keying *state);

/** Makes a new track the next in the train of `before`, if it can be that. */
bool gpufft_keying_follow(track *signal, track *before, const cells *levels);

/** Takes the track's power in this row, or 0. True when that shows it to be keyed. */
bool gpufft_keying_note(track *signal, float total, uint64_t row_number, const cells *levels);

#endif
