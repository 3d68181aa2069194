/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_RESAMPLE_FORM_H
#define GPUFFT_KERNELS_RESAMPLE_FORM_H

/*
 * A team of threads shares the terms of a run of outputs, so that neighbours load neighbours, and
 * the group then adds up each team's parts.
 *
 * Where all outputs have one row, a thread takes the taps that lie one stride apart. Each of those
 * meets the same samples for the next output as the following one does for this, so a window of
 * samples slides through its registers, and each load serves the whole run. That is variant 1.
 */

#include "kernels/resample.h"

#define GPUFFT_RUN 8

typedef struct {
    uint32_t team, teams, run;
    bool slides;
} gpufft_teams;

EITHER gpufft_teams gpufft_resample_teams(const gpufft_resample_params *p, uint32_t threads)
{
    const uint32_t stride = (uint32_t)p->stride.whole, busy = 1U << 16; /* Threads, for a GPU. */
    gpufft_teams t = {1, 0, GPUFFT_RUN,
                      p->phases == 1 && p->between == GPUFFT_FILTER_EARLIER &&
                          p->stride.fraction == 0 && p->taps / 2 >= stride + 12 &&
                          p->count * stride >= busy};
    if (t.slides) {
        const uint32_t least = gpufft_runs(stride, threads),
                       wanted = stride > 96 ? 4 : gpufft_runs(stride, 32);
        t.team = gpufft_runs(stride, least > wanted ? least : wanted);
    } else {
        /* Many rows in one load would each cost a cycle. */
        while (t.team < threads && 4 * t.team <= p->taps &&
               ((t.team < 32 && stride / 2 / t.team >= p->phases) ||
                (t.team < 8 && p->phases > 4) ||
                (p->count * t.team < busy && p->taps > 16 * t.team)))
            t.team *= 2;
        while (t.run > 1 && (t.run > t.team || p->count / t.run < 2 * busy / t.team))
            t.run /= 2;
    }
    t.teams = threads / t.team;
    return t;
}

HOST gpufft_groups gpufft_resample_groups(const gpufft_resample_params *p, uint32_t variant,
                                          uint32_t threads)
{
    const gpufft_teams t = gpufft_resample_teams(p, threads);
    if (t.slides != variant || (!t.slides && t.team == 1))
        return gpufft_no_groups();
    return gpufft_groups_of(
        gpufft_runs(p->count, t.teams * t.run) + gpufft_runs(p->keep_count, threads), 1,
        t.run * (threads + 1) * sizeof(gpufft_complex) + threads * sizeof(gpufft_window_place));
}

/** One thread's share of a run: the taps from `branch` on in steps of `team`, and their strides. */
typedef struct {
    const gpufft_resample_buffers *b;
    uint32_t output, branch, team;
    gpufft_complex *sums;
} gpufft_branches;

/** Loads past either end take the last value instead, and are not used for an output that counts.
 */
DEVICE void gpufft_slide_as(uint32_t kind, const gpufft_resample_params *p, gpufft_branches own)
{
    const uint32_t parts = GPUFFT_SAMPLE_PARTS(kind), stride = (uint32_t)p->stride.whole;
    const uint32_t oldest = (uint32_t)p->first.whole + own.output * stride,
                   last = (uint32_t)p->first.whole + (p->count - 1) * stride + p->taps - 1;
    for (uint32_t branch = own.branch; branch < stride; branch += own.team) {
        gpufft_complex window[2 * GPUFFT_RUN - 1], taps[GPUFFT_RUN];
        UNROLL
        for (uint32_t i = 0; i < GPUFFT_RUN - 1; i++)
            window[GPUFFT_RUN + i] = gpufft_stream_sample(
                parts, p, own.b, gpufft_least(oldest + branch + i * stride, last));
        for (uint32_t k = branch; k < p->taps; k += GPUFFT_RUN * stride) {
            UNROLL
            for (uint32_t i = 0; i < GPUFFT_RUN - 1; i++)
                window[i] = window[GPUFFT_RUN + i];
            UNROLL
            for (uint32_t i = 0; i < GPUFFT_RUN; i++) {
                window[GPUFFT_RUN - 1 + i] = gpufft_stream_sample(
                    parts, p, own.b,
                    gpufft_least(oldest + k + (GPUFFT_RUN - 1 + i) * stride, last));
                taps[i] = gpufft_value_at(
                    GPUFFT_TAP_PARTS(kind), own.b->bank,
                    gpufft_least(p->width - p->taps + k + i * stride, p->width - 1));
            }
            UNROLL
            for (uint32_t i = 0; i < GPUFFT_RUN; i++)
                if (k + i * stride < p->taps) {
                    UNROLL
                    for (uint32_t n = 0; n < GPUFFT_RUN; n++)
                        own.sums[n] = gpufft_add_term(kind, own.sums[n], window[i + n], taps[i]);
                }
        }
    }
}

DEVICE void gpufft_resample_in(const gpufft_resample_params *p, const gpufft_resample_buffers *b,
                               gpufft_group g)
{
    gpufft_teams t = gpufft_resample_teams(p, g.threads);
    t.slides = g.variant; /* As a constant, it leaves the other variant few registers. */
    const uint32_t each = t.teams * t.run, first = g.line * each, pitch = g.threads + 1;
    const uint32_t outputs = gpufft_least(each, gpufft_excess(p->count, first));
    const uint32_t team = g.thread / t.team, member = g.thread - team * t.team;
    LOCAL gpufft_complex *parts = (LOCAL gpufft_complex *)g.shared;
    LOCAL gpufft_window_place *places = (LOCAL gpufft_window_place *)(parts + t.run * pitch);

    if (outputs == 0) {
        const uint32_t index = (g.line - gpufft_runs(p->count, each)) * g.threads + g.thread;
        if (index < p->keep_count)
            gpufft_keep_sample(p, b, index);
    }
    if (!t.slides && g.thread < outputs)
        places[g.thread] = gpufft_place_of(p, first + g.thread);
    BARRIER();
    if (t.slides && team * GPUFFT_RUN < outputs) {
        gpufft_complex sums[GPUFFT_RUN];
        UNROLL
        for (uint32_t n = 0; n < GPUFFT_RUN; n++)
            sums[n] = gpufft_complex_of(0.0F, 0.0F);
        const gpufft_branches own = {b, first + team * GPUFFT_RUN, member, t.team, sums};
        WITH_KIND(gpufft_slide_as, p, own);
        UNROLL
        for (uint32_t n = 0; n < GPUFFT_RUN; n++)
            parts[n * pitch + g.thread] = sums[n];
    }
    /* Without the window, teams that are neighbours take outputs that are. */
    for (uint32_t n = 0; !t.slides && n * t.teams + team < outputs; n++) {
        const gpufft_terms terms = {b, places[n * t.teams + team], member, t.team};
        parts[n * pitch + g.thread] = WITH_KIND(gpufft_sum_terms_as, p, terms);
    }
    BARRIER();
    for (uint32_t n = g.thread; n < outputs; n += g.threads) {
        LOCAL const gpufft_complex *own =
            parts + (t.slides ? n % GPUFFT_RUN * pitch + n / GPUFFT_RUN * t.team
                              : n / t.teams * pitch + n % t.teams * t.team);
        gpufft_complex sum = {0.0F, 0.0F};
        /* A team of a power of two would have all threads start in one bank of the memory. */
        const uint32_t turned = t.slides ? 0 : n & (t.team - 1);
        OVERLAP_LOADS
        for (uint32_t i = 0; i < t.team; i++)
            sum = gpufft_plus(sum, own[i ^ turned]);
        gpufft_put_output(p, b, first + n, sum);
    }
}

#endif
