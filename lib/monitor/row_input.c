/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/row_input.h"

#include "base/error.h"
#include "base/vectorized.h"
#include "kernels/screen.h"

#include <gpufft/stream.h>

#include <math.h>

gpufft_status gpufft_require_bins(size_t bins)
{
    REQUIRE(bins >= 1 && bins <= GPUFFT_MAX_FFT_SIZE, "bins must be from 1 to %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, bins);
    return GPUFFT_OK;
}

gpufft_status gpufft_require_range(double low_hz, double high_hz)
{
    REQUIRE(-1e15 <= low_hz && low_hz < high_hz && high_hz <= 1e15,
            "low_hz must be below high_hz, and both within 1e15 of 0, not %.12g and %.12g", low_hz,
            high_hz);
    return GPUFFT_OK;
}

static bool is_positive(double value)
{
    return isfinite(value) && value > 0;
}

gpufft_status gpufft_require_row(const float *levels, const gpufft_row *row)
{
    REQUIRE(levels && row, "levels and row must not be NULL");
    REQUIRE(row->frames && row->fft_size && row->sample_count && row->sample_step,
            "a row's frames, fft_size, sample_count and sample_step must be at least 1");
    REQUIRE(is_positive(row->sample_rate_hz) && is_positive(row->bin_hz) &&
                is_positive(row->rbw_hz) && is_positive(row->independent_frames),
            "a row's sample_rate_hz, bin_hz, rbw_hz and independent_frames must be positive");
    REQUIRE(isfinite(row->first_bin_hz), "a row's first_bin_hz must be finite");
    return GPUFFT_OK;
}

bool gpufft_same_axis(const gpufft_row *a, const gpufft_row *b)
{
    return a->first_bin_hz == b->first_bin_hz && a->bin_hz == b->bin_hz && a->rbw_hz == b->rbw_hz &&
           a->unit == b->unit;
}

VECTORIZED static void convert(float *restrict power, const float *restrict levels, size_t count,
                               bool db)
{
    gpufft_levels_to_power(power, levels, count, db);
}

void gpufft_to_power(float *power, const float *levels, size_t count, gpufft_unit unit)
{
    convert(power, levels, count, gpufft_unit_is_db(unit));
}

double gpufft_to_level(double power, gpufft_unit unit)
{
    if (!gpufft_unit_is_db(unit))
        return power;
    return power > LEAST_POWER ? 10 * log10(power) : GPUFFT_FLOOR_DB;
}

double gpufft_band_power(double sum, const gpufft_row *row)
{
    const double noise_hz = gpufft_unit_is_density(row->unit) ? 1 : row->rbw_hz;
    return gpufft_to_level(sum * row->bin_hz / noise_hz, row->unit);
}

gpufft_time gpufft_row_time(row_clock *clock, const gpufft_row *row)
{
    if (row->time_known || row->time_from_host)
        return row->time;
    if (clock->sample_rate_hz == 0 || row->sample_start <= clock->sample) {
        clock->time = gpufft_time_now();
    } else {
        const double samples = (double)(row->sample_start - clock->sample);
        clock->time = gpufft_time_add(clock->time, samples / clock->sample_rate_hz);
    }
    clock->sample = row->sample_start;
    clock->sample_rate_hz = row->sample_rate_hz;
    return clock->time;
}
