/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that the CPU does faster in a form of its own. */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <string.h>

DEVICE void welch_as(int last, const gpufft_sum_params *p, const gpufft_launch *launch,
                     uint32_t segment)
{
    const gpufft_welch_buffers *b = &launch->buffers.gpufft_welch;
    gpufft_gather_params one = launch->params.gpufft_welch.gather;
    one.frames = 1;
    gpufft_launch gather = LAUNCH_OF(gpufft_gather, one, b->gather);
    const size_t hop_bytes = one.hop * gpufft_format_bytes(one.format), bins = p->bins;
    /* A frame is spent once it is transformed, so traces that are not wanted go there. */
    float *joined[GPUFFT_MAX_TRACES] = {0};
    for (int trace = 0; trace <= last; trace++) {
        joined[trace] = gpufft_wants(p, trace) ? (float *)b->sum.partial +
                                                     gpufft_partial_line(p, trace, segment) * bins
                                               : b->gather.output;
        for (size_t bin = 0; bin < bins; bin++)
            joined[trace][bin] = gpufft_trace_start(trace);
    }
    size_t begin = 0, end = 0;
    gpufft_segment_frames(p, segment, &begin, &end);
    b->sum.good[segment] = 0;
    for (size_t frame = begin; frame < end; frame++) {
        gather.buffers.gpufft_gather.samples = (const char *)b->gather.samples + frame * hop_bytes;
        gpufft_cpu_run_body(&gather);
        gpufft_cpu_execute(b->plan, b->gather.output, (void *)b->sum.x, b->work, true);
        if (!gpufft_is_unspoiled(b->sum.x))
            continue;
        gpufft_add_spectrum(last, joined, b->sum.x, b->sum.threshold, true,
                            (gpufft_strip){.step = 1, .count = bins});
        b->sum.good[segment]++;
    }
}

/* One frame stays in the first cache, which makes the monitor up to 1.2 times as fast. */
VECTORIZED static void welch(const gpufft_launch *launch)
{
    for (uint32_t segment = 0; segment < launch->grid.lines; segment++) {
        WITH_LAST_TRACE(welch_as, &launch->params.gpufft_welch.sum, launch, segment);
    }
}

/* With no sine for each value but a run's first, a down-converter is up to 2.8 times as fast. */
enum { RUN_STEPS = 256 };

static void derotate_run(const gpufft_derotate_params *p, const gpufft_derotate_buffers *b,
                         size_t channel, size_t first, size_t count)
{
    const double radians = -2 * M_PI * 0x1p-64;
    const double start = radians * (double)gpufft_phase_at(p, b, channel, first);
    const double stride = radians * (double)(int64_t)(b->oscillators[channel].step * p->decimation);
    const double stride_re = cos(stride), stride_im = sin(stride);
    double re = cos(start), im = sin(start);
    const gpufft_complex *from = b->input + gpufft_step_index(p, channel, first);
    gpufft_complex *to = b->output + first * p->channels + channel;
    for (size_t i = 0; i < count; i++, to += p->channels) {
        *to = gpufft_times(from[i], gpufft_complex_of((float)re, (float)im));
        const double next_re = re * stride_re - im * stride_im;
        im = re * stride_im + im * stride_re;
        re = next_re;
    }
}

static void derotate(const gpufft_derotate_params *p, const gpufft_derotate_buffers *b)
{
    for (size_t step = 0, count = 0; step < p->steps; step += count) {
        count = min_size(min_size(RUN_STEPS, p->hop - step % p->hop), p->steps - step);
        for (size_t channel = 0; channel < p->channels; channel++)
            derotate_run(p, b, channel, step, count);
    }
}

enum { TILE = 512 }; /* Outputs that are summed together, in the first cache. */

/*
 * With a step of 2, the even and the odd values are parted first, so that each tap reads a run.
 * This makes the extractor 1.4 to 1.9 times as fast.
 */
VECTORIZED static void fir_tile(const gpufft_fir_params *p, const float *input,
                                float *restrict output, size_t count)
{
    float parted[2][2 * (TILE + GPUFFT_FIR_REACH)];
    const float *phases[2] = {input, NULL};
    if (p->step == 2) {
        const size_t pairs = count - 1 + p->reach;
        for (size_t n = 0; n < pairs; n++)
            for (size_t part = 0; part < 4; part++)
                parted[part / 2][2 * n + part % 2] = input[4 * n + part];
        memcpy(parted[0] + 2 * pairs, input + 4 * pairs, 2 * sizeof(float));
        phases[0] = parted[0];
        phases[1] = parted[1];
    }
    memset(output, 0, 2 * count * sizeof(float));
    for (size_t k = 0; k <= p->reach; k++) {
        const float tap = k ? p->taps[k] : p->taps[0] / 2;
        const size_t early = p->reach - k, late = p->reach + k;
        const float *before = phases[early % p->step] + early / p->step * 2;
        const float *after = phases[late % p->step] + late / p->step * 2;
        for (size_t i = 0; i < 2 * count && tap != 0.0F; i++)
            output[i] += tap * (before[i] + after[i]);
    }
}

static void fir(const gpufft_fir_params *p, const gpufft_fir_buffers *b)
{
    for (size_t first = 0; first < p->count; first += TILE)
        fir_tile(p, (const float *)(b->input + first * p->step), (float *)(b->output + first),
                 min_size(TILE, p->count - first));
}

typedef float four_floats __attribute__((vector_size(4 * sizeof(float))));
typedef double four_doubles __attribute__((vector_size(4 * sizeof(double))));

/* For complex floats with no slope. The compiler parts each pair, which costs a periodogram 8%. */
VECTORIZED static bool taper(const gpufft_taper_params *p, const gpufft_taper_buffers *b)
{
    if (p->real || p->double_precision || p->detrend == GPUFFT_DETREND_LINEAR || p->size % 2)
        return false;
    for (size_t frame = 0; frame < p->frames; frame++) {
        const float *from = (const float *)b->samples + 2 * gpufft_frame_start(p, frame);
        float *restrict to = (float *)b->output + 2 * frame * p->fft_size;
        const double *window = b->window;
        const gpufft_trend trend = gpufft_frame_trend(p, b, frame);
        const four_doubles level = {trend.level[0], trend.level[1], trend.level[0], trend.level[1]};
        for (size_t n = 0, size = p->size; n < size; n += 2, from += 4, to += 4) {
            const four_doubles taps = {window[n], window[n], window[n + 1], window[n + 1]};
            const four_doubles values = {from[0], from[1], from[2], from[3]};
            const four_floats pair = __builtin_convertvector((values - level) * taps, four_floats);
            memcpy(to, &pair, sizeof pair);
        }
        memset(to, 0, (p->fft_size - p->size) * sizeof(gpufft_complex));
    }
    return true;
}

bool gpufft_cpu_run_form(const gpufft_launch *launch)
{
    switch (launch->kernel) {
    case gpufft_welch_id:
        welch(launch);
        return true;
    case gpufft_sum_id:
    case gpufft_join_id:
    case gpufft_slide_id:
    case gpufft_smooth_id:
        return gpufft_cpu_scalars(launch);
    case gpufft_derotate_id:
        derotate(&launch->params.gpufft_derotate, &launch->buffers.gpufft_derotate);
        return true;
    case gpufft_fir_id:
        fir(&launch->params.gpufft_fir, &launch->buffers.gpufft_fir);
        return true;
    case gpufft_gather_id:
        return gpufft_cpu_fold(launch);
    case gpufft_resample_id:
        return gpufft_cpu_resample(launch);
    case gpufft_taper_id:
        return taper(&launch->params.gpufft_taper, &launch->buffers.gpufft_taper);
    case gpufft_map_id:
        return gpufft_cpu_map(launch);
    case gpufft_contest_id:
        return gpufft_cpu_contest(launch);
    case gpufft_mix_id:
        return gpufft_cpu_mix(launch);
    case gpufft_pool_id:
        return gpufft_cpu_pool(launch);
    default:
        return false;
    }
}
