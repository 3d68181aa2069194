/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/persistence.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BINS = 1024 };

static size_t cells(const gpufft_persistence *persistence)
{
    return (size_t)persistence->reducer->histogram.levels * persistence->reducer->histogram.groups;
}

gpufft_status gpufft_persistence_check(const gpufft_persistence_config *config)
{
    if (config->levels == 0)
        return GPUFFT_OK;
    REQUIRE(config->levels <= GPUFFT_MAX_PERSISTENCE_LEVELS,
            "persistence_levels must be at most %d, not %zu", GPUFFT_MAX_PERSISTENCE_LEVELS,
            config->levels);
    REQUIRE(config->bins <= GPUFFT_MAX_PERSISTENCE_BINS,
            "persistence_bins must be at most %d, not %zu", GPUFFT_MAX_PERSISTENCE_BINS,
            config->bins);
    REQUIRE(
        config->min_db >= -1000.0 && config->max_db <= 1000.0 &&
            config->max_db - config->min_db >= 0.01,
        "persistence_min_db must be below persistence_max_db, both within 1000 of 0, not %g and %g",
        config->min_db, config->max_db);
    REQUIRE(config->decay_s >= 0.0, "persistence_decay_s must be 0 or more, not %g",
            config->decay_s);
    return GPUFFT_OK;
}

gpufft_status gpufft_persistence_open(gpufft_persistence *persistence, gpufft_reducer *reducer,
                                      const gpufft_persistence_config *config)
{
    if (config->levels == 0)
        return GPUFFT_OK;
    const size_t bins = reducer->framer.bins;
    *persistence = (gpufft_persistence){.reducer = reducer, .decay_s = config->decay_s};
    reducer->histogram = (gpufft_histogram_params){
        .bins = bins,
        .groups = min_size(bins, config->bins ? config->bins : DEFAULT_BINS),
        .levels = config->levels,
        .min_db = (float)config->min_db,
        .levels_per_db = (float)((double)config->levels / (config->max_db - config->min_db))};
    const size_t bytes = cells(persistence) * sizeof(uint64_t);
    CALLOC(persistence->decayed, cells(persistence));
    TRY(gpufft_pinned_alloc((void **)&persistence->fresh, reducer->framer.device, bytes));
    return gpufft_device_alloc(reducer->framer.device, &reducer->counts, bytes);
}

void gpufft_persistence_close(gpufft_persistence *persistence)
{
    if (!persistence->reducer)
        return;
    gpufft_device *device = persistence->reducer->framer.device;
    gpufft_device_free(device, persistence->reducer->counts);
    gpufft_pinned_free(persistence->fresh, device);
    free(persistence->decayed);
}

static gpufft_status restart_count(gpufft_persistence *persistence)
{
    const gpufft_reducer *reducer = persistence->reducer;
    persistence->elapsed_s = 0.0;
    return gpufft_pipeline_copy(reducer->framer.pipeline, reducer->counts, NULL,
                                cells(persistence) * sizeof(uint64_t));
}

gpufft_status gpufft_persistence_clear(gpufft_persistence *persistence)
{
    if (!persistence->reducer)
        return GPUFFT_OK;
    memset(persistence->decayed, 0, cells(persistence) * sizeof(double));
    return restart_count(persistence);
}

gpufft_status gpufft_persistence_read(gpufft_persistence *persistence, float *counts,
                                      double *frames)
{
    REQUIRE(persistence->reducer, "the monitor was made without a persistence histogram");
    REQUIRE(counts && frames, "counts and frames must not be NULL");
    const gpufft_reducer *reducer = persistence->reducer;
    const size_t count = cells(persistence);
    TRY(gpufft_pipeline_copy(reducer->framer.pipeline, persistence->fresh, reducer->counts,
                             count * sizeof(uint64_t)));

    const double left =
        persistence->decay_s > 0.0 ? exp(-persistence->elapsed_s / persistence->decay_s) : 1.0;
    double total = 0.0;
    for (size_t i = 0; i < count; i++) {
        /* Left to decay for ever, a count would become a denormal, which is slow. */
        const double old = persistence->decayed[i] < 1e-20 ? 0.0 : persistence->decayed[i];
        persistence->decayed[i] = old * left + (double)persistence->fresh[i];
        counts[i] = (float)persistence->decayed[i];
        total += persistence->decayed[i];
    }
    *frames = total / (double)reducer->histogram.bins;
    return restart_count(persistence);
}
