/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/periodogram.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "dsp/median.h"
#include "dsp/strided.h"
#include "dsp/sums.h"
#include "runtime/job.h"
#include "runtime/plans.h"

#include <math.h>
#include <stdlib.h>

/*
 * All series pass through the pipeline as one stream, so that many short ones cost no more than a
 * long one. The pipeline steps through it by single samples, and a chunk takes the frames that
 * start in it.
 */

/* The frames are spent once they are transformed, so the sums take their place. */
enum { FRAMES_SCRATCH, SUMS_SCRATCH = FRAMES_SCRATCH, X_SCRATCH, Y_SCRATCH, TILES_SCRATCH };
enum { STRETCH = 2 }; /* A chunk takes four launches, which would limit samples on the device. */
enum { FEWEST_SUMMED = 16, FEWEST_JOINED = 8, JOINED_BYTES = 2 << 20 };
enum { GPU_HOST_LANES = 12, MOST_PINNED_BYTES = 64 << 20 };

struct gpufft_periodogram {
    gpufft_lock lock;
    gpufft_device *device;
    gpufft_periodogram_config config; /* With no default left open, and no window. */
    size_t sample_bytes, bins, row_bytes;
    gpufft_plans plans;
    gpufft_pipeline *pipeline;
    double *window;
    gpufft_sums sums;
    size_t series_samples, series_frames; /* Of the call under way. */

    gpufft_medians medians;
    gpufft_workers *workers; /* For the host's own work, once there is some. */
    size_t lanes;
    char *packed; /* Pinned, for strided arrays. */
    size_t packed_bytes;
};

static gpufft_status settle_config(gpufft_periodogram_config *config)
{
    REQUIRE(config->frame_size >= 1, "frame_size must be at least 1");
    config->hop = config->hop ? config->hop : config->frame_size;
    config->fft_size = config->fft_size ? config->fft_size : config->frame_size;
    config->window = NULL;
    REQUIRE(config->fft_size >= config->frame_size && config->fft_size <= GPUFFT_MAX_FFT_SIZE,
            "fft_size must be at least frame_size and at most %zu, not %zu", GPUFFT_MAX_FFT_SIZE,
            config->fft_size);
    REQUIRE((size_t)config->detrend <= GPUFFT_DETREND_LINEAR,
            "detrend must be a gpufft_detrend, not %d", (int)config->detrend);
    REQUIRE((size_t)config->result <= GPUFFT_PERIODOGRAM_SPECTRUM,
            "result must be a gpufft_periodogram_result, not %d", (int)config->result);
    REQUIRE((size_t)config->precision <= GPUFFT_PRECISION_DOUBLE,
            "precision must be a gpufft_precision, not %d", (int)config->precision);
    REQUIRE(config->real || !config->one_sided, "one_sided needs real samples");
    REQUIRE(!config->mean || !config->median, "mean and median must not both be set");
    REQUIRE(!(config->mean || config->median) || config->result != GPUFFT_PERIODOGRAM_SPECTRUM,
            "mean and median need a result that is a power or a cross spectrum");
    return gpufft_pipeline_check_threads(config->threads);
}

static gpufft_status open_pipeline(gpufft_periodogram *self)
{
    const gpufft_periodogram_config *config = &self->config;
    const bool cross = config->result == GPUFFT_PERIODOGRAM_CROSS;
    const bool direct = config->result == GPUFFT_PERIODOGRAM_SPECTRUM;
    const size_t part_bytes =
        config->precision == GPUFFT_PRECISION_DOUBLE ? sizeof(double) : sizeof(float);
    self->sample_bytes = part_bytes * (config->real ? 1 : 2);
    self->bins = config->one_sided ? config->fft_size / 2 + 1 : config->fft_size;
    self->row_bytes = self->bins * part_bytes * (cross || direct ? 2 : 1);
    const size_t spectrum_bytes = self->bins * 2 * part_bytes;
    const size_t sums_bytes = self->bins * (cross ? 2 : 1) * sizeof(double);
    const size_t tiles_bytes =
        divide_up(config->frame_size, GPUFFT_TAPER_TILE) * sizeof(gpufft_trend);

    /* No two frames start closer than this, within a series or across its end. */
    const size_t spacing = min_size(config->hop, config->frame_size);
    const size_t compute_bytes = max_size(spectrum_bytes * (cross ? 3 : 2), tiles_bytes);
    const size_t down_bytes = config->mean || config->median ? 0 : self->row_bytes;
    size_t frames = gpufft_chunk_frames(self->device, spacing * self->sample_bytes,
                                        (config->frame_size - spacing) * self->sample_bytes,
                                        down_bytes, compute_bytes, STRETCH);
    /* Threads join their chunks to a mean one at a time, which must be little of their work. */
    if (config->mean && !self->device->capabilities.asynchronous)
        frames = max_size(
            frames, min_size(FEWEST_JOINED, floor_power_of_two(JOINED_BYTES / compute_bytes)));
    self->sums.shape = (gpufft_join_params){
        .sum = {.segment_frames = max_size(FEWEST_SUMMED, (size_t)sqrt((double)frames)),
                .bins = self->bins,
                .term = cross ? GPUFFT_TERM_CROSS : GPUFFT_TERM_POWER,
                .traces = 1,
                .double_precision = config->precision == GPUFFT_PRECISION_DOUBLE},
        .doubled = config->one_sided ? (config->fft_size - 1) / 2 : 0};
    const gpufft_descriptor descriptor = {.rank = 1,
                                          .shape = {config->fft_size},
                                          .kind =
                                              config->one_sided ? GPUFFT_KIND_R2C : GPUFFT_KIND_C2C,
                                          .precision = config->precision,
                                          .frames = frames};
    TRY(gpufft_plans_open(&self->plans, self->device, &descriptor));

    /* A chunk never has more segments than frames. */
    const size_t frame_bytes = max_size(self->plans.input_bytes, direct ? 0 : sums_bytes);
    const gpufft_pipeline_config pipeline = {
        .hop_bytes = {self->sample_bytes, cross ? self->sample_bytes : 0},
        .overlap_bytes = (config->frame_size - 1) * self->sample_bytes,
        .chunk_frames = frames * spacing,
        .input_alignment = part_bytes,
        .output_alignment = direct ? GPUFFT_ALIGNMENT : part_bytes,
        .sizes = {.output_bytes = {frames * self->row_bytes},
                  .scratch_bytes = {[FRAMES_SCRATCH] = frames * frame_bytes,
                                    [X_SCRATCH] = direct ? 0 : frames * spectrum_bytes,
                                    [Y_SCRATCH] = cross ? frames * spectrum_bytes : 0,
                                    [TILES_SCRATCH] = frames * tiles_bytes},
                  .work_bytes = self->plans.work_bytes},
        .threads = config->threads};
    TRY(gpufft_pipeline_create(&self->pipeline, self->device, &pipeline));
    return config->mean ? gpufft_sums_open(&self->sums, self->device) : GPUFFT_OK;
}

static gpufft_status load_window(gpufft_periodogram *self, const double *taps)
{
    const size_t size = self->config.frame_size;
    TRY(gpufft_device_alloc(self->device, &self->window, size * sizeof *taps));
    double *ones = NULL;
    if (!taps)
        CALLOC(ones, size);
    for (size_t n = 0; ones && n < size; n++)
        ones[n] = 1.0;
    const gpufft_status status =
        gpufft_pipeline_copy(self->pipeline, self->window, taps ? taps : ones, size * sizeof *taps);
    free(ones);
    return status;
}

static gpufft_status start_workers(gpufft_periodogram *self)
{
    self->lanes = self->device->capabilities.asynchronous ? min_size(gpufft_cores(), GPU_HOST_LANES)
                                                          : max_size(self->config.threads, 1);
    return self->workers ? GPUFFT_OK : gpufft_workers_create(&self->workers, self->lanes);
}

static gpufft_status open_medians(gpufft_periodogram *self)
{
    const size_t columns = GPUFFT_SUM_COLUMNS(&self->sums.shape.sum);
    TRY(start_workers(self));
    self->medians = (gpufft_medians){.device = self->device,
                                     .workers = self->workers,
                                     .lanes = self->lanes,
                                     .columns = columns,
                                     .value_bytes = self->row_bytes / columns};
    return gpufft_medians_open(&self->medians);
}

static gpufft_status init_periodogram(gpufft_periodogram *self, gpufft_device *device,
                                      const gpufft_periodogram_config *config)
{
    self->lock = GPUFFT_LOCK_INITIALIZER;
    self->config = *config;
    TRY(settle_config(&self->config));
    TRY(gpufft_device_hold_for(&self->device, device, config->precision));
    TRY(open_pipeline(self));
    if (config->median)
        TRY(open_medians(self));
    return load_window(self, config->window);
}

gpufft_status gpufft_periodogram_create(gpufft_periodogram **periodogram, gpufft_device *device,
                                        const gpufft_periodogram_config *config)
{
    CREATE(periodogram, init_periodogram, gpufft_periodogram_destroy, device, config);
}

void gpufft_periodogram_destroy(gpufft_periodogram *periodogram)
{
    if (!periodogram)
        return;
    gpufft_pipeline_destroy(periodogram->pipeline);
    gpufft_medians_close(&periodogram->medians);
    gpufft_workers_destroy(periodogram->workers);
    gpufft_pinned_free(periodogram->packed, periodogram->device);
    gpufft_plans_close(&periodogram->plans);
    gpufft_device_free(periodogram->device, periodogram->window);
    gpufft_sums_close(&periodogram->sums, periodogram->device);
    gpufft_device_close(periodogram->device);
    free(periodogram);
}

/** The frames that start before a sample of the stream. */
static size_t frames_before(const gpufft_periodogram *self, size_t sample)
{
    const size_t within = divide_up(sample % self->series_samples, self->config.hop);
    return sample / self->series_samples * self->series_frames +
           min_size(within, self->series_frames);
}

static size_t frames_in_row(const gpufft_periodogram *self)
{
    return self->config.mean ? self->series_frames : 1;
}

static size_t rows_before_sample(const void *context, size_t sample)
{
    return frames_before(context, sample) / frames_in_row(context);
}

static gpufft_taper_params plan_taper(const gpufft_periodogram *self, const gpufft_chunk *chunk)
{
    const gpufft_periodogram_config *config = &self->config;
    const size_t first = frames_before(self, chunk->first);
    const size_t frames = frames_before(self, chunk->first + chunk->frames) - first;
    const size_t series = first / self->series_frames, within = first % self->series_frames;
    return (gpufft_taper_params){
        .frames = frames,
        .size = config->frame_size,
        .fft_size = config->fft_size,
        .first = series * self->series_samples + within * config->hop - chunk->first,
        .hop = config->hop,
        .lead = min_size(self->series_frames - within, frames),
        .series_frames = min_size(self->series_frames, frames),
        .last_hop = self->series_samples - (self->series_frames - 1) * config->hop,
        .detrend = config->detrend,
        .double_precision = config->precision == GPUFFT_PRECISION_DOUBLE,
        .real = config->real,
        .real_output = config->one_sided};
}

static gpufft_join_params cut(const gpufft_periodogram *self, const gpufft_chunk *chunk)
{
    const size_t first = frames_before(self, chunk->first), average = frames_in_row(self);
    const size_t frames = frames_before(self, chunk->first + chunk->frames) - first;
    return gpufft_sums_cut(&self->sums, frames, first % average, average);
}

static gpufft_status find_spectra(const gpufft_periodogram *self, const gpufft_chunk *chunk,
                                  gpufft_taper_params taper, size_t port, void *spectra)
{
    const gpufft_taper_buffers buffers = {chunk->input[port], self->window,
                                          chunk->scratch[FRAMES_SCRATCH],
                                          chunk->scratch[TILES_SCRATCH]};
    TRY(LAUNCH(chunk, gpufft_taper, taper, buffers));
    /* Each bit of the count is a launch. A scratch has room for the next power of two. */
    const gpufft_capabilities *can = &self->device->capabilities;
    const bool rounds_up =
        can->many_threads && !can->any_batch && self->config.result != GPUFFT_PERIODOGRAM_SPECTRUM;
    const size_t frames =
        rounds_up ? floor_power_of_two(2 * (size_t)taper.frames - 1) : taper.frames;
    return gpufft_plans_run(&self->plans, chunk->queue, buffers.output, spectra, frames,
                            chunk->work);
}

static gpufft_status write_rows(void *context, const gpufft_chunk *chunk)
{
    gpufft_periodogram *self = context;
    const gpufft_join_params params = cut(self, chunk);
    const gpufft_join_buffers buffers = {.partial = chunk->scratch[SUMS_SCRATCH],
                                         .output = {chunk->output[0]}};
    return params.sum.frames ? gpufft_sums_join(&self->sums, chunk, params, buffers) : GPUFFT_OK;
}

static gpufft_status take_frames(void *context, const gpufft_chunk *chunk)
{
    const gpufft_periodogram *self = context;
    const gpufft_taper_params taper = plan_taper(self, chunk);
    if (taper.frames == 0)
        return GPUFFT_OK;
    if (self->config.result == GPUFFT_PERIODOGRAM_SPECTRUM)
        return find_spectra(self, chunk, taper, 0, chunk->output[0]);
    TRY(find_spectra(self, chunk, taper, 0, chunk->scratch[X_SCRATCH]));
    if (self->config.result == GPUFFT_PERIODOGRAM_CROSS)
        TRY(find_spectra(self, chunk, taper, 1, chunk->scratch[Y_SCRATCH]));
    const gpufft_sum_params params = cut(self, chunk).sum;
    const gpufft_sum_buffers buffers = {.x = chunk->scratch[X_SCRATCH],
                                        .y = chunk->scratch[Y_SCRATCH],
                                        .partial = chunk->scratch[SUMS_SCRATCH]};
    TRY(LAUNCH(chunk, gpufft_sum, params, buffers));
    return self->config.mean ? GPUFFT_OK : write_rows(context, chunk);
}

/** What the median of so many powers of noise is expected to be, over their mean. */
static double median_bias(size_t frames)
{
    const size_t odd = frames - 1 + frames % 2;
    double bias = 0;
    for (size_t k = odd; k > odd / 2; k--)
        bias += 1 / (double)k;
    return bias;
}

/** Takes the medians of what `job` would give. */
static gpufft_status run_for_medians(gpufft_periodogram *self, gpufft_job job, size_t series)
{
    void *output = job.output[0];
    TRY(gpufft_medians_begin(&self->medians, series, self->series_frames));
    job.output[0] = self->medians.values;
    gpufft_status status = gpufft_pipeline_run(self->pipeline, &job);
    if (status == GPUFFT_OK)
        status = gpufft_medians_find(&self->medians, 1 / median_bias(self->series_frames), output);
    gpufft_medians_end(&self->medians);
    return status;
}

static gpufft_status run_series(gpufft_periodogram *self, const void *x, const void *y,
                                size_t series, size_t samples, void *output)
{
    const gpufft_periodogram_config *config = &self->config;
    REQUIRE(samples >= config->frame_size, "samples must be at least frame_size, %zu, not %zu",
            config->frame_size, samples);
    if (series == 0)
        return GPUFFT_OK;
    REQUIRE(x && output, "x and output must not be NULL");
    REQUIRE(!y == (config->result != GPUFFT_PERIODOGRAM_CROSS),
            "y must be given for a cross spectrum, and only then");
    self->series_samples = samples;
    self->series_frames = (samples - config->frame_size) / config->hop + 1;
    const size_t rows = self->series_frames / frames_in_row(self);
    REQUIRE(samples <= SIZE_MAX / 32 / series && rows <= SIZE_MAX / 2 / self->row_bytes / series,
            "the samples and the output must fit in memory, and %zu series of %zu do not", series,
            samples);

    const size_t input_bytes = series * samples * self->sample_bytes;
    const gpufft_job job = {.frames = series * samples - config->frame_size + 1,
                            .input = {x, y},
                            .input_bytes = input_bytes,
                            .drop_bytes = input_bytes,
                            .output = {output},
                            .item_bytes = {self->row_bytes},
                            .items_before = rows_before_sample,
                            .compute = take_frames,
                            .finish = config->mean ? write_rows : NULL,
                            .context = self};
    return config->median ? run_for_medians(self, job, series)
                          : gpufft_pipeline_run(self->pipeline, &job);
}

gpufft_status gpufft_periodogram_run(gpufft_periodogram *periodogram, const void *x, const void *y,
                                     size_t series, size_t samples, void *output)
{
    RETURN_LOCKED(periodogram, run_series(periodogram, x, y, series, samples, output));
}

static gpufft_status keep_packed_room(gpufft_periodogram *self, size_t bytes)
{
    if (bytes <= self->packed_bytes)
        return GPUFFT_OK;
    gpufft_pinned_free(self->packed, self->device);
    self->packed_bytes = 0;
    TRY(gpufft_pinned_alloc((void **)&self->packed, self->device, bytes));
    self->packed_bytes = bytes;
    return GPUFFT_OK;
}

static gpufft_status run_strided(gpufft_periodogram *self, const gpufft_strided *x,
                                 const gpufft_strided *y, size_t samples, void *output)
{
    const size_t series = gpufft_strided_series(x), each = series * samples * self->sample_bytes;
    const size_t bytes = y ? 2 * each : each;
    TRY(start_workers(self));
    char *unpinned = NULL;
    if (bytes > MOST_PINNED_BYTES)
        CALLOC(unpinned, bytes);
    else
        TRY(keep_packed_room(self, bytes));
    char *packed = unpinned ? unpinned : self->packed;
    gpufft_strided_pack(x, packed, samples, self->sample_bytes, self->workers, self->lanes);
    if (y)
        gpufft_strided_pack(y, packed + each, samples, self->sample_bytes, self->workers,
                            self->lanes);
    const gpufft_status status =
        run_series(self, packed, y ? packed + each : NULL, series, samples, output);
    free(unpinned);
    return status;
}

gpufft_status gpufft_periodogram_run_strided(gpufft_periodogram *periodogram,
                                             const gpufft_strided *x, const gpufft_strided *y,
                                             size_t samples, void *output)
{
    RETURN_LOCKED(periodogram, run_strided(periodogram, x, y, samples, output));
}
