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
    gpufft_framer framer;
    uint32_t *map;
    size_t outputs;
    size_t step; /* Of the next frame. */
};

static gpufft_status check(const gpufft_channelizer_config *config, size_t *hop)
{
    const size_t channels = config->channels;
    REQUIRE(channels >= 2 && channels <= GPUFFT_MAX_CHANNELS,
            "channels must be from 2 to %zu, not %zu", GPUFFT_MAX_CHANNELS, channels);
    REQUIRE(config->tap_count >= 1 && config->tap_count <= GPUFFT_MAX_FFT_SIZE,
            "taps must number from 1 to %zu, not %zu", GPUFFT_MAX_FFT_SIZE, config->tap_count);
    TRY(gpufft_require_finite("taps", config->taps, config->tap_count));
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
    REQUIRE(config->channel_map || !config->channel_map_count, "channel_map must not be NULL");
    for (size_t i = 0; i < config->channel_map_count; i++)
        REQUIRE(config->channel_map[i] < channels,
                "channel_map must name channels from 0 to %zu, not %zu", channels - 1,
                config->channel_map[i]);
    return GPUFFT_OK;
}

static gpufft_status set_map(gpufft_channelizer *channelizer, const size_t *channels)
{
    const size_t bytes = channelizer->outputs * sizeof(uint32_t);
    TRY(gpufft_device_alloc(channelizer->framer.device, &channelizer->map, bytes));
    uint32_t *map = NULL;
    CALLOC(map, channelizer->outputs);
    for (size_t i = 0; i < channelizer->outputs; i++)
        map[i] = (uint32_t)channels[i];
    const gpufft_status status =
        gpufft_pipeline_copy(channelizer->framer.pipeline, channelizer->map, map, bytes);
    free(map);
    return status;
}

static gpufft_status reset(gpufft_channelizer *channelizer)
{
    const gpufft_framer *framer = &channelizer->framer;
    const size_t history = gpufft_framer_span(framer) - framer->hop;
    channelizer->step = 0;
    return gpufft_pipeline_restart(framer->pipeline, history * gpufft_format_bytes(framer->format),
                                   NULL);
}

static gpufft_status init(gpufft_channelizer *channelizer, gpufft_device *device,
                          const gpufft_channelizer_config *config)
{
    gpufft_framer *framer = &channelizer->framer;
    channelizer->lock = GPUFFT_LOCK_INITIALIZER;
    TRY(check(config, &framer->hop));
    framer->format = config->format;
    framer->size = config->channels;
    framer->folds = divide_up(config->tap_count, config->channels);
    channelizer->outputs = config->channel_map_count ? config->channel_map_count : config->channels;

    const size_t vector_bytes = channelizer->outputs * 2 * sizeof(float);
    gpufft_framer_shape(framer);
    gpufft_framer_chunk(framer, device, vector_bytes);
    const gpufft_slot_sizes sizes = {.output_bytes = {framer->chunk_frames * vector_bytes}};
    TRY(gpufft_framer_open(framer, device, sizes, config->threads));

    const size_t span = gpufft_framer_span(framer);
    float *reversed = NULL;
    CALLOC(reversed, span);
    for (size_t i = 0; i < config->tap_count; i++)
        reversed[span - 1 - i] = config->taps[i];
    framer->padding = span - config->tap_count;
    TRY(gpufft_framer_set_window(framer, reversed));
    if (config->channel_map_count)
        TRY(set_map(channelizer, config->channel_map));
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
    gpufft_device_free(channelizer->framer.device, channelizer->map);
    gpufft_framer_close(&channelizer->framer);
    free(channelizer);
}

size_t gpufft_channelizer_hop(const gpufft_channelizer *channelizer)
{
    return channelizer->framer.hop;
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_channelizer *channelizer = context;
    const gpufft_framer *framer = &channelizer->framer;
    const size_t channels = framer->size, hop = framer->hop;
    const size_t step = channelizer->step + chunk->first;
    const size_t mixer = (step % channels * hop + 2 * hop + 1) % channels;

    /* The stream's first frames reach back before its start, where the kept zeros are not
     * silence in cu8. */
    const size_t reach = framer->folds * channels - hop;
    const gpufft_phase phase = {.rotate = (channels - mixer) % channels,
                                .rotate_step = channels - hop,
                                .silent = step < divide_up(reach, hop) ? reach - step * hop : 0};

    void *spectra = channelizer->map ? NULL : chunk->output[0];
    TRY(gpufft_framer_transform(framer, chunk, phase, &spectra));
    if (!channelizer->map)
        return GPUFFT_OK;
    const gpufft_arrange_buffers buffers = {spectra, chunk->output[0], channelizer->map};
    return gpufft_framer_arrange(framer, chunk, buffers, channelizer->outputs,
                                 GPUFFT_OUTPUT_COMPLEX);
}

static gpufft_status process(gpufft_channelizer *channelizer, const void *samples,
                             size_t sample_count, void *vectors, size_t capacity,
                             gpufft_progress *done)
{
    const gpufft_job outline = {.output = {vectors},
                                .item_bytes = {channelizer->outputs * 2 * sizeof(float)},
                                .compute = compute,
                                .context = channelizer};
    TRY(gpufft_framer_process(&channelizer->framer, samples, sample_count, outline, capacity,
                              done));
    channelizer->step += done->produced;
    return GPUFFT_OK;
}

gpufft_status gpufft_channelizer_process(gpufft_channelizer *channelizer, const void *samples,
                                         size_t sample_count, void *vectors, size_t capacity,
                                         gpufft_progress *done)
{
    RETURN_LOCKED(channelizer,
                  process(channelizer, samples, sample_count, vectors, capacity, done));
}

gpufft_status gpufft_channelizer_reset(gpufft_channelizer *channelizer)
{
    RETURN_LOCKED(channelizer, reset(channelizer));
}
