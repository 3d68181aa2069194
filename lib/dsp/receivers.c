/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/receivers.h"

#include <gpufft/sizes.h>

#include <math.h>
#include <stdlib.h>

enum {
    COMPLEX_BYTES = 2 * sizeof(float),
    BINS_MULTIPLE = 16,
    SHORTEST_FRAME = 4096,
    /* A frame is this many times what it repeats of its neighbours, unless that makes it huge. */
    USUAL_RATIO = 6,
    LEAST_RATIO = 2
};

#define LARGE_POINTS ((size_t)1 << 23)
#define MOST_RESPONSE_POINTS ((size_t)1 << 28)
#define TUNING_BYTES ((size_t)16 << 20)

/** A power of two where there is room to choose, since long ones are the fastest by far. */
static size_t choose_bins(const gpufft_receivers *receivers, size_t repeated)
{
    const size_t widest = max_size(receivers->decimation, receivers->channels);
    /* A transform may pad its frame to four times the length, which must fit one buffer well. */
    const size_t large_points =
        min_size(LARGE_POINTS, receivers->device->capabilities.buffer_bytes / COMPLEX_BYTES / 8);
    const size_t usual = floor_power_of_two(
        3 * max_size(max_size(USUAL_RATIO * repeated, BINS_MULTIPLE), SHORTEST_FRAME / widest) / 2);
    if (usual <= large_points / widest)
        return usual;
    uint64_t good = 0;
    gpufft_optimal_size(
        divide_up(max_size(LEAST_RATIO * repeated, large_points / widest), BINS_MULTIPLE), &good);
    return good * BINS_MULTIPLE;
}

static size_t frame_size(const gpufft_receivers *receivers)
{
    return receivers->bins * receivers->decimation;
}

static size_t response_points(const gpufft_receivers *receivers)
{
    return receivers->bins * receivers->prototype.aliases;
}

/** A batch runs as a sum of powers of two, each a launch. A few transforms more leave three. */
static size_t inverse_batch(const gpufft_receivers *receivers, size_t frames)
{
    const gpufft_capabilities *capabilities = &receivers->device->capabilities;
    const size_t count = frames * receivers->channels;
    const size_t multiple =
        capabilities->many_threads && !capabilities->any_batch ? floor_power_of_two(count / 4) : 1;
    return divide_up(count, multiple) * multiple;
}

static gpufft_status shape(gpufft_receivers *receivers, const gpufft_downconverter_config *config)
{
    const size_t decimation = receivers->decimation;
    REQUIRE(config->tap_count <= GPUFFT_MAX_FFT_SIZE, "taps must number at most %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, config->tap_count);
    TRY(gpufft_require_finite("taps", config->taps,
                              config->tap_count * (config->complex_taps ? 2 : 1)));
    const size_t tap_count =
        config->tap_count ? config->tap_count : gpufft_designed_tap_count(decimation);
    const bool tapered = !config->full_band && decimation > GPUFFT_TAPERED_ALIASES;
    const size_t lookahead = tapered ? GPUFFT_TAPER_STEPS : 0;
    receivers->history = max_size(1, divide_up(tap_count - 1, decimation)) + lookahead;
    receivers->bins = choose_bins(receivers, receivers->history + lookahead);
    receivers->hop = receivers->bins - receivers->history - lookahead;
    REQUIRE(
        frame_size(receivers) <= GPUFFT_MAX_DOWNCONVERTER_FRAME,
        "decimation %zu with %zu taps needs frames of more than %zu points: decimate in two steps",
        decimation, tap_count, GPUFFT_MAX_DOWNCONVERTER_FRAME);
    REQUIRE(receivers->bins * (tapered ? GPUFFT_TAPERED_ALIASES : decimation) <=
                MOST_RESPONSE_POINTS / config->channels,
            "the responses of %zu channels with %zu taps would take more than %zu bytes",
            config->channels, tap_count, MOST_RESPONSE_POINTS * COMPLEX_BYTES);
    return gpufft_prototype_open(&receivers->prototype, config->tap_count ? config->taps : NULL,
                                 tap_count, config->complex_taps, decimation, tapered);
}

gpufft_status gpufft_receivers_open(gpufft_receivers *receivers, gpufft_device *device,
                                    const gpufft_downconverter_config *config)
{
    *receivers = (gpufft_receivers){.device = device,
                                    .format = config->format,
                                    .channels = config->channels,
                                    .decimation = config->decimation};
    TRY(shape(receivers, config));
    const size_t size = frame_size(receivers),
                 response_bytes = response_points(receivers) * COMPLEX_BYTES;
    const size_t step_bytes = config->decimation * gpufft_format_bytes(config->format);
    const size_t vector_bytes = config->channels * COMPLEX_BYTES;
    const size_t hop = receivers->hop, repeated = receivers->bins - hop;
    const size_t slices_bytes = receivers->bins * vector_bytes;
    /* Where outputs outweigh the input, they must not shrink a chunk to the few frames that its
     * launches and its overlap outweigh. */
    const size_t stretch = min_size(max_size(4 * vector_bytes / step_bytes, 2), 8);
    const size_t frames =
        gpufft_chunk_frames(device, hop * step_bytes, repeated * step_bytes, hop * vector_bytes,
                            max_size(size * COMPLEX_BYTES, slices_bytes), stretch);
    const size_t batch = inverse_batch(receivers, frames);
    const size_t batch_bytes = batch * receivers->bins * COMPLEX_BYTES;

    const gpufft_kind kind =
        gpufft_format_is_real(config->format) ? GPUFFT_KIND_R2C : GPUFFT_KIND_C2C;
    TRY(gpufft_plans_open(
        &receivers->forward, device,
        &(gpufft_descriptor){.rank = 1, .shape = {size}, .kind = kind, .frames = frames}));
    TRY(gpufft_plans_open(
        &receivers->inverse, device,
        &(gpufft_descriptor){
            .rank = 1, .shape = {receivers->bins}, .inverse = true, .frames = batch}));
    TRY(gpufft_plans_open(
        &receivers->response, device,
        &(gpufft_descriptor){.rank = 1, .shape = {response_points(receivers)}, .frames = 1}));

    /* The first scratch holds frames, then the channels' outputs; or else taps for a response. */
    const gpufft_slot_sizes sizes = {
        .output_bytes = {frames * hop * vector_bytes, config->split * frames * hop * vector_bytes},
        .scratch_bytes = {max_size(max_size(frames * receivers->forward.input_bytes, batch_bytes),
                                   response_bytes),
                          frames * receivers->forward.output_bytes, batch_bytes},
        .work_bytes =
            max_size(max_size(receivers->forward.work_bytes, receivers->inverse.work_bytes),
                     receivers->response.work_bytes)};
    TRY(gpufft_pipeline_create(&receivers->pipeline, device,
                               &(gpufft_pipeline_config){.hop_bytes = {hop * step_bytes},
                                                         .overlap_bytes = repeated * step_bytes,
                                                         .keep_bytes = repeated * step_bytes,
                                                         .chunk_frames = frames,
                                                         .input_alignment = sizeof(float),
                                                         .output_alignment = COMPLEX_BYTES,
                                                         .sizes = sizes,
                                                         .threads = config->threads}));
    TRY(gpufft_device_alloc(device, &receivers->oscillators,
                            config->channels * sizeof(gpufft_oscillator)));
    return gpufft_device_alloc(device, &receivers->responses, config->channels * response_bytes);
}

void gpufft_receivers_close(gpufft_receivers *receivers)
{
    gpufft_pipeline_destroy(receivers->pipeline);
    gpufft_plans_close(&receivers->forward);
    gpufft_plans_close(&receivers->inverse);
    gpufft_plans_close(&receivers->response);
    gpufft_device_free(receivers->device, receivers->oscillators);
    gpufft_device_free(receivers->device, receivers->responses);
    gpufft_prototype_close(&receivers->prototype);
}

/** As many channels as one buffer of shifted taps holds, from `next` on. */
typedef struct {
    const gpufft_receivers *receivers;
    gpufft_oscillator *oscillators;
    const bool *changed, *muted;
    float *shifted;
    size_t room, next;
} tuning;

static gpufft_status make_responses(void *context, const gpufft_chunk *chunk)
{
    tuning *job = context;
    const gpufft_receivers *receivers = job->receivers;
    const size_t size = frame_size(receivers), width = response_points(receivers);
    for (size_t used = 0; used < job->room && job->next < receivers->channels; job->next++) {
        if (job->changed && !job->changed[job->next])
            continue;
        gpufft_oscillator *oscillator = &job->oscillators[job->next];
        const double place = (double)oscillator->step * 0x1p-64 * (double)size;
        oscillator->bin = (uint64_t)round(place) % size;
        float *shifted = job->shifted + 2 * width * used++;
        /* The response carries the 1/N, which saves a pass over the output. */
        const double gain = job->muted[job->next] ? 0 : 1.0 / (double)size;
        gpufft_prototype_shift(&receivers->prototype, place - round(place), gain, shifted, width);
        TRY(chunk->backend->copy(chunk->queue, chunk->scratch[0], shifted, width * COMPLEX_BYTES));
        TRY(gpufft_plans_run(&receivers->response, chunk->queue, chunk->scratch[0],
                             receivers->responses + width * job->next, 1, chunk->work));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_receivers_tune(gpufft_receivers *receivers, gpufft_oscillator *oscillators,
                                    const bool *changed, const bool *muted)
{
    const size_t width = response_points(receivers);
    tuning job = {
        .receivers = receivers,
        .oscillators = oscillators,
        .changed = changed,
        .muted = muted,
        .room = min_size(receivers->channels, divide_up(TUNING_BYTES, width * COMPLEX_BYTES))};
    CALLOC(job.shifted, job.room * 2 * width);
    gpufft_status status = GPUFFT_OK;
    while (status == GPUFFT_OK && job.next < receivers->channels)
        status = gpufft_pipeline_once(receivers->pipeline, make_responses, &job);
    free(job.shifted);
    TRY(status);
    return gpufft_pipeline_copy(receivers->pipeline, receivers->oscillators, oscillators,
                                receivers->channels * sizeof *oscillators);
}

gpufft_status gpufft_receivers_compute(const gpufft_receivers *receivers, const gpufft_chunk *chunk,
                                       uint64_t first_sample, size_t silent)
{
    const size_t decimation = receivers->decimation;
    const gpufft_overlap_params frames = {.frames = chunk->frames,
                                          .size = frame_size(receivers),
                                          .hop = receivers->hop * decimation,
                                          .sample_count = chunk->input_bytes /
                                                          gpufft_format_bytes(receivers->format),
                                          .silent = silent,
                                          .format = receivers->format};
    const gpufft_overlap_buffers framed = {chunk->input[0], chunk->scratch[0]};
    const gpufft_slice_params slices = {.frames = chunk->frames,
                                        .channels = receivers->channels,
                                        .size = frames.size,
                                        .bins = receivers->bins,
                                        .aliases = receivers->prototype.aliases,
                                        .real = gpufft_format_is_real(receivers->format)};
    const gpufft_slice_buffers sliced = {chunk->scratch[1], receivers->responses,
                                         receivers->oscillators, chunk->scratch[2]};
    const gpufft_derotate_params turns = {.first_sample = first_sample,
                                          .steps = chunk->items,
                                          .channels = receivers->channels,
                                          .bins = receivers->bins,
                                          .skip = receivers->history,
                                          .hop = receivers->hop,
                                          .decimation = decimation};
    const gpufft_derotate_buffers turned = {chunk->scratch[0], receivers->oscillators,
                                            chunk->output[0]};
    gpufft_spoil_params reach = {.sample_count = frames.sample_count,
                                 .parts = GPUFFT_PARTS(receivers->format),
                                 .taps = receivers->prototype.tap_count,
                                 .first = receivers->history * decimation,
                                 .decimation = decimation,
                                 .output_count = chunk->items,
                                 .output_floats = 2 * receivers->channels};
    if (chunk->device->capabilities.many_threads)
        reach.stretch = gpufft_spoil_stretch(&reach);
    const gpufft_spoil_buffers spoiled = {chunk->input[0], chunk->output[0]};

    TRY(LAUNCH(chunk, gpufft_overlap, frames, framed));
    TRY(gpufft_plans_run(&receivers->forward, chunk->queue, framed.frames, chunk->scratch[1],
                         chunk->frames, chunk->work));
    TRY(LAUNCH(chunk, gpufft_slice, slices, sliced));
    TRY(gpufft_plans_run(&receivers->inverse, chunk->queue, sliced.output, chunk->scratch[0],
                         inverse_batch(receivers, chunk->frames), chunk->work));
    TRY(LAUNCH(chunk, gpufft_derotate, turns, turned));
    return GPUFFT_HOLDS_FLOATS(receivers->format) ? LAUNCH(chunk, gpufft_spoil, reach, spoiled)
                                                  : GPUFFT_OK;
}
