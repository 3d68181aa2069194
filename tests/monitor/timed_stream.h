/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_MONITOR_TIMED_STREAM_H
#define GPUFFT_TESTS_MONITOR_TIMED_STREAM_H

/* A monitor that keeps every row it gives, for tests of breaks and times. */

#include "check.h"

enum { SIZE = 16, AVERAGE = 5, ROW = SIZE * AVERAGE, MOST_ROWS = 1 << 15, PERIOD = 1 << 16 };

typedef struct {
    gpufft_monitor *monitor;
    float *samples; /* Real, and repeated after PERIOD. */
    uint64_t position;
    size_t room; /* Rows in one call. */
    gpufft_row *rows;
    float *levels;
    size_t count;
} timed_stream;

static inline timed_stream open_stream(gpufft_device *device, double rate_hz, bool detect_stalls)
{
    timed_stream stream = {.samples = noise(PERIOD, 1),
                           .room = 64,
                           .rows = calloc(MOST_ROWS, sizeof(gpufft_row)),
                           .levels = floats(MOST_ROWS)};
    const gpufft_monitor_config config = {.fft_size = SIZE,
                                          .sample_rate_hz = rate_hz,
                                          .format = GPUFFT_FORMAT_F32,
                                          .average = AVERAGE,
                                          .display_bins = 1,
                                          .detect_stalls = detect_stalls};
    OK(gpufft_monitor_create(&stream.monitor, device, &config));
    return stream;
}

static inline gpufft_monitor_output room_in(const timed_stream *stream)
{
    CHECK(stream->count + stream->room <= MOST_ROWS);
    return (gpufft_monitor_output){
        {stream->levels + stream->count}, stream->rows + stream->count, stream->room};
}

static inline void feed(timed_stream *stream, size_t samples, const gpufft_tag *tags,
                        size_t tag_count)
{
    while (samples > 0) {
        const size_t offset = stream->position % PERIOD;
        const gpufft_monitor_output output = room_in(stream);
        gpufft_progress done = {0};
        OK(gpufft_monitor_process_tagged(stream->monitor, stream->samples + offset,
                                         samples < PERIOD - offset ? samples : PERIOD - offset,
                                         tags, tag_count, &output, &done));
        stream->position += done.consumed;
        stream->count += done.produced;
        samples -= done.consumed;
    }
}

/** Ends the stream, and counts its breaks. */
static inline uint64_t finish(timed_stream *stream)
{
    while (gpufft_monitor_read_info(stream->monitor).row_open) {
        const gpufft_monitor_output output = room_in(stream);
        size_t produced = 0;
        OK(gpufft_monitor_flush(stream->monitor, &output, &produced));
        stream->count += produced;
    }
    const gpufft_monitor_info info = gpufft_monitor_read_info(stream->monitor);
    CHECK(info.samples == stream->position && info.rows == stream->count);
    return info.breaks;
}

static inline void close_stream(timed_stream *stream)
{
    gpufft_monitor_destroy(stream->monitor);
    free(stream->samples);
    free(stream->rows);
    free(stream->levels);
}

static inline const gpufft_row *last_row(const timed_stream *stream)
{
    return &stream->rows[stream->count - 1];
}

/** The first row after a break, but for the stream's first. */
static inline const gpufft_row *first_break(const timed_stream *stream)
{
    size_t index = 1;
    while (index < stream->count && !stream->rows[index].after_break)
        index++;
    CHECK(index < stream->count);
    return &stream->rows[index];
}

/** How much later a row is dated than `start` and the count of samples make it. */
static inline double lateness_s(const gpufft_row *row, gpufft_time start)
{
    return gpufft_time_between(start, row->time) - (double)row->sample_start / row->sample_rate_hz;
}

#endif
