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

/** An odd run spreads the threads over the banks of memory. No window lies within one run. */
EITHER uint32_t gpufft_cascade_run(const gpufft_slide_params *p)
{
    return p->length > GPUFFT_CASCADE_RUN ? GPUFFT_CASCADE_RUN : (p->length - 2) | 1;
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

/** Values past the thread's run are zeros, before and after. */
DEVICE void gpufft_cascade_stage(const gpufft_slide_params *p, gpufft_group g, float *values)
{
    const uint32_t run = gpufft_cascade_run(p);
    LOCAL float *starts = (LOCAL float *)g.shared + g.thread * run;
    float sum = 0.0F;
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_CASCADE_RUN; k++) {
        sum += values[k];
        if (k < run)
            starts[k] = sum;
    }
    UNROLL
    for (uint32_t k = GPUFFT_CASCADE_RUN - 1; k > 0; k--)
        values[k - 1] += values[k];
    BARRIER();
    const uint32_t runs = (p->length - 1) / run, rest = (p->length - 1) % run;
    if (g.thread + runs + (rest > 0) < g.threads) {
        float between = 0.0F;
        for (uint32_t whole = 2; whole <= runs; whole++)
            between += starts[whole * run - 1];
        const float one_more = between + starts[(runs + 1) * run - 1];
        UNROLL
        for (uint32_t k = 0; k < GPUFFT_CASCADE_RUN; k++)
            if (k < run)
                values[k] = p->scale * (values[k] + starts[k + p->length - 1] +
                                        (k + rest < run ? between : one_more));
    }
    BARRIER();
}

/* The first line of groups appends to the history, and has no outputs. */
DEVICE void gpufft_slide_in(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                            gpufft_group g)
{
    if (g.line == 0) {
        const gpufft_strip column = {0, g.column, 1, 1, 0};
        OVERLAP_LOADS
        for (uint32_t frame = g.thread; frame < GPUFFT_SLIDE_APPENDED(p); frame += g.threads)
            gpufft_slide_append(p, b, frame, column);
        return;
    }
    const uint32_t run = gpufft_cascade_run(p), each = gpufft_cascade_outputs(p, g.threads);
    const uint32_t first = (g.line - 1) * each, last = p->held + p->frames - 1;
    LOCAL float *tile = (LOCAL float *)g.shared;
    OVERLAP_LOADS
    for (uint32_t k = g.thread; k < g.threads * run; k += g.threads)
        tile[k] = gpufft_slide_frame(p, b, gpufft_least(first + k, last))[g.column];
    BARRIER();
    float values[GPUFFT_CASCADE_RUN];
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_CASCADE_RUN; k++)
        values[k] = k < run ? tile[g.thread * run + k] : 0.0F;
    for (uint32_t stage = 0; stage < p->stages; stage++)
        gpufft_cascade_stage(p, g, values);
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_CASCADE_RUN; k++)
        if (k < run)
            tile[g.thread * run + k] = values[k];
    BARRIER();
    const uint32_t count = gpufft_least(each, p->count - first), delay = GPUFFT_SLIDE_SPAN(p) / 2;
    OVERLAP_LOADS
    for (uint32_t k = g.thread; k < count; k += g.threads)
        b->output[(first + k) * p->floats + g.column] =
            gpufft_slide_frame(p, b, first + k + delay)[g.column] - tile[k];
}

#endif
