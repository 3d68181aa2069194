/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_ROW_H
#define GPUFFT_ROW_H

#include <gpufft/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Levels in dB stop here. */
#define GPUFFT_FLOOR_DB (-300.0F)

typedef enum {
    GPUFFT_TRACE_MEAN = 0, /**< Of linear power. */
    GPUFFT_TRACE_MAX,
    GPUFFT_TRACE_MIN,
    GPUFFT_TRACE_OCCUPANCY /**< The share of frames above the threshold, from 0 to 1. */
} gpufft_trace;

#define GPUFFT_MAX_TRACES 4

typedef enum {
    GPUFFT_UNIT_DBFS = 0,    /**< A full-scale complex tone on a bin reads 0. */
    GPUFFT_UNIT_DBFS_PER_HZ, /**< The same, divided by the resolution bandwidth. */
    GPUFFT_UNIT_POWER,
    GPUFFT_UNIT_POWER_PER_HZ
} gpufft_unit;

/** Reads a trace's name: "mean", "max", "min" or "occupancy". */
GPUFFT_API gpufft_status gpufft_trace_parse(const char *name, gpufft_trace *trace);
/** The name that gpufft_trace_parse() takes. */
GPUFFT_API const char *gpufft_trace_name(gpufft_trace trace);

/** Reads a unit's name: "dBFS", "dBFS/Hz", "power" or "power/Hz". */
GPUFFT_API gpufft_status gpufft_unit_parse(const char *name, gpufft_unit *unit);
/** The name that gpufft_unit_parse() takes. */
GPUFFT_API const char *gpufft_unit_name(gpufft_unit unit);
/** Whether levels in this unit are in dB. */
GPUFFT_API bool gpufft_unit_is_db(gpufft_unit unit);
/** Whether levels in this unit are per Hz. */
GPUFFT_API bool gpufft_unit_is_density(gpufft_unit unit);

/** A time as radios tag it, usually since 1970 in UTC. */
typedef struct {
    uint64_t seconds;
    double fraction; /**< In [0, 1). */
} gpufft_time;

/** `time` moved on by `seconds`, or back if they are negative, but not past 0. */
GPUFFT_API gpufft_time gpufft_time_add(gpufft_time time, double seconds);

/** Seconds from `from` to `to`, negative if `to` is the earlier. */
GPUFFT_API double gpufft_time_between(gpufft_time from, gpufft_time to);

/** Whether `time` falls in the years 1980 to 4999, which a clock that started at 0 never does. */
GPUFFT_API bool gpufft_time_is_date(gpufft_time time);

/** The host's clock. */
GPUFFT_API gpufft_time gpufft_time_now(void);

/** Everything about a row but its levels. Samples count from the stream's start. */
typedef struct {
    uint64_t sample_start; /**< The first sample of its first frame. */
    uint64_t sample_count; /**< From there through the end of its last frame. */
    uint64_t sample_step;  /**< From there to the next row's start, if no break follows. */
    uint64_t frames;       /**< Frames reduced, at least 1. Spoiled ones are not among them. */
    /** How many independent frames would give the mean of noise the same variance. */
    double independent_frames;
    double center_freq_hz;
    double sample_rate_hz;
    double first_bin_hz; /**< Bin k is centred on first_bin_hz + k * bin_hz, absolute. */
    double bin_hz;       /**< Wider than sample_rate_hz / fft_size after display reduction. */
    double rbw_hz;       /**< The window's noise bandwidth. */
    gpufft_time time;    /**< Of sample_start, if time_known or time_from_host. */
    size_t fft_size;
    gpufft_unit unit;
    bool one_sided; /**< From a real format. */
    bool time_known;
    bool after_break; /**< The stream's first row, or the first after a break. */
    /** Nobody dated the stream, so `time` counts from the host's clock at its first sample. */
    bool time_from_host;
    bool stamp_known;
    gpufft_time stamp; /**< Of sample_start on the source's own clock, which may be no date. */
} gpufft_row;

#endif
