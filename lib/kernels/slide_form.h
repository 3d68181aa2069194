/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SLIDE_FORM_H
#define GPUFFT_KERNELS_SLIDE_FORM_H

/*
 * A cascade whose cost does not grow with its length. A group takes one float of many frames, and
 * each thread keeps a run of them in registers through all stages. A window is the end of the
 * thread's own run, some whole runs, and the start of another.
 */

#include "kernels/group.h"
#include "kernels/slide.h"

#define GPUFFT_CASCADE_RUN 31
#define GPUFFT_CASCADE_SHORT_RUN 7

/** An odd run spreads the threads over the banks of memory. No window lies within one run. */
EITHER uint32_t gpufft_cascade_run(const gpufft_slide_params *p)
{
    if (p->length > GPUFFT_CASCADE_RUN)
        return GPUFFT_CASCADE_RUN;
    return p->length > GPUFFT_CASCADE_SHORT_RUN ? GPUFFT_CASCADE_SHORT_RUN : (p->length - 2) | 1;
}

/** The outputs of a group. Each stage leaves the last threads without their whole windows. */
EITHER uint32_t gpufft_cascade_outputs(const gpufft_slide_params *p, uint32_t threads)
{
    const uint32_t run = gpufft_cascade_run(p), lost = p->stages * gpufft_runs(p->length - 1, run);
    return lost < threads ? (threads - lost) * run : 0;
}

HOST gpufft_groups gpufft_slide_groups(const gpufft_slide_params *p, uint32_t variant,
                                       uint32_t threads)
{
    if (p->pass != GPUFFT_SLIDE_CASCADE || p->length < 2 || !gpufft_cascade_outputs(p, threads))
        return gpufft_no_groups();
    return gpufft_groups_of(gpufft_runs(p->count, gpufft_cascade_outputs(p, threads)) + 1,
                            p->floats, threads * gpufft_cascade_run(p) * sizeof(float));
}

/** Of the thread's `most` values, those past its run are zeros, before and after. */
DEVICE void gpufft_cascade_stage(uint32_t most, uint32_t run, const gpufft_slide_params *p,
                                 gpufft_group g, float *values)
{
    LOCAL float *starts = (LOCAL float *)g.shared + g.thread * run;
    float sum = 0.0F;
    UNROLL
    for (uint32_t k = 0; k < most; k++) {
        sum += values[k];
        if (k < run)
            starts[k] = sum;
    }
    UNROLL
    for (uint32_t k = most - 1; k > 0; k--)
        values[k - 1] += values[k];
    BARRIER();
    const uint32_t runs = (p->length - 1) / run, rest = (p->length - 1) % run;
    if (g.thread + runs + (rest > 0) < g.threads) {
        float between = 0.0F;
        OVERLAP_FEW_LOADS
        for (uint32_t whole = 2; whole <= runs; whole++)
            between += starts[whole * run - 1];
        const float one_more = between + starts[(runs + 1) * run - 1];
        UNROLL
        for (uint32_t k = 0; k < most; k++)
            if (k < run)
                values[k] = p->scale * (values[k] + starts[k + p->length - 1] +
                                        (k + rest < run ? between : one_more));
    }
    BARRIER();
}

/** Takes a float of the frames from `first` on, in turn for each thread. The stream may end early.
 */
DEVICE void gpufft_cascade_load(uint32_t most, uint32_t run, const gpufft_slide_params *p,
                                const gpufft_slide_buffers *b, gpufft_group g, uint32_t first,
                                float *values)
{
    const uint32_t last = p->held + p->frames - 1;
    UNROLL
    for (uint32_t k = 0; k < most; k++) {
        const uint32_t frame = gpufft_least(first + k * g.threads + g.thread, last);
        values[k] = k < run ? gpufft_slide_frame(p, b, frame)[g.column] : 0.0F;
    }
}

DEVICE void gpufft_cascade_as(uint32_t most, uint32_t run, const gpufft_slide_params *p,
                              const gpufft_slide_buffers *b, gpufft_group g)
{
    const uint32_t each = gpufft_cascade_outputs(p, g.threads), first = (g.line - 1) * each;
    LOCAL float *tile = (LOCAL float *)g.shared;
    float values[GPUFFT_CASCADE_RUN];
    gpufft_cascade_load(most, run, p, b, g, first, values);
    UNROLL
    for (uint32_t k = 0; k < most; k++)
        if (k < run)
            tile[k * g.threads + g.thread] = values[k];
    BARRIER();
    UNROLL
    for (uint32_t k = 0; k < most; k++)
        if (k < run)
            values[k] = tile[g.thread * run + k];
    for (uint32_t stage = 0; stage < p->stages; stage++)
        gpufft_cascade_stage(most, run, p, g, values);
    UNROLL
    for (uint32_t k = 0; k < most; k++)
        if (k < run)
            tile[g.thread * run + k] = values[k];
    gpufft_cascade_load(most, run, p, b, g, first + GPUFFT_SLIDE_SPAN(p) / 2, values);
    BARRIER();
    const uint32_t count = gpufft_least(each, p->count - first);
    UNROLL
    for (uint32_t k = 0; k < most; k++) {
        const uint32_t at = k * g.threads + g.thread;
        if (at < count)
            b->output[(first + at) * p->floats + g.column] = values[k] - tile[at];
    }
}

/* The first line of groups appends to the history, and has no outputs. */
DEVICE void gpufft_slide_in(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                            gpufft_group g)
{
    const gpufft_strip column = {0, g.column, 1, 1, 0};
    if (g.line == 0)
        for (uint32_t frame = g.thread; frame < GPUFFT_SLIDE_APPENDED(p); frame += g.threads)
            gpufft_slide_append(p, b, frame, column);
    else if (p->length > GPUFFT_CASCADE_RUN)
        gpufft_cascade_as(GPUFFT_CASCADE_RUN, GPUFFT_CASCADE_RUN, p, b, g);
    else
        gpufft_cascade_as(GPUFFT_CASCADE_SHORT_RUN, gpufft_cascade_run(p), p, b, g);
}

#endif
