/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/window.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TERMS = 5, CORRELATION_POINTS = 4096 };

static const char *const names[] = {"boxcar",   "hann",           "hamming",
                                    "blackman", "blackmanharris", "flattop"};

/* Each is a sum of cosines, with these weights. */
static const double weights[][TERMS] = {
    {1.0},
    {0.5, -0.5},
    {0.54, -0.46},
    {0.42, -0.5, 0.08},
    {0.35875, -0.48829, 0.14128, -0.01168},
    {0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368},
};

static gpufft_status find(const gpufft_window *window, size_t size, size_t folds, size_t *index)
{
    *index = 0;
    REQUIRE(window, "window must not be NULL");
    if (window->name) {
        REQUIRE(window->tap_count == 0, "window must be a name or taps, not both");
        return gpufft_choose("window", window->name, names, COUNT_OF(names), index);
    }
    REQUIRE(window->tap_count == 0 || window->tap_count == folds * size,
            "window must have %sfft_size (%zu) taps or none, not %zu",
            folds > 1 ? "taps_per_bin times " : "", folds * size, window->tap_count);
    return gpufft_require_finite("window", window->taps, window->tap_count);
}

gpufft_status gpufft_window_check(const gpufft_window *window, size_t size, size_t folds)
{
    size_t index = 0;
    return find(window, size, folds, &index);
}

static double cosine_sum(const double *weight, double angle)
{
    const double cosine = cos(angle);
    double sum = weight[0], previous = 1.0, current = cosine;
    for (int term = 1; term < TERMS; term++) {
        sum += weight[term] * current;
        const double next = 2.0 * cosine * current - previous;
        previous = current;
        current = next;
    }
    return sum;
}

double gpufft_sinc(double x)
{
    return x == 0.0 ? 1.0 : sin(M_PI * x) / (M_PI * x);
}

gpufft_status gpufft_window_taps(const gpufft_window *window, size_t size, size_t folds,
                                 float **taps)
{
    size_t index = 0;
    TRY(find(window, size, folds, &index));
    const size_t span = folds * size;
    CALLOC(*taps, span);
    if (window->tap_count) {
        memcpy(*taps, window->taps, span * sizeof **taps);
        return GPUFFT_OK;
    }
    const double step = 2.0 * M_PI / (double)span;
    for (size_t n = 0; n < span; n++) {
        double tap = index == 0 || span == 1 ? 1.0 : cosine_sum(weights[index], step * (double)n);
        if (folds > 1)
            tap *= gpufft_sinc((double)n / (double)size - (double)folds / 2);
        (*taps)[n] = (float)tap;
    }
    return GPUFFT_OK;
}

static double lagged_product(const float *taps, size_t size, size_t lag)
{
    const size_t stride = divide_up(size, CORRELATION_POINTS);
    double sum = 0.0;
    for (size_t n = 0; n + lag < size; n += stride)
        sum += (double)taps[n] * taps[n + lag];
    return sum;
}

gpufft_window_shape gpufft_window_measure(const float *taps, size_t size, size_t hop)
{
    gpufft_window_shape shape = {.lag_frames = divide_up(divide_up(size, hop), GPUFFT_WINDOW_LAGS)};
    for (size_t n = 0; n < size; n++) {
        shape.sum += taps[n];
        shape.sum_of_squares += (double)taps[n] * taps[n];
    }
    const double energy = lagged_product(taps, size, 0);
    for (size_t run = 0; run < GPUFFT_WINDOW_LAGS && energy > 0.0; run++) {
        const size_t distance = run * shape.lag_frames + (shape.lag_frames + 1) / 2;
        const double ratio = lagged_product(taps, size, distance * hop) / energy;
        shape.correlation[run] = ratio * ratio;
    }
    return shape;
}

double gpufft_independent_frames(const gpufft_window_shape *shape, uint64_t frames)
{
    const double count = (double)frames;
    double variance = 1.0;
    for (size_t run = 0; run < GPUFFT_WINDOW_LAGS && run * shape->lag_frames + 1 < frames; run++) {
        const double first = (double)(run * shape->lag_frames + 1);
        const double last = fmin(first + (double)shape->lag_frames, count) - 1.0;
        const double pairs = (last - first + 1.0) * (1.0 - (first + last) / (2.0 * count));
        variance += 2.0 * pairs * shape->correlation[run];
    }
    return count / variance;
}
