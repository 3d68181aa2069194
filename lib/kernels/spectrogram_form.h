/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SPECTROGRAM_FORM_H
#define GPUFFT_KERNELS_SPECTROGRAM_FORM_H

/*
 * The spectrogram by the Welch kernel's passes, for the finder's sizes. The variant is the size.
 *
 * A group transforms 4096 points at a time: several short frames, or half of the bins of a frame of
 * 8192. Its even bins are the transform of the sum of its halves, and its odd bins that of their
 * difference, once that is turned.
 */

#include "kernels/welch_form.h"

#define GPUFFT_GROUP_POINTS 4096U
#define GPUFFT_GROUP_ROUNDS 4U /* They share the making of the turns. */

HOST gpufft_groups gpufft_spectrogram_groups(const gpufft_spectrogram_params *p, uint32_t size,
                                             uint32_t threads)
{
    if (p->size != size)
        return gpufft_no_groups();
    return gpufft_groups_of(
        gpufft_runs(p->frames * size, GPUFFT_GROUP_ROUNDS * GPUFFT_GROUP_POINTS), 1,
        gpufft_padded(GPUFFT_GROUP_POINTS) * sizeof(gpufft_complex));
}

/** Leaves bins thread + k * threads, where `g` is the threads of one frame of `size`. */
DEVICE void gpufft_transform_frame(gpufft_complex *v, uint32_t size,
                                   const gpufft_complex *second_turns,
                                   const gpufft_complex *last_turns, gpufft_group g)
{
    gpufft_transform_points(v, 1);
    if (size == GPUFFT_POINTS)
        return;
    BARRIER();
    gpufft_exchange_points(v, g.thread * GPUFFT_POINTS, 1, size > 256 ? second_turns : last_turns,
                           g);
    gpufft_transform_points(v, size > 256 ? 1 : 256 / size);
    if (size <= 256)
        return;
    BARRIER();
    gpufft_exchange_points(v, g.thread / GPUFFT_POINTS * 256 + g.thread % GPUFFT_POINTS,
                           GPUFFT_POINTS, last_turns, g);
    gpufft_transform_points(v, GPUFFT_GROUP_POINTS / size);
}

DEVICE void gpufft_load_half(gpufft_complex *v, const gpufft_spectrogram_params *p,
                             const gpufft_spectrogram_buffers *b, uint32_t frame, bool odd,
                             gpufft_group g)
{
    gpufft_complex late[GPUFFT_POINTS];
    gpufft_load_points(v, p, b, frame, g);
    const gpufft_complex first_turn = gpufft_twiddle(g.thread, 2 * GPUFFT_GROUP_POINTS);
    const gpufft_complex half_step = gpufft_complex_of(0.98078528040F, -0.19509032202F);
    g.thread += GPUFFT_GROUP_POINTS;
    gpufft_load_points(late, p, b, frame, g);
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
        v[k] = gpufft_plus(v[k], gpufft_scaled(late[k], odd ? -1.0F : 1.0F));
        if (odd)
            v[k] = gpufft_turned(
                gpufft_times(v[k], k % 2 ? gpufft_times(first_turn, half_step) : first_turn),
                k / 2);
    }
}

DEVICE void gpufft_spectrogram_in(const gpufft_spectrogram_params *p,
                                  const gpufft_spectrogram_buffers *b, gpufft_group g)
{
    const bool is_halved = g.variant > GPUFFT_GROUP_POINTS;
    const uint32_t size = is_halved ? GPUFFT_GROUP_POINTS : g.variant,
                   together = GPUFFT_GROUP_POINTS / size;
    const uint32_t last_count = (size > 256 ? GPUFFT_GROUP_POINTS : 256) / size;
    gpufft_group own = g;
    own.threads = size / GPUFFT_POINTS;
    own.thread = g.thread % own.threads;
    own.shared = (LOCAL gpufft_complex *)g.shared + g.thread / own.threads * gpufft_padded(size);
    gpufft_complex second_turns[GPUFFT_POINTS], last_turns[GPUFFT_POINTS];
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
        second_turns[k] = gpufft_twiddle(k * (own.thread % GPUFFT_POINTS), 256);
        last_turns[k] =
            gpufft_twiddle(k / last_count * (own.thread + k % last_count * own.threads), size);
    }

    GLOBAL float *output = (GLOBAL float *)b->output;
    LOCAL float *staged = (LOCAL float *)g.shared;
    for (uint32_t turn = 0; turn < GPUFFT_GROUP_ROUNDS; turn++) {
        const uint32_t batch = g.line * GPUFFT_GROUP_ROUNDS + turn;
        const uint32_t frame = is_halved ? batch / 2 : batch * together + g.thread / own.threads;
        const uint32_t read = frame < p->frames ? frame : 0;
        gpufft_complex v[GPUFFT_POINTS];
        if (is_halved)
            gpufft_load_half(v, p, b, read, turn % 2, own);
        else
            gpufft_load_points(v, p, b, read, own);
        gpufft_transform_frame(v, size, second_turns, last_turns, own);

        /* A thread that has a whole frame would scatter its writes. */
        if (size == GPUFFT_POINTS) {
            BARRIER();
            UNROLL
            for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
                staged[gpufft_padded(g.thread * GPUFFT_POINTS) + k] = gpufft_power_of(v[k]);
            BARRIER();
        }
        UNROLL
        for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
            const uint32_t bin = own.thread + k * own.threads, cell = g.thread + k * g.threads;
            if (size == GPUFFT_POINTS && batch * together + cell / size < p->frames)
                output[batch * GPUFFT_GROUP_POINTS + cell] = staged[gpufft_padded(cell)];
            if (size > GPUFFT_POINTS && frame < p->frames)
                output[frame * g.variant + (is_halved ? 2 * bin + turn % 2 : bin)] =
                    gpufft_power_of(v[k]);
        }
    }
}

#endif
