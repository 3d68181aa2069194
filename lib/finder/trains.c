/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/trains.h"

#include "base/error.h"

#include <stdlib.h>

gpufft_status gpufft_trains_init(trains *self, size_t most)
{
    self->list = calloc(2 * most, sizeof(sighting *));
    if (!self->list)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    self->members = self->list + most;
    CALLOC(self->pulses, most);
    CALLOC(self->scratch, most);
    return GPUFFT_OK;
}

void gpufft_trains_free(trains *self)
{
    free((void *)self->list);
    free(self->pulses);
    free(self->scratch);
}

static int by_start(const void *first, const void *second)
{
    const sighting *a = *(const sighting *const *)first, *b = *(const sighting *const *)second;
    if (a->time.lo != b->time.lo)
        return a->time.lo < b->time.lo ? -1 : 1;
    return (a->peak > b->peak) - (a->peak < b->peak);
}

void gpufft_trains_sort(trains *self)
{
    qsort((void *)self->list, self->count, sizeof(sighting *), by_start);
}

static bool is_same_emitter(const trains *self, const sighting *last, const sighting *next)
{
    if (last->kind != next->kind || last->is_lump != next->is_lump)
        return false;
    const bool at_once = overlap_of(last->time, next->time) > last->slack + next->slack;
    if ((at_once ? self->max_gap_width : self->max_gap) > 0)
        return -band_overlap(last->band, next->band) <= self->max_gap_width;
    const double last_width = width_of(last->core), next_width = width_of(next->core);
    /* A short pulse may be off by its own width while the transmitter settles. */
    const bool is_close =
        band_overlap(last->core, next->core) > lesser(last_width, next_width) / 2 ||
        (!at_once && band_overlap(last->band, next->core) > 0 &&
         band_overlap(last->core, next->band) > 0);
    const bool leads = !at_once && (last->pause > 0 || next->pause > 0) &&
                       band_overlap(last->band, next->band) > -greater(last_width, next_width);
    return (is_close || leads) && alike(last->power, next->power, 10) &&
           (!at_once || last->pause > 0 || next->pause > 0 || alike(last_width, next_width, 2));
}

size_t gpufft_trains_take(trains *self, size_t first)
{
    size_t count = 0;
    self->end = self->list[first]->time.lo;
    for (size_t i = first; i < self->count; i++) {
        sighting *next = self->list[i];
        if (!next)
            continue;
        const pulse own = {next->time,
                           sharp_core_of(next),
                           width_of(next->band),
                           greater(next->pause, self->max_gap),
                           1,
                           next->pulse_length};
        if (next->time.lo > self->end)
            break;
        if (count > 0 && !is_same_emitter(self, self->members[count - 1], next))
            continue;
        self->list[i] = NULL;
        self->members[count] = next;
        self->pulses[count++] = own;
        /* A long pulse that leads a packet is followed within its own length. */
        const double wait =
            lesser(greater(gpufft_pulse_reach(&own), count == 1 ? width_of(own.time) : 0),
                   self->longest_wait);
        self->end = greater(self->end, next->time.hi + greater(wait, own.pause));
    }
    const sighting *last = self->members[count - 1];
    const bool is_known =
        count > 2 && self->packet.pause > 0 && is_same_emitter(self, &self->packet, last);
    const size_t joined = gpufft_join_pulses(self->pulses, count, last->slack,
                                             is_known ? self->packet.pause : 0, self->scratch);
    for (size_t i = 0, member = 0; i < joined; member += self->pulses[i++].parts)
        if (self->pulses[i].parts > 1) {
            self->members[member]->pulse_length = self->pulses[i].shortest;
            self->members[member]->pause = self->pulses[i].pause;
        }
    if (self->pulses[joined - 1].pause > 0 &&
        (self->packet.pause == 0 || 3 * last->power > self->packet.power)) {
        self->packet = *last;
        self->packet.pause = self->pulses[joined - 1].pause;
    }
    return joined;
}
