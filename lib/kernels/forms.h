/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_FORMS_H
#define GPUFFT_KERNELS_FORMS_H

#include "kernels/condense_form.h"
#include "kernels/histogram_form.h"
#include "kernels/resample_form.h"
#include "kernels/screen_form.h"
#include "kernels/slide_form.h"
#include "kernels/spectrogram_form.h"
#include "kernels/taper_form.h"
#include "kernels/welch_form.h"

/**
 * Each faster form: its kernel, its name, a variant to compile it for, and the fewest and the most
 * threads of a group. A device takes as many as it can, and always a power of two.
 *
 * The forms that want groups for a launch run in this order. The body runs instead if none does,
 * or if the device cannot run one of them.
 */
#define GPUFFT_FORMS(X)                                                                            \
    X(gpufft_condense, gpufft_condense, 0, 1, 256)                                                 \
    X(gpufft_histogram, gpufft_histogram, 0, GPUFFT_HISTOGRAM_TILE, 256)                           \
    X(gpufft_resample, gpufft_resample, 0, 1, 256)                                                 \
    X(gpufft_resample, gpufft_resample, 1, 1, 256)                                                 \
    X(gpufft_screen, gpufft_screen, 0, GPUFFT_TILE, 256)                                           \
    X(gpufft_slide, gpufft_slide, 0, 1, 256)                                                       \
    X(gpufft_spectrogram, gpufft_spectrogram, 16, 256, 256)                                        \
    X(gpufft_spectrogram, gpufft_spectrogram, 128, 256, 256)                                       \
    X(gpufft_spectrogram, gpufft_spectrogram, 1024, 256, 256)                                      \
    X(gpufft_spectrogram, gpufft_spectrogram, 8192, 256, 256)                                      \
    X(gpufft_taper, gpufft_tile_sums, 0, 1, 256)                                                   \
    X(gpufft_taper, gpufft_taper, 0, 1, 256)                                                       \
    X(gpufft_welch, gpufft_welch, 256, 16, 16)                                                     \
    X(gpufft_welch, gpufft_welch, 512, 32, 32)                                                     \
    X(gpufft_welch, gpufft_welch, 1024, 64, 64)                                                    \
    X(gpufft_welch, gpufft_welch, 2048, 128, 128)                                                  \
    X(gpufft_welch, gpufft_welch, 4096, 256, 256)

#define GPUFFT_SMALLEST_WELCH 256
#define GPUFFT_LARGEST_WELCH 4096

#endif
