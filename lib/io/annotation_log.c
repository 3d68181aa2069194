/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/annotation_log.h>

#include "base/error.h"
#include "io/annotation_file.h"
#include "io/sigmf_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WAITING 16384

/* The last capture, which may still change. */
typedef struct {
    uint64_t sample_start;
    uint64_t after;  /* The latest sample that is known to lie in the capture before. */
    uint64_t latest; /* The latest that is known to lie in this one. */
    double center_freq_hz;
} capture;

struct gpufft_annotation_log {
    annotation_file file;
    bool has_metadata;
    bool changed;
    bool failed; /* The last flush did. */

    annotation waiting[MAX_WAITING];
    size_t count;
    size_t captures_waiting;
    sigmf_text members; /* Of those that wait, with a NUL between each two. */
    sigmf_text opening;
    sigmf_text settled; /* What waits to be added to the head. */
    sigmf_text unsettled;
    sigmf_text global;
    sigmf_text tail;

    capture last;
    double sample_rate_hz;
    bool told_tunings;
    /* Two streams, or a second run that counts from 0 again, can contradict what is written. */
    bool center_disputed;
    bool rate_disputed;
};

static void put_capture(sigmf_text *text, const capture *each)
{
    gpufft_text_put(text, "  , {\"core:sample_start\": %" PRIu64, each->sample_start);
    gpufft_text_put_number(text, "core:frequency", each->center_freq_hz);
    gpufft_text_put(text, "}\n");
}

static gpufft_status describe_change(gpufft_annotation_log *log, annotation_change *change)
{
    gpufft_text_clear(&log->unsettled);
    gpufft_text_clear(&log->tail);
    if (!log->has_metadata) {
        put_capture(&log->unsettled, &log->last);
        gpufft_text_put(&log->unsettled, "  ],");
        gpufft_text_put(&log->tail, ",\n  \"global\": {\"core:version\": \"1.2.0\"");
        gpufft_text_put_number(&log->tail, "core:sample_rate", log->sample_rate_hz);
        gpufft_text_put(&log->tail, "%s}", log->global.data);
    }
    TRY(gpufft_text_finish(&log->members));
    TRY(gpufft_text_finish(&log->settled));
    TRY(gpufft_text_finish(&log->unsettled));
    TRY(gpufft_text_finish(&log->tail));
    *change = (annotation_change){.opening = log->opening.data,
                                  .settled = log->settled.data,
                                  .unsettled = log->unsettled.data,
                                  .annotations = log->waiting,
                                  .count = log->count,
                                  .members = log->members.data,
                                  .tail = log->tail.data};
    return GPUFFT_OK;
}

static void forget_change(gpufft_annotation_log *log)
{
    gpufft_text_clear(&log->members);
    gpufft_text_clear(&log->settled);
    log->count = log->captures_waiting = 0;
    log->changed = log->failed = false;
}

static gpufft_status begin(gpufft_annotation_log *log, const gpufft_annotation_log_config *config)
{
    REQUIRE(config->path && *config->path, "path must not be empty");
    REQUIRE(gpufft_format_bytes(config->format), "format must be a gpufft_format");
    REQUIRE(!config->metadata || *config->metadata, "metadata must be NULL, or hold a member");
    log->has_metadata = config->metadata != NULL;
    log->last.center_freq_hz = log->sample_rate_hz = NAN;
    TRY(gpufft_text_open(&log->members));
    TRY(gpufft_text_open(&log->opening));
    TRY(gpufft_text_open(&log->settled));
    TRY(gpufft_text_open(&log->unsettled));
    TRY(gpufft_text_open(&log->global));
    TRY(gpufft_text_open(&log->tail));
    gpufft_text_put_global(&log->global, config);
    TRY(gpufft_text_finish(&log->global));
    if (log->has_metadata)
        gpufft_text_put(&log->opening, "{%s,", config->metadata);
    else
        gpufft_text_put(&log->opening, "{\n  \"captures\": [\n");
    TRY(gpufft_text_finish(&log->opening));

    annotation_change change;
    TRY(describe_change(log, &change));
    TRY(gpufft_annotation_file_open(&log->file, config->path, config->overwrite, &change));
    log->changed = true;
    if (log->file.live.stream)
        forget_change(log);
    return GPUFFT_OK;
}

gpufft_status gpufft_annotation_log_create(gpufft_annotation_log **log,
                                           const gpufft_annotation_log_config *config)
{
    CREATE_ON_HOST(log, begin, gpufft_annotation_log_destroy, config);
}

void gpufft_annotation_log_destroy(gpufft_annotation_log *log)
{
    if (!log)
        return;
    gpufft_annotation_file_close(&log->file);
    gpufft_text_close(&log->members);
    gpufft_text_close(&log->opening);
    gpufft_text_close(&log->settled);
    gpufft_text_close(&log->unsettled);
    gpufft_text_close(&log->global);
    gpufft_text_close(&log->tail);
    free(log);
}

bool gpufft_annotation_log_would_erase(const gpufft_annotation_log *log)
{
    return log->file.replacing && log->count == 0;
}

gpufft_status gpufft_annotation_log_flush(gpufft_annotation_log *log)
{
    REQUIRE(log, "log must not be NULL");
    if (!log->changed)
        return GPUFFT_OK;
    annotation_change change;
    TRY(describe_change(log, &change));
    log->failed = true;
    TRY(gpufft_annotation_file_change(&log->file, &change));
    forget_change(log);
    return GPUFFT_OK;
}

void gpufft_annotation_log_tidy(gpufft_annotation_log *log)
{
    if (log)
        gpufft_annotation_file_remove_spare(&log->file);
}

static void note_rate(gpufft_annotation_log *log, double rate_hz)
{
    if (log->rate_disputed || !(rate_hz > 0) || rate_hz == log->sample_rate_hz)
        return;
    log->rate_disputed = !isnan(log->sample_rate_hz);
    log->sample_rate_hz = log->rate_disputed ? NAN : rate_hz;
    log->changed = true;
}

static void note_center(gpufft_annotation_log *log, uint64_t sample, double center_hz)
{
    capture *last = &log->last;
    if (log->has_metadata || log->center_disputed || !isfinite(center_hz))
        return;
    if (center_hz == last->center_freq_hz) {
        /* Events come in the order of their ends, so a tuning's first may not be its earliest. */
        if (sample > last->after && sample < last->sample_start) {
            last->sample_start = sample;
            log->changed = true;
        }
        last->latest = sample > last->latest ? sample : last->latest;
        return;
    }
    log->changed = true;
    if (isnan(last->center_freq_hz)) {
        *last = (capture){.latest = sample, .center_freq_hz = center_hz};
    } else if (sample > last->latest) {
        put_capture(&log->settled, last);
        log->captures_waiting++;
        *last = (capture){sample, last->latest, sample, center_hz};
    } else {
        log->center_disputed = true;
        last->center_freq_hz = NAN;
    }
}

/* A flush that has failed is tried again only when it is asked for, since it may copy the file. */
static gpufft_status make_room(gpufft_annotation_log *log, uint64_t sample_start, size_t waiting)
{
    REQUIRE(sample_start <= INT64_MAX, "sample_start must be under 2^63");
    if (waiting < MAX_WAITING && log->captures_waiting < MAX_WAITING)
        return GPUFFT_OK;
    if (log->failed)
        return FAIL(GPUFFT_ERROR_FILE, "%s cannot be written, and too many entries wait for it",
                    log->file.path);
    return gpufft_annotation_log_flush(log);
}

gpufft_status gpufft_annotation_log_retune(gpufft_annotation_log *log, uint64_t sample_start,
                                           double center_freq_hz, double sample_rate_hz)
{
    REQUIRE(log, "log must not be NULL");
    TRY(make_room(log, sample_start, 0));
    log->told_tunings = true;
    note_rate(log, sample_rate_hz);
    note_center(log, sample_start, center_freq_hz);
    return GPUFFT_OK;
}

/* Its members follow in log->members. */
static gpufft_status begin_annotation(gpufft_annotation_log *log, uint64_t sample_start)
{
    REQUIRE(log, "log must not be NULL");
    TRY(make_room(log, sample_start, log->count));
    (void)putc('\0', log->members.stream);
    log->waiting[log->count++] = (annotation){sample_start, (size_t)ftello(log->members.stream)};
    log->changed = true;
    return GPUFFT_OK;
}

gpufft_status gpufft_annotation_log_add(gpufft_annotation_log *log, const gpufft_event *event,
                                        const char *unit)
{
    REQUIRE(event, "event must not be NULL");
    TRY(begin_annotation(log, event->span.sample_start));
    gpufft_text_put_event(&log->members, event, unit);
    note_rate(log, event->span.sample_rate_hz);
    if (!log->told_tunings)
        note_center(log, event->span.sample_start, event->span.center_freq_hz);
    return GPUFFT_OK;
}

gpufft_status gpufft_annotation_log_add_json(gpufft_annotation_log *log, uint64_t sample_start,
                                             const char *members)
{
    REQUIRE(members && !strchr(members, '\n'), "members must be JSON on one line");
    TRY(begin_annotation(log, sample_start));
    gpufft_text_put(&log->members, "%s%s", *members ? ", " : "", members);
    return GPUFFT_OK;
}
