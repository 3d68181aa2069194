/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_KIN_H
#define GPUFFT_FINDER_KIN_H

/* Which of a window's sightings are parts of one signal, and which the receiver has made. */

#include "finder/inquiry.h"
#include "finder/seeds.h"

/** Joins the pulses that have been found one by one, where their timing makes them a packet. */
void gpufft_join_packets(scene *window);

/** Joins the parts of each signal. `waiting` is scratch. */
gpufft_status gpufft_join_kin(scene *window, inquiries *waiting);

/** Finds out whether each emitter that may spill does. */
gpufft_status gpufft_find_spills(scene *window);

/** Whether a known burst makes so much noise that a weaker box within its time means nothing. */
bool gpufft_is_spilled_on(scene *window, const seed *box, bool *is_unsure);

/** Marks the spike and the images as spurs, which must not be joined to signals. */
void gpufft_mark_images(scene *window);

/** Marks the receiver's other by-products, and takes clicks and splatter away. */
gpufft_status gpufft_mark_spurs(scene *window, double sigmas);

/** Whether two sightings start together and end together, as far as the window shows. */
static inline bool coincide(const sighting *a, const sighting *b, double share)
{
    const double slack = 2 * (a->slack + b->slack) + greater(a->pause, b->pause) +
                         share * lesser(width_of(a->time), width_of(b->time));
    return fabs(a->time.lo - b->time.lo) <= slack && fabs(a->time.hi - b->time.hi) <= slack &&
           overlap_of(a->time, b->time) > 0;
}

/** A channel has a flat top and steep sides, which no sidelobe has. */
static inline bool is_channel(const sighting *seen)
{
    return width_of(seen->core) > 0.86 * width_of(seen->band) &&
           width_of(seen->core) > 4 * seen->blur;
}

#endif
