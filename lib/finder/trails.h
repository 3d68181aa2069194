/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_TRAILS_H
#define GPUFFT_FINDER_TRAILS_H

/*
 * Follows signals from window to window, joins an emitter's pulses, and tells of them as events.
 *
 * Windows overlap. Each answers for its *core*, and the cores follow each other. Here, times are in
 * samples since the last break.
 */

#include "finder/trains.h"

/** A pulse waits this long at most for the next, and the second for a packet to show. */
#define LONGEST_WAIT_S 0.4
#define LONGEST_HOLD_S 1.0

typedef struct {
    sighting seen;
    double born; /* Its start, before it was cut into pieces. */
    bool from_the_start, is_sidelobe, announced, taken;
} trail;

typedef struct {
    const gpufft_detector_config *config;
    double sample_rate_hz;
    /* `listener` is one of the config's. */
    void (*tell)(void *context, void (*listener)(void *, const gpufft_event *),
                 const sighting *seen, bool unfinished);
    void *context;

    trail *each;
    size_t count;
    trains trains;
    size_t *open; /* Scratch. */
} trails;

typedef enum {
    END_SETTLED, /* What nothing that is still to come could change. */
    END_PAST,    /* All that has ended. */
    END_BURSTS,  /* All but the steady signals. */
    END_ALL
} ending;

/** Free it after a failure too. */
gpufft_status gpufft_trails_init(trails *self);
void gpufft_trails_free(trails *self);

/** Takes the sightings that share some of a core's time. Windows reach `margin` beyond it. */
void gpufft_trails_add(trails *self, const sighting *sightings, size_t count, extent core,
                       double margin);

/** Tells what can be told, now that the cores reach `now`. */
void gpufft_trails_settle(trails *self, double now, ending how);

#endif
