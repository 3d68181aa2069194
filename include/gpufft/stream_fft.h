/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_STREAM_FFT_H
#define GPUFFT_STREAM_FFT_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

/** Samples in, one unscaled single-precision transform per frame out. */
typedef struct gpufft_stream_fft gpufft_stream_fft;

typedef enum {
    GPUFFT_OUTPUT_COMPLEX = 0,
    GPUFFT_OUTPUT_POWER, /**< |X|^2, as floats. */
    GPUFFT_OUTPUT_DB     /**< 10 log10 |X|^2, stopping at -300. */
} gpufft_output;

/** From "complex", "power" or "db". */
GPUFFT_API gpufft_status gpufft_output_parse(const char *name, gpufft_output *output);

typedef struct {
    size_t fft_size;
    gpufft_format format;
    double overlap; /**< In [0, 1): hop = fft_size - floor(overlap * fft_size). */
    gpufft_window window;
    bool inverse; /**< Needs a complex format, or two_sided. */
    /** Forward: fftshift of the result, if it has both sides. Inverse: ifftshift of the input. */
    bool shift;
    bool two_sided; /**< Real formats give all fft_size bins instead of fft_size / 2 + 1. */
    gpufft_output output;
    size_t threads; /**< CPU threads to spread the frames over. 0 means 1. */
    /** Above 1, a polyphase filter bank: see gpufft_window. 0 means 1. */
    size_t taps_per_bin;
} gpufft_stream_fft_config;

/** Makes the object. On failure `*fft` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_stream_fft_create(gpufft_stream_fft **fft, gpufft_device *device,
                                                  const gpufft_stream_fft_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_stream_fft_destroy(gpufft_stream_fft *fft);

/** Values in one spectrum. */
GPUFFT_API size_t gpufft_stream_fft_bins(const gpufft_stream_fft *fft);

/** Samples from one frame's start to the next. */
GPUFFT_API size_t gpufft_stream_fft_hop(const gpufft_stream_fft *fft);

/** Transforms each whole frame of the next samples. `capacity` and done->produced count spectra. */
GPUFFT_API gpufft_status gpufft_stream_fft_process(gpufft_stream_fft *fft, const void *samples,
                                                   size_t sample_count, void *spectra,
                                                   size_t capacity, gpufft_progress *done);

/** Applies from the next call. A window that is refused leaves the old one in place. */
GPUFFT_API gpufft_status gpufft_stream_fft_set_window(gpufft_stream_fft *fft,
                                                      const gpufft_window *window);

/** Changes the number of CPU threads that the frames are spread over. */
GPUFFT_API gpufft_status gpufft_stream_fft_set_threads(gpufft_stream_fft *fft, size_t threads);

/** Forgets the samples that it holds, for a new stream. */
GPUFFT_API gpufft_status gpufft_stream_fft_reset(gpufft_stream_fft *fft);

#endif
