/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of the kernels that carry sums along a stream. */

#include "selftest/cases.h"

static void of_smoothers(uint32_t floats)
{
    const uint32_t most_levels = floats <= 2 ? 2 : 1;
    for (uint32_t kind = 0; kind < 4; kind++)
        for (uint32_t levels = 0; levels <= most_levels; levels += most_levels)
            for (uint32_t level = 0; level <= levels; level++) {
                const bool forgets = kind == 3;
                const gpufft_smooth_params p = {.alpha = forgets ? 1 : 0.25,
                                                .decay = {forgets ? 0 : 0.75, 0.9, 0.8},
                                                .frames = levels == 2 ? 2150 : 71,
                                                .floats = floats,
                                                .levels = levels,
                                                .level = level,
                                                .forgets = forgets,
                                                .squares = kind % 3};
                /* A state below zero has no root. */
                double *responses = buffer(LONG_SUMS, p.frames / 31 * floats),
                       *before = buffer(LONG_SUMS, floats);
                for (size_t i = 0; i < p.frames / 31 * floats; i++)
                    before[i % floats] = responses[i] += 1;
                const gpufft_smooth_buffers b = {spoiled(2 * p.frames * floats),
                                                 buffer(FLOATS, p.frames * floats), responses,
                                                 before, buffer(LONG_SUMS, floats)};
                COMPARE(gpufft_smooth, p, b);
            }
}

/** For a history that wraps, and totals whose period ends within the input. */
static void of_a_pass(gpufft_slide_params p)
{
    p.held = p.lead + GPUFFT_SLIDE_SPAN(&p) - 1;
    p.count = p.frames;
    p.capacity = 2 * p.held + 1;
    p.head = p.held + below(p.held + 1);
    const uint32_t top = 1 << GPUFFT_SLIDE_BITS * p.levels;
    p.period = ((p.held + p.frames) / top + 2) * top;
    p.phase = p.period - p.held - 1 - below(p.frames);
    const gpufft_slide_buffers b = {
        p.pass == GPUFFT_SLIDE_TURN ? NULL : spoiled(p.frames * p.floats),
        buffer(FLOATS, p.count * p.floats), uniform(p.capacity * p.floats, 1, 2),
        uniform(p.period / 31 * p.floats, 1, 2)};
    COMPARE(gpufft_slide, p, b);
}

static void of_windows(uint32_t floats)
{
    gpufft_slide_params p = {
        .floats = floats, .frames = 71, .lead = 2, .length = 7, .stages = 1, .scale = 0.5F};
    for (p.pass = GPUFFT_SLIDE_SUMS; p.pass <= GPUFFT_SLIDE_TURN; p.pass++) {
        p.turn = -2;
        if (p.pass != GPUFFT_SLIDE_CASCADE)
            of_a_pass(p);
    }
    p.pass = GPUFFT_SLIDE_TOTALS;
    p.levels = floats <= 2 ? 2 : 1;
    p.length = p.frames = floats <= 2 ? 2100 : 70;
    for (p.level = 1; p.level <= p.levels; p.level++)
        of_a_pass(p);
    /* Forms differ in which totals they take, so only a run of the body's is given seeded ones. */
    p.pass = GPUFFT_SLIDE_SUMS;
    p.frames = 1;
    of_a_pass(p);
    p.levels = 0;
    p.length = 50;
    p.frames = floats <= 2 ? 1100 : 71;
    of_a_pass(p);
}

static void of_cascades(uint32_t floats)
{
    const uint32_t lengths[] = {4, 18, 32, 100}, frames[] = {900, 300, 8000, 300};
    for (size_t i = 0; i < 4; i++)
        of_a_pass((gpufft_slide_params){.pass = GPUFFT_SLIDE_CASCADE,
                                        .floats = floats,
                                        .frames = frames[i],
                                        .length = lengths[i],
                                        .stages = i % 2 ? 4 : 2,
                                        .scale = 1.0F / (float)lengths[i]});
}

void of_running_sums(uint32_t floats)
{
    of_smoothers(floats);
    of_windows(floats);
    if (floats <= 2)
        of_cascades(floats);
}
