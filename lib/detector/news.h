/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_NEWS_H
#define GPUFFT_DETECTOR_NEWS_H

/* When a track is told of, and whether: its onset, its pieces and its end. */

#include "detector/tracking.h"

/** Passes news on, unless the signal is too short. Its onset always comes first, and once. */
void gpufft_tell(const tracker *self, track *signal, news kind);

/** At the end of each row. */
void gpufft_tell_onsets(tracker *self);

void gpufft_tell_piece(const tracker *self, track *signal);

/** The tracks that have been gone for some rows, those that the last row lacks, or all. */
typedef enum { RETIRE_GONE, RETIRE_ENDED, RETIRE_ALL } retiring;

/** Ends them, and closes up the list. */
void gpufft_retire_tracks(tracker *self, retiring which);

/** The strongest of the tracker's rises or falls in the rows on both sides of `row`. */
switching gpufft_switching_around(const tracker *self, const switching *list, uint64_t row);

#endif
