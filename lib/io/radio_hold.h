/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_RADIO_HOLD_H
#define GPUFFT_IO_RADIO_HOLD_H

/*
 * A radio's blocks that have been read and not yet taken. One that comes late is held, with all
 * that follow it, until the pace tells a delay from a loss. They are then let out with their
 * breaks. A prompt block is not copied.
 */

#include "io/radio_pace.h"

#include <gpufft/status.h>

#include <stdint.h>

/** What may be on its way from a radio: a Pluto's four blocks, and one that is being filled. */
#define RADIO_QUEUED_BLOCKS 5
#define RADIO_LONGEST_HOLD_S 4.0

/** What is left of one read. Times in seconds are on the host's steady clock. */
typedef struct radio_block {
    struct radio_block *next;
    const char *samples;
    size_t count;
    double position_s; /**< Of its first sample, in the stream. */
    double lag_s;
    bool awaited;
    int64_t stamp_ns; /**< Of the read's first sample. */
    size_t taken;     /**< Since then. */

    bool doubtful;      /**< There may be a gap before it. */
    bool overflowed;    /**< There is a gap before it. */
    double lost_s;      /**< How long that is. */
    double unstamped_s; /**< The part of it that stamps do not show. */
    double floor_s;     /**< The pace's, once it is no longer held. */
} radio_block;

typedef struct {
    radio_pace *pace;
    size_t sample_bytes;
    radio_block *latest;       /**< Its samples follow it, with room for the longest read. */
    radio_block *first, *last; /**< In order. Only the last can be `latest`. */
    radio_block *held;         /**< It, and those after it, wait for a verdict. */
    size_t held_samples;
    size_t unbroken; /**< The doubtful samples since the last break. */
    radio_block gap; /**< Its account of a loss goes to the next block that is let out. */
} radio_hold;

/** Makes `latest`, once the first two fields are set. Clear the hold before you free that. */
gpufft_status gpufft_radio_hold_reserve(radio_hold *hold, size_t samples);

/** Forgets every block, and any gap. */
void gpufft_radio_hold_clear(radio_hold *hold);

/** Adds `latest`, and lets out what its verdict allows. No block may be ready. */
gpufft_status gpufft_radio_hold_add(radio_hold *hold, pace_verdict verdict);

/** Lets every block out, as if none had been lost among them. */
void gpufft_radio_hold_release(radio_hold *hold);

/** This much is missing before the next block that is let out. */
void gpufft_radio_hold_note_gap(radio_hold *hold, double lost_s);

/** The first block that has been let out and still has samples, or NULL. */
radio_block *gpufft_radio_hold_ready(radio_hold *hold);

#endif
