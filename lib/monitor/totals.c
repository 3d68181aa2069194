/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/overview.h>

#include "base/error.h"
#include "base/vectorized.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct gpufft_totals {
    size_t bins;
    gpufft_row row; /* No frames until the first row comes. */
    double *sum;    /* Over frames. Floats would drift within a long recording. */
    float *max;
    float *min;
};

static gpufft_status init(gpufft_totals *totals, const size_t *bins)
{
    TRY(gpufft_require_bins(*bins));
    totals->bins = *bins;
    CALLOC(totals->sum, totals->bins);
    CALLOC(totals->max, totals->bins);
    CALLOC(totals->min, totals->bins);
    for (size_t bin = 0; bin < totals->bins; bin++)
        totals->min[bin] = INFINITY;
    return GPUFFT_OK;
}

gpufft_status gpufft_totals_create(gpufft_totals **totals, size_t bins)
{
    const size_t *config = &bins;
    CREATE_ON_HOST(totals, init, gpufft_totals_destroy, config);
}

void gpufft_totals_destroy(gpufft_totals *totals)
{
    if (!totals)
        return;
    free(totals->sum);
    free(totals->max);
    free(totals->min);
    free(totals);
}

VECTORIZED static void add(gpufft_totals *totals, const float *restrict mean,
                           const float *restrict max, const float *restrict min, double frames)
{
    for (size_t bin = 0; bin < totals->bins; bin++) {
        totals->sum[bin] += frames * (double)mean[bin];
        totals->max[bin] = higher(max[bin], totals->max[bin]);
        totals->min[bin] = lower(min[bin], totals->min[bin]);
    }
}

gpufft_status gpufft_totals_process(gpufft_totals *totals, const float *mean, const float *max,
                                    const float *min, const gpufft_row *row)
{
    REQUIRE(totals && max && min, "totals, max and min must not be NULL");
    TRY(gpufft_require_row(mean, row));
    REQUIRE(!gpufft_unit_is_db(row->unit), "the row's unit must be linear");
    gpufft_row *whole = &totals->row;
    if (whole->frames == 0) {
        *whole = *row;
    } else {
        REQUIRE(gpufft_same_axis(row, whole), "the row's tuning must be that of the first row");
        const uint64_t offset = row->sample_start - whole->sample_start;
        whole->sample_count = offset + row->sample_count;
        whole->sample_step = offset + row->sample_step;
        whole->frames += row->frames;
        whole->independent_frames += row->independent_frames;
    }
    add(totals, mean, max, min, (double)row->frames);
    return GPUFFT_OK;
}

bool gpufft_totals_read(const gpufft_totals *totals, float *mean, float *max, float *min,
                        gpufft_row *row)
{
    if (totals->row.frames == 0)
        return false;
    for (size_t bin = 0; bin < totals->bins; bin++)
        mean[bin] = (float)(totals->sum[bin] / (double)totals->row.frames);
    memcpy(max, totals->max, totals->bins * sizeof *max);
    memcpy(min, totals->min, totals->bins * sizeof *min);
    *row = totals->row;
    return true;
}
