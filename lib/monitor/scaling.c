/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/scaling.h"

#include "base/error.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static gpufft_status check_levels(const char *argument, const gpufft_levels *levels, size_t bins)
{
    REQUIRE(levels->count <= 1 || levels->count == bins,
            "%s must be one value, or one for each of the %zu bins, not %zu values", argument, bins,
            levels->count);
    return gpufft_require_finite(argument, levels->values, levels->count);
}

static void spread(float *values, const gpufft_levels *levels, size_t bins)
{
    for (size_t bin = 0; bin < bins && levels->count > 0; bin++)
        values[bin] = levels->values[levels->count == 1 ? 0 : bin];
}

gpufft_status gpufft_scaling_check(const gpufft_monitor_config *config, size_t bins, bool occupancy)
{
    REQUIRE(*gpufft_unit_name(config->unit), "unit must be a gpufft_unit, not %d",
            (int)config->unit);
    TRY(check_levels("calibration_db", &config->calibration_db, bins));
    for (size_t i = 0; i < config->calibration_db.count; i++)
        REQUIRE(fabsf(config->calibration_db.values[i]) <= -GPUFFT_FLOOR_DB,
                "calibration_db must be within 300 of 0, not %g", config->calibration_db.values[i]);
    REQUIRE(config->threshold.count > 0 || !occupancy,
            "threshold must be given for the occupancy trace");
    return check_levels("threshold", &config->threshold, bins);
}

gpufft_status gpufft_scaling_open(gpufft_scaling *scaling, const gpufft_monitor_config *config,
                                  size_t bins, gpufft_window_shape window)
{
    *scaling = (gpufft_scaling){.unit = config->unit, .window = window, .bins = bins};
    REQUIRE(window.sum * window.sum > 1e-12 * window.sum_of_squares, "window must not sum to 0");
    CALLOC(scaling->calibration_db, bins);
    CALLOC(scaling->threshold, bins);
    CALLOC(scaling->scale, bins);
    CALLOC(scaling->threshold_power, bins);
    spread(scaling->calibration_db, &config->calibration_db, bins);
    spread(scaling->threshold, &config->threshold, bins);
    return GPUFFT_OK;
}

void gpufft_scaling_close(gpufft_scaling *scaling)
{
    free(scaling->calibration_db);
    free(scaling->threshold);
    free(scaling->scale);
    free(scaling->threshold_power);
}

double gpufft_scaling_rbw_hz(const gpufft_scaling *scaling, double sample_rate_hz)
{
    return sample_rate_hz * scaling->window.sum_of_squares /
           (scaling->window.sum * scaling->window.sum);
}

static double from_db(float db)
{
    return db == 0.0F ? 1.0 : exp(M_LN10 / 10.0 * db);
}

static gpufft_status apply_threshold(gpufft_scaling *scaling, gpufft_reducer *reducer)
{
    if (!reducer->threshold)
        return GPUFFT_OK;
    for (size_t bin = 0; bin < scaling->bins; bin++) {
        const float level = scaling->threshold[bin];
        const double power =
            (gpufft_unit_is_db(scaling->unit) ? from_db(level) : level) / scaling->scale[bin];
        scaling->threshold_power[bin] = (float)fmax(-1.0, fmin(power, FLT_MAX));
    }
    return gpufft_pipeline_copy(reducer->framer.pipeline, reducer->threshold,
                                scaling->threshold_power, scaling->bins * sizeof(float));
}

gpufft_status gpufft_scaling_apply(gpufft_scaling *scaling, gpufft_reducer *reducer,
                                   double sample_rate_hz)
{
    const gpufft_framer *framer = &reducer->framer;
    double gain = 1.0 / (scaling->window.sum * scaling->window.sum);
    if (gpufft_unit_is_density(scaling->unit))
        gain /= gpufft_scaling_rbw_hz(scaling, sample_rate_hz);
    for (size_t bin = 0; bin < scaling->bins; bin++) {
        const bool has_image = framer->real && bin > 0 && 2 * bin < framer->size;
        scaling->scale[bin] =
            gain * (has_image ? 2.0 : 1.0) * from_db(scaling->calibration_db[bin]);
    }
    TRY(gpufft_pipeline_copy(framer->pipeline, reducer->scale, scaling->scale,
                             scaling->bins * sizeof(double)));
    return apply_threshold(scaling, reducer);
}

gpufft_status gpufft_scaling_set_threshold(gpufft_scaling *scaling, gpufft_reducer *reducer,
                                           const gpufft_levels *threshold)
{
    REQUIRE(threshold && (threshold->count > 0 || !reducer->threshold),
            "threshold must be given for the occupancy trace");
    TRY(check_levels("threshold", threshold, scaling->bins));
    spread(scaling->threshold, threshold, scaling->bins);
    return apply_threshold(scaling, reducer);
}
