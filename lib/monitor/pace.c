/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/pace.h"

#include <math.h>

/* A stream is live once it has kept to this share of real time for this long. */
#define PROOF_S 0.25
#define PROOF_SHARE 0.1
/* Networks and busy hosts make shorter pauses, and this much lag, with nothing lost. */
#define PAUSE_S 1.0
/* To gain or lose PAUSE_S no sooner than this is the error of a crystal, not the pace of a file. */
#define CREEP_S 100.0
/* A backlog comes at least this many times faster than real time. */
#define RUSH 1.5
#define TRIAL_S 0.5
#define SHORTEST_TRIAL_S 0.1

static double behind_s(const gpufft_pace *pace, double now_s)
{
    return now_s - pace->began_s - pace->stream_s;
}

static gpufft_pace_finding begin_stretch(gpufft_pace *pace, double now_s, bool by_host)
{
    /* A stream that runs ahead after a stall is delivering what was taken for lost. */
    const double regained_s = fmin(pace->lost_s, fmax(-behind_s(pace, now_s), 0));
    const bool adrift = pace->live && pace->stream_s >= CREEP_S;
    /* Losses that are each too short for a stall add up too. */
    const double lost_s = by_host && pace->live && !adrift ? fmax(behind_s(pace, now_s), 0) : 0;
    const gpufft_pace_finding finding = {.adrift = adrift, .shift_s = lost_s - regained_s};
    *pace =
        (gpufft_pace){.began_s = now_s, .taken_s = now_s, .lost_s = pace->lost_s + finding.shift_s};
    return finding;
}

gpufft_pace_finding gpufft_pace_arrive(gpufft_pace *pace, double now_s, bool by_host)
{
    const double wait_s = now_s - pace->taken_s;
    const double span_s = now_s - pace->began_s;
    const double late_s = behind_s(pace, now_s);
    pace->in_doubt |= pace->live && wait_s >= PAUSE_S && late_s >= PAUSE_S / 2;
    if (pace->in_doubt) {
        if (!pace->on_trial) {
            pace->on_trial = true;
            pace->trial_s = pace->trial_stream_s = 0;
            pace->trial_behind_s = late_s;
            pace->listened_s = now_s;
        }
        return (gpufft_pace_finding){0};
    }
    pace->longest_wait_s = fmax(pace->longest_wait_s, fmin(wait_s, PAUSE_S));
    pace->live |= span_s >= PROOF_S && fabs(late_s) <= PROOF_SHARE * span_s;
    if (pace->live ? fabs(late_s) > PAUSE_S : fabs(span_s) >= PROOF_S)
        return begin_stretch(pace, now_s, by_host);
    return (gpufft_pace_finding){0};
}

void gpufft_pace_take(gpufft_pace *pace, double now_s, double stream_s)
{
    pace->taken_s = now_s;
    pace->stream_s += stream_s;
    pace->trial_stream_s += stream_s;
}

double gpufft_pace_rush_s(const gpufft_pace *pace)
{
    return RUSH * TRIAL_S + pace->longest_wait_s;
}

gpufft_pace_finding gpufft_pace_judge(gpufft_pace *pace, double now_s, bool ended)
{
    if (!pace->on_trial)
        return (gpufft_pace_finding){0};
    pace->trial_s += now_s - pace->listened_s;
    pace->listened_s = now_s;
    const double late_s = behind_s(pace, now_s);
    pace->in_doubt = late_s >= PAUSE_S / 2;
    const double heard_s = pace->trial_stream_s;
    const bool rushed = heard_s >= gpufft_pace_rush_s(pace) ||
                        (ended && (pace->trial_s < SHORTEST_TRIAL_S ||
                                   heard_s > RUSH * pace->trial_s + pace->longest_wait_s));
    pace->on_trial = pace->in_doubt && !rushed && !ended && pace->trial_s < TRIAL_S;
    if (pace->on_trial || rushed || !pace->in_doubt)
        return (gpufft_pace_finding){0};

    const double lost_s = fmin(late_s, pace->trial_behind_s);
    pace->began_s += pace->stream_s + lost_s;
    pace->stream_s = 0;
    pace->lost_s += lost_s;
    pace->in_doubt = late_s - lost_s >= PAUSE_S / 2;
    return (gpufft_pace_finding){.stalled = true, .shift_s = lost_s};
}

void gpufft_pace_listen(gpufft_pace *pace, double now_s)
{
    pace->listened_s = now_s;
}
