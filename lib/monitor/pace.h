/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_PACE_H
#define GPUFFT_MONITOR_PACE_H

/*
 * Compares a stream's arrival with the host's clock. All times are in seconds.
 *
 * A stream is *live* while it keeps pace with that clock. A pause in a live stream raises a
 * *doubt*, which *trials* settle. If the samples of a trial rush in, they are the backlog, and
 * the next trial begins, until the stream has caught up. If they do not, the time is lost.
 */

#include <stdbool.h>

/** All zeros is a new stream. */
typedef struct {
    double began_s, stream_s; /* When the present stretch began, and the samples in it. */
    double taken_s;           /* When samples were last taken. */
    double longest_wait_s;    /* Sources that send seldom send that much at once. */
    bool live, in_doubt, on_trial;
    double trial_s, trial_stream_s; /* How long the trial has listened, and what it has heard. */
    double trial_behind_s;          /* How late its first sample was. */
    double listened_s;              /* When trial_s was last counted. */
    double lost_s;                  /* All that its dates were moved on by. */
} gpufft_pace;

typedef struct {
    bool stalled;   /* Time was lost before the trial's samples. */
    bool adrift;    /* A stream that has long been live has crept away from the host's clock. */
    double shift_s; /* To add to its dates. After either, the next sample's time is began_s. */
} gpufft_pace_finding;

/** Samples are there to be taken. They may open a trial. `by_host` says how they are dated. */
gpufft_pace_finding gpufft_pace_arrive(gpufft_pace *pace, double now_s, bool by_host);

void gpufft_pace_take(gpufft_pace *pace, double now_s, double stream_s);

/** How much of the stream a trial hears before it calls that a rush. */
double gpufft_pace_rush_s(const gpufft_pace *pace);

/** Closes the open trial if it has heard enough, or if the stream has `ended`. */
gpufft_pace_finding gpufft_pace_judge(gpufft_pace *pace, double now_s, bool ended);

/** The caller has been busy, so a trial must not count the time against the source. */
void gpufft_pace_listen(gpufft_pace *pace, double now_s);

#endif
