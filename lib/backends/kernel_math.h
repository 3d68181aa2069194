/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_KERNEL_MATH_H
#define GPUFFT_BACKENDS_KERNEL_MATH_H

/* The parts of the kernels that are the same on every device. */

#include "backends/kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define GPUFFT_SHARED static __forceinline__ __device__
#else
#define GPUFFT_SHARED static inline __attribute__((always_inline))
#endif

/** The power that reads GPUFFT_FLOOR_DB. */
#define GPUFFT_FLOOR_POWER 1e-30F

/** The `index`th real or imaginary part in a stream. */
GPUFFT_SHARED float gpufft_unpack(gpufft_format format, const void *samples, size_t index)
{
    switch (format) {
    case GPUFFT_FORMAT_CS16:
    case GPUFFT_FORMAT_S16:
        return (float)((const int16_t *)samples)[index] * (1.0F / 32768);
    case GPUFFT_FORMAT_CS8:
        return (float)((const int8_t *)samples)[index] * (1.0F / 128);
    case GPUFFT_FORMAT_CU8:
        return ((float)((const uint8_t *)samples)[index] - 127.5F) * (1.0F / 128);
    default:
        return ((const float *)samples)[index];
    }
}

/** Up to four bytes, at any address. */
GPUFFT_SHARED uint32_t gpufft_stored_word(const uint8_t *at, size_t bytes, bool big_endian)
{
    uint32_t word = 0;
    for (size_t i = 0; i < bytes; i++)
        word |= (uint32_t)at[i] << 8 * (big_endian ? bytes - 1 - i : i);
    return word;
}

/** One part of a stored sample. Double precision, which is slow, serves only where it must. */
GPUFFT_SHARED float gpufft_unpack_part(const uint8_t *at, gpufft_number number, size_t bytes,
                                       bool big_endian, double zero, double scale)
{
    if (bytes == sizeof(double)) {
        const uint64_t first = gpufft_stored_word(at, 4, big_endian),
                       second = gpufft_stored_word(at + 4, 4, big_endian);
        const uint64_t bits = big_endian ? first << 32 | second : second << 32 | first;
        double wide = 0;
        memcpy(&wide, &bits, sizeof wide);
        return (float)((wide - zero) * scale);
    }
    const uint32_t word = gpufft_stored_word(at, bytes, big_endian);
    float value = 0;
    if (number == GPUFFT_NUMBER_FLOAT) {
        memcpy(&value, &word, sizeof value);
    } else if (number == GPUFFT_NUMBER_SIGNED) {
        const uint32_t sign = 0x80000000U >> (32 - 8 * bytes) % 32;
        value = (float)(int32_t)((word ^ sign) - sign);
    } else if (bytes < 4) {
        value = (float)(int32_t)word;
    } else {
        return (float)(((double)word - zero) * scale);
    }
    return (value - (float)zero) * (float)scale;
}

/** How many of a frame's first samples are left out. */
GPUFFT_SHARED size_t gpufft_gather_skip(const gpufft_gather *a, size_t frame)
{
    const size_t start = frame * a->hop;
    return a->silent > start + a->padding ? a->silent - start : a->padding;
}

/** The input's line along the last axis that becomes the output's `line`. */
GPUFFT_SHARED size_t gpufft_arrange_line(const gpufft_arrange *a, uint32_t line)
{
    const uint32_t planes = (uint32_t)a->shape[0], lines = (uint32_t)a->shape[1];
    if (planes * lines == 1)
        return line;
    const uint32_t plane = line / lines;
    const uint32_t source_plane =
        plane - plane % planes + (plane % planes + (uint32_t)a->rotate[0]) % planes;
    return source_plane * lines + (line % lines + (uint32_t)a->rotate[1]) % lines;
}

GPUFFT_SHARED bool gpufft_sample_is_finite(const gpufft_reach *a, size_t sample)
{
    return fabsf(a->samples[sample * a->sample_floats]) <= FLT_MAX &&
           fabsf(a->samples[(sample + 1) * a->sample_floats - 1]) <= FLT_MAX;
}

/** If a sample is not finite, spoils the outputs that it reaches before the next such sample. */
GPUFFT_SHARED void gpufft_spoil_outputs(const gpufft_reach *a, size_t sample)
{
    if (gpufft_sample_is_finite(a, sample))
        return;
    for (size_t at = sample; at < sample + a->taps && at < a->sample_count; at++) {
        if (at > sample && !gpufft_sample_is_finite(a, at))
            return;
        if (at < a->first || (at - a->first) % a->decimation != 0)
            continue;
        const size_t item = (at - a->first) / a->decimation;
        for (size_t i = 0; i < a->output_floats && item < a->output_count; i++)
            a->output[item * a->output_floats + i] = NAN;
    }
}

/** A channel's phase at a step, in turns from -1/2 to 1/2. */
GPUFFT_SHARED double gpufft_tuner_turns(const gpufft_derotate *a, size_t channel, size_t step)
{
    const gpufft_tuner *tuner = a->tuners + channel;
    const uint64_t sample = a->first_sample + step * a->reach.decimation;
    return (double)(int64_t)(tuner->phase + tuner->step * sample) * 0x1p-64;
}

/** The frames from *begin to *end of a segment, counted through all pieces. */
GPUFFT_SHARED void gpufft_segment_frames(const gpufft_pieces *p, size_t segment, size_t *begin,
                                         size_t *end)
{
    const size_t piece = (uint32_t)segment / (uint32_t)p->segments;
    const size_t piece_end = p->lead + piece * p->average;
    const size_t limit = piece_end < p->frames ? piece_end : p->frames;
    *begin =
        (piece ? piece_end - p->average : 0) + (segment - piece * p->segments) * p->segment_frames;
    *end = *begin + p->segment_frames < limit ? *begin + p->segment_frames : limit;
}

/** A trace over no frames. */
GPUFFT_SHARED float gpufft_trace_start(gpufft_trace trace)
{
    return trace == GPUFFT_TRACE_MIN ? FLT_MAX : 0.0F;
}

/** A trace over two sets of frames, in either precision. */
#define GPUFFT_JOIN(trace, a, b)                                                                   \
    ((trace) == GPUFFT_TRACE_MAX   ? ((b) > (a) ? (b) : (a))                                       \
     : (trace) == GPUFFT_TRACE_MIN ? ((b) < (a) ? (b) : (a))                                       \
                                   : (a) + (b))

GPUFFT_SHARED uint64_t gpufft_merge_good(const gpufft_merge *a, size_t piece)
{
    const size_t segments = a->reduced.pieces.segments;
    uint64_t good = piece == 0 && a->resume ? *a->before.good : 0;
    for (size_t segment = piece * segments; segment < (piece + 1) * segments; segment++)
        good += a->reduced.good[segment];
    return good;
}

GPUFFT_SHARED double gpufft_frame_share(uint64_t frames)
{
    return frames ? 1.0 / (double)frames : 0.0;
}

/** A finished row's value, before any conversion to dB. It is finite even after an overflow. */
GPUFFT_SHARED float gpufft_trace_level(gpufft_trace trace, double joined, double scale,
                                       double share)
{
    const bool summed = trace == GPUFFT_TRACE_MEAN || trace == GPUFFT_TRACE_OCCUPANCY;
    const double level =
        joined * (summed ? share : 1.0) * (trace == GPUFFT_TRACE_OCCUPANCY ? 1.0 : scale);
    return (float)(level < FLT_MAX ? level : FLT_MAX);
}

/** Bin b belongs to group b * groups / bins. This is a group's first bin. */
GPUFFT_SHARED size_t gpufft_group_start(size_t group, size_t groups, size_t bins)
{
    return (group * bins + groups - 1) / groups;
}

/** The extreme of every `stride`th bin of a group, from its `offset`th on, and of its first. */
GPUFFT_SHARED float gpufft_condense_group(const gpufft_condense *a, size_t row, size_t group,
                                          size_t offset, size_t stride)
{
    const float *levels = a->input + row * a->bins;
    const size_t begin = gpufft_group_start(group, a->groups, a->bins);
    const size_t end = gpufft_group_start(group + 1, a->groups, a->bins);
    float extreme = levels[begin];
    for (size_t bin = begin + offset; bin < end; bin += stride)
        extreme =
            GPUFFT_JOIN(a->lowest ? GPUFFT_TRACE_MIN : GPUFFT_TRACE_MAX, extreme, levels[bin]);
    return extreme;
}

GPUFFT_SHARED double gpufft_smooth_step(double alpha, double state, float input)
{
    return alpha * input + (1.0 - alpha) * state;
}

GPUFFT_SHARED uint32_t gpufft_histogram_step(const gpufft_histogram *a, float level_db)
{
    const float step = (level_db - a->min_db) * a->levels_per_db,
                top = (float)(int32_t)(a->levels - 1);
    const float capped = step < top ? step : top;
    return (uint32_t)(int32_t)(capped > 0.0F ? capped : 0.0F);
}

#endif
