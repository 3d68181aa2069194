/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SMOOTH_H
#define GPUFFT_KERNELS_SMOOTH_H

/*
 * state = alpha * input + (1 - alpha) * state, frame by frame; each state is an output.
 *
 * The filter is linear, so a stretch of frames ends in its own response from a zero state, plus its
 * start, decayed. A response of level 1 is that of a run of frames, one of level 2 that of a run of
 * those, and so on. With them each run finds its start in a few steps, so scalars fill a GPU too.
 */

#include "kernels/wide.h"

#define GPUFFT_SMOOTH_BITS 5
#define GPUFFT_SMOOTH_RUN (1 << GPUFFT_SMOOTH_BITS)
#define GPUFFT_SMOOTH_LEVELS 3

typedef struct {
    gpufft_wide alpha;
    gpufft_wide decay[GPUFFT_SMOOTH_LEVELS + 1]; /* Over one frame, and one response of a level. */
    uint32_t frames, floats;
    uint32_t levels;  /* With none, one line takes all frames. */
    uint32_t level;   /* Whose responses to find, from those below. 0 gives the outputs. */
    uint32_t forgets; /* Alpha is 1, so that not even a NaN is kept. */
    uint32_t squares; /* If not 0, it sums the squares of so many floats, and gives the root. */
} gpufft_smooth_params;

typedef struct {
    GLOBAL const float *input;
    GLOBAL float *output;
    GLOBAL gpufft_wide *responses; /* [level][response][float] */
    GLOBAL const gpufft_wide *before;
    GLOBAL gpufft_wide *after;
} gpufft_smooth_buffers;

HOST gpufft_grid gpufft_smooth_grid(const gpufft_smooth_params *p, const gpufft_smooth_buffers *b)
{
    if (p->levels > GPUFFT_SMOOTH_LEVELS || p->squares > 2)
        return gpufft_refusal("the smooth kernel does not take so many levels or squares");
    const uint32_t runs = p->levels ? (p->frames + GPUFFT_SMOOTH_RUN - 1) / GPUFFT_SMOOTH_RUN : 1;
    return gpufft_grid_of(p->level ? p->frames >> GPUFFT_SMOOTH_BITS * p->level : runs, p->floats);
}

DEVICE GLOBAL gpufft_wide *gpufft_smooth_responses(const gpufft_smooth_params *p,
                                                   const gpufft_smooth_buffers *b, uint32_t level)
{
    gpufft_index below = 0;
    for (uint32_t each = 1; each < level; each++)
        below += p->frames >> GPUFFT_SMOOTH_BITS * each;
    return b->responses + below * p->floats;
}

/** Takes the state through some responses of a level. */
DEVICE void gpufft_smooth_skip(const gpufft_smooth_params *p, const gpufft_smooth_buffers *b,
                               uint32_t level, gpufft_index begin, gpufft_index end,
                               gpufft_wide *state, gpufft_strip strip)
{
    GLOBAL const gpufft_wide *responses = gpufft_smooth_responses(p, b, level);
    const gpufft_wide decay = level == 1 ? p->decay[1] : level == 2 ? p->decay[2] : p->decay[3];
    OVERLAP_LOADS
    for (gpufft_index index = begin; index < end; index++)
        EACH (i, strip)
            state[own] =
                gpufft_wide_plus_product(responses[index * p->floats + i], decay, state[own]);
}

DEVICE gpufft_wide gpufft_smooth_term(uint32_t squares, const gpufft_smooth_params *p,
                                      const gpufft_smooth_buffers *b, gpufft_index index)
{
    const float re = b->input[squares == 2 ? 2 * index : index],
                im = squares == 2 ? b->input[2 * index + 1] : 0.0F;
    return gpufft_wide_times(p->alpha, gpufft_widen(squares ? re * re + im * im : re));
}

DEVICE float gpufft_smooth_output(uint32_t squares, gpufft_wide state)
{
    return squares ? sqrtf(gpufft_narrow(state)) : gpufft_narrow(state);
}

/** In silence a state would stay denormal for ever, which slows a CPU. This rounds it to zero. */
DEVICE gpufft_wide gpufft_smooth_settled(gpufft_wide state)
{
    const gpufft_wide tiny = gpufft_wide_times(gpufft_widen(FLT_MIN), gpufft_widen(FLT_MIN));
    return gpufft_wide_minus(gpufft_wide_plus(state, tiny), tiny);
}

/** Takes the state through the frames from `begin` to `end`. */
DEVICE void gpufft_smooth_as(uint32_t squares, bool outputs, const gpufft_smooth_params *p,
                             const gpufft_smooth_buffers *b, gpufft_index begin, gpufft_index end,
                             gpufft_wide *state, gpufft_strip strip)
{
    OVERLAP_LOADS
    for (gpufft_index frame = begin; frame < end; frame++) {
        if (p->forgets)
            EACH (i, strip)
                state[own] = GPUFFT_WIDE_ZERO;
        EACH (i, strip) {
            const gpufft_index index = frame * p->floats + i;
            state[own] = gpufft_wide_plus_product(gpufft_smooth_term(squares, p, b, index),
                                                  p->decay[0], state[own]);
            if (outputs)
                b->output[index] = gpufft_smooth_output(squares, state[own]);
        }
    }
}

DEVICE void gpufft_smooth_at(const gpufft_smooth_params *p, const gpufft_smooth_buffers *b,
                             gpufft_strip strip)
{
    const gpufft_index begin = strip.line * GPUFFT_SMOOTH_RUN,
                       end = p->levels ? gpufft_least(begin + GPUFFT_SMOOTH_RUN, p->frames)
                                       : p->frames;
    gpufft_wide state[GPUFFT_STRIP];
    EACH (i, strip)
        state[own] = p->level ? GPUFFT_WIDE_ZERO : b->before[i];
    for (uint32_t level = p->level || p->forgets ? 0 : p->levels; level > 0; level--) {
        const gpufft_index mine = begin >> GPUFFT_SMOOTH_BITS * level;
        gpufft_smooth_skip(p, b, level, level == p->levels ? 0 : mine - mine % GPUFFT_SMOOTH_RUN,
                           mine, state, strip);
    }
    if (p->level > 1)
        gpufft_smooth_skip(p, b, p->level - 1, begin, end, state, strip);
    else
        WITH(plain, p->squares == 0,
             WITH(outputs, p->level == 0,
                  gpufft_smooth_as(plain ? 0 : p->squares, outputs, p, b, begin, end, state,
                                   strip)));
    GLOBAL gpufft_wide *to =
        p->level ? gpufft_smooth_responses(p, b, p->level) + strip.line * p->floats : b->after;
    if (p->level || end == p->frames)
        EACH (i, strip)
            to[i] = gpufft_smooth_settled(state[own]);
}

#endif
