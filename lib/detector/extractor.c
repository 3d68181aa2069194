/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/extractor.h>

#include "dsp/history.h"
#include "monitor/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define USUAL_HISTORY_S 8.0
#define LEAST_USUAL_BYTES 0x1p26
#define MOST_USUAL_BYTES 0x1p30
#define LAST_SAMPLE ((uint64_t)1 << 61)

enum { LEAST_HISTORY = 1024, MOST_GAPS = 16384 };

/** The samples that a break has left out, which may be none. */
typedef struct {
    uint64_t from, until;
} gap;

struct gpufft_extractor {
    gpufft_lock lock;
    gpufft_history history;
    gpufft_extractor_config config;
    gap gaps[MOST_GAPS]; /* The latest, in a circle. */
    uint64_t gap_count;
    uint64_t known_from; /* The gaps before this sample are forgotten. */
    uint64_t rows_until; /* The end of the latest row, or 0. */
    gpufft_timeline tags;
    bool ended;
};

static gpufft_status require_amount(const char *argument, double value)
{
    REQUIRE(isfinite(value) && value >= 0, "%s must be finite and 0 or more, not %g", argument,
            value);
    return GPUFFT_OK;
}

static gpufft_status choose_capacity(gpufft_device *device, const gpufft_extractor_config *config,
                                     size_t *capacity)
{
    const double sample_bytes = (double)gpufft_format_bytes(config->format);
    const double bytes_per_s = config->sample_rate_hz * sample_bytes;
    gpufft_device_info info = {0};
    TRY(device->backend->describe(device->ordinal, &info));
    const double most_bytes = (double)info.memory_bytes / 2;
    double bytes = config->history_s * bytes_per_s;
    if (config->history_s == 0)
        bytes = fmin(fmax(USUAL_HISTORY_S * bytes_per_s, LEAST_USUAL_BYTES),
                     fmin(MOST_USUAL_BYTES, most_bytes));
    REQUIRE(bytes <= most_bytes,
            "a history of %g s takes %.3g GB, and at most %.3g s fit in half of the memory of %s",
            config->history_s, bytes / 1e9, most_bytes / bytes_per_s, device->name);
    *capacity = max_size((size_t)llround(bytes / sample_bytes), LEAST_HISTORY);
    REQUIRE(2 * config->pad_s * config->sample_rate_hz < (double)*capacity,
            "a padding of %g s on each side leaves no room in a history of %g s", config->pad_s,
            (double)*capacity / config->sample_rate_hz);
    return GPUFFT_OK;
}

static gpufft_status init(gpufft_extractor *extractor, gpufft_device *device,
                          const gpufft_extractor_config *config)
{
    extractor->lock = GPUFFT_LOCK_INITIALIZER;
    extractor->config = *config;
    REQUIRE(isfinite(config->sample_rate_hz) && config->sample_rate_hz > 0,
            "sample_rate must be finite and more than 0, not %g", config->sample_rate_hz);
    REQUIRE(gpufft_format_bytes(config->format), "format must be a gpufft_format");
    TRY(require_amount("history_s", config->history_s));
    TRY(require_amount("pad_s", config->pad_s));
    TRY(require_amount("min_width_hz", config->min_width_hz));
    extractor->tags = gpufft_timeline_start(0, config->sample_rate_hz);
    size_t capacity = 0;
    TRY(choose_capacity(device, config, &capacity));
    return gpufft_history_open(&extractor->history, device, config->format, capacity,
                               config->threads);
}

gpufft_status gpufft_extractor_create(gpufft_extractor **extractor, gpufft_device *device,
                                      const gpufft_extractor_config *config)
{
    CREATE(extractor, init, gpufft_extractor_destroy, device, config);
}

void gpufft_extractor_destroy(gpufft_extractor *extractor)
{
    if (extractor)
        gpufft_history_close(&extractor->history);
    free(extractor);
}

gpufft_extractor_info gpufft_extractor_read_info(gpufft_extractor *extractor)
{
    gpufft_lock_take(&extractor->lock);
    const gpufft_extractor_info info = {extractor->history.capacity, extractor->history.end};
    gpufft_lock_give(&extractor->lock);
    return info;
}

static gpufft_status process(gpufft_extractor *extractor, const void *samples, size_t count)
{
    TRY(gpufft_check_process(samples, count, NULL, 0, &(gpufft_progress){0}));
    REQUIRE(!extractor->ended, "the stream has ended: reset the extractor first");
    return gpufft_history_store(&extractor->history, samples, count);
}

static void add_gap(gpufft_extractor *extractor, uint64_t from, uint64_t until)
{
    gap *oldest = &extractor->gaps[extractor->gap_count++ % MOST_GAPS];
    if (extractor->gap_count > MOST_GAPS)
        extractor->known_from = oldest->until;
    *oldest = (gap){from, until};
}

static gpufft_status read_tag(gpufft_extractor *extractor, const gpufft_tag *tag)
{
    TRY(gpufft_tag_check(tag));
    if (gpufft_timeline_read(&extractor->tags, tag))
        add_gap(extractor, tag->sample, tag->sample);
    return GPUFFT_OK;
}

static gpufft_status follow(gpufft_extractor *extractor, const gpufft_row *row)
{
    REQUIRE(row, "row must not be NULL");
    if (row->after_break && row->sample_start >= extractor->rows_until)
        add_gap(extractor, extractor->rows_until, row->sample_start);
    extractor->rows_until = max_size(extractor->rows_until, row->sample_start + row->sample_count);
    return GPUFFT_OK;
}

static gpufft_status end_stream(gpufft_extractor *extractor)
{
    /* A break may hide after the last row. */
    if (!extractor->ended && extractor->rows_until)
        add_gap(extractor, extractor->rows_until, UINT64_MAX);
    extractor->ended = true;
    return GPUFFT_OK;
}

static gpufft_status reset(gpufft_extractor *extractor, uint64_t next_sample)
{
    REQUIRE(next_sample <= LAST_SAMPLE, "next_sample must be at most 2^61");
    extractor->history.first = extractor->history.end = next_sample;
    extractor->gap_count = extractor->known_from = extractor->rows_until = 0;
    extractor->tags = gpufft_timeline_start(0, extractor->config.sample_rate_hz);
    extractor->ended = false;
    return GPUFFT_OK;
}

static gpufft_status check_event(const gpufft_event *event, double rate_hz)
{
    const gpufft_span *span = &event->span;
    REQUIRE(span->sample_count >= 1 && span->sample_count <= LAST_SAMPLE &&
                span->sample_start <= LAST_SAMPLE,
            "an event needs from 1 to 2^61 samples, and a start of at most 2^61");
    REQUIRE(isfinite(rate_hz) && rate_hz > 0, "an event's rate must be more than 0, not %g",
            rate_hz);
    REQUIRE(event->freq_lower_hz <= event->freq_upper_hz,
            "an event needs freq_lower_hz, and a freq_upper_hz that is no lower");
    /* A row's lowest bin is centred on the band's edge. */
    const double edge_hz = 0.5 * rate_hz * (1 + 1e-6);
    const double center_hz = (event->freq_lower_hz + event->freq_upper_hz) / 2;
    REQUIRE(fabs(center_hz - span->center_freq_hz) <= edge_hz,
            "an event at %.12g Hz lies outside a stream of %.12g S/s around %.12g Hz", center_hz,
            rate_hz, span->center_freq_hz);
    return GPUFFT_OK;
}

/** Narrows a cut's samples to the breaks around the event from `start` to `end`. */
static void keep_between_breaks(const gpufft_extractor *extractor, uint64_t start, uint64_t end,
                                gpufft_cut *cut)
{
    const uint64_t count = extractor->gap_count;
    for (uint64_t back = 1; back <= min_size(count, MOST_GAPS); back++) {
        const gap *each = &extractor->gaps[(count - back) % MOST_GAPS];
        if (each->until >= end)
            cut->until = min_size(cut->until, max_size(each->from, end));
        if (each->from <= start) {
            cut->from = max_size(cut->from, min_size(each->until, start));
            return;
        }
    }
}

static const char *loss_of(const gpufft_extractor *extractor, const gpufft_cut *cut, uint64_t start,
                           uint64_t end)
{
    const gpufft_history *history = &extractor->history;
    if (start < history->first || (extractor->ended && end > history->end))
        return "its samples never reached the extractor";
    if (cut->until - cut->from > history->capacity)
        return "it is longer than the history";
    if (cut->from < extractor->known_from || cut->from + history->capacity < history->end)
        return "its start had left the history";
    return NULL;
}

static gpufft_status plan(const gpufft_extractor *extractor, const gpufft_event *event,
                          gpufft_burst *burst, gpufft_cut *cut)
{
    REQUIRE(event && burst, "event and burst must not be NULL");
    const gpufft_history *history = &extractor->history;
    const gpufft_extractor_config *config = &extractor->config;
    const gpufft_span *span = &event->span;
    const double rate_hz =
        span->sample_rate_hz != 0 ? span->sample_rate_hz : config->sample_rate_hz;
    TRY(check_event(event, rate_hz));

    const double center_hz = (event->freq_lower_hz + event->freq_upper_hz) / 2;
    cut->center = (center_hz - span->center_freq_hz) / rate_hz;
    cut->width = fmax(event->freq_upper_hz - event->freq_lower_hz, config->min_width_hz) / rate_hz;
    cut->decimation = gpufft_history_decimation(history, cut->width);

    const uint64_t start = span->sample_start, end = start + span->sample_count;
    const uint64_t pad = (uint64_t)llround(fmin(config->pad_s * rate_hz, (double)LAST_SAMPLE));
    const uint64_t margin = pad + gpufft_cut_reach(cut->decimation);
    cut->from = max_size(start - min_size(start, margin), min_size(history->first, start));
    cut->until = min_size(end + margin, extractor->ended ? max_size(history->end, end) : SIZE_MAX);
    keep_between_breaks(extractor, start, end, cut);
    cut->first = max_size(cut->from, start - min_size(start, pad));
    cut->count = divide_up(min_size(cut->until, end + pad) - cut->first, cut->decimation);

    *burst = (gpufft_burst){.loss = loss_of(extractor, cut, start, end),
                            .first_sample = cut->first,
                            .sample_count = cut->count,
                            .decimation = cut->decimation,
                            .center_freq_hz = center_hz,
                            .sample_rate_hz = rate_hz / (double)cut->decimation};
    const bool awaits_rows = extractor->rows_until && extractor->rows_until < cut->until;
    if (burst->loss)
        burst->state = GPUFFT_BURST_LOST;
    else if (!extractor->ended && (history->end < cut->until || awaits_rows))
        burst->state = GPUFFT_BURST_WAITING;
    return GPUFFT_OK;
}

static gpufft_status cut_out(gpufft_extractor *extractor, const gpufft_event *event, float *samples,
                             size_t capacity)
{
    gpufft_burst burst;
    gpufft_cut cut;
    TRY(plan(extractor, event, &burst, &cut));
    REQUIRE(burst.state == GPUFFT_BURST_READY, "the burst at sample %" PRIu64 " is not ready: %s",
            event->span.sample_start, burst.loss ? burst.loss : "it waits for its last samples");
    REQUIRE(samples && capacity >= cut.count, "samples must have room for %zu, not %zu", cut.count,
            samples ? capacity : 0);
    return gpufft_history_cut(&extractor->history, &cut, samples);
}

gpufft_status gpufft_extractor_process(gpufft_extractor *extractor, const void *samples,
                                       size_t sample_count)
{
    RETURN_LOCKED(extractor, process(extractor, samples, sample_count));
}

gpufft_status gpufft_extractor_follow(gpufft_extractor *extractor, const gpufft_row *row)
{
    RETURN_LOCKED(extractor, follow(extractor, row));
}

gpufft_status gpufft_extractor_tag(gpufft_extractor *extractor, const gpufft_tag *tag)
{
    RETURN_LOCKED(extractor, read_tag(extractor, tag));
}

gpufft_status gpufft_extractor_end(gpufft_extractor *extractor)
{
    RETURN_LOCKED(extractor, end_stream(extractor));
}

gpufft_status gpufft_extractor_reset(gpufft_extractor *extractor, uint64_t next_sample)
{
    RETURN_LOCKED(extractor, reset(extractor, next_sample));
}

gpufft_status gpufft_extractor_plan(gpufft_extractor *extractor, const gpufft_event *event,
                                    gpufft_burst *burst)
{
    RETURN_LOCKED(extractor, plan(extractor, event, burst, &(gpufft_cut){0}));
}

gpufft_status gpufft_extractor_cut(gpufft_extractor *extractor, const gpufft_event *event,
                                   float *samples, size_t capacity)
{
    RETURN_LOCKED(extractor, cut_out(extractor, event, samples, capacity));
}
