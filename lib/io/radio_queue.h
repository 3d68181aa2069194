/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_RADIO_QUEUE_H
#define GPUFFT_IO_RADIO_QUEUE_H

/* Takes blocks from a driver, drops the stale samples, and dates and counts the breaks. */

#include "io/radio_hold.h"
#include "io/tuner.h"

typedef struct {
    const tuner_table *table;
    gpufft_tuner *tuner;
    gpufft_radio_info *info; /**< Its overflows and lost samples are counted here. */
    radio_pace pace;
    radio_hold hold;

    double busy_s; /**< Spent in reads since the hold began, or the driver was last waited for. */
    double overflowed_s; /**< The backlog from before this time is dropped. */
    double silent_s;     /**< How long the driver has been asked in vain. */

    bool stamped;
    int64_t next_stamp_ns;

    bool settling; /**< Samples from before any of the next three are dropped. */
    double good_s;
    int64_t good_ns;
    double good_position_s;
    bool started, restarted; /**< Ever; since the last change. */
    bool broken;             /**< The next sample does not follow the last that was taken. */

    gpufft_time date; /**< Of the last break. */
    size_t dated;     /**< The samples since then. */
    bool anchored;    /**< Whether a stamp has been given a date. */
    gpufft_time anchor;
    int64_t anchor_ns;
} radio_queue;

/** Opens the radio. Close the queue even after a failure. */
gpufft_status gpufft_radio_queue_open(radio_queue *queue, const gpufft_radio_config *config,
                                      gpufft_radio_info *info);

void gpufft_radio_queue_close(radio_queue *queue);

/** Starts the radio's stream. */
gpufft_status gpufft_radio_queue_start(radio_queue *queue);

/** After a change: drops all that was taken until `settle_s` from now. */
void gpufft_radio_queue_settle(radio_queue *queue, double settle_s);

/**
 * Looks for a block if none is ready, sleeping a little if there is none. Gives how many samples
 * are ready, which follow a break if `broken` is set.
 */
gpufft_status gpufft_radio_queue_fill(radio_queue *queue, size_t *ready);

/** Ends a break, once samples are ready behind it. Gives the date of the first. */
gpufft_time gpufft_radio_queue_resume(radio_queue *queue);

/** Takes `count` of the samples that are ready. They last until the next call. */
const void *gpufft_radio_queue_take(radio_queue *queue, size_t count);

#endif
