/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_UNPACKER_H
#define GPUFFT_UNPACKER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_STORED_CHANNELS 65536

typedef enum {
    GPUFFT_NUMBER_SIGNED = 0,
    GPUFFT_NUMBER_UNSIGNED,
    GPUFFT_NUMBER_FLOAT
} gpufft_number;

/** How a recording stores its samples. Each part's value is (stored - zero) / full_scale. */
typedef struct {
    gpufft_number number;
    bool is_complex;
    bool big_endian;
    size_t bits;       /**< Of a part: 8, 16, 24 or 32 for an integer, and 32 or 64 for a float. */
    double zero;       /**< Within 2^32 of 0. */
    double full_scale; /**< At least 1. 0 means 2^(bits - 1) for an integer, and 1 for a float. */
    size_t channels;   /**< Their samples take turns. 0 means 1. */
    size_t channel;    /**< The one that is wanted, from 0. */
} gpufft_encoding;

/** Bytes from one sample of a channel to its next. */
GPUFFT_API size_t gpufft_encoding_bytes(const gpufft_encoding *encoding);

/**
 * Whether samples so stored already have a gpufft_format. `*format` is then that format, and
 * otherwise the one that they unpack to: cf32 or f32.
 */
GPUFFT_API bool gpufft_encoding_is_format(const gpufft_encoding *encoding, gpufft_format *format);

/** Turns one channel of stored samples into floats. */
typedef struct gpufft_unpacker gpufft_unpacker;

typedef struct {
    gpufft_encoding encoding;
} gpufft_unpacker_config;

/** Makes the object. On failure `*unpacker` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_unpacker_create(gpufft_unpacker **unpacker, gpufft_device *device,
                                                const gpufft_unpacker_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_unpacker_destroy(gpufft_unpacker *unpacker);

/** Writes `count` samples, of two floats each if they are complex. `stored` needs no alignment. */
GPUFFT_API gpufft_status gpufft_unpacker_process(gpufft_unpacker *unpacker, const void *stored,
                                                 float *samples, size_t count);

#endif
