/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RADIO_H
#define GPUFFT_RADIO_H

#include <gpufft/stitcher.h>
#include <gpufft/stream.h>

/**
 * Receives from a SoapySDR radio, on one tuning or sweeping, and gives no sample that was taken
 * before a change had settled. It finds lost samples by the host's clock, whether or not the driver
 * tells of them. Every call but destroy is safe from any thread.
 */
typedef struct gpufft_radio gpufft_radio;

typedef struct {
    /**
     * SoapySDR's, such as "driver=rtlsdr,serial=1". "" takes the first radio, which is never a
     * sound card. It may also hold antenna, bandwidth (in Hz), ppm (the crystal's error), and the
     * driver's settings and stream arguments.
     */
    const char *args;
    double sample_rate_hz; /**< 0 takes one that the radio's link should carry. */
    /** "cf32", "cs16", "cs8" or "cu8". NULL or "" means its own if that is one, or else cf32. */
    const char *format;
    size_t channel;
    double settle_s; /**< Left out after each change. 0 means 0.01. */
    /**
     * What a converter before the radio adds to each frequency: 125e6 for a usual up-converter,
     * and less than 0 for a down-converter. Every other frequency here is that at the antenna.
     */
    double freq_offset_hz;
} gpufft_radio_config;

/** Tunings that see all of a range, and each frequency away from some tuning's centre and edges. */
typedef struct {
    double low_hz;
    double high_hz;
    double dwell_s;  /**< What comes out of each tuning. 0 means 0.02. */
    double usable;   /**< The share of `bandwidth_hz` that is used, from 0.4. 0 means 0.75. */
    uint64_t sweeps; /**< The stream ends after this many. 0 means never. */
} gpufft_sweep;

/** A radio's present state. Values are those that it took, not those that were asked for. */
typedef struct {
    const char *name; /**< Its label. It lasts as long as the object. */
    gpufft_format format;
    double sample_rate_hz;
    double center_freq_hz;
    double gain_db;
    size_t block_samples;   /**< What its driver hands over at once. */
    size_t tunings;         /**< In a sweep, or 0 on one tuning. */
    uint64_t dwell_samples; /**< From each of those. */
    uint64_t sweeps;        /**< Finished since gpufft_radio_sweep(). */
    uint64_t overflows;     /**< How often samples were lost, among those that have been read. */
    uint64_t lost_samples;  /**< To overflows. It is an estimate if the radio has no time stamps. */
    double bandwidth_hz;    /**< What its filter passes, or the sample rate if that is less. */
    size_t gain_elements;   /**< How many it has. */
} gpufft_radio_info;

/** One stage of a radio's gain, in its driver's own terms, in which it may be a reduction. */
typedef struct {
    const char *name; /**< It lasts as long as the radio. */
    double db;
    double min_db;
    double max_db;
} gpufft_gain_element;

/** Samples that follow each other, at one tuning. */
typedef struct {
    size_t samples;
    bool after_break; /**< They do not follow those before. */
    bool ended;       /**< The last sweep is over, and no more will come. */
    double center_freq_hz;
    gpufft_time time; /**< The first one's date, if after_break. */
} gpufft_radio_delivery;

/**
 * Opens the radio, with its gain fixed near the middle of its range, and any amplifier that has a
 * switch turned off. On failure `*radio` is NULL and gpufft_last_error() says why.
 * GPUFFT_ERROR_NO_DEVICE means that SoapySDR or the radio is missing.
 */
GPUFFT_API gpufft_status gpufft_radio_create(gpufft_radio **radio,
                                             const gpufft_radio_config *config);

/** Closes the radio. Accepts NULL. */
GPUFFT_API void gpufft_radio_destroy(gpufft_radio *radio);

/** Its present settings and counters. */
GPUFFT_API gpufft_radio_info gpufft_radio_read_info(gpufft_radio *radio);

/**
 * Stays on this centre from here on. Call this or gpufft_radio_sweep() before the first read. After
 * GPUFFT_ERROR_ARGUMENT the radio goes on as before.
 */
GPUFFT_API gpufft_status gpufft_radio_tune(gpufft_radio *radio, double center_freq_hz);

/** Sweeps from here on, upwards from the first tuning. */
GPUFFT_API gpufft_status gpufft_radio_sweep(gpufft_radio *radio, const gpufft_sweep *sweep);

/** Sets the overall gain, and so every element. More is louder. It is a break. */
GPUFFT_API gpufft_status gpufft_radio_set_gain(gpufft_radio *radio, double gain_db);

/** Sets one element, such as "LNA", which is a break. A wrong name's error lists the right ones. */
GPUFFT_API gpufft_status gpufft_radio_set_gain_element(gpufft_radio *radio, const char *name,
                                                       double db);

/** Describes an element. `index` must be below `gain_elements`. */
GPUFFT_API gpufft_status gpufft_radio_read_gain_element(gpufft_radio *radio, size_t index,
                                                        gpufft_gain_element *element);

/**
 * Starts the stream if need be, and writes up to `capacity` samples. It sleeps for at most 50 ms,
 * so it may deliver none. GPUFFT_ERROR_DEVICE means that the radio has failed or was unplugged.
 */
GPUFFT_API gpufft_status gpufft_radio_read(gpufft_radio *radio, void *samples, size_t capacity,
                                           gpufft_radio_delivery *delivery);

/** Stops the stream until the next read. A sweep that this cuts short then starts again. */
GPUFFT_API gpufft_status gpufft_radio_stop(gpufft_radio *radio);

#endif
