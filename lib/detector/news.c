/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/news.h"

#include "detector/keying.h"
#include "detector/origins.h"

/* The rows that a track is kept for after it has faded, and that it waits for its train's verdict.
 */
#define LINGER_ROWS 2
#define TRAIN_ROWS 192

void gpufft_tell(const tracker *self, track *signal, news kind)
{
    const outline *shape = &signal->outline;
    const double samples = (double)(shape->sample_end - shape->sample_start);
    if (samples <= 0 || shape->peak == 0)
        return;
    /* On average, its first and last rows hold half of a row each, unless each is only a glance. */
    const gpufft_row *row = &self->whole_row;
    const bool glances = 2 * row->frames * row->fft_size < row->sample_count;
    if (!signal->in_background)
        signal->energy.rows = (samples - (double)row->sample_count) / (double)row->sample_step +
                              (glances ? 1 : 0.5 * (kind != NEWS_END));
    if (samples / self->row.sample_rate_hz < self->config->min_duration_s && kind != NEWS_PIECE &&
        !signal->continued)
        return;
    if (!signal->announced)
        self->tell(self->context, signal, NEWS_ONSET);
    signal->announced = true;
    if (kind != NEWS_ONSET)
        self->tell(self->context, signal, kind);
}

switching gpufft_switching_around(const tracker *self, const switching *list, uint64_t row)
{
    switching strongest = {0};
    for (uint64_t at = row - 1; at <= row + 2 && at <= self->row_number; at++)
        if (self->row_number - at < SWITCH_ROWS && list[at % SWITCH_ROWS].level > strongest.level)
            strongest = list[at % SWITCH_ROWS];
    return strongest;
}

/** Whatever passes the user's own mask counts. */
static bool is_caused(const tracker *self, const track *signal, switching fall)
{
    return !self->config->mask.count && !self->config->mask_point_count &&
           gpufft_is_by_product(signal, signal->rise, fall, self->bins, &self->row);
}

/* Its first rows tell a signal from a click, and show what it came with. */
static void announce(tracker *self, track *signal)
{
    if (self->row_number - signal->first_row <= 2)
        signal->rise = gpufft_switching_around(self, self->rises, signal->first_row);
    if (!signal->announced && signal->steady && signal->seen_row == self->row_number &&
        !is_caused(self, signal, signal->rise))
        gpufft_tell(self, signal, NEWS_ONSET);
}

void gpufft_tell_onsets(tracker *self)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++)
        if (!signal->dropped)
            announce(self, signal);
}

void gpufft_tell_piece(const tracker *self, track *signal)
{
    if (!is_caused(self, signal, signal->rise))
        gpufft_tell(self, signal, NEWS_PIECE);
}

/* Gives a track that has ended to the one that it is a part of, if there is one. */
static void settle(tracker *self, track *signal, bool cut_off)
{
    if (signal->settled || signal->dropped)
        return;
    signal->settled = true;
    signal->dropped =
        signal->outline.peak == 0 || is_caused(self, signal, cut_off ? signal->rise : signal->fall);
    if (self->count > CROWD)
        return;
    for (track *other = self->tracks; other < self->tracks + self->count && !signal->dropped;
         other++) {
        if (other->dropped || other->outline.peak == 0)
            continue;
        if (gpufft_is_click_of(signal, other))
            signal->dropped = true;
        else if ((!cut_off && gpufft_is_preamble_of(signal, other)) ||
                 gpufft_is_scrap_of(signal, other) ||
                 gpufft_are_one_pulse(signal, other, self->bins))
            gpufft_tracker_merge(self, other, signal);
        else if (!cut_off && gpufft_is_scrap_of(other, signal))
            gpufft_tracker_merge(self, signal, other);
    }
}

static bool is_gone(const tracker *self, const track *signal, uint64_t more_rows)
{
    const uint64_t rows = signal->keying.keyed ? gpufft_keying_reach(&signal->keying) : FADE_ROWS;
    return self->row_number - signal->live_row > rows + more_rows &&
           !gpufft_tracker_within_gap(self, signal);
}

static uint64_t lingers_for(const tracker *self, const track *signal)
{
    /* With rows as long as a sweep's, the wait would take minutes. */
    if (signal->keying.keyed || !gpufft_is_pulse(signal, self->bins) ||
        seconds_since(self, signal->outline.sample_end) >= self->config->max_duration_s)
        return LINGER_ROWS;
    const bool waits = signal->keying.followed && gpufft_keying_is_open(&signal->keying);
    return waits ? TRAIN_ROWS : KEYING_ROWS - FADE_ROWS;
}

static bool is_hurried(const tracker *self, const track *signal, retiring which)
{
    return which == RETIRE_ALL || (which == RETIRE_ENDED && signal->live_row < self->row_number &&
                                   !gpufft_tracker_within_gap(self, signal));
}

void gpufft_retire_tracks(tracker *self, retiring which)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        if (self->row_number - signal->seen_row <= 2)
            signal->fall = gpufft_switching_around(self, self->falls, signal->seen_row);
        if (is_hurried(self, signal, which) || is_gone(self, signal, 0))
            settle(self, signal, signal->live_row == self->row_number);
    }
    size_t kept = 0;
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        const bool over = is_hurried(self, signal, which) ||
                          (signal->settled && is_gone(self, signal, lingers_for(self, signal)));
        if (over && !signal->dropped)
            gpufft_tell(self, signal, NEWS_END);
        if (over || signal->dropped) {
            gpufft_energy_clear(&signal->energy, &self->spare_cells);
            continue;
        }
        signal->merged_into = (int32_t)kept;
        if (signal != &self->tracks[kept])
            self->tracks[kept] = *signal;
        kept++;
    }
    self->count = kept;
}
