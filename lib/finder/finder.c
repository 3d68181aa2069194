/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Cuts a stream into windows for the lanes, and hands what they find to the teller. */

#include <gpufft/finder.h>

#include "detector/settings.h"
#include "dsp/step.h"
#include "finder/lanes.h"
#include "finder/teller.h"

#include <stdlib.h>

enum {
    CPU_LANES = 8,

    LEAST_CORE = 1 << 10,
    MOST_CORE = 1 << 22,
    MOST_MARGIN = 1 << 16,
    WANTED_WINDOW = 1 << 17,
    LEAST_WINDOW = 32,
    WINDOW_SAMPLE_BYTES = 56 /* On the device. */
};

/* A core lasts at most this long, since an event waits for the end of its own. */
#define CORE_S 0.75
/* Windows that are being searched delay their events, and so span at most this long. */
#define LANES_S 2.0
/* Above this rate even the longest frame is too short for a carrier of a few hertz. */
#define FINEST_PLANE_HZ 4.2e6

/** A window has a core, some of the past before it, and a margin after it. */
typedef struct {
    size_t past, core, margin, length, plane_count;
} layout;

struct gpufft_finder {
    gpufft_step base;
    gpufft_finder_config config;
    transforms shared;
    teller teller;
    bool located;

    layout shape;
    char *held;    /* On the device: the window that is being filled. */
    void *carried; /* Marked once it has what it shares with the last. */
    size_t held_count;
    uint64_t held_start, judged, sent; /* Since the last break. `sent` is the end of the cores. */

    lanes lanes;
    /* A window takes its earlier floor from so many before it, however many lanes there are. */
    floor_shape floors[MOST_LANES];
};

static layout layout_for(double sample_rate_hz)
{
    const size_t core =
        floor_power_of_two((size_t)bounded(CORE_S * sample_rate_hz, LEAST_CORE, MOST_CORE));
    const size_t margin = min_size(core / 16, MOST_MARGIN);
    const size_t past =
        (size_t)bounded((double)WANTED_WINDOW - (double)core, (double)margin, 3 * (double)core);
    return (layout){past, core, margin, past + core + margin,
                    sample_rate_hz > FINEST_PLANE_HZ ? PLANES - 1 : PLANES};
}

/** Each plane needs several frames. */
static size_t planes_for(layout shape, size_t length)
{
    size_t count = 1;
    while (count < shape.plane_count && 4 * plane_size(count) <= length)
        count++;
    return count;
}

static size_t lanes_for(const gpufft_finder *self)
{
    const gpufft_device *device = self->base.device;
    const size_t most = (size_t)bounded(
        LANES_S * self->teller.clock.sample_rate_hz / (double)self->shape.core, 2, MOST_LANES);
    if (!device->capabilities.many_threads)
        return min_size(max_size(self->config.threads, 1), min_size(most, CPU_LANES));
    const size_t fitting = device->backend->spare_bytes(device->ordinal) / 4 /
                           (WINDOW_SAMPLE_BYTES * self->shape.length + (64 << 20));
    return max_size(min_size(min_size(fitting, gpufft_cores()), most), 1);
}

static void close_lanes(gpufft_finder *self)
{
    gpufft_lanes_close(&self->lanes, self->base.device);
    gpufft_device_free(self->base.device, self->held);
    self->held = NULL;
}

static gpufft_status suit_rate(gpufft_finder *self)
{
    const layout shape = layout_for(self->teller.clock.sample_rate_hz);
    if (self->held && shape.length == self->shape.length &&
        shape.plane_count == self->shape.plane_count)
        return GPUFFT_OK;
    close_lanes(self);
    self->shape = shape;
    self->lanes.count = lanes_for(self);
    return gpufft_device_alloc(self->base.device, &self->held,
                               shape.length * self->shared.sample_bytes);
}

static gpufft_status copy_events(gpufft_detector_config *copy, const gpufft_detector_config *given)
{
    REQUIRE(given, "events must not be NULL");
    gpufft_detector_config own = *given;
    own.bins = 1;
    own.trace = GPUFFT_TRACE_MEAN;
    own.mask = (gpufft_levels){0};
    own.mask_point_count = 0;
    TRY(gpufft_settings_copy(copy, &own));
    copy->min_snr_db = given->min_snr_db;
    return GPUFFT_OK;
}

static gpufft_status choose_input(transforms *shared, const gpufft_finder_config *config)
{
    shared->format = config->format;
    if (config->encoding.bits) {
        TRY(gpufft_encoding_check(&config->encoding));
        REQUIRE(gpufft_encoding_bytes(&config->encoding) <= GPUFFT_MAX_MONITOR_SAMPLE_BYTES,
                "an encoding's channels must together have at most %d bytes: unpack more first",
                GPUFFT_MAX_MONITOR_SAMPLE_BYTES);
        if (!gpufft_encoding_is_format(&config->encoding, &shared->format))
            shared->packed = config->encoding;
    }
    REQUIRE(gpufft_format_bytes(shared->format), "format must be a gpufft_format, not %d",
            (int)shared->format);
    shared->sample_bytes = gpufft_encoding_bytes(transforms_encoding(shared));
    return GPUFFT_OK;
}

static gpufft_status init(gpufft_finder *self, gpufft_device *device,
                          const gpufft_finder_config *config)
{
    self->config = *config;
    self->config.events = (gpufft_detector_config){0};
    TRY(copy_events(&self->config.events, &config->events));
    TRY(gpufft_retune_check(
        &(gpufft_retune){&config->center_freq_hz, &config->sample_rate_hz, NULL}));
    REQUIRE(*gpufft_unit_name(config->unit), "unit must be a gpufft_unit, not %d",
            (int)config->unit);
    REQUIRE(config->rbw_share >= 0 && config->rbw_share <= 8,
            "rbw_share must be from 0 to 8, not %g", config->rbw_share);
    self->config.rbw_share = config->rbw_share > 0 ? config->rbw_share : 1.5 / 4096;
    TRY(choose_input(&self->shared, config));
    const size_t bytes = self->shared.sample_bytes;
    TRY(gpufft_step_open(&self->base, device,
                         (gpufft_pipeline_config){
                             .hop_bytes = {bytes},
                             .chunk_frames = gpufft_step_chunk_frames(device, bytes),
                             .input_alignment = 1,
                             .threads = device->capabilities.shares_memory ? 1 : config->threads}));
    TRY(gpufft_pipeline_check_threads(config->threads));
    self->shared.device = self->base.device;
    TRY(device->backend->event_create(device->ordinal, false, &self->carried));
    self->teller.clock = (gpufft_span){.center_freq_hz = config->center_freq_hz,
                                       .sample_rate_hz = config->sample_rate_hz};
    TRY(gpufft_teller_init(&self->teller, &self->config,
                           gpufft_format_is_real(self->shared.format)));
    return suit_rate(self);
}

gpufft_status gpufft_finder_create(gpufft_finder **finder, gpufft_device *device,
                                   const gpufft_finder_config *config)
{
    CREATE(finder, init, gpufft_finder_destroy, device, config);
}

void gpufft_finder_destroy(gpufft_finder *finder)
{
    if (!finder)
        return;
    gpufft_pipeline_destroy(finder->base.pipeline);
    close_lanes(finder);
    if (finder->carried)
        finder->base.device->backend->event_destroy(finder->base.device->ordinal, finder->carried);
    gpufft_transforms_close(&finder->shared);
    gpufft_device_close(finder->base.device);
    gpufft_teller_free(&finder->teller);
    gpufft_settings_free(&finder->config.events);
    free(finder);
}

gpufft_finder_info gpufft_finder_read_info(const gpufft_finder *finder)
{
    const teller *told = &finder->teller;
    const double wait_s = greater(finder->config.events.max_gap_s, LONGEST_HOLD_S);
    return (gpufft_finder_info){
        .next_sample = told->origin + finder->held_start + finder->held_count,
        .judged_sample = told->origin + finder->judged,
        .delay_samples = finder->shape.length + (finder->lanes.count + 1) * finder->shape.core +
                         (uint64_t)lesser(wait_s * told->clock.sample_rate_hz, 0x1p60),
        .clipped_samples = told->clipped_samples,
        .crowded_samples = told->crowded_samples};
}

/** Takes back the oldest window. */
static gpufft_status land(gpufft_finder *self)
{
    const size_t number = self->lanes.landed;
    const lane *each = NULL;
    TRY(gpufft_lanes_land(&self->lanes, &each));
    const search *done = each->work;
    for (size_t i = 0; i < MOST_LANES && done->window.model.shape.known; i++)
        if (number == 0 || i == number % MOST_LANES)
            self->floors[i] = done->window.model.shape;
    self->judged = (uint64_t)(each->start + done->order.cuts[done->order.part_count]);
    return gpufft_teller_take(&self->teller, done, each->start, self->shape.length);
}

static gpufft_status land_all(gpufft_finder *self)
{
    while (self->lanes.landed < self->lanes.launched)
        TRY(land(self));
    return GPUFFT_OK;
}

static gpufft_status land_those_done(void *context)
{
    gpufft_finder *self = context;
    while (lanes_oldest_is_done(&self->lanes))
        TRY(land(self));
    return GPUFFT_OK;
}

static void write_order(const gpufft_finder *self, search_order *order, uint64_t core_end)
{
    order->length = self->held_count;
    order->plane_count = planes_for(self->shape, self->held_count);
    order->margin = self->shape.margin;
    order->false_alarm_rate = self->config.events.false_alarm_rate;
    order->floor_width = self->config.events.floor_width;
    order->before = self->floors[self->lanes.launched % MOST_LANES];
    order->report_plane = min_size(order->plane_count, 4) - 1;
    const double interval = gpufft_report_samples(&self->teller, self->shape.length);
    order->part_count = 0;
    order->cuts[0] = (double)(self->sent - self->held_start);
    for (double cut = (double)self->sent; cut < (double)core_end;) {
        cut = lesser((floor(cut / interval) + 1) * interval, (double)core_end);
        order->cuts[++order->part_count] = cut - (double)self->held_start;
    }
}

/** Has a lane search what is held, but for a margin, and keeps what the next window shares. */
static gpufft_status launch(gpufft_finder *self, size_t margin)
{
    while (self->lanes.launched - self->lanes.landed >=
           (self->lanes.landed == 0 ? 1 : self->lanes.count))
        TRY(land(self));
    lane *each = gpufft_lanes_idle(&self->lanes);
    if (!each->work || each->work->room < self->held_count) {
        const size_t count = planes_for(self->shape, self->held_count);
        gpufft_search_destroy(each->work);
        each->work = NULL;
        TRY(gpufft_transforms_need(&self->shared, self->base.pipeline, count));
        TRY(gpufft_search_create(&each->work, &self->shared, self->held_count, count,
                                 self->config.rbw_share));
    }
    const uint64_t core_end = self->held_start + self->held_count - margin;
    write_order(self, &each->work->order, core_end);
    each->start = (double)self->held_start;

    if (!each->samples)
        TRY(gpufft_device_alloc(self->base.device, &each->samples,
                                self->shape.length * self->shared.sample_bytes));
    planes *to = &each->work->window.planes;
    to->samples = self->held;
    self->held = each->samples;
    each->samples = to->samples;
    const gpufft_chunk *chunk = &to->chunk;
    const size_t bytes = self->shared.sample_bytes;
    const size_t kept = min_size(self->held_count, self->shape.past + margin);
    TRY(chunk->backend->follow(chunk->queue, self->carried));
    TRY(chunk->backend->copy(chunk->queue, self->held,
                             to->samples + (self->held_count - kept) * bytes, kept * bytes));
    TRY(chunk->backend->mark(chunk->queue, self->carried));
    self->held_start += self->held_count - kept;
    self->held_count = kept;
    self->sent = core_end;

    gpufft_lanes_launch(&self->lanes, each);
    return self->lanes.count == 1 ? land(self) : GPUFFT_OK;
}

static gpufft_status hold_chunk(void *context, const gpufft_chunk *chunk)
{
    const gpufft_finder *self = context;
    const size_t bytes = self->shared.sample_bytes;
    return chunk->backend->copy(chunk->queue,
                                self->held + (self->held_count + chunk->first) * bytes,
                                chunk->input[0], chunk->frames * bytes);
}

static gpufft_status process(gpufft_finder *self, const char *samples, size_t count)
{
    if (!self->located && count > 0) {
        self->teller.clock.time = gpufft_time_now();
        self->located = true;
    }
    for (size_t taken = 0; count > 0;
         count -= taken, samples += taken * self->shared.sample_bytes) {
        taken = min_size(count, self->shape.length - self->held_count);
        const gpufft_job job = {.unlimited = true,
                                .compute = hold_chunk,
                                .meanwhile = land_those_done,
                                .context = self};
        TRY(gpufft_step_run(&self->base, job, (const void *[]){samples}, taken));
        self->held_count += taken;
        if (self->held_count == self->shape.length)
            TRY(launch(self, self->shape.margin));
    }
    return GPUFFT_OK;
}

static gpufft_status settle(gpufft_finder *self, ending how)
{
    if (self->held_start + self->held_count > self->sent && self->held_count >= LEAST_WINDOW)
        TRY(launch(self, 0));
    TRY(land_all(self));
    gpufft_trails_settle(&self->teller.trails, (double)self->judged, how);
    if (how != END_PAST)
        gpufft_teller_report(&self->teller);
    if (how != END_ALL)
        return GPUFFT_OK;
    self->teller.origin += self->held_start + self->held_count;
    self->teller.noise.risen = false;
    self->held_start = self->held_count = self->judged = self->sent = 0;
    return GPUFFT_OK;
}

static gpufft_status locate(gpufft_finder *self, const gpufft_span *next, bool is_break)
{
    teller *told = &self->teller;
    const bool retunes = next->center_freq_hz != told->clock.center_freq_hz ||
                         next->sample_rate_hz != told->clock.sample_rate_hz;
    if (is_break || retunes || next->sample_start != gpufft_finder_read_info(self).next_sample) {
        TRY(settle(self, END_ALL));
        told->origin = next->sample_start;
        /* A radio may have changed its gain, or its filter. */
        told->noise = (noise_watch){0};
        self->lanes.launched = self->lanes.landed = 0;
        for (size_t i = 0; i < MOST_LANES; i++)
            self->floors[i].known = false;
    }
    told->clock = *next;
    self->located = true;
    return suit_rate(self);
}

/** After a failure, the stream has lost a window, so every later call fails too. */
static gpufft_status noted(gpufft_finder *self, gpufft_status status)
{
    gpufft_pipeline_note(self->base.pipeline, status);
    return status;
}

static gpufft_status require_sound(const gpufft_finder *finder)
{
    REQUIRE(finder, "finder must not be NULL");
    return gpufft_pipeline_fault(finder->base.pipeline);
}

gpufft_status gpufft_finder_process(gpufft_finder *finder, const void *samples, size_t sample_count)
{
    TRY(require_sound(finder));
    TRY(gpufft_check_process(samples, sample_count, NULL, 0, &(gpufft_progress){0}));
    return noted(finder, process(finder, samples, sample_count));
}

gpufft_status gpufft_finder_locate(gpufft_finder *finder, const gpufft_span *next, bool is_break)
{
    TRY(require_sound(finder));
    REQUIRE(next, "next must not be NULL");
    TRY(gpufft_retune_check(
        &(gpufft_retune){&next->center_freq_hz, &next->sample_rate_hz, &next->time}));
    return noted(finder, locate(finder, next, is_break));
}

gpufft_status gpufft_finder_configure(gpufft_finder *finder, const gpufft_detector_config *events)
{
    TRY(require_sound(finder));
    TRY(noted(finder, land_all(finder)));
    gpufft_detector_config copy;
    TRY(copy_events(&copy, events));
    gpufft_settings_free(&finder->config.events);
    finder->config.events = copy;
    return GPUFFT_OK;
}

gpufft_status gpufft_finder_flush(gpufft_finder *finder)
{
    TRY(require_sound(finder));
    return noted(finder, settle(finder, END_ALL));
}

gpufft_status gpufft_finder_pause(gpufft_finder *finder, bool end_bursts)
{
    TRY(require_sound(finder));
    return noted(finder, settle(finder, end_bursts ? END_BURSTS : END_PAST));
}
