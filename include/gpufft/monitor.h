/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_H
#define GPUFFT_MONITOR_H

#include <gpufft/device.h>
#include <gpufft/row.h>
#include <gpufft/stream.h>
#include <gpufft/unpacker.h>

#define GPUFFT_MAX_AVERAGE ((uint64_t)1 << 36)
#define GPUFFT_MAX_PERSISTENCE_LEVELS 256
#define GPUFFT_MAX_PERSISTENCE_BINS 65536
#define GPUFFT_MAX_MONITOR_SAMPLE_BYTES 32
#define GPUFFT_MAX_TIMED_RETUNES 4096

/** Transforms every frame of a stream, and reduces each `average` of them to a row. */
typedef struct gpufft_monitor gpufft_monitor;

/** One value for all bins, or one for each (before display reduction), lowest frequency first. */
typedef struct {
    const float *values; /**< Copied. */
    size_t count;
} gpufft_levels;

/** A histogram of level by frequency. Levels beyond its range count in the outermost step. */
typedef struct {
    size_t levels; /**< Steps from min_db to max_db. 0 means no histogram. */
    size_t bins;   /**< At most this many columns. 0 means 1024. */
    double min_db; /**< In the monitor's unit, taken in dB. */
    double max_db;
    double decay_s; /**< Stream time in which a count falls to 1/e. 0 means no decay. */
} gpufft_persistence_config;

typedef struct {
    size_t fft_size;
    double sample_rate_hz;
    gpufft_format format;
    double center_freq_hz;
    gpufft_window window;
    double overlap;             /**< In [0, 1): hop = fft_size - floor(overlap * fft_size). */
    uint64_t average;           /**< Frames in a row. 0 means 64. */
    const gpufft_trace *traces; /**< Copied; each at most once. None means the mean. */
    size_t trace_count;
    gpufft_unit unit;
    gpufft_levels calibration_db; /**< Added to every level. */
    gpufft_levels threshold;      /**< In `unit`, after calibration. Occupancy needs it. */
    uint64_t settle_samples;      /**< Left out after each break. */
    /** Reduces rows to this many bins: each the highest of its group (lowest, for min). */
    size_t display_bins;
    gpufft_persistence_config persistence;
    size_t threads; /**< CPU threads to spread the frames over. 0 means 1. */
    /**
     * For a source that may be live, and may lose samples with no word. If a stream with no time
     * tags has kept pace with the host's clock and then pauses, the monitor keeps back what comes
     * next, up to 256 MiB, until it sees whether the backlog follows. If not, that is a break, and
     * the time moves on by what was lost.
     */
    bool detect_stalls;
    /** Above 1, a polyphase filter bank: see gpufft_window. 0 means 1. */
    size_t taps_per_bin;
    /**
     * Unless its bits are 0, this takes the place of `format`, and the device unpacks the samples.
     * All channels together may have GPUFFT_MAX_MONITOR_SAMPLE_BYTES.
     */
    gpufft_encoding encoding;
    /**
     * Unless it is 0, this takes the place of `average`: a row has the nearest number of frames,
     * and at least one. They are counted again when the sample rate changes.
     */
    double average_s;
    /** Unless it is 0, process calls stop this often in stream time, with persistence_due set. */
    double persistence_rate_hz;
} gpufft_monitor_config;

/** Where rows go: host memory for `capacity` of them. */
typedef struct {
    float *traces[GPUFFT_MAX_TRACES]; /**< In the order of the config's traces. */
    gpufft_row *rows;
    size_t capacity;
} gpufft_monitor_output;

/** What a break changes. NULL leaves a value as it is; the clock runs on by the samples. */
typedef struct {
    const double *center_freq_hz;
    const double *sample_rate_hz;
    const gpufft_time *time; /**< Of the next sample. */
} gpufft_retune;

typedef enum {
    GPUFFT_TAG_BREAK = 0, /**< It does not follow the sample before. */
    GPUFFT_TAG_CENTER_FREQ,
    GPUFFT_TAG_SAMPLE_RATE,
    GPUFFT_TAG_TIME
} gpufft_tag_kind;

/** What a source says of one sample. */
typedef struct {
    uint64_t sample; /**< Counted from the stream's start, as gpufft_monitor_info.samples is. */
    gpufft_tag_kind kind;
    double hz;        /**< The centre or the rate. */
    gpufft_time time; /**< On the source's own clock. */
} gpufft_tag;

/** A monitor's present state. */
typedef struct {
    size_t bins; /**< Values in one row of one trace. */
    size_t hop;
    uint64_t average;
    double center_freq_hz;
    double sample_rate_hz;
    double first_bin_hz;
    double bin_hz;
    double rbw_hz;
    double min_burst_s;      /**< The shortest burst that always fills a whole frame. */
    size_t persistence_bins; /**< The histogram's columns. */
    uint64_t samples;        /**< Consumed. */
    uint64_t frames;         /**< Transformed, spoiled ones too. */
    uint64_t spoiled_frames; /**< Left out of finished rows for holding NaN or Inf. */
    uint64_t rows;
    uint64_t breaks; /**< Several on one sample are one, and one before any sample is none. */
    bool row_open;   /**< Whether a flush has frames to close. */
    uint64_t fruitless_breaks;       /**< Since the last whole frame. */
    double persistence_first_bin_hz; /**< The histogram's axis. */
    double persistence_bin_hz;
    bool persistence_unread; /**< Whether it has had samples since it was read. */
    bool persistence_due;
} gpufft_monitor_info;

/** Makes the object. On failure `*monitor` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_monitor_create(gpufft_monitor **monitor, gpufft_device *device,
                                               const gpufft_monitor_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_monitor_destroy(gpufft_monitor *monitor);

/** Its present settings, frequency axis and counters. */
GPUFFT_API gpufft_monitor_info gpufft_monitor_read_info(gpufft_monitor *monitor);

/**
 * Takes the next samples, and writes the rows that they complete, which done->produced counts. A
 * row whose frames are all spoiled does not come out.
 */
GPUFFT_API gpufft_status gpufft_monitor_process(gpufft_monitor *monitor, const void *samples,
                                                size_t sample_count,
                                                const gpufft_monitor_output *output,
                                                gpufft_progress *done);

/**
 * The same, with the source's tags in order of their samples. Only those on the samples consumed
 * are taken, so give the others again with the rest of the samples.
 *
 * A tag is a break if it changes the centre or the rate, or if its time differs from the last
 * tag's, run on by the samples, by more than two samples. Any other tag costs the device nothing,
 * and the rows' times follow it. A time that is no date only measures how much time has passed.
 */
GPUFFT_API gpufft_status gpufft_monitor_process_tagged(gpufft_monitor *monitor, const void *samples,
                                                       size_t sample_count, const gpufft_tag *tags,
                                                       size_t tag_count,
                                                       const gpufft_monitor_output *output,
                                                       gpufft_progress *done);

/** Whether gpufft_monitor_process_tagged() would take this tag's value. */
GPUFFT_API gpufft_status gpufft_tag_check(const gpufft_tag *tag);

/**
 * Closes the open row, at the stream's end. Needs room for one; `*produced` is 0 or 1. With
 * detect_stalls there may be more, so call it until the info's row_open is false.
 */
GPUFFT_API gpufft_status gpufft_monitor_flush(gpufft_monitor *monitor,
                                              const gpufft_monitor_output *output,
                                              size_t *produced);

/** Whether gpufft_monitor_retune() would take these values, for a break that is to come later. */
GPUFFT_API gpufft_status gpufft_retune_check(const gpufft_retune *retune);

/** A break before the next sample. The row that it cuts short leads the next call's output. */
GPUFFT_API gpufft_status gpufft_monitor_retune(gpufft_monitor *monitor,
                                               const gpufft_retune *retune);

/**
 * Retunes at the sample whose time is `when`, or at the next if that has passed. `when` is on the
 * clock of the time tags, unless there are none or it is a date and they are not. retune->time must
 * be NULL. Values that by then change nothing are no break.
 */
GPUFFT_API gpufft_status gpufft_monitor_retune_at(gpufft_monitor *monitor, gpufft_time when,
                                                  const gpufft_retune *retune);

/** The open row ends when it has this many frames, or at once if it has more. */
GPUFFT_API gpufft_status gpufft_monitor_set_average(gpufft_monitor *monitor, uint64_t average);

/** The same in seconds, as the config's average_s. The last of these two calls holds. */
GPUFFT_API gpufft_status gpufft_monitor_set_average_s(gpufft_monitor *monitor, double average_s);

/** Applies from the next frame. */
GPUFFT_API gpufft_status gpufft_monitor_set_threshold(gpufft_monitor *monitor,
                                                      const gpufft_levels *threshold);

/**
 * Writes the decayed counts, counts[level * persistence_bins + column], lowest level and frequency
 * first, and the decayed number of frames behind them. A new centre or rate clears them.
 */
GPUFFT_API gpufft_status gpufft_monitor_read_persistence(gpufft_monitor *monitor, float *counts,
                                                         double *frames);

/** Starts a new stream: counters at 0, no open row, no time, no timed retune. Settings stay. */
GPUFFT_API gpufft_status gpufft_monitor_reset(gpufft_monitor *monitor);

#endif
