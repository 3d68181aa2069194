/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Sums along frames of a few floats. The bodies vectorize across a frame, and so leave each of
 * these sums to wait for the one before it.
 */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <string.h>

enum { LANES = 8, TILE_FRAMES = GPUFFT_SLIDE_CPU_RUN };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/** One or two floats. */
DEVICE pair load_pair(size_t floats, const float *from)
{
    return (pair){from[0], floats == 2 ? from[1] : 0.0F};
}

DEVICE void sum_frames(size_t floats, const float *from, size_t frames, float *restrict sums)
{
    const float *const end = from + frames * floats;
    float total[LANES] = {0};
    if (floats <= 2 && frames * floats >= 2 * (size_t)LANES) {
        lanes sum = {0};
        for (lanes more; end - from >= LANES; from += LANES) {
            memcpy(&more, from, sizeof more);
            sum += more;
        }
        for (size_t lane = 0; lane < LANES; lane++)
            total[lane % floats] += sum[lane];
    }
    for (; from < end; from += floats) {
        /* Vectorized along so few frames, the loop would take longer to start than to run. */
        __asm__("" : "+r"(from));
        for (size_t i = 0; i < floats; i++)
            total[i] += from[i];
    }
    for (size_t i = 0; i < floats; i++)
        sums[i] = total[i];
}

DEVICE void sum_as(size_t floats, const gpufft_sum_params *p, const gpufft_sum_buffers *b)
{
    const size_t frames = p->frames, average = p->average, each = p->segment_frames;
    float *to = b->partial;
    for (size_t piece = 0, begin = 0, piece_end = p->lead; piece < p->pieces;
         piece++, piece_end += average)
        for (size_t segment = 0; segment < p->segments; segment++, to += floats) {
            const size_t end = min_size(begin + each, min_size(piece_end, frames));
            sum_frames(floats, (const float *)b->x + begin * floats, end - begin, to);
            begin = end;
        }
}

#define SUM_CASE(floats)                                                                           \
    case floats:                                                                                   \
        sum_as(floats, &p, &b);                                                                    \
        return true

VECTORIZED static bool sum_scalars(const gpufft_launch *launch)
{
    const gpufft_sum_params p = launch->params.gpufft_sum;
    const gpufft_sum_buffers b = launch->buffers.gpufft_sum;
    if (p.term != GPUFFT_TERM_VALUE)
        return false;
    switch (p.bins) {
        SUM_CASE(1);
        SUM_CASE(2);
        SUM_CASE(3);
        SUM_CASE(4);
        SUM_CASE(5);
        SUM_CASE(6);
        SUM_CASE(7);
        SUM_CASE(8);
    default:
        return false;
    }
}

/* A row of one segment is that segment, unless it reaches into another chunk. */
static bool join_scalars(const gpufft_launch *launch)
{
    const gpufft_join_params *p = &launch->params.gpufft_join;
    const gpufft_join_buffers *b = &launch->buffers.gpufft_join;
    const size_t bins = p->sum.bins;
    if (p->sum.term != GPUFFT_TERM_VALUE || p->sum.segments != 1 || bins > GPUFFT_STRIP ||
        p->rows == 0)
        return false;
    memcpy(b->output[0], b->partial, p->rows * bins * sizeof(float));
    gpufft_join_values(p, b, (gpufft_strip){.step = 1, .count = bins});
    if (p->rows < p->sum.pieces)
        gpufft_join_values(p, b, (gpufft_strip){.line = p->rows, .step = 1, .count = bins});
    return true;
}

/* Two frames at a step, so that each waits for half of a product and a sum. */
DEVICE void smooth_as(size_t floats, uint32_t squares, bool forgets, const gpufft_smooth_params *p,
                      const gpufft_smooth_buffers *b)
{
    const double kept = p->decay[0], twice = fmax(kept * kept, DBL_MIN);
    pair state = {b->before[0], b->before[floats - 1]};
    const size_t whole = p->frames - p->frames % 2;
    for (size_t at = 0; at < whole * floats; at += 2 * floats) {
        pair terms[2];
        for (size_t k = 0; k < 2; k++)
            terms[k] = squares ? (pair){gpufft_smooth_term(squares, p, b, at + k)}
                               : p->alpha * load_pair(floats, b->input + at + k * floats);
        const pair first = forgets ? terms[0] : terms[0] + kept * state;
        state = forgets ? terms[1] : (terms[1] + kept * terms[0]) + twice * state;
        for (size_t i = 0; i < floats; i++) {
            b->output[at + i] = gpufft_smooth_output(squares, first[i]);
            b->output[at + floats + i] = gpufft_smooth_output(squares, state[i]);
        }
    }
    for (size_t i = 0; i < floats; i++)
        b->after[i] = gpufft_smooth_settled(state[i]);
    gpufft_smooth_as(squares, true, p, b, whole, p->frames, b->after,
                     (gpufft_strip){.step = 1, .count = floats});
}

VECTORIZED static bool smooth_scalars(const gpufft_launch *launch)
{
    const gpufft_smooth_params p = launch->params.gpufft_smooth;
    const gpufft_smooth_buffers b = launch->buffers.gpufft_smooth;
    if (p.levels || p.floats > (p.squares ? 1 : 2))
        return false;
    if (p.squares)
        WITH(real, p.squares == 1, smooth_as(1, real ? 1 : 2, p.forgets, &p, &b));
    else
        WITH(real, p.floats == 1,
             WITH(forgets, p.forgets, smooth_as(real ? 1 : 2, 0, forgets, &p, &b)));
    return true;
}

/** Frames of a sliding window's stream in a row: where they lie, or else copied to `spare`. */
DEVICE const float *in_a_row(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                             size_t first, size_t count, float *spare)
{
    for (size_t done = 0, more = 0; done < count; done += more) {
        const size_t frame = first + done;
        more = count - done;
        if (frame < p->held)
            more = min_size(min_size(more, p->held - frame),
                            p->capacity - gpufft_wrapped(p->head + frame, p->capacity));
        if (more == count)
            return gpufft_slide_frame(p, b, first);
        memcpy(spare + done * p->floats, gpufft_slide_frame(p, b, frame),
               more * p->floats * sizeof(float));
    }
    return spare;
}

DEVICE void find_totals(size_t floats, const gpufft_slide_params *p, const gpufft_slide_buffers *b)
{
    float spare[2 * GPUFFT_SLIDE_RUN];
    for (size_t index = GPUFFT_SLIDE_ENDED(p, p->held);
         index < GPUFFT_SLIDE_ENDED(p, p->held + p->frames); index++)
        sum_frames(floats,
                   in_a_row(p, b, index * GPUFFT_SLIDE_RUN - p->phase, GPUFFT_SLIDE_RUN, spare),
                   GPUFFT_SLIDE_RUN, gpufft_slide_total(p, b, 1, index));
}

/* Its runs are far longer than the body's, so they are summed in double precision. */
DEVICE void slide_tile(size_t floats, const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                       size_t first, size_t frames)
{
    float spares[2][2 * TILE_FRAMES];
    double heads[2 * TILE_FRAMES], tails[2 * TILE_FRAMES];
    const size_t length = p->length, start = p->lead + first;
    const float *old = in_a_row(p, b, start, frames, spares[0]),
                *new = in_a_row(p, b, start + length - 1, frames, spares[1]);
    for (size_t begin = 0, end = 0; begin < frames; begin = end) {
        end = min_size(begin + length, frames);
        float middle[2] = {0};
        if (end - begin < length)
            gpufft_slide_range(p, b, start + end - 1, start + begin + length - 1, middle,
                               (gpufft_strip){.step = 1, .count = floats});
        pair head = load_pair(floats, middle), tail = {0};
        for (size_t up = begin, down = end - 1; up < end; up++, down--) {
            memcpy(heads + down * floats, &head, floats * sizeof(double));
            tail += load_pair(floats, new + up *floats);
            memcpy(tails + up * floats, &tail, floats * sizeof(double));
            head += load_pair(floats, old + (down - (down > 0)) * floats);
        }
    }
    for (size_t i = 0; i < frames * floats; i++)
        b->output[first * floats + i] = p->scale * (float)(heads[i] + tails[i]);
}

static void append(const gpufft_slide_params *p, const gpufft_slide_buffers *b)
{
    const size_t count = GPUFFT_SLIDE_APPENDED(p);
    for (size_t done = 0, more = 0; done < count; done += more) {
        const size_t place = gpufft_wrapped(p->head + p->held + done, p->capacity);
        more = min_size(count - done, p->capacity - place);
        memcpy(b->history + place * p->floats, b->input + (p->frames - count + done) * p->floats,
               more * p->floats * sizeof(float));
    }
}

DEVICE void slide_columns(size_t count, const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                          gpufft_strip strip)
{
    /* The last strip overlaps the one before it, whose values it finds again. */
    for (size_t first = 0; first < p->floats; first += count) {
        strip.first = min_size(first, p->floats - count);
        if (p->pass == GPUFFT_SLIDE_TOTALS)
            gpufft_slide_totals(p, b, gpufft_counting(strip, count));
        else
            gpufft_slide_line(p, b, gpufft_counting(strip, count));
    }
}

/* The body, on strips of a constant width, whose sums stay in registers. */
VECTORIZED static void slide_short_vectors(const gpufft_launch *launch)
{
    const gpufft_slide_params p = launch->params.gpufft_slide;
    const gpufft_slide_buffers b = launch->buffers.gpufft_slide;
    for (gpufft_strip strip = {.step = 1}; strip.line < launch->grid.lines; strip.line++)
        if (p.floats >= 8)
            slide_columns(8, &p, &b, strip);
        else if (p.floats >= 4)
            slide_columns(4, &p, &b, strip);
        else
            slide_columns(3, &p, &b, strip);
}

VECTORIZED static bool slide_scalars(const gpufft_launch *launch)
{
    const gpufft_slide_params p = launch->params.gpufft_slide;
    const gpufft_slide_buffers b = launch->buffers.gpufft_slide;
    if (p.floats > 2 && p.floats < 2 * LANES && p.pass <= GPUFFT_SLIDE_SUMS) {
        slide_short_vectors(launch);
        return true;
    }
    const bool totals = p.pass == GPUFFT_SLIDE_TOTALS && p.level == 1;
    if (p.floats > 2 || !(totals || p.pass == GPUFFT_SLIDE_SUMS))
        return false;
    if (totals) {
        WITH(real, p.floats == 1, find_totals(real ? 1 : 2, &p, &b));
        return true;
    }
    const size_t tile = TILE_FRAMES - (p.length < TILE_FRAMES ? TILE_FRAMES % p.length : 0);
    for (size_t first = 0; first < p.count; first += tile)
        WITH(real, p.floats == 1,
             slide_tile(real ? 1 : 2, &p, &b, first, min_size(tile, p.count - first)));
    append(&p, &b);
    return true;
}

bool gpufft_cpu_scalars(const gpufft_launch *launch)
{
    return launch->kernel == gpufft_sum_id     ? sum_scalars(launch)
           : launch->kernel == gpufft_join_id  ? join_scalars(launch)
           : launch->kernel == gpufft_slide_id ? slide_scalars(launch)
                                               : smooth_scalars(launch);
}
