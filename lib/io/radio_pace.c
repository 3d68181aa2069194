/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/radio_pace.h"

#include "base/arithmetic.h"

#include <math.h>

/* How fast the floor may rise with no loss. It is several times the error of a bad crystal. */
#define MOST_DRIFT 1e-3
/* The same for the age of samples, where too little costs only time. */
#define USUAL_DRIFT 2e-4

#define WINDOW_S 0.1
#define LONGEST_WINDOW_S 0.6
#define LEAST_GAP_S 0.004
/* A lag that falls by more than this and a block had a backlog behind it. */
#define CALM_S 0.02
/* A lag that goes on rising may still be a busy link, which catches up. */
#define PATIENCE_S 1.0
#define PATIENT_WINDOWS 7
/* No driver queues this much. */
#define LONGEST_BACKLOG_S 5.0
/* The share of a second's samples that a starved stream goes on losing. */
#define STARVED_SHARE 0.005

/* A sample's way to the host is measured for this long, and what takes longer is a slow start. */
#define LEARNING_S 2.0
#define LONGEST_WAY_S 0.25
#define MOST_BEHIND_S 0.1
#define MOST_BEHIND_BLOCKS 2

static double seconds_of(const radio_pace *pace, size_t samples)
{
    return (double)samples / pace->rate_hz;
}

static bool is_in_pieces(const radio_pace *pace)
{
    return pace->longest < PACE_WHOLE_SAMPLES;
}

static double block_s(const radio_pace *pace)
{
    return seconds_of(pace, is_in_pieces(pace) ? PACE_HIDDEN_SAMPLES : pace->longest);
}

/* Drivers lose whole blocks. In pieces, the lag falls by most of a block within each. */
static double tolerance_s(const radio_pace *pace)
{
    return fmax(fmax(LEAST_GAP_S, seconds_of(pace, pace->longest) * 2 / 3),
                pace->jitter_s * (is_in_pieces(pace) ? 2.0 / 3 : 1.5));
}

static void open_window(radio_pace *pace, double now_s)
{
    pace->window.began_s = now_s;
    pace->window.position_s = pace->position_s;
    pace->window.least_s = INFINITY;
    pace->window.peak_s = -INFINITY;
    pace->window.fall_s = 0;
    pace->window.reads = 0;
    pace->window.awaited = false;
}

void gpufft_radio_pace_start(radio_pace *pace, double began_s)
{
    /* What an earlier stream left on the way would make the way seem shorter. */
    if (pace->position_s > 0 && pace->windows > 0)
        pace->known_way_s = pace->way_s;
    pace->position_s = 0;
    pace->began_s = pace->empty_s = pace->waited_s = began_s;
    pace->floor_s = INFINITY;
    pace->level_s = pace->queues_here ? began_s : INFINITY;
    pace->way_s = pace->queues_here ? 0 : INFINITY;
    pace->empty = false;
    pace->late_windows = 0;
    open_window(pace, began_s);
}

void gpufft_radio_pace_note_empty(radio_pace *pace, double when_s)
{
    /* The block that followed the last empty queue was not yet whole then. */
    if (pace->queues_here && !pace->starved && !pace->empty)
        pace->level_s = fmax(pace->level_s, pace->empty_s - pace->position_s);
    pace->empty = true;
    pace->empty_s = pace->waited_s = when_s;
}

static double lag_of(const radio_pace *pace, const pace_read *read)
{
    return read->came_s - pace->position_s - seconds_of(pace, read->samples);
}

double gpufft_radio_pace_skip(radio_pace *pace, const pace_read *read, double gap_s)
{
    const double allowed_s = lag_of(pace, read) - pace->floor_s + tolerance_s(pace);
    gap_s = fmax(fmin(gap_s, allowed_s), 0);
    pace->position_s += gap_s;
    return gap_s;
}

bool gpufft_radio_pace_is_prompt(const radio_pace *pace, double lag_s)
{
    return lag_s <= pace->floor_s + tolerance_s(pace);
}

bool gpufft_radio_pace_is_fresh(const radio_pace *pace, double lag_s)
{
    return lag_s <= pace->floor_s + tolerance_s(pace) * (is_in_pieces(pace) ? 2 : 0.5);
}

bool gpufft_radio_pace_is_under_floor(const radio_pace *pace, double lag_s)
{
    return lag_s < pace->floor_s - tolerance_s(pace) / 2;
}

/* How far the lag falls back by itself. One stall may do so in two windows, but not in three. */
static void note_jitter(radio_pace *pace)
{
    pace->falls_s[pace->windows++ % PACE_JITTER_WINDOWS] = pace->window.fall_s;
    pace->calm_windows = pace->window.fall_s <= block_s(pace) + CALM_S ? pace->calm_windows + 1 : 0;
    double most_s = 0, second_s = 0;
    pace->jitter_s = 0;
    for (size_t i = 0; i < PACE_JITTER_WINDOWS; i++) {
        pace->jitter_s = fmax(pace->jitter_s, fmin(second_s, pace->falls_s[i]));
        second_s = fmax(second_s, fmin(most_s, pace->falls_s[i]));
        most_s = fmax(most_s, pace->falls_s[i]);
    }
    pace->most_fall_s = most_s;
}

static bool is_window_over(const radio_pace *pace, double now_s)
{
    const double least_s = fmax(WINDOW_S, fmin(block_s(pace), LONGEST_WINDOW_S));
    return pace->window.awaited && pace->window.reads >= 2 &&
           now_s - pace->window.began_s >= least_s &&
           pace->position_s - pace->window.position_s >= least_s / 8;
}

static void follow_drift(radio_pace *pace, double now_s)
{
    const double least_s = pace->window.least_s, length_s = now_s - pace->window.began_s;
    pace->floor_s += fmax(fmin(least_s - pace->floor_s, MOST_DRIFT * length_s), 0);
    if (pace->queues_here)
        return;
    pace->level_s = fmin(least_s, pace->level_s + USUAL_DRIFT * length_s);
    pace->way_s = fmin(pace->way_s, LONGEST_WAY_S + 2 * block_s(pace));
}

static void starve(radio_pace *pace)
{
    pace->starved = true;
    pace->starved_s = pace->short_s = pace->rise_s = 0;
    pace->late_windows = 0;
}

/* Two stalls in a row also raise the lag twice, but it falls between them. */
static bool keeps_rising(radio_pace *pace, double now_s)
{
    const double least_s = pace->window.least_s;
    if (pace->late_windows == 0 || least_s < pace->climb.top_s - tolerance_s(pace) / 2) {
        pace->climb.began_s = pace->window.began_s;
        pace->climb.foot_s = pace->climb.top_s = least_s;
        pace->climb.windows = 0;
    }
    pace->climb.top_s = fmax(pace->climb.top_s, least_s);
    return ++pace->climb.windows >= PATIENT_WINDOWS && now_s - pace->climb.began_s >= PATIENCE_S &&
           least_s == pace->climb.top_s && least_s > pace->climb.foot_s;
}

/* Of a window in which every block was late. */
static pace_verdict judge(radio_pace *pace, double now_s)
{
    const bool rising = keeps_rising(pace, now_s);
    pace->late_s[pace->late_windows++ % PACE_LATE_WINDOWS] = pace->window.least_s;
    double lowest_s = INFINITY, highest_s = -INFINITY;
    for (size_t i = 0; i < PACE_LATE_WINDOWS; i++) {
        lowest_s = fmin(lowest_s, pace->late_s[i]);
        highest_s = fmax(highest_s, pace->late_s[i]);
    }
    /* A backlog that is being read passes every level on its way down. */
    const bool level =
        highest_s - lowest_s <= fmax(LEAST_GAP_S / 2, fmin(tolerance_s(pace), block_s(pace)) / 4) &&
        pace->calm_windows >= 2;
    const bool slight = lowest_s - pace->floor_s < 1.5 * pace->most_fall_s;
    if (level && pace->late_windows >= (slight ? PATIENT_WINDOWS : PACE_LATE_WINDOWS) &&
        !gpufft_radio_pace_is_prompt(pace, lowest_s)) {
        pace->gap_s = gpufft_radio_pace_give_up(pace, lowest_s);
        pace->late_windows = 0;
        return PACE_GAP;
    }
    if (rising)
        starve(pace);
    return PACE_LATE;
}

static void note_lag(radio_pace *pace, const pace_read *read)
{
    const double lag_s = lag_of(pace, read);
    pace->rise_s = isfinite(pace->floor_s) ? lag_s - pace->lag_s : 0;
    pace->lag_s = lag_s;
    pace->position_s += seconds_of(pace, read->samples);
    /* Or else what has been counted as lost would be counted again. */
    if (!pace->starved || isinf(pace->floor_s))
        pace->floor_s = fmin(pace->floor_s, lag_s);
    /* No sample is from the future, even if the radio's crystal is fast. */
    pace->level_s = fmin(pace->level_s, lag_s);
    if (!pace->queues_here && (isinf(pace->way_s) || pace->position_s < LEARNING_S))
        pace->way_s = fmin(pace->way_s, fmax(lag_s - pace->began_s, pace->known_way_s));

    pace->window.reads++;
    pace->window.awaited |= pace->awaited;
    pace->window.least_s = fmin(pace->window.least_s, lag_s);
    if (pace->awaited)
        pace->window.peak_s = fmax(pace->window.peak_s, lag_s);
    pace->window.fall_s = fmax(pace->window.fall_s, pace->window.peak_s - lag_s);
}

static void see_whether_still_starved(radio_pace *pace, const pace_read *read)
{
    pace->short_s += pace->rise_s;
    pace->starved_s += pace->rise_s + seconds_of(pace, read->samples);
    if (pace->starved_s < PATIENCE_S)
        return;
    pace->starved = pace->short_s > STARVED_SHARE * pace->starved_s;
    pace->starved_s = pace->short_s = 0;
}

pace_verdict gpufft_radio_pace_note_read(radio_pace *pace, const pace_read *read)
{
    pace->longest = max_size(pace->longest, read->samples);
    pace->slept = read->slept;
    if (read->slept) {
        gpufft_radio_pace_note_empty(pace, read->asked_s);
        pace->waited_s = read->came_s;
    }
    pace->awaited = pace->empty && read->asked_s - pace->empty_s <= tolerance_s(pace) * 3 / 4;
    pace->empty = false;
    note_lag(pace, read);

    const bool was_starved = pace->starved;
    if (was_starved)
        see_whether_still_starved(pace, read);
    pace_verdict verdict = gpufft_radio_pace_is_prompt(pace, pace->lag_s) ? PACE_KEPT : PACE_LATE;
    if (verdict == PACE_KEPT)
        pace->late_windows = 0;
    if (is_window_over(pace, read->came_s)) {
        note_jitter(pace);
        if (!was_starved && !gpufft_radio_pace_is_prompt(pace, pace->window.least_s))
            verdict = judge(pace, read->came_s);
        else
            follow_drift(pace, read->came_s);
        open_window(pace, read->came_s);
    }
    /* A driver that is never seen to be waited for gives no other sign. */
    if (!pace->starved && pace->lag_s - pace->floor_s > LONGEST_BACKLOG_S && pace->rise_s > 0 &&
        read->asked_s - pace->waited_s > 2 * LONGEST_BACKLOG_S)
        starve(pace);
    return pace->starved || was_starved ? PACE_STARVED : verdict;
}

double gpufft_radio_pace_give_up(radio_pace *pace, double lag_s)
{
    const double gap_s = fmax(lag_s - pace->floor_s, 0);
    pace->floor_s += gap_s;
    return gap_s;
}

double gpufft_radio_pace_resume(radio_pace *pace)
{
    pace->late_windows = 0;
    return gpufft_radio_pace_give_up(pace, pace->lag_s);
}

double gpufft_radio_pace_earliest_s(const radio_pace *pace, double position_s)
{
    return pace->level_s - pace->way_s + position_s;
}

bool gpufft_radio_pace_lost_count(const radio_pace *pace)
{
    /* Behind reads that wait, what is missing may be in a short queue, which must not fill. */
    const double most_s = pace->slept && !is_in_pieces(pace) ? MOST_BEHIND_BLOCKS * block_s(pace)
                                                             : MOST_BEHIND_S + block_s(pace);
    return (!pace->queues_here || pace->starved) && pace->awaited &&
           pace->lag_s - pace->level_s > most_s + pace->jitter_s;
}
