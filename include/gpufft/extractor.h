/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_EXTRACTOR_H
#define GPUFFT_EXTRACTOR_H

#include <gpufft/detector.h>
#include <gpufft/device.h>
#include <gpufft/stream.h>

/** A burst's sample depends on no input that lies further off than this many of its own. */
#define GPUFFT_BURST_REACH 30

/**
 * Keeps a stream's latest samples on the device, and cuts bursts out of them: mixed to 0 Hz,
 * filtered to their width, and decimated. A tone keeps its amplitude, a real one too.
 */
typedef struct gpufft_extractor gpufft_extractor;

typedef struct {
    double sample_rate_hz;
    gpufft_format format;
    /**
     * How much of the stream is kept. 0 means 8 s, but at least 64 MiB and at most 1 GiB. More than
     * half of the device's memory is refused.
     */
    double history_s;
    double pad_s;        /**< Added before and after each event. */
    double min_width_hz; /**< A narrower event is cut out this wide. */
    size_t threads;      /**< CPU threads to spread a long burst over. 0 means 1. */
} gpufft_extractor_config;

typedef struct {
    uint64_t history_samples;
    uint64_t next_sample; /**< The number of the next sample to come. */
} gpufft_extractor_info;

typedef enum {
    GPUFFT_BURST_READY = 0,
    GPUFFT_BURST_WAITING, /**< For more samples, or for the rows that cover them. */
    GPUFFT_BURST_LOST
} gpufft_burst_state;

/** What an event gives. Sample i of it falls on the input's first_sample + i * decimation. */
typedef struct {
    gpufft_burst_state state;
    const char *loss; /**< Why it is lost, or NULL. The text is static. */
    uint64_t first_sample;
    size_t sample_count;
    /** The greatest power of two that leaves twice the width: at most 4096, and history / 256. */
    size_t decimation;
    double center_freq_hz; /**< Absolute: the middle of the event's band. */
    double sample_rate_hz;
} gpufft_burst;

/** Makes the object. On failure `*extractor` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_extractor_create(gpufft_extractor **extractor,
                                                 gpufft_device *device,
                                                 const gpufft_extractor_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_extractor_destroy(gpufft_extractor *extractor);

/** The length of its history, and its place in the stream. */
GPUFFT_API gpufft_extractor_info gpufft_extractor_read_info(gpufft_extractor *extractor);

/** Stores the next samples over the oldest. Cut what is ready between calls. */
GPUFFT_API gpufft_status gpufft_extractor_process(gpufft_extractor *extractor, const void *samples,
                                                  size_t sample_count);

/**
 * Takes a row of the monitor that reads the same stream. Padding then keeps to the samples that
 * rows cover, so it never crosses a break, and a burst waits for the rows of its padding. Of the
 * rows between two breaks, only the first and the latest are needed.
 */
GPUFFT_API gpufft_status gpufft_extractor_follow(gpufft_extractor *extractor,
                                                 const gpufft_row *row);

/**
 * Where there are no rows, takes the source's tags, each no later than its sample and in order.
 * Padding does not cross one that gpufft_monitor_process_tagged() would take for a break.
 */
GPUFFT_API gpufft_status gpufft_extractor_tag(gpufft_extractor *extractor, const gpufft_tag *tag);

/** No more samples or rows will come, so no burst waits any longer. */
GPUFFT_API gpufft_status gpufft_extractor_end(gpufft_extractor *extractor);

/** Forgets the samples, the breaks and the end. The stream goes on from `next_sample`. */
GPUFFT_API gpufft_status gpufft_extractor_reset(gpufft_extractor *extractor, uint64_t next_sample);

/**
 * Describes the burst of an event, and says whether it can be cut. It reads the event's samples,
 * its band, and its span's centre and rate; a rate of 0 means the config's. It refuses an empty
 * event, and a band whose middle lies outside the stream's.
 */
GPUFFT_API gpufft_status gpufft_extractor_plan(gpufft_extractor *extractor,
                                               const gpufft_event *event, gpufft_burst *burst);

/**
 * Writes the complex samples of a burst that is ready, to host or device memory with room for
 * `capacity` of them. The mixer's phase is 0 at the stream's sample 0.
 */
GPUFFT_API gpufft_status gpufft_extractor_cut(gpufft_extractor *extractor,
                                              const gpufft_event *event, float *samples,
                                              size_t capacity);

#endif
