/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_SCALING_H
#define GPUFFT_MONITOR_SCALING_H

/* From a transform's power to the monitor's unit: window, bandwidth, sides and calibration. */

#include "dsp/window.h"
#include "monitor/reducer.h"

typedef struct {
    gpufft_unit unit;
    gpufft_window_shape window;
    size_t bins;
    float *calibration_db; /* These four have a value for each bin. */
    float *threshold;      /* In the unit. */
    double *scale;
    float *threshold_power;
} gpufft_scaling;

/** Before anything is allocated. */
gpufft_status gpufft_scaling_check(const gpufft_monitor_config *config, size_t bins,
                                   bool occupancy);

/** Close it after a failure too. */
gpufft_status gpufft_scaling_open(gpufft_scaling *scaling, const gpufft_monitor_config *config,
                                  size_t bins, gpufft_window_shape window);

void gpufft_scaling_close(gpufft_scaling *scaling);

double gpufft_scaling_rbw_hz(const gpufft_scaling *scaling, double sample_rate_hz);

/** Writes the reducer's scale and threshold for a sample rate. */
gpufft_status gpufft_scaling_apply(gpufft_scaling *scaling, gpufft_reducer *reducer,
                                   double sample_rate_hz);

gpufft_status gpufft_scaling_set_threshold(gpufft_scaling *scaling, gpufft_reducer *reducer,
                                           const gpufft_levels *threshold);

#endif
