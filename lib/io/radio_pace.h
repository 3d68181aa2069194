/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_RADIO_PACE_H
#define GPUFFT_IO_RADIO_PACE_H

/*
 * Compares a radio's samples with the host's clock. It is only arithmetic on the times it is told.
 *
 * A block's lag is when it came, less the length of the stream up to its end. The lag of a block
 * that waited nowhere is the floor. A delay raises the lag until the backlog has been read, and a
 * loss raises it for good. So a late block proves nothing, and the verdict comes from the least
 * lags of a few windows of time. A window counts only if the reader was seen to wait for the radio
 * in it, since a reader that is merely slow never does.
 *
 * It also knows how old a sample can be: the stream began no sooner than it was started, and no
 * sample was taken sooner than its count says. A loss makes samples seem older than they are,
 * which is safe.
 */

#include <stdbool.h>
#include <stddef.h>

/** A driver whose reads are shorter may be handing over a larger block in pieces. */
#define PACE_WHOLE_SAMPLES 8192
/** What such a block is taken to hold at most. */
#define PACE_HIDDEN_SAMPLES 131072

enum { PACE_LATE_WINDOWS = 3, PACE_JITTER_WINDOWS = 8 };

typedef enum {
    PACE_KEPT,   /**< This block, and so every one before it, follows without a gap. */
    PACE_LATE,   /**< Not yet known. */
    PACE_GAP,    /**< `gap_s` is missing among the late blocks, and the floor has risen by it. */
    PACE_STARVED /**< Samples keep going missing, so there may be a gap before any block. */
} pace_verdict;

/** One read that gave samples. */
typedef struct {
    double asked_s, came_s;
    size_t samples;
    bool slept; /**< The driver kept the reader waiting. */
} pace_read;

/** Set the first two, and leave the rest zero. Times are on the host's steady clock. */
typedef struct {
    double rate_hz;
    /** The driver's only queue is on this host, so samples that come after it is empty are new. */
    bool queues_here;

    double position_s; /**< The length of the stream so far. */
    double lag_s;      /**< Of the last block. */
    double rise_s;     /**< From the lag of the block before. */
    bool awaited;      /**< Whether that block is known to have been read as it came. */
    bool slept;        /**< Whether its read did. */
    double floor_s, gap_s;
    size_t longest; /**< The most samples that a read has given. */

    double began_s;
    double level_s; /**< The floor, as if nothing had been lost. */
    double way_s;   /**< The most that a sample's way to the host can take, at that level. */
    double known_way_s;

    bool empty;      /**< At the last look. */
    double empty_s;  /**< When it was last known to be. */
    double waited_s; /**< When the reader last waited for the radio. */

    struct {
        double began_s, position_s, least_s, peak_s, fall_s;
        size_t reads;
        bool awaited;
    } window;
    size_t windows, calm_windows;
    double falls_s[PACE_JITTER_WINDOWS], jitter_s, most_fall_s;
    size_t late_windows;
    double late_s[PACE_LATE_WINDOWS];
    struct {
        double began_s, foot_s, top_s;
        size_t windows;
    } climb; /**< The late windows since the lag last fell. */

    bool starved;
    double starved_s, short_s; /**< Since it was last asked whether that still holds. */
} radio_pace;

/** A stream begins, whose first sample is no older than `began_s`. */
void gpufft_radio_pace_start(radio_pace *pace, double began_s);

/** The driver had nothing at this time. */
void gpufft_radio_pace_note_empty(radio_pace *pace, double when_s);

/** Stamps tell of a gap before `read`. Counts, and gives, as much of it as the clock allows. */
double gpufft_radio_pace_skip(radio_pace *pace, const pace_read *read, double gap_s);

pace_verdict gpufft_radio_pace_note_read(radio_pace *pace, const pace_read *read);

/** Whether a block with this lag is on the floor. */
bool gpufft_radio_pace_is_prompt(const radio_pace *pace, double lag_s);

/** Whether a block that was awaited had next to no backlog behind it, which is stricter. */
bool gpufft_radio_pace_is_fresh(const radio_pace *pace, double lag_s);

/** Whether a block came before the last loss. */
bool gpufft_radio_pace_is_under_floor(const radio_pace *pace, double lag_s);

/** Raises the floor to a block's lag. Gives how far, which is what was lost before the block. */
double gpufft_radio_pace_give_up(radio_pace *pace, double lag_s);

/** The last block is taken to be prompt, whatever came before. Gives what that writes off. */
double gpufft_radio_pace_resume(radio_pace *pace);

/** The sample at `position_s` is no older than this. */
double gpufft_radio_pace_earliest_s(const radio_pace *pace, double position_s);

/** Whether losses have left that bound so far behind that a new stream would be quicker. */
bool gpufft_radio_pace_lost_count(const radio_pace *pace);

#endif
