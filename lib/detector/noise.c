/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/noise.h"

#include <math.h>

/* The gamma distribution's tail by the saddlepoint method, which holds from one frame to 2^36. */
static double chance_above(double frames, double log_level)
{
    const double excess = expm1(log_level);
    const double root = copysign(sqrt(2 * frames * fmax(excess - log_level, 0)), log_level);
    const double shift =
        fabs(log_level) < 1e-4 ? 1 / (3 * sqrt(frames)) : log(excess * sqrt(frames) / root) / root;
    return erfc((root + shift) / sqrt(2)) / 2;
}

double gpufft_noise_level(noise_law law, double probability)
{
    const double each = -expm1(log1p(-probability) / law.tries);
    double below = -16;
    double above = 8;
    while (above - below > 1e-7) {
        const double middle = (below + above) / 2;
        *(chance_above(law.frames, middle) > each ? &below : &above) = middle;
    }
    return exp(above);
}

double gpufft_bins_in_cell(const gpufft_row *row)
{
    return fmax(row->bin_hz * (double)row->fft_size / row->sample_rate_hz, 1);
}

noise_model gpufft_noise_model(const gpufft_row *row, gpufft_trace trace)
{
    const double frames = (double)row->frames;
    const double independent = fmin(fmax(row->independent_frames, 1), frames);
    const double group = gpufft_bins_in_cell(row);
    const double independent_bins = fmax(row->bin_hz / row->rbw_hz, 1);

    noise_model model = {.body = {1, independent * independent_bins}, .tail = {1, frames * group}};
    if (trace == GPUFFT_TRACE_MEAN) {
        model.body = (noise_law){independent, independent_bins};
        /* The mean of overlapping frames weighs its independent parts unequally, so its tail is
         * that of fewer frames than its variance suggests: up to a quarter fewer. */
        const double discount = 1 - sqrt(1 - independent / frames) / 4;
        model.tail = (noise_law){fmax(independent * discount, 1), group};
    }

    enum { STEPS = 16 };
    double squares = 0;
    for (int step = 0; step < STEPS; step++) {
        const double level = gpufft_noise_level(model.body, (step + 0.5) / STEPS);
        model.mean += level / STEPS;
        squares += level * level / STEPS;
    }
    model.spread = sqrt(fmax(squares / (model.mean * model.mean) - 1, 0));
    return model;
}

double gpufft_noise_threshold(const noise_model *model, double probability, double rows,
                              double floor_error)
{
    const double level = gpufft_noise_level(model->tail, probability);
    /* Near the threshold, the logarithm of a level is taken as normal, `sigmas` deviations or
     * `margin` above its centre. The floor's error adds to that in quadrature. */
    const double sigmas_squared = -2 * log(probability);
    const double e_fold = log(gpufft_noise_level(model->tail, probability / exp(1)) / level);
    const double margin = sigmas_squared * e_fold / sqrt(rows);
    const double widened = sqrt(margin * margin + sigmas_squared * floor_error * floor_error);
    return (model->mean + (level - model->mean) / sqrt(rows)) * exp(widened - margin);
}
