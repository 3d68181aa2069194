/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_STREAM_H
#define GPUFFT_STREAM_H

/**
 * @file
 * What the streaming objects share.
 *
 * Their process calls take a stream cut anywhere, and keep what the next frame still needs. A call
 * consumes all of its input unless the output is full first, and returns when the results are in
 * place. Either end may be ordinary, pinned or device memory, aligned to its component type; the
 * two must not overlap. Every call on an object but destroy is safe from any thread.
 */

#include <gpufft/status.h>

#include <stdbool.h>
#include <stddef.h>

/** The longest frame of a streaming object. */
#define GPUFFT_MAX_FFT_SIZE ((size_t)1 << 26)

/** One sample, in the host's byte order. */
typedef enum {
    GPUFFT_FORMAT_CF32 = 0,
    GPUFFT_FORMAT_CS16, /**< x / 32768 */
    GPUFFT_FORMAT_CS8,  /**< x / 128 */
    GPUFFT_FORMAT_CU8,  /**< (x - 127.5) / 128 */
    GPUFFT_FORMAT_F32,
    GPUFFT_FORMAT_S16 /**< x / 32768 */
} gpufft_format;

/** From "cf32", "cs16", "cs8", "cu8", "f32" or "s16". */
GPUFFT_API gpufft_status gpufft_format_parse(const char *name, gpufft_format *format);

/** The name that gpufft_format_parse() takes, or "" for a value that is no format. */
GPUFFT_API const char *gpufft_format_name(gpufft_format format);

/** Bytes in one sample, or 0 for a value that is no format. */
GPUFFT_API size_t gpufft_format_bytes(gpufft_format format);

/** Whether a sample is one real number, and not a pair of I and Q. */
GPUFFT_API bool gpufft_format_is_real(gpufft_format format);

/**
 * A name or taps, not both. Neither means no window.
 *
 * With taps_per_bin above 1, a frame spans taps_per_bin * fft_size samples, which are windowed and
 * then summed onto fft_size points. Taps are used as they are. Otherwise the window is multiplied
 * by a sinc one bin wide: sinc(n / fft_size - taps_per_bin / 2).
 */
typedef struct {
    /** "boxcar", "hann", "hamming", "blackman", "blackmanharris" or "flattop": periodic. */
    const char *name;
    const float *taps; /**< Copied. */
    size_t tap_count;  /**< The frame's length, or 0. */
} gpufft_window;

/** What a process call did. Both are 0 after a failure. */
typedef struct {
    size_t consumed; /**< Samples. */
    size_t produced; /**< Whatever the output's capacity counts. */
} gpufft_progress;

#endif
