/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that reduce spectra to rows. */

#include "backends/cpu/cpu.h"

/* Each is inlined with a constant `trace`, to give one tight loop a case. */

INLINE void reduce_trace(gpufft_trace trace, const gpufft_reduce *a, size_t segment,
                         const float *restrict spectrum)
{
    if (!a->partial[trace])
        return;
    float *restrict partial = a->partial[trace] + segment * a->bins;
    const float *restrict threshold = a->threshold;
    for (size_t bin = 0; bin < a->bins; bin++) {
        const float power = spectrum ? power_of(spectrum + 2 * bin) : 0.0F;
        const float value =
            trace == GPUFFT_TRACE_OCCUPANCY ? (power > threshold[bin] ? 1.0F : 0.0F) : power;
        partial[bin] =
            spectrum ? GPUFFT_JOIN(trace, partial[bin], value) : gpufft_trace_start(trace);
    }
}

/* The commonest pair of traces shares one pass over the spectrum. */
INLINE void reduce_mean_and_max(const gpufft_reduce *a, size_t segment,
                                const float *restrict spectrum)
{
    float *restrict sum = a->partial[GPUFFT_TRACE_MEAN] + segment * a->bins;
    float *restrict max = a->partial[GPUFFT_TRACE_MAX] + segment * a->bins;
    for (size_t bin = 0; bin < a->bins; bin++) {
        const float power = power_of(spectrum + 2 * bin);
        sum[bin] += power;
        max[bin] = GPUFFT_JOIN(GPUFFT_TRACE_MAX, max[bin], power);
    }
}

/** Joins a spectrum to a segment. NULL starts the segment. */
INLINE void reduce_traces(const gpufft_reduce *a, size_t segment, const float *spectrum)
{
    if (spectrum && a->partial[GPUFFT_TRACE_MEAN] && a->partial[GPUFFT_TRACE_MAX]) {
        reduce_mean_and_max(a, segment, spectrum);
    } else {
        reduce_trace(GPUFFT_TRACE_MEAN, a, segment, spectrum);
        reduce_trace(GPUFFT_TRACE_MAX, a, segment, spectrum);
    }
    reduce_trace(GPUFFT_TRACE_MIN, a, segment, spectrum);
    reduce_trace(GPUFFT_TRACE_OCCUPANCY, a, segment, spectrum);
}

static const float *transform_frame(const gpufft_welch *a, size_t frame)
{
    const gpufft_queue queue = {0, NULL};
    gpufft_gather gather = a->gather;
    gather.samples =
        (const char *)gather.samples + frame * gather.hop * gpufft_format_bytes(gather.format);
    gather.frames = 1;
    gpufft_cpu_gather(queue, &gather);
    gpufft_cpu_execute(a->plan, gather.output, (float *)a->reduce.spectra, a->work, true);
    return a->reduce.spectra;
}

/** With `welch`, each spectrum is made as it is needed. */
VECTORIZED static void reduce(const gpufft_reduce *a, const gpufft_welch *welch)
{
    for (size_t segment = 0; segment < a->pieces.pieces * a->pieces.segments; segment++) {
        size_t begin = 0, end = 0;
        gpufft_segment_frames(&a->pieces, segment, &begin, &end);
        reduce_traces(a, segment, NULL);
        a->good[segment] = 0;
        for (size_t frame = begin; frame < end; frame++) {
            const float *spectrum =
                welch ? transform_frame(welch, frame) : a->spectra + 2 * frame * a->bins;
            if (!is_finite(power_of(spectrum)))
                continue;
            reduce_traces(a, segment, spectrum);
            a->good[segment]++;
        }
    }
}

gpufft_status gpufft_cpu_reduce(gpufft_queue queue, const gpufft_reduce *a)
{
    reduce(a, NULL);
    return GPUFFT_OK;
}

gpufft_status gpufft_cpu_welch(gpufft_queue queue, const gpufft_welch *a)
{
    REFUSE(gpufft_set_error,
           gpufft_welch_refusal(a, GPUFFT_CPU_SMALLEST_WELCH, GPUFFT_CPU_LARGEST_WELCH));
    reduce(&a->reduce, a);
    return GPUFFT_OK;
}

/* Every piece is gathered in `after`; only the last one is left there. */
INLINE void merge_trace(gpufft_trace trace, const gpufft_merge *a, size_t piece, uint64_t good)
{
    const size_t bins = a->reduced.bins, segments = a->reduced.pieces.segments;
    double *restrict joined = a->after.trace[trace];
    if (!joined)
        return;
    if (piece == 0 && a->resume)
        memcpy(joined, a->before.trace[trace], bins * sizeof *joined);
    else
        for (size_t bin = 0; bin < bins; bin++)
            joined[bin] = gpufft_trace_start(trace);
    for (size_t segment = piece * segments; segment < (piece + 1) * segments; segment++) {
        const float *restrict partial = a->reduced.partial[trace] + segment * bins;
        for (size_t bin = 0; bin < bins; bin++)
            joined[bin] = GPUFFT_JOIN(trace, joined[bin], (double)partial[bin]);
    }
    if (piece >= a->rows)
        return;
    float *restrict row = a->output[trace] + piece * bins;
    const double *restrict scale = a->scale;
    const double share = gpufft_frame_share(good);
    for (size_t bin = 0; bin < bins; bin++)
        row[bin] = gpufft_trace_level(trace, joined[bin], scale[bin], share);
    if (a->db && trace != GPUFFT_TRACE_OCCUPANCY)
        for (size_t bin = 0; bin < bins; bin++)
            row[bin] = decibels(row[bin]);
}

VECTORIZED static void merge(const gpufft_merge *a)
{
    for (size_t piece = 0; piece < a->reduced.pieces.pieces; piece++) {
        const uint64_t good = gpufft_merge_good(a, piece);
        if (piece >= a->rows)
            *a->after.good = good;
        else if (a->good)
            a->good[piece] = good;
        merge_trace(GPUFFT_TRACE_MEAN, a, piece, good);
        merge_trace(GPUFFT_TRACE_MAX, a, piece, good);
        merge_trace(GPUFFT_TRACE_MIN, a, piece, good);
        merge_trace(GPUFFT_TRACE_OCCUPANCY, a, piece, good);
    }
}

gpufft_status gpufft_cpu_merge(gpufft_queue queue, const gpufft_merge *a)
{
    merge(a);
    return GPUFFT_OK;
}

gpufft_status gpufft_cpu_condense(gpufft_queue queue, const gpufft_condense *a)
{
    for (size_t row = 0; row < a->rows; row++)
        for (size_t group = 0; group < a->groups; group++)
            a->output[row * a->groups + group] = gpufft_condense_group(a, row, group, 0, 1);
    return GPUFFT_OK;
}

enum { TILE_BINS = 256 };

VECTORIZED static void count_tile(const gpufft_histogram *a, size_t first_bin, size_t count)
{
    uint32_t group[TILE_BINS], cell[TILE_BINS];
    float scale[TILE_BINS];
    for (size_t i = 0; i < count; i++) {
        group[i] = (uint32_t)((first_bin + i) * a->groups / a->bins);
        scale[i] = (float)a->scale[first_bin + i];
    }
    for (size_t frame = 0; frame < a->frames; frame++) {
        const float *spectrum = a->spectra + 2 * frame * a->bins;
        if (!is_finite(power_of(spectrum)))
            continue;
        for (size_t i = 0; i < count; i++) {
            const float level = decibels(power_of(spectrum + 2 * (first_bin + i)) * scale[i]);
            cell[i] = gpufft_histogram_step(a, level) * (uint32_t)a->groups + group[i];
        }
        for (size_t i = 0; i < count; i++)
            a->counts[cell[i]]++;
    }
}

gpufft_status gpufft_cpu_histogram(gpufft_queue queue, const gpufft_histogram *a)
{
    for (size_t bin = 0; bin < a->bins; bin += TILE_BINS)
        count_tile(a, bin, a->bins - bin < TILE_BINS ? a->bins - bin : TILE_BINS);
    return GPUFFT_OK;
}
