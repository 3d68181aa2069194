/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/timeline.h"

#include <float.h>
#include <math.h>

/* A clock that is no date, and falls back or leaps on by more than these, has been set anew. */
#define LONGEST_LAG_S 1.0
#define LONGEST_LOSS_S 1e8

void gpufft_change_add(gpufft_change *change, const gpufft_retune *retune)
{
    if (retune->center_freq_hz)
        change->center_freq_hz = *retune->center_freq_hz;
    if (retune->sample_rate_hz)
        change->sample_rate_hz = *retune->sample_rate_hz;
    if (retune->time)
        change->time = *retune->time;
    change->has_center |= retune->center_freq_hz != NULL;
    change->has_rate |= retune->sample_rate_hz != NULL;
    change->has_time |= retune->time != NULL;
}

gpufft_timeline gpufft_timeline_start(double center_freq_hz, double sample_rate_hz)
{
    return (gpufft_timeline){.center_freq_hz = center_freq_hz,
                             .sample_rate_hz = sample_rate_hz,
                             .tagged_center_hz = NAN,
                             .tagged_rate_hz = NAN};
}

static double seconds_to(const gpufft_timeline *line, uint64_t sample)
{
    return (double)(int64_t)(sample - line->sample) / line->sample_rate_hz;
}

gpufft_time gpufft_timeline_date_of(const gpufft_timeline *line, uint64_t sample)
{
    return gpufft_time_add(line->date, seconds_to(line, sample));
}

gpufft_time gpufft_timeline_stamp_of(const gpufft_timeline *line, uint64_t sample)
{
    return gpufft_time_add(line->stamp, seconds_to(line, sample));
}

uint64_t gpufft_timeline_sample_at(const gpufft_timeline *line, gpufft_time when)
{
    const bool by_stamp =
        line->stamped && (gpufft_time_is_date(line->stamp) || !gpufft_time_is_date(when));
    const double seconds = gpufft_time_between(by_stamp ? line->stamp : line->date, when);
    const double samples = round(seconds * line->sample_rate_hz);
    return samples < 0 ? 0 : line->sample + (uint64_t)fmin(samples, 0x1p62);
}

static void move_to(gpufft_timeline *line, uint64_t sample)
{
    line->date = gpufft_timeline_date_of(line, sample);
    line->stamp = gpufft_timeline_stamp_of(line, sample);
    line->sample = sample;
}

void gpufft_timeline_date(gpufft_timeline *line, uint64_t sample, gpufft_time date,
                          gpufft_dating dating)
{
    move_to(line, sample);
    line->date = date;
    line->dating = dating;
    line->dated_at = sample;
}

void gpufft_timeline_change(gpufft_timeline *line, uint64_t sample, const gpufft_change *change)
{
    if (change->has_time)
        gpufft_timeline_date(line, sample, change->time, GPUFFT_DATED_BY_CALLER);
    if (change->has_center)
        line->center_freq_hz = change->center_freq_hz;
    if (change->has_rate) {
        move_to(line, sample);
        line->sample_rate_hz = change->sample_rate_hz;
    }
}

/*
 * How far two true tags may disagree. Each is rounded to a sample and to a nanosecond, and more
 * coarsely if it has been held in one double.
 */
static double jitter_s(const gpufft_timeline *line, gpufft_time time)
{
    const double whole = (double)time.seconds;
    const bool coarse = (whole + time.fraction) - whole == time.fraction;
    return 2 * (1 / line->sample_rate_hz + 1e-9) + (coarse ? whole * DBL_EPSILON : 0);
}

static void shift(gpufft_timeline *line, uint64_t sample, double seconds)
{
    move_to(line, sample);
    line->date = gpufft_time_add(line->date, seconds);
    line->stamp = gpufft_time_add(line->stamp, seconds);
    line->last_error_s -= seconds;
}

/** A tag that does not follow from the last, and is `error_s` ahead of the stamp clock. */
static void restart(gpufft_timeline *line, const gpufft_tag *tag, double error_s)
{
    const bool same_clock = line->stamped && error_s > -LONGEST_LAG_S && error_s < LONGEST_LOSS_S &&
                            gpufft_time_between(line->last_tag, tag->time) >= 0;
    if (gpufft_time_is_date(tag->time))
        gpufft_timeline_date(line, tag->sample, tag->time, GPUFFT_DATED_BY_STAMPS);
    else
        shift(line, tag->sample, same_clock && line->dated_at != tag->sample ? error_s : 0);
    line->stamp = tag->time;
    line->stamped = true;
    line->last_error_s = line->stale_s = 0;
}

/*
 * Each tag is judged against the last, so a drift is no break. The clocks follow it in steps just
 * above the jitter, so the drift does not pile up and the jitter does not reach the rows.
 */
static bool read_time(gpufft_timeline *line, const gpufft_tag *tag)
{
    const double error_s =
        gpufft_time_between(gpufft_timeline_stamp_of(line, tag->sample), tag->time);
    const double allowed_s = jitter_s(line, tag->time);
    bool agrees = line->stamped &&
                  (line->dating == GPUFFT_DATED_BY_STAMPS || !gpufft_time_is_date(tag->time));
    if (fabs(error_s - line->last_error_s) > allowed_s) {
        /*
         * File Meta Sink starts a header at any tag, with the last header's time, and counts the
         * next ones from there. Until the radio speaks again, all are early by the same amount.
         */
        if (gpufft_time_between(line->last_tag, tag->time) == 0)
            line->stale_s = error_s;
        else if (fabs(error_s) <= allowed_s)
            line->stale_s = 0;
        else
            agrees = false;
    }
    line->last_error_s = error_s;
    if (!agrees)
        restart(line, tag, error_s);
    else if (fabs(error_s - line->stale_s) > allowed_s)
        shift(line, tag->sample, error_s - line->stale_s);
    line->last_tag = tag->time;
    return !agrees;
}

/* A value that the caller set ahead of its tag still takes effect in the radio at the tag. */
static bool is_news(double hz, double present_hz, double *tagged_hz)
{
    const bool news = hz != present_hz || (!isnan(*tagged_hz) && hz != *tagged_hz);
    *tagged_hz = hz;
    return news;
}

bool gpufft_timeline_read(gpufft_timeline *line, const gpufft_tag *tag)
{
    if (tag->kind == GPUFFT_TAG_BREAK)
        return true;
    if (tag->kind == GPUFFT_TAG_TIME)
        return read_time(line, tag);
    const gpufft_change change = {.center_freq_hz = tag->hz,
                                  .sample_rate_hz = tag->hz,
                                  .has_center = tag->kind == GPUFFT_TAG_CENTER_FREQ,
                                  .has_rate = tag->kind == GPUFFT_TAG_SAMPLE_RATE};
    const bool news = change.has_center
                          ? is_news(tag->hz, line->center_freq_hz, &line->tagged_center_hz)
                          : is_news(tag->hz, line->sample_rate_hz, &line->tagged_rate_hz);
    if (news)
        gpufft_timeline_change(line, tag->sample, &change);
    return news;
}
