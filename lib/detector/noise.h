/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_NOISE_H
#define GPUFFT_DETECTOR_NOISE_H

/* How a cell of Gaussian noise is distributed. Levels are multiples of the noise's mean power. */

#include <gpufft/row.h>

/** A cell is the highest of `tries` means, each of `frames` independent frames. */
typedef struct {
    double frames;
    double tries;
} noise_law;

typedef struct {
    noise_law body; /**< Fits usual levels. */
    noise_law tail; /**< Fits rare ones, where overlapping frames and bins count for more. */
    double mean;    /**< Of a cell: 1 for the mean trace, unless it is reduced for display. */
    double spread;  /**< A cell's standard deviation over its mean. */
} noise_model;

/** 1, unless the row is reduced for display. */
double gpufft_bins_in_cell(const gpufft_row *row);

noise_model gpufft_noise_model(const gpufft_row *row, gpufft_trace trace);

/** The level that a cell passes with this probability. */
double gpufft_noise_level(noise_law law, double probability);

/** The same for the mean of `rows` cells, over a floor known to the relative `floor_error`. */
double gpufft_noise_threshold(const noise_model *model, double probability, double rows,
                              double floor_error);

#endif
