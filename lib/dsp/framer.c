/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/framer.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "dsp/encoding.h"

#include <math.h>
#include <stdlib.h>

enum { COMPLEX_BYTES = 2 * sizeof(float), UNPACKED_SCRATCH = 3 };

gpufft_status gpufft_framer_overlap(gpufft_framer *framer, size_t fft_size, gpufft_format format,
                                    double overlap, size_t taps_per_bin)
{
    REQUIRE(fft_size >= 1 && fft_size <= GPUFFT_MAX_FFT_SIZE,
            "fft_size must be from 1 to %zu, not %zu", GPUFFT_MAX_FFT_SIZE, fft_size);
    REQUIRE(gpufft_format_bytes(format) > 0, "format must be a gpufft_format, not %d", (int)format);
    REQUIRE(overlap >= 0.0 && overlap < 1.0, "overlap must be at least 0 and below 1, not %g",
            overlap);
    REQUIRE(taps_per_bin <= GPUFFT_MAX_FFT_SIZE / fft_size,
            "taps_per_bin times fft_size must be at most %zu", GPUFFT_MAX_FFT_SIZE);
    framer->format = format;
    framer->size = fft_size;
    framer->folds = max_size(taps_per_bin, 1);
    framer->hop = max_size(1, fft_size - (size_t)floor(overlap * (double)fft_size));
    return GPUFFT_OK;
}

static bool shifts_output(const gpufft_framer *framer)
{
    return framer->shift && !framer->inverse && !framer->real;
}

void gpufft_framer_shape(gpufft_framer *framer)
{
    framer->bins = framer->real ? framer->size / 2 + 1 : framer->size;
    /* At an even size the window carries the shift, which saves a pass over the output. */
    framer->rotate =
        shifts_output(framer) && framer->size % 2 ? (framer->size + 1) / 2 % framer->size : 0;
}

void gpufft_framer_chunk(gpufft_framer *framer, const gpufft_device *device, size_t output_bytes)
{
    const size_t sample_bytes =
        max_size(gpufft_framer_sample_bytes(framer), gpufft_format_bytes(framer->format));
    const size_t overlap = gpufft_framer_span(framer) - framer->hop;
    /* Both sides of a real frame are twice its size, which would halve a chunk's upload. */
    const size_t stretch = framer->format == GPUFFT_FORMAT_F32 && !framer->real ? 2 : 1;
    framer->chunk_frames = gpufft_chunk_frames(
        device, framer->hop * sample_bytes, overlap * sample_bytes, output_bytes,
        framer->bins * (framer->one_at_a_time ? 1 : COMPLEX_BYTES), output_bytes ? stretch : 4);
}

/* In place halves what a chunk takes of a GPU's cache, but FFTW is faster out of place. */
size_t gpufft_framer_scratch(const gpufft_framer *framer)
{
    return framer->real || !framer->device->capabilities.best_in_place ? 1 : 0;
}

gpufft_status gpufft_framer_open(gpufft_framer *framer, gpufft_device *device,
                                 gpufft_slot_sizes sizes, size_t threads)
{
    TRY(gpufft_pipeline_check_threads(threads));
    framer->device = gpufft_device_hold(device);
    const size_t frames = framer->one_at_a_time ? 1 : framer->chunk_frames;
    const gpufft_descriptor descriptor = {.rank = 1,
                                          .shape = {framer->size},
                                          .kind = framer->real ? GPUFFT_KIND_R2C : GPUFFT_KIND_C2C,
                                          .inverse = framer->inverse,
                                          .frames = frames};
    TRY(gpufft_plans_open(&framer->plans, device, &descriptor));

    const size_t sample_bytes = gpufft_framer_sample_bytes(framer);
    const size_t span = gpufft_framer_span(framer);
    sizes.work_bytes = framer->plans.work_bytes;
    sizes.scratch_bytes[0] = frames * framer->plans.input_bytes;
    if (gpufft_framer_scratch(framer) == 1 || framer->rotate)
        sizes.scratch_bytes[1] = frames * framer->plans.output_bytes;
    if (framer->packed.bits)
        sizes.scratch_bytes[UNPACKED_SCRATCH] =
            ((framer->chunk_frames - 1) * framer->hop + span) * gpufft_format_bytes(framer->format);
    const gpufft_pipeline_config config = {.hop_bytes = {framer->hop * sample_bytes},
                                           .overlap_bytes = (span - framer->hop) * sample_bytes,
                                           .chunk_frames = framer->chunk_frames,
                                           .keep_bytes = span * sample_bytes,
                                           .sizes = sizes,
                                           .threads = threads};
    TRY(gpufft_pipeline_create(&framer->pipeline, device, &config));
    return gpufft_device_alloc(device, &framer->window, span * sizeof(float));
}

void gpufft_framer_close(gpufft_framer *framer)
{
    gpufft_pipeline_destroy(framer->pipeline);
    gpufft_plans_close(&framer->plans);
    gpufft_device_free(framer->device, framer->window);
    gpufft_device_close(framer->device);
}

gpufft_status gpufft_framer_set_window(gpufft_framer *framer, float *taps)
{
    const size_t span = gpufft_framer_span(framer);
    if (shifts_output(framer) && framer->size % 2 == 0)
        for (size_t n = 1; n < span; n += 2)
            taps[n] = -taps[n];
    framer->windowed = framer->folds > 1 || framer->hop < span;
    for (size_t n = 0; n < span && !framer->windowed; n++)
        framer->windowed = taps[n] != 1.0F;
    const gpufft_status status =
        gpufft_pipeline_copy(framer->pipeline, framer->window, taps, span * sizeof *taps);
    free(taps);
    return status;
}

gpufft_job gpufft_framer_job(const gpufft_framer *framer, const void *samples, size_t sample_count,
                             size_t most_frames)
{
    const size_t sample_bytes = gpufft_framer_sample_bytes(framer);
    const size_t span = gpufft_framer_span(framer);
    const size_t kept = gpufft_pipeline_kept_bytes(framer->pipeline) / sample_bytes;
    size_t frames = kept + sample_count < span ? 0 : (kept + sample_count - span) / framer->hop + 1;
    if (frames > most_frames) {
        frames = most_frames;
        sample_count = frames ? (frames - 1) * framer->hop + span - kept : 0;
    }
    return (gpufft_job){.frames = frames,
                        .may_return_early = true,
                        .input = {samples},
                        .input_bytes = sample_count * sample_bytes,
                        .drop_bytes = frames * framer->hop * sample_bytes};
}

gpufft_status gpufft_framer_process(gpufft_framer *framer, const void *samples, size_t sample_count,
                                    gpufft_job outline, size_t capacity, gpufft_progress *done)
{
    TRY(gpufft_check_process(samples, sample_count, outline.output[0], capacity, done));
    gpufft_job job = gpufft_framer_job(framer, samples, sample_count, capacity);
    job.output[0] = outline.output[0];
    job.item_bytes[0] = outline.item_bytes[0];
    job.compute = outline.compute;
    job.context = outline.context;
    TRY(gpufft_pipeline_run(framer->pipeline, &job));
    *done = (gpufft_progress){job.input_bytes / gpufft_framer_sample_bytes(framer), job.frames};
    return GPUFFT_OK;
}

gpufft_status gpufft_framer_unpack(const gpufft_framer *framer, gpufft_chunk *chunk)
{
    if (!framer->packed.bits)
        return GPUFFT_OK;
    TRY(gpufft_encoding_unpack(&framer->packed, chunk, chunk->scratch[UNPACKED_SCRATCH],
                               (chunk->frames - 1) * framer->hop + gpufft_framer_span(framer)));
    chunk->input[0] = chunk->scratch[UNPACKED_SCRATCH];
    return GPUFFT_OK;
}

gpufft_gather_params gpufft_framer_gathering(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                             gpufft_phase phase, gpufft_gather_buffers *buffers)
{
    *buffers = (gpufft_gather_buffers){chunk->input[0], framer->windowed ? framer->window : NULL,
                                       chunk->scratch[0]};
    return (gpufft_gather_params){.frames = chunk->frames,
                                  .size = framer->size,
                                  .hop = framer->hop,
                                  .folds = framer->folds,
                                  .rotate = framer->shift && framer->inverse ? framer->size / 2
                                                                             : phase.rotate,
                                  .rotate_step = phase.rotate_step,
                                  .padding = framer->padding,
                                  .silent = phase.silent,
                                  .format = framer->format,
                                  .real_output = framer->real};
}

gpufft_status gpufft_framer_transform(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                      gpufft_phase phase, void **spectra)
{
    gpufft_gather_buffers buffers;
    const gpufft_gather_params gather = gpufft_framer_gathering(framer, chunk, phase, &buffers);
    const bool ready = framer->format == (framer->real ? GPUFFT_FORMAT_F32 : GPUFFT_FORMAT_CF32) &&
                       !buffers.window && gather.hop == gather.size && !gather.rotate &&
                       !gather.rotate_step;
    if (!ready)
        TRY(LAUNCH(chunk, gpufft_gather, gather, buffers));
    if (!*spectra)
        *spectra = chunk->scratch[gpufft_framer_scratch(framer)];
    return gpufft_plans_run(&framer->plans, chunk->queue, ready ? chunk->input[0] : buffers.output,
                            *spectra, chunk->frames, chunk->work);
}

gpufft_status gpufft_framer_arrange(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                    gpufft_arrange_buffers buffers, size_t map_count,
                                    gpufft_output kind)
{
    const gpufft_arrange_params params = {.frames = chunk->frames,
                                          .shape = {1, 1, framer->bins},
                                          .rotate = {0, 0, framer->rotate},
                                          .map_count = map_count,
                                          .kind = kind};
    return LAUNCH(chunk, gpufft_arrange, params, buffers);
}
