/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PERIODOGRAM_H
#define GPUFFT_PERIODOGRAM_H

#include <gpufft/transform.h>

/**
 * A reusable plan for Welch's method and for spectrograms, on whole arrays. It cuts each series of
 * samples into frames, takes each frame's trend out, windows it, pads it with zeros and transforms
 * it. NaN in a sample reaches every result that the sample is a part of.
 */
typedef struct gpufft_periodogram gpufft_periodogram;

/** What is taken out of each frame. */
typedef enum {
    GPUFFT_DETREND_NONE = 0,
    GPUFFT_DETREND_CONSTANT, /**< Its mean. */
    GPUFFT_DETREND_LINEAR    /**< The line that fits it best, by least squares. */
} gpufft_detrend;

/** What each bin of the result holds, where X and Y are the frames' unscaled spectra. */
typedef enum {
    GPUFFT_PERIODOGRAM_POWER = 0, /**< |X|^2, which is real. */
    GPUFFT_PERIODOGRAM_CROSS,     /**< conj(X) * Y, which is complex. */
    GPUFFT_PERIODOGRAM_SPECTRUM   /**< X, which is complex. It has no mean. */
} gpufft_periodogram_result;

typedef struct {
    size_t frame_size; /**< In samples. */
    size_t hop;        /**< From one frame's start to the next, in samples. 0 means frame_size. */
    size_t fft_size;   /**< From frame_size to GPUFFT_MAX_FFT_SIZE. 0 means frame_size. */
    const double *window; /**< frame_size taps, which carry any scale. Copied. NULL means ones. */
    gpufft_detrend detrend;
    gpufft_periodogram_result result;
    gpufft_precision precision; /**< Of the samples, the transforms and the result. */
    bool real;                  /**< The samples are real. */
    /**
     * For real samples: only the first fft_size / 2 + 1 bins. In a power or a cross spectrum, those
     * that have a mirror image are doubled.
     */
    bool one_sided;
    bool mean;      /**< Gives one spectrum for each series, and not one for each frame. */
    size_t threads; /**< CPU threads to spread the frames over. 0 means 1. */
    /**
     * In place of `mean`: the median of each part of each bin, scaled so that on noise it reads as
     * the mean. A call holds the spectra of all its frames, on the device if they fit there.
     */
    bool median;
} gpufft_periodogram_config;

/** Makes the object. On failure `*periodogram` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_periodogram_create(gpufft_periodogram **periodogram,
                                                   gpufft_device *device,
                                                   const gpufft_periodogram_config *config);

/** Accepts NULL. */
GPUFFT_API void gpufft_periodogram_destroy(gpufft_periodogram *periodogram);

/**
 * Takes `series` runs of `samples` each, which lie end to end in `x`, and returns when they are
 * done. `y` is shaped as `x` for a cross spectrum, and is otherwise NULL. Each series has
 * (samples - frame_size) / hop + 1 frames, and must have one at least.
 *
 * `output` is [series][frame][bin], or [series][bin] with `mean` or `median`, and has its bins in
 * the order of an FFT's output. It must not overlap the samples. Each array may be ordinary, pinned
 * or device memory, of any size. Calls from several threads take turns.
 */
GPUFFT_API gpufft_status gpufft_periodogram_run(gpufft_periodogram *periodogram, const void *x,
                                                const void *y, size_t series, size_t samples,
                                                void *output);

#endif
