/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DOWNCONVERTER_H
#define GPUFFT_DOWNCONVERTER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_DOWNCONVERTER_CHANNELS 8192

/** The most points in a frame: about the taps, and 24 times the decimation, twice over. */
#define GPUFFT_MAX_DOWNCONVERTER_FRAME ((size_t)1 << 27)

/**
 * Many receivers on one stream, at any frequencies. Channel k is
 *
 *     convolve(x * exp(-2j pi f[k] n / sample_rate), taps)[::decimation]
 *
 * less some of what the taps would leak from outside the output's band. Its phase is counted in
 * integers, and does not drift.
 *
 * An output is given when the samples of 12 more have come, and a flush gives the last ones.
 */
typedef struct gpufft_downconverter gpufft_downconverter;

typedef struct {
    double sample_rate_hz;
    const double *frequencies_hz; /**< From the stream's centre. Copied. */
    size_t channels;
    size_t decimation; /**< 0 means 1. */
    /**
     * Copied. None means a low-pass that is flat over the middle 80% of the output's band, and 80
     * dB down outside that band. It delays by 28 outputs.
     */
    const float *taps;
    size_t tap_count;
    bool complex_taps; /**< Each tap is a pair of floats. */
    gpufft_format format;
    /** Keeps all that the taps leak, and holds no output back. Each channel then costs a filter. */
    bool full_band;
    bool split;     /**< Each channel has an output of its own. */
    size_t threads; /**< CPU threads to spread the frames over. 0 means 1. */
    /** A channel more than half the sample rate from the centre gives zeros, and not an alias. */
    bool mute_outside_band;
} gpufft_downconverter_config;

typedef struct {
    size_t hop; /**< New samples in one frame. Calls of a multiple of this waste no work. */
    size_t held_outputs; /**< What a flush would give. */
    const float *taps;   /**< Those in use, until they are set again. */
    size_t tap_count;
} gpufft_downconverter_info;

/** Makes the object. On failure `*downconverter` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_downconverter_create(gpufft_downconverter **downconverter,
                                                     gpufft_device *device,
                                                     const gpufft_downconverter_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_downconverter_destroy(gpufft_downconverter *downconverter);

/** Its present state. */
GPUFFT_API gpufft_downconverter_info
gpufft_downconverter_read_info(gpufft_downconverter *downconverter);

/**
 * outputs[0] takes one vector of complex floats, one for each channel, for each step; or, with
 * `split`, outputs[k] takes channel k. `capacity` and done->produced count steps.
 */
GPUFFT_API gpufft_status gpufft_downconverter_process(gpufft_downconverter *downconverter,
                                                      const void *samples, size_t sample_count,
                                                      void *const *outputs, size_t capacity,
                                                      gpufft_progress *done);

/** At the stream's end: gives the held outputs that fit. Reset it before any further samples. */
GPUFFT_API gpufft_status gpufft_downconverter_flush(gpufft_downconverter *downconverter,
                                                    void *const *outputs, size_t capacity,
                                                    size_t *produced);

/**
 * One for each channel. Those that differ apply from the next output, with no step in its phase if
 * the taps are symmetric. The other channels are not touched.
 */
GPUFFT_API gpufft_status gpufft_downconverter_set_frequencies(gpufft_downconverter *downconverter,
                                                              const double *frequencies_hz);

/** As gpufft_filter_set_taps(). They are real or complex, as the first were. */
GPUFFT_API gpufft_status gpufft_downconverter_set_taps(gpufft_downconverter *downconverter,
                                                       const float *taps, size_t tap_count);

/** Returns to the zero state and to phase 0, for a new stream. */
GPUFFT_API gpufft_status gpufft_downconverter_reset(gpufft_downconverter *downconverter);

#endif
