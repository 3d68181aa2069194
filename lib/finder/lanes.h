/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_LANES_H
#define GPUFFT_FINDER_LANES_H

/* *Lanes* search windows side by side, each on a thread of its own, and give them back in order. */

#include "finder/search.h"

#include <semaphore.h>

enum { MOST_LANES = 16 };

typedef struct {
    search *work;
    char *samples; /* On the device. */
    double start;  /* Of its window. */

    pthread_t thread;
    bool has_thread, closing;
    unsigned forks; /* Of the process that has the thread. */
    sem_t called, finished;
    atomic_bool done;
    gpufft_status status;
    char error[GPUFFT_ERROR_BYTES];
} lane;

typedef struct {
    lane each[MOST_LANES];
    size_t count;           /* With only one, the caller's thread searches. */
    lane *busy[MOST_LANES]; /* By the number of the window. */
    size_t launched, landed;
} lanes;

/** The first that is idle, so that a slow stream needs only one. There must be one. */
lane *gpufft_lanes_idle(lanes *self);

/** Has an idle lane obey the order of its search. */
void gpufft_lanes_launch(lanes *self, lane *idle);

static inline bool lanes_oldest_is_done(const lanes *self)
{
    return self->landed < self->launched && self->busy[self->landed % MOST_LANES]->done;
}

/** Waits for the oldest window. Its lane is then idle. */
gpufft_status gpufft_lanes_land(lanes *self, const lane **oldest);

/** Ends the threads, and frees what the lanes hold. They can be used again. */
void gpufft_lanes_close(lanes *self, gpufft_device *device);

#endif
