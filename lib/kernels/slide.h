/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SLIDE_H
#define GPUFFT_KERNELS_SLIDE_H

/*
 * Sums of a window that slides over frames. Nothing is ever taken from a sum, so none drifts, and a
 * value reaches only the windows that hold it.
 *
 * The stream is the frames that are held in a circular history, and then the input's. The windows
 * of a run of outputs have a middle in common, to which each adds what lies before and after. A
 * long middle is put together from totals: each of level 1 is the sum of a run of frames, each of
 * level 2 that of a run of those, and so on. Every level is circular too.
 */

#include "kernels/wide.h"

#define GPUFFT_SLIDE_BITS 5
#define GPUFFT_SLIDE_RUN (1 << GPUFFT_SLIDE_BITS)
#define GPUFFT_SLIDE_CPU_RUN 1024 /* Of outputs, in the CPU's form for one or two floats. */

typedef enum {
    GPUFFT_SLIDE_TOTALS, /* Finds those of `level` that the input completes. */
    GPUFFT_SLIDE_SUMS,   /* Output i is `scale` times the sum of the window from `lead` + i. */
    /* Passes frames through `stages` such sums in a row, and takes that from the middle frame. */
    GPUFFT_SLIDE_CASCADE,
    GPUFFT_SLIDE_SUBTRACT, /* Takes each output from the frame of its number, in place. */
    GPUFFT_SLIDE_TURN      /* Multiplies complex outputs by `scale` + j `turn`, in place. */
} gpufft_slide_pass;

/* Sums and a cascade also append to the history the input's frames from frame `count` on. */
typedef struct {
    uint32_t pass, floats;
    uint32_t capacity, head, held; /* Of the history, in frames. */
    uint32_t frames, count;        /* Of the input and of the output. */
    uint32_t lead, length, stages;
    /* The totals repeat after `period` frames, in which frame 0 lies at `phase`. */
    uint32_t levels, level, period, phase;
    float scale, turn;
} gpufft_slide_params;

typedef struct {
    GLOBAL const float *input;
    GLOBAL float *output, *history;
    GLOBAL float *totals; /* [level][total][float] */
} gpufft_slide_buffers;

#define GPUFFT_SLIDE_SPAN(p) ((p)->stages * ((p)->length - 1) + 1)
#define GPUFFT_SLIDE_APPENDED(p)                                                                   \
    ((p)->count > (p)->held ? (p)->held + (p)->frames - (p)->count : (p)->frames)
/** How many totals of its level end within the stream's first `frames`. */
#define GPUFFT_SLIDE_ENDED(p, frames) (((p)->phase + (frames)) >> GPUFFT_SLIDE_BITS * (p)->level)
/** The outputs of a line. */
#define GPUFFT_SLIDE_LINE(p)                                                                       \
    ((p)->pass == GPUFFT_SLIDE_CASCADE ? 1                                                         \
     : (p)->length < GPUFFT_SLIDE_RUN  ? (p)->length                                               \
                                       : GPUFFT_SLIDE_RUN)

HOST gpufft_grid gpufft_slide_grid(const gpufft_slide_params *p, const gpufft_slide_buffers *b)
{
    const bool cascade = p->pass == GPUFFT_SLIDE_CASCADE;
    if (p->pass > GPUFFT_SLIDE_TURN || (cascade && p->stages != 2 && p->stages != 4))
        return gpufft_refusal("the slide kernel does not know this pass");
    if (p->pass == GPUFFT_SLIDE_TOTALS)
        return gpufft_grid_of(
            GPUFFT_SLIDE_ENDED(p, p->held + p->frames) - GPUFFT_SLIDE_ENDED(p, p->held), p->floats);
    if (p->pass >= GPUFFT_SLIDE_SUBTRACT)
        return gpufft_grid_of(1, p->count * p->floats / (p->pass == GPUFFT_SLIDE_TURN ? 2 : 1));
    const uint32_t line = GPUFFT_SLIDE_LINE(p);
    return gpufft_grid_of_sums((p->count + line - 1) / line +
                                   (GPUFFT_SLIDE_APPENDED(p) + line - 1) / line,
                               p->floats, cascade ? GPUFFT_SLIDE_SPAN(p) : 1);
}

/** `index` is less than twice `size`. */
DEVICE gpufft_index gpufft_wrapped(gpufft_index index, gpufft_index size)
{
    return index < size ? index : index - size;
}

DEVICE GLOBAL const float *gpufft_slide_frame(const gpufft_slide_params *p,
                                              const gpufft_slide_buffers *b, gpufft_index frame)
{
    return frame < p->held ? b->history + gpufft_wrapped(p->head + frame, p->capacity) * p->floats
                           : b->input + (frame - p->held) * p->floats;
}

DEVICE GLOBAL float *gpufft_slide_total(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                                        uint32_t level, gpufft_index index)
{
    /* The levels below it have this many in all. */
    const gpufft_index size = p->period >> GPUFFT_SLIDE_BITS * level,
                       below = (p->period - size) / (GPUFFT_SLIDE_RUN - 1) - size;
    return b->totals + (below + gpufft_wrapped(index, size)) * p->floats;
}

/** Adds some totals of a level. Those of level 0 are frames, counted from the period's start. */
DEVICE void gpufft_slide_add(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                             uint32_t level, gpufft_index begin, gpufft_index end, float *sum,
                             gpufft_strip strip)
{
    OVERLAP_LOADS
    for (gpufft_index index = begin; index < end; index++) {
        GLOBAL const float *from = level ? gpufft_slide_total(p, b, level, index)
                                         : gpufft_slide_frame(p, b, index - p->phase);
        EACH (i, strip)
            sum[own] += from[i];
    }
}

/** Gives the sum of the frames from `begin` to `end`. */
DEVICE void gpufft_slide_range(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                               gpufft_index begin, gpufft_index end, float *sum, gpufft_strip strip)
{
    EACH (i, strip)
        sum[own] = 0.0F;
    begin += p->phase;
    end += p->phase;
    for (uint32_t level = 0; begin < end; level++) {
        const gpufft_index first = (begin + GPUFFT_SLIDE_RUN - 1) / GPUFFT_SLIDE_RUN,
                           last = end / GPUFFT_SLIDE_RUN;
        const bool top = level == p->levels || first >= last;
        gpufft_slide_add(p, b, level, begin, top ? end : first * GPUFFT_SLIDE_RUN, sum, strip);
        if (top)
            break;
        gpufft_slide_add(p, b, level, last * GPUFFT_SLIDE_RUN, end, sum, strip);
        begin = first;
        end = last;
    }
}

DEVICE void gpufft_slide_totals(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                                gpufft_strip strip)
{
    const gpufft_index index = GPUFFT_SLIDE_ENDED(p, p->held) + strip.line;
    float sum[GPUFFT_STRIP];
    EACH (i, strip)
        sum[own] = 0.0F;
    gpufft_slide_add(p, b, p->level - 1, index * GPUFFT_SLIDE_RUN, (index + 1) * GPUFFT_SLIDE_RUN,
                     sum, strip);
    GLOBAL float *total = gpufft_slide_total(p, b, p->level, index);
    EACH (i, strip)
        total[i] = sum[own];
}

/** `steps` is at least `count`. With a constant for it, `heads` are a GPU's registers. */
DEVICE void gpufft_slide_sums_as(gpufft_index steps, const gpufft_slide_params *p,
                                 const gpufft_slide_buffers *b, gpufft_index first,
                                 gpufft_index count, gpufft_strip strip)
{
    const gpufft_index start = p->lead + first, last = start + p->length - 1;
    float middle[GPUFFT_STRIP], edge[GPUFFT_STRIP];
    /* Rows a power of two apart would share one set of a CPU's cache. */
    float heads[GPUFFT_SLIDE_RUN][GPUFFT_STRIP + GPUFFT_STRIP / 64];
    gpufft_slide_range(p, b, start + count - 1, last, middle, strip);
    EACH (i, strip)
        edge[own] = 0.0F;
    UNROLL
    for (gpufft_index back = 0; back < steps; back++) {
        const gpufft_index k = steps - 1 - back;
        GLOBAL const float *from = gpufft_slide_frame(p, b, start + gpufft_least(k, count - 1));
        EACH (i, strip) {
            const float more = from[i];
            edge[own] += k + 1 < count ? more : 0.0F;
            heads[k][own] = edge[own] + middle[own];
        }
    }
    EACH (i, strip)
        edge[own] = 0.0F;
    UNROLL
    for (gpufft_index k = 0; k < steps; k++) {
        GLOBAL const float *from = gpufft_slide_frame(p, b, last + gpufft_least(k, count - 1));
        EACH (i, strip) {
            edge[own] += from[i];
            if (k < count)
                b->output[(first + k) * p->floats + i] = p->scale * (heads[k][own] + edge[own]);
        }
    }
}

/* A frame's weight is the number of its ways through the stages, which running sums count. */
DEVICE float gpufft_slide_cascade(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                                  gpufft_index first, gpufft_index column)
{
    const uint32_t span = GPUFFT_SLIDE_SPAN(p);
    int64_t binomial = 1, ways[4] = {0, 0, 0, 0};
    gpufft_wide sum = GPUFFT_WIDE_ZERO;
    for (uint32_t stage = 0, k = 0; stage < p->stages; stage++) {
        ways[0] += binomial;
        binomial = -binomial * (p->stages - stage) / (stage + 1);
        for (; k < (stage + 1) * p->length && k < span; k++) {
            ways[1] += ways[0];
            ways[2] += ways[1];
            ways[3] += ways[2];
            sum =
                gpufft_wide_plus_product(sum, gpufft_wide_of(p->stages == 2 ? ways[1] : ways[3]),
                                         gpufft_widen(gpufft_slide_frame(p, b, first + k)[column]));
        }
    }
    for (uint32_t stage = 0; stage < p->stages; stage++)
        sum = gpufft_wide_times(sum, gpufft_widen(p->scale));
    return gpufft_slide_frame(p, b, first + span / 2)[column] - gpufft_narrow(sum);
}

/** Appends one of the frames that the history gains. */
DEVICE void gpufft_slide_append(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                                gpufft_index frame, gpufft_strip strip)
{
    const gpufft_index from = p->frames - GPUFFT_SLIDE_APPENDED(p) + frame,
                       to = gpufft_wrapped(p->head + p->held + frame, p->capacity);
    EACH (i, strip)
        b->history[to * p->floats + i] = b->input[from * p->floats + i];
}

DEVICE void gpufft_slide_subtract(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                                  gpufft_strip strip)
{
    EACH_PART (part, strip) {
        const bool held = gpufft_before(&part, p->held * p->floats);
        GLOBAL const float *from = held ? b->history : b->input;
        const gpufft_index shift =
            held ? gpufft_rotation(&part, p->head * p->floats, p->capacity * p->floats)
                 : -(gpufft_index)(p->held * p->floats);
        EACH (i, part)
            b->output[i] = from[i + shift] - b->output[i];
    }
}

DEVICE void gpufft_slide_line(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                              gpufft_strip strip)
{
    const uint32_t line = GPUFFT_SLIDE_LINE(p), first = strip.line * line;
    if (first >= p->count) {
        const uint32_t begin = (first - p->count) / line * line,
                       end = gpufft_least(begin + line, GPUFFT_SLIDE_APPENDED(p));
        OVERLAP_LOADS
        for (gpufft_index frame = begin; frame < end; frame++)
            gpufft_slide_append(p, b, frame, strip);
    } else if (p->pass == GPUFFT_SLIDE_SUMS) {
        const gpufft_index count = gpufft_least(line, p->count - first);
#ifdef GPUFFT_GPU_FORM
        WITH(few, line <= 6,
             gpufft_slide_sums_as(few ? 6 : GPUFFT_SLIDE_RUN, p, b, first, count, strip));
#else
        gpufft_slide_sums_as(count, p, b, first, count, strip);
#endif
    } else {
        EACH (i, strip)
            b->output[first * p->floats + i] = gpufft_slide_cascade(p, b, first, i);
    }
}

DEVICE void gpufft_slide_at(const gpufft_slide_params *p, const gpufft_slide_buffers *b,
                            gpufft_strip strip)
{
    if (p->pass == GPUFFT_SLIDE_TOTALS)
        gpufft_slide_totals(p, b, strip);
    else if (p->pass == GPUFFT_SLIDE_SUBTRACT)
        gpufft_slide_subtract(p, b, strip);
    else if (p->pass != GPUFFT_SLIDE_TURN)
        gpufft_slide_line(p, b, strip);
    else
        EACH (i, strip) {
            const float re = b->output[2 * i], im = b->output[2 * i + 1];
            b->output[2 * i] = re * p->scale - im * p->turn;
            b->output[2 * i + 1] = re * p->turn + im * p->scale;
        }
}

#endif
