/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_PULSES_H
#define GPUFFT_FINDER_PULSES_H

/* Which of one emitter's pulses belong together, by its own timing. */

#include "finder/extent.h"

#include <stddef.h>

/** A packet's pauses are at most this many times as long as its pulses. */
#define LONGEST_PAUSE 20.0

typedef struct {
    extent time;
    double width, full_width; /* Of its core, and of its band. */
    double pause; /* The longest gap that joins it to the next or to the last, whatever they are. */
    size_t parts; /* The pulses that it was joined from. */
    double shortest; /* Their usual least length, if their timing has made it a packet. */
} pulse;

/** Whether its spectrum is no wider than its length makes it: it carries no data of its own. */
static inline bool is_plain(double length, double width)
{
    return length * width < 16;
}

/** The longest gap after a pulse that could still be bridged. */
double gpufft_pulse_reach(const pulse *last);

/**
 * Joins pulses, which are in order, and gives the count that is left. Times are known to `slack`.
 * `usual_pause` holds where their own timing shows none.
 * `scratch` has room for a value of each.
 */
size_t gpufft_join_pulses(pulse *pulses, size_t count, double slack, double usual_pause,
                          float *scratch);

#endif
