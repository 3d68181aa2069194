/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CHANNELIZER_H
#define GPUFFT_CHANNELIZER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_CHANNELS ((size_t)1 << 20)

/**
 * A polyphase filter bank. With M channels and D = M / oversample_rate, channel k is
 *
 *     exp(-2j pi k (D + 1) / M) * convolve(x * exp(-2j pi k n / M), taps)[D - 1::D]
 */
typedef struct gpufft_channelizer gpufft_channelizer;

typedef struct {
    size_t channels;   /**< At least 1. */
    const float *taps; /**< The prototype low-pass, at the input's rate. Copied. */
    size_t tap_count;  /**< At most GPUFFT_MAX_FFT_SIZE. */
    /** channels / D for a whole D from 1 to channels. 0 means 1. */
    double oversample_rate;
    gpufft_format format;      /**< A complex one. */
    const size_t *channel_map; /**< The channels to give, in order. Copied. None means all. */
    size_t channel_map_count;
    size_t threads; /**< CPU threads to spread the frames over. 0 means 1. */
    size_t advance; /**< Also multiplies channel k by exp(2j pi k advance / M). */
} gpufft_channelizer_config;

/** Makes the object. On failure `*channelizer` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_channelizer_create(gpufft_channelizer **channelizer,
                                                   gpufft_device *device,
                                                   const gpufft_channelizer_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_channelizer_destroy(gpufft_channelizer *channelizer);

/** D: samples in for each vector out. */
GPUFFT_API size_t gpufft_channelizer_hop(const gpufft_channelizer *channelizer);

/**
 * Takes the next samples. `capacity` and done->produced count vectors, of one complex float for
 * each channel given.
 */
GPUFFT_API gpufft_status gpufft_channelizer_process(gpufft_channelizer *channelizer,
                                                    const void *samples, size_t sample_count,
                                                    void *vectors, size_t capacity,
                                                    gpufft_progress *done);

/** The same, with one of `outputs` for each channel given. */
GPUFFT_API gpufft_status gpufft_channelizer_process_split(gpufft_channelizer *channelizer,
                                                          const void *samples, size_t sample_count,
                                                          void *const *outputs, size_t capacity,
                                                          gpufft_progress *done);

/** They apply from the next output, with no gap. Samples that the old ones did not span are 0. */
GPUFFT_API gpufft_status gpufft_channelizer_set_taps(gpufft_channelizer *channelizer,
                                                     const float *taps, size_t tap_count);

/** Gives other channels from the next output on, which must be as many as before. */
GPUFFT_API gpufft_status gpufft_channelizer_set_map(gpufft_channelizer *channelizer,
                                                    const size_t *channel_map, size_t count);

/** Returns to the zero state, for a new stream. */
GPUFFT_API gpufft_status gpufft_channelizer_reset(gpufft_channelizer *channelizer);

#endif
