/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_BACKENDS_LAZY_SCHEDULE_H
#define GPUFFT_TESTS_BACKENDS_LAZY_SCHEDULE_H

/* The lazy back end's queues. Callers hold its one lock. */

#include "backends/backend.h"

typedef struct lazy_queue lazy_queue;

/** A point in a queue: the work before it has run once `done` reaches `position`. */
typedef struct {
    lazy_queue *queue;
    uint64_t position;
} lazy_mark;

typedef struct {
    void *plan, *to, *work;
    const void *from;
    size_t bytes;
} lazy_transfer;

typedef struct lazy_work {
    struct lazy_work *next;
    lazy_mark after;
    void (*run)(const struct lazy_work *work);
    union {
        lazy_transfer transfer;
        gpufft_gather gather;
        gpufft_arrange arrange;
        gpufft_overlap_save overlap, save;
        gpufft_multiply multiply;
        gpufft_slice slice;
        gpufft_derotate derotate;
        gpufft_reduce reduce;
        gpufft_welch welch;
        gpufft_merge merge;
        gpufft_condense condense;
        gpufft_histogram histogram;
        gpufft_map map;
        gpufft_pick pick;
        gpufft_unpacking unpack;
        gpufft_integrate sum, total;
        gpufft_smooth smooth;
        gpufft_mix mix;
        gpufft_fir fir;
        gpufft_screen screen;
        gpufft_taper taper;
        gpufft_products correlate, average;
    };
} lazy_work;

void lazy_seed(unsigned seed);
lazy_queue *lazy_queue_create(void);
void lazy_queue_destroy(lazy_queue *queue);
void lazy_push(lazy_queue *queue, lazy_work work);
lazy_mark lazy_mark_now(lazy_queue *queue);

/** Runs work from random queues until the point is reached. False if its queue has had a fault. */
bool lazy_reach(lazy_mark point);

/** Drops a queue's work, as a fault does. */
void lazy_discard(lazy_queue *queue);

#endif
