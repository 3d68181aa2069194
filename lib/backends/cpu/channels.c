/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The down-converter's kernels. */

#include "backends/cpu/cpu.h"

/** sum += response * bins, or * the conjugates of the bins that run down from there. */
INLINE void add_products(bool image, float *restrict sum, const float *restrict response,
                         const float *restrict bins, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float *bin = image ? bins - 2 * i : bins + 2 * i;
        const float re = bin[0], im = image ? -bin[1] : bin[1];
        sum[2 * i] += re * response[2 * i] - im * response[2 * i + 1];
        sum[2 * i + 1] += re * response[2 * i + 1] + im * response[2 * i];
    }
}

/* In runs over which the response, the spectrum and the output all go on unbroken. */
VECTORIZED static void slice_line(const gpufft_slice *a, size_t frame, size_t channel)
{
    const size_t width = a->aliases * a->bins, half = a->size / 2;
    const float *spectrum = a->spectra + 2 * frame * (a->real ? half + 1 : a->size);
    const float *response = a->responses + 2 * channel * width;
    float *output = a->output + 2 * (frame * a->channels + channel) * a->bins;
    memset(output, 0, 2 * a->bins * sizeof *output);
    for (size_t tap = 0, count = 0; tap < width; tap += count) {
        const bool above = tap < width / 2;
        const size_t bin = (a->tuners[channel].bin + tap + (above ? 0 : a->size - width)) % a->size;
        const size_t folded = bin % a->bins;
        const bool image = a->real && bin > half;
        count = min_size(min_size((above ? width / 2 : width) - tap, a->bins - folded),
                         (a->real && !image ? half + 1 : a->size) - bin);
        if (image)
            add_products(true, output + 2 * folded, response + 2 * tap,
                         spectrum + 2 * (a->size - bin), count);
        else
            add_products(false, output + 2 * folded, response + 2 * tap, spectrum + 2 * bin, count);
    }
}

gpufft_status gpufft_cpu_slice(gpufft_queue queue, const gpufft_slice *a)
{
    for (size_t frame = 0; frame < a->frames; frame++)
        for (size_t channel = 0; channel < a->channels; channel++)
            slice_line(a, frame, channel);
    return GPUFFT_OK;
}

/* A sine for each value would cost more than all the rest, so a run turns on from its first. */
enum { RUN_STEPS = 256 };

static void derotate_run(const gpufft_derotate *a, size_t channel, size_t first, size_t count)
{
    const double turns = gpufft_tuner_turns(a, channel, first);
    const double stride = -2 * M_PI * (gpufft_tuner_turns(a, channel, first + 1) - turns);
    const double stride_re = cos(stride), stride_im = sin(stride);
    double re = cos(2 * M_PI * turns), im = -sin(2 * M_PI * turns);
    const float *from = a->input + 2 * ((first / a->hop * a->channels + channel) * a->bins +
                                        a->skip + first % a->hop);
    float *to = a->reach.output + 2 * (first * a->channels + channel);
    for (size_t i = 0; i < count; i++, from += 2, to += 2 * a->channels) {
        to[0] = from[0] * (float)re - from[1] * (float)im;
        to[1] = from[0] * (float)im + from[1] * (float)re;
        const double next_re = re * stride_re - im * stride_im;
        im = re * stride_im + im * stride_re;
        re = next_re;
    }
}

gpufft_status gpufft_cpu_derotate(gpufft_queue queue, const gpufft_derotate *a)
{
    for (size_t step = 0, count = 0; step < a->reach.output_count; step += count) {
        count = min_size(min_size(RUN_STEPS, a->hop - step % a->hop), a->reach.output_count - step);
        for (size_t channel = 0; channel < a->channels; channel++)
            derotate_run(a, channel, step, count);
    }
    gpufft_cpu_spoil(&a->reach);
    return GPUFFT_OK;
}
