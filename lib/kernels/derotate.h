/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_DEROTATE_H
#define GPUFFT_KERNELS_DEROTATE_H

/*
 * Writes `hop` of each frame's `bins` values, from its `skip`th on, each turned back by its
 * channel's phase. A step is `decimation` samples.
 */

#include "kernels/slice.h"

typedef struct {
    uint64_t first_sample; /* The stream's count of the first step's sample. */
    uint32_t steps, channels, bins, skip, hop, decimation;
} gpufft_derotate_params;

typedef struct {
    GLOBAL const gpufft_complex *input; /* [frame][channel][bin] */
    GLOBAL const gpufft_oscillator *oscillators;
    GLOBAL gpufft_complex *output; /* [step][channel] */
} gpufft_derotate_buffers;

HOST gpufft_grid gpufft_derotate_grid(const gpufft_derotate_params *p,
                                      const gpufft_derotate_buffers *b)
{
    return gpufft_grid_of(p->steps, p->channels);
}

/** A channel's phase at a step, in 2^-64 turns. */
DEVICE int64_t gpufft_phase_at(const gpufft_derotate_params *p, const gpufft_derotate_buffers *b,
                               gpufft_index channel, uint64_t step)
{
    const uint64_t sample = p->first_sample + step * p->decimation;
    return (int64_t)(b->oscillators[channel].phase + b->oscillators[channel].step * sample);
}

/** Where a channel's value for a step lies in the input. */
DEVICE gpufft_index gpufft_step_index(const gpufft_derotate_params *p, gpufft_index channel,
                                      uint32_t step)
{
    return (step / p->hop * (gpufft_index)p->channels + channel) * p->bins + p->skip +
           step % p->hop;
}

DEVICE void gpufft_derotate_at(const gpufft_derotate_params *p, const gpufft_derotate_buffers *b,
                               gpufft_strip strip)
{
    EACH (channel, strip) {
        const float half_turns = (float)gpufft_phase_at(p, b, channel, strip.line) * -0x1p-63F;
        b->output[strip.line * p->channels + channel] =
            gpufft_times(b->input[gpufft_step_index(p, channel, strip.line)],
                         gpufft_complex_of(cospif(half_turns), sinpif(half_turns)));
    }
}

#endif
