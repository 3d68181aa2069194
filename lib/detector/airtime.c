/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/airtime.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Rows are seldom far behind. Where none comes at all, no spectrum will ask for the oldest. */
#define MOST_KEPT ((size_t)1 << 21)

/** Makes room for `more` at the end of a list. */
static gpufft_status extend(void **list, size_t *count, size_t *room, size_t more, size_t bytes)
{
    if (*count > MOST_KEPT) {
        memmove(*list, (char *)*list + (*count - MOST_KEPT / 2) * bytes, MOST_KEPT / 2 * bytes);
        *count = MOST_KEPT / 2;
    }
    if (*count + more <= *room)
        return GPUFFT_OK;
    void *grown = realloc(*list, 2 * (*count + more) * bytes);
    if (!grown)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    *list = grown;
    *room = 2 * (*count + more);
    return GPUFFT_OK;
}

static int by_start(const void *a, const void *b)
{
    const gpufft_presence *one = a, *other = b;
    return (one->sample_start > other->sample_start) - (one->sample_start < other->sample_start);
}

gpufft_status gpufft_airtime_add(airtime *self, const gpufft_activity *activity)
{
    const gpufft_span *span = &activity->span;
    const size_t count = activity->presence_count;
    if (count > 0) {
        TRY(extend((void **)&self->presences, &self->presence_count, &self->presence_room, count,
                   sizeof *self->presences));
        gpufft_presence *added = self->presences + self->presence_count;
        memcpy(added, activity->presences, count * sizeof *added);
        qsort(added, count, sizeof *added, by_start);
        self->presence_count += count;
    }
    if (activity->clipped_samples > 0 && span->sample_count > 0) {
        TRY(extend((void **)&self->clippings, &self->clipping_count, &self->clipping_room, 1,
                   sizeof *self->clippings));
        self->clippings[self->clipping_count++] =
            (clipping){span->sample_start, span->sample_count, activity->clipped_samples};
    }
    self->known_until = span->sample_start + span->sample_count;
    return GPUFFT_OK;
}

typedef struct {
    double *busy;
    double *until; /* Where the presences so far have ended, so that no time counts twice. */
    size_t bins;
} tally;

/** Bins count from the centre of the first. A band that holds no centre takes the nearest. */
static void cover(const tally *to, double lower_bin, double upper_bin, double start, double end)
{
    const double nearest = round((lower_bin + upper_bin) / 2);
    const double first = fmax(fmin(ceil(lower_bin), nearest), 0);
    const double last = fmin(fmax(floor(upper_bin), nearest), (double)to->bins - 1);
    if (!(first <= last))
        return;
    for (size_t k = (size_t)first; k <= (size_t)last; k++) {
        const double from = start > to->until[k] ? start : to->until[k];
        to->until[k] = end > from ? end : from;
        to->busy[k] += to->until[k] - from;
    }
}

void gpufft_airtime_busy(const airtime *self, const gpufft_row *row, uint64_t end, double *busy,
                         double *scratch, size_t bins)
{
    const tally to = {memset(busy, 0, bins * sizeof *busy), memset(scratch, 0, bins * sizeof *busy),
                      bins};
    const uint64_t first = row->sample_start;
    const int turns = row->one_sided ? 0 : 1;
    for (size_t i = 0; i < self->presence_count && self->presences[i].sample_start < end; i++) {
        const gpufft_presence *each = &self->presences[i];
        const uint64_t from = max_size(each->sample_start, first);
        const uint64_t until = min_size(each->sample_start + each->sample_count, end);
        /* What reaches past half the rate goes on at the other edge. */
        for (int turn = -turns; turn <= turns && from < until; turn++) {
            const double zero_hz = row->first_bin_hz + turn * row->sample_rate_hz;
            cover(&to, (each->band.lower_hz - zero_hz) / row->bin_hz,
                  (each->band.upper_hz - zero_hz) / row->bin_hz, (double)(from - first),
                  (double)(until - first));
        }
    }
}

static uint64_t clipped_before(const clipping *span, uint64_t sample)
{
    const double share =
        (double)(int64_t)(sample - span->sample_start) / (double)span->sample_count;
    return (uint64_t)ceil((double)span->clipped_samples * fmin(fmax(share, 0), 1));
}

uint64_t gpufft_airtime_clipped(const airtime *self, uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (size_t i = 0; i < self->clipping_count; i++)
        count +=
            clipped_before(&self->clippings[i], end) - clipped_before(&self->clippings[i], first);
    return count;
}

void gpufft_airtime_forget(airtime *self, uint64_t first)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->presence_count; i++)
        if (self->presences[i].sample_start + self->presences[i].sample_count > first)
            self->presences[kept++] = self->presences[i];
    self->presence_count = kept;
    kept = 0;
    for (size_t i = 0; i < self->clipping_count; i++)
        if (self->clippings[i].sample_start + self->clippings[i].sample_count > first)
            self->clippings[kept++] = self->clippings[i];
    self->clipping_count = kept;
}

void gpufft_airtime_free(airtime *self)
{
    free(self->presences);
    free(self->clippings);
    *self = (airtime){0};
}
