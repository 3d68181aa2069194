/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/tracking.h"

bool gpufft_tracker_is_due(const tracker *self, uint64_t sample_start)
{
    return seconds_since(self, sample_start) >= self->config->max_duration_s;
}

bool gpufft_tracker_within_gap(const tracker *self, const track *signal)
{
    return self->config->max_gap_s > 0 &&
           seconds_since(self, signal->live_until) <= self->config->max_gap_s;
}

void gpufft_tracker_merge(tracker *self, track *into, track *from)
{
    gpufft_track_merge(into, from, &self->spare_cells);
    from->merged_into = (int32_t)(into - self->tracks);
}
