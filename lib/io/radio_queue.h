/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_RADIO_QUEUE_H
#define GPUFFT_IO_RADIO_QUEUE_H

/*
 * Takes blocks from a driver's queue, and knows when their samples were taken.
 *
 * A block's arrival only shows how late that can have been, and a stale sample is told by how
 * early. An empty queue shows that: the block that comes next was not yet whole, so all that
 * follows it is younger than that moment. The count carries this on from sample to sample. A host
 * that is late to look, or a loss, makes the samples seem older than they are, which only drops
 * more of them.
 */

#include "io/tuner.h"

/** Times in seconds are on the host's steady clock. */
typedef struct {
    const tuner_table *table;
    gpufft_tuner *tuner;
    gpufft_radio_info *info; /**< Its overflows and lost samples are counted here. */
    char *block;
    size_t sample_bytes;

    size_t first, count; /**< What is left of the block. */
    double earliest_s;   /**< The first of that, or else the next to come, is no older. */
    double likely_s;     /**< The best guess at its time. */
    bool waited;         /**< Whether the block came straight after an empty queue. */
    bool stamped;
    int64_t stamp_ns; /**< Of the block's start. */

    bool empty;        /**< At the last look. */
    double empty_s;    /**< When it was last known to be. */
    double declined_s; /**< When the driver last came back with nothing. */
    size_t silent_looks;

    bool settling; /**< Samples from before either of the next two are dropped. */
    double good_s;
    int64_t good_ns;

    bool broken;     /**< The next sample does not follow the last that was taken. */
    bool overflowed; /**< Since the last block. */
    bool lost;       /**< An overflow is the only reason for the break, which began at these. */
    double lost_s;
    int64_t lost_ns;

    bool anchored; /**< Whether a stamp has been given a date. */
    gpufft_time anchor;
    int64_t anchor_ns;
} radio_queue;

double gpufft_steady_s(void);

/** Starts the radio's stream. */
gpufft_status gpufft_radio_queue_start(radio_queue *queue);

/** After a change: drops all that was taken until `settle_s` from now. */
void gpufft_radio_queue_settle(radio_queue *queue, double settle_s);

/** Looks for a block if none is left, sleeping a little if there is none. Drops what is stale. */
gpufft_status gpufft_radio_queue_fill(radio_queue *queue);

/** Ends a break, once samples wait behind it. Gives the date of the first. */
gpufft_time gpufft_radio_queue_resume(radio_queue *queue);

/** Takes `count` of the samples that wait. */
const void *gpufft_radio_queue_take(radio_queue *queue, size_t count);

#endif
