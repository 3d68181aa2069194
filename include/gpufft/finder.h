/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_H
#define GPUFFT_FINDER_H

#include <gpufft/detector.h>

/**
 * Finds and measures the signals in a stream of samples, at several resolutions at once. Its events
 * do not depend on how the calls cut the stream. One thread may use it at a time.
 */
typedef struct gpufft_finder gpufft_finder;

/** Where something was on the air, within the span of a gpufft_activity. */
typedef struct {
    uint64_t sample_start;
    uint64_t sample_count;
    gpufft_range band; /**< Absolute. */
} gpufft_presence;

/** All but the spurs that a span held. Spans follow each other, and the array lasts for the call.
 */
typedef struct {
    gpufft_span span;
    const gpufft_presence *presences;
    size_t presence_count;
    uint64_t clipped_samples;
} gpufft_activity;

typedef struct {
    double sample_rate_hz;
    gpufft_format format;
    /** Unless its bits are 0, this takes the place of `format`, as for a monitor. */
    gpufft_encoding encoding;
    double center_freq_hz;
    gpufft_unit unit;
    /**
     * The bandwidth in which levels and the noise floor are given, as a share of the rate. Give a
     * monitor's, to compare them with its rows. 0 means 1.5 / 4096.
     */
    double rbw_share;
    size_t threads; /**< CPU threads to spread the work over. 0 means 1. */
    /**
     * The callbacks and the choices, as for a detector. What tells of rows is not read: bins,
     * trace, the masks, hysteresis_db, floor_time_s and device. A min_snr_db of 0
     * drops no event.
     */
    gpufft_detector_config events;
    /** Called as the others are, with their context, about twice a second of the stream. */
    void (*on_activity)(void *context, const gpufft_activity *activity);
} gpufft_finder_config;

typedef struct {
    uint64_t next_sample;   /**< The number of the next sample to come. */
    uint64_t judged_sample; /**< Those before this one have been searched. */
    /** At the present rate, the most samples that follow an event's end before it is given. */
    uint64_t delay_samples;
    uint64_t clipped_samples; /**< Among those that have been searched. */
    /** Samples in which there were too many signals to give each an event of its own. */
    uint64_t crowded_samples;
} gpufft_finder_info;

/** Makes the object. On failure `*finder` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_finder_create(gpufft_finder **finder, gpufft_device *device,
                                              const gpufft_finder_config *config);

/** Reports nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_finder_destroy(gpufft_finder *finder);

/** Its place in the stream, and its counters. */
GPUFFT_API gpufft_finder_info gpufft_finder_read_info(const gpufft_finder *finder);

/** Takes the next samples, from host or device memory. It has read them when it returns. */
GPUFFT_API gpufft_status gpufft_finder_process(gpufft_finder *finder, const void *samples,
                                               size_t sample_count);

/**
 * Gives the next sample's number, centre, rate and time; `next->sample_count` and `next->unit` are
 * not read. A new centre, rate or number is a break, as `is_break` is: it flushes first. Otherwise
 * only the clock is set. Until this is called, samples count from 0, and time from the host's
 * clock.
 */
GPUFFT_API gpufft_status gpufft_finder_locate(gpufft_finder *finder, const gpufft_span *next,
                                              bool is_break);

/** Replaces config.events. Open events stay, and on failure nothing changes. */
GPUFFT_API gpufft_status gpufft_finder_configure(gpufft_finder *finder,
                                                 const gpufft_detector_config *events);

/** Searches what it holds, ends open events and reports. More samples may follow. */
GPUFFT_API gpufft_status gpufft_finder_flush(gpufft_finder *finder);

/**
 * For a stream that has paused, and may not go on. Searches what it holds, and gives the events
 * that have ended. With `end_bursts` it also ends the bursts that are open, and reports. Steady
 * signals go on.
 */
GPUFFT_API gpufft_status gpufft_finder_pause(gpufft_finder *finder, bool end_bursts);

#endif
