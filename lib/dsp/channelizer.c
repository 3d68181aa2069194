/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A step's samples, weighted by the reversed taps and folded onto `channels` points, transform into
 * all channels at once. Rotating the points by the step's position keeps each channel's mixer in
 * phase with the stream's start.
 */

#include <gpufft/channelizer.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "dsp/framer.h"

#include <math.h>
#include <stdlib.h>

struct gpufft_channelizer {
    gpufft_lock lock;
    gpufft_device *device;
    gpufft_format format;
    size_t channels, hop, outputs, threads, advance;
    gpufft_framer framer; /* New taps replace it. */
    uint32_t *map;
    size_t step;   /* Of the next frame. */
    size_t silent; /* Kept samples from before the stream, which in cu8 zeros are not. */
};

static gpufft_status check(const gpufft_channelizer_config *config, size_t *hop)
{
    const size_t channels = config->channels;
    REQUIRE(channels >= 1 && channels <= GPUFFT_MAX_CHANNELS,
            "channels must be from 1 to %zu, not %zu", GPUFFT_MAX_CHANNELS, channels);
    REQUIRE(gpufft_format_bytes(config->format) > 0 && !gpufft_format_is_real(config->format),
            "format must be complex: cf32, cs16, cs8 or cu8");

    /* Stock takes the rate as a float, so allow for that rounding. */
    const double ratio =
        (double)channels / (config->oversample_rate != 0.0 ? config->oversample_rate : 1.0);
    const double whole = round(ratio);
    REQUIRE(whole >= 1.0 && whole <= (double)channels &&
                fabs(ratio - whole) <= fmin(0.1, 1e-5 * whole),
            "oversample_rate must be channels / D for a whole D from 1 to %zu, not %g", channels,
            config->oversample_rate);
    *hop = (size_t)whole;

    REQUIRE(config->channel_map_count <= GPUFFT_MAX_CHANNELS,
            "channel_map must have at most %zu entries, not %zu", GPUFFT_MAX_CHANNELS,
            config->channel_map_count);
    return GPUFFT_OK;
}

static gpufft_status set_map(gpufft_channelizer *channelizer, const size_t *channels, size_t count)
{
    REQUIRE(count > 0 && count == channelizer->outputs,
            "channel_map must have %zu entries, not %zu", channelizer->outputs, count);
    REQUIRE(channels, "channel_map must not be NULL");
    for (size_t i = 0; i < count; i++)
        REQUIRE(channels[i] < channelizer->channels,
                "channel_map must name channels from 0 to %zu, not %zu", channelizer->channels - 1,
                channels[i]);
    uint32_t *map = NULL;
    CALLOC(map, count);
    for (size_t i = 0; i < count; i++)
        map[i] = (uint32_t)channels[i];
    gpufft_status status = GPUFFT_OK;
    if (!channelizer->map)
        status = gpufft_device_alloc(channelizer->device, &channelizer->map, count * sizeof *map);
    if (status == GPUFFT_OK)
        status = gpufft_pipeline_copy(channelizer->framer.pipeline, channelizer->map, map,
                                      count * sizeof *map);
    free(map);
    return status;
}

static size_t vector_bytes(const gpufft_channelizer *channelizer)
{
    return channelizer->outputs * 2 * sizeof(float);
}

static gpufft_status open_framer(const gpufft_channelizer *channelizer, gpufft_framer *framer,
                                 const float *taps, size_t tap_count)
{
    REQUIRE(tap_count >= 1 && tap_count <= GPUFFT_MAX_FFT_SIZE,
            "taps must number from 1 to %zu, not %zu", GPUFFT_MAX_FFT_SIZE, tap_count);
    TRY(gpufft_require_finite("taps", taps, tap_count));
    *framer = (gpufft_framer){.format = channelizer->format,
                              .size = channelizer->channels,
                              .folds = divide_up(tap_count, channelizer->channels),
                              .hop = channelizer->hop};
    gpufft_framer_shape(framer);
    gpufft_framer_chunk(framer, channelizer->device, vector_bytes(channelizer));
    const size_t bytes = framer->chunk_frames * vector_bytes(channelizer);
    const gpufft_slot_sizes sizes = {.output_bytes = {bytes, bytes}};
    TRY(gpufft_framer_open(framer, channelizer->device, sizes, channelizer->threads));

    const size_t span = gpufft_framer_span(framer);
    float *reversed = NULL;
    CALLOC(reversed, span);
    for (size_t i = 0; i < tap_count; i++)
        reversed[span - 1 - i] = taps[i];
    framer->padding = span - tap_count;
    return gpufft_framer_set_window(framer, reversed);
}

static gpufft_status reset(gpufft_channelizer *channelizer)
{
    const gpufft_framer *framer = &channelizer->framer;
    channelizer->step = 0;
    channelizer->silent = gpufft_framer_span(framer) - framer->hop;
    return gpufft_pipeline_restart(framer->pipeline,
                                   channelizer->silent * gpufft_format_bytes(framer->format), NULL);
}

static gpufft_status init(gpufft_channelizer *channelizer, gpufft_device *device,
                          const gpufft_channelizer_config *config)
{
    channelizer->lock = GPUFFT_LOCK_INITIALIZER;
    TRY(check(config, &channelizer->hop));
    channelizer->device = gpufft_device_hold(device);
    channelizer->format = config->format;
    channelizer->channels = config->channels;
    channelizer->outputs = config->channel_map_count ? config->channel_map_count : config->channels;
    channelizer->advance = config->advance % config->channels;
    channelizer->threads = config->threads;
    TRY(open_framer(channelizer, &channelizer->framer, config->taps, config->tap_count));
    if (config->channel_map_count)
        TRY(set_map(channelizer, config->channel_map, config->channel_map_count));
    return reset(channelizer);
}

gpufft_status gpufft_channelizer_create(gpufft_channelizer **channelizer, gpufft_device *device,
                                        const gpufft_channelizer_config *config)
{
    CREATE(channelizer, init, gpufft_channelizer_destroy, device, config);
}

void gpufft_channelizer_destroy(gpufft_channelizer *channelizer)
{
    if (!channelizer)
        return;
    gpufft_framer_close(&channelizer->framer);
    gpufft_device_free(channelizer->device, channelizer->map);
    gpufft_device_close(channelizer->device);
    free(channelizer);
}

size_t gpufft_channelizer_hop(const gpufft_channelizer *channelizer)
{
    return channelizer->hop;
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_channelizer *channelizer = context;
    const gpufft_framer *framer = &channelizer->framer;
    const size_t channels = framer->size, hop = framer->hop;
    const size_t step = channelizer->step + chunk->first;
    const size_t mixer =
        (step % channels * hop + 2 * hop + 1 + channels - channelizer->advance) % channels;
    const size_t silent = channelizer->silent;
    const gpufft_phase phase = {.rotate = (channels - mixer) % channels,
                                .rotate_step = channels - hop,
                                .silent = silent - min_size(silent, chunk->first * hop)};

    void *spectra = channelizer->map ? NULL : chunk->output[0];
    TRY(gpufft_framer_transform(framer, chunk, phase, &spectra));
    if (!channelizer->map)
        return GPUFFT_OK;
    const gpufft_arrange_buffers buffers = {spectra, chunk->output[0], channelizer->map};
    return gpufft_framer_arrange(framer, chunk, buffers, channelizer->outputs,
                                 GPUFFT_OUTPUT_COMPLEX);
}

/** `ports` may be NULL. */
static gpufft_status process(gpufft_channelizer *channelizer, const void *samples,
                             size_t sample_count, void *vectors, void *const *ports,
                             size_t capacity, gpufft_progress *done)
{
    TRY(gpufft_check_process(samples, sample_count, ports ? ports[0] : vectors, capacity, done));
    gpufft_job job = gpufft_framer_job(&channelizer->framer, samples, sample_count, capacity);
    job.output[0] = vectors;
    job.item_bytes[0] = vector_bytes(channelizer);
    job.compute = compute;
    job.context = channelizer;
    if (ports)
        gpufft_job_deal(&job, ports, channelizer->outputs);
    TRY(gpufft_pipeline_run(channelizer->framer.pipeline, &job));
    *done =
        (gpufft_progress){job.input_bytes / gpufft_format_bytes(channelizer->format), job.frames};
    channelizer->step += job.frames;
    channelizer->silent -= min_size(channelizer->silent, job.frames * channelizer->hop);
    return GPUFFT_OK;
}

gpufft_status gpufft_channelizer_process(gpufft_channelizer *channelizer, const void *samples,
                                         size_t sample_count, void *vectors, size_t capacity,
                                         gpufft_progress *done)
{
    RETURN_LOCKED(channelizer,
                  process(channelizer, samples, sample_count, vectors, NULL, capacity, done));
}

gpufft_status gpufft_channelizer_process_split(gpufft_channelizer *channelizer, const void *samples,
                                               size_t sample_count, void *const *outputs,
                                               size_t capacity, gpufft_progress *done)
{
    RETURN_LOCKED(channelizer,
                  process(channelizer, samples, sample_count, NULL, outputs, capacity, done));
}

/** Leaves in `next` whichever is not in use. */
static gpufft_status take_over(gpufft_channelizer *channelizer, gpufft_framer *next)
{
    const gpufft_framer previous = channelizer->framer;
    const size_t sample_bytes = gpufft_format_bytes(channelizer->format);
    const size_t kept = gpufft_pipeline_kept_bytes(previous.pipeline) / sample_bytes;
    const size_t to_keep = kept + gpufft_framer_span(next) - gpufft_framer_span(&previous);
    TRY(gpufft_pipeline_restart(next->pipeline, to_keep * sample_bytes, previous.pipeline));
    channelizer->silent = to_keep - min_size(to_keep, kept - channelizer->silent);
    channelizer->framer = *next;
    *next = previous;
    return GPUFFT_OK;
}

/* The stream runs on while the new plans are made. */
static gpufft_status set_taps(gpufft_channelizer *channelizer, gpufft_framer *next,
                              const float *taps, size_t tap_count)
{
    REQUIRE(channelizer, "channelizer must not be NULL");
    TRY(open_framer(channelizer, next, taps, tap_count));
    RETURN_LOCKED(channelizer, take_over(channelizer, next));
}

gpufft_status gpufft_channelizer_set_taps(gpufft_channelizer *channelizer, const float *taps,
                                          size_t tap_count)
{
    gpufft_framer next = {0};
    const gpufft_status status = set_taps(channelizer, &next, taps, tap_count);
    gpufft_framer_close(&next);
    return status;
}

gpufft_status gpufft_channelizer_set_map(gpufft_channelizer *channelizer, const size_t *channel_map,
                                         size_t count)
{
    RETURN_LOCKED(channelizer, set_map(channelizer, channel_map, count));
}

gpufft_status gpufft_channelizer_reset(gpufft_channelizer *channelizer)
{
    RETURN_LOCKED(channelizer, reset(channelizer));
}
