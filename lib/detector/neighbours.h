/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_NEIGHBOURS_H
#define GPUFFT_DETECTOR_NEIGHBOURS_H

/*
 * Signals on neighbouring channels touch in some rows, and so make one track. Its whole spectrum
 * tells them from one signal's lobes: each has a flat top, and a gap lies between them.
 */

#include "detector/track.h"

/** Calls `visit` for each such neighbour in a track or, if it holds none, for the track itself. */
void gpufft_each_neighbour(const track *signal, void (*visit)(void *context, const track *part),
                           void *context);

#endif
