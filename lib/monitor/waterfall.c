/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/overview.h>

#include "base/error.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>

struct gpufft_waterfall {
    gpufft_waterfall_config config; /* Its line_samples is the present one. */
    size_t lines_used;
    float *cells; /* One line more than config.lines: the row being entered. */
};

static float *line_at(const gpufft_waterfall *waterfall, size_t line)
{
    return waterfall->cells + (line * waterfall->config.columns);
}

static void clear(const gpufft_waterfall *waterfall, size_t line)
{
    float *cells = line_at(waterfall, line);
    for (size_t column = 0; column < waterfall->config.columns; column++)
        cells[column] = GPUFFT_WATERFALL_EMPTY;
}

static void merge(const gpufft_waterfall *waterfall, size_t line, size_t from_line)
{
    gpufft_keep(line_at(waterfall, line), line_at(waterfall, from_line), waterfall->config.columns,
                false);
}

static void halve(gpufft_waterfall *waterfall)
{
    for (size_t line = 1; line < waterfall->lines_used; line++) {
        merge(waterfall, line / 2, line);
        clear(waterfall, line);
    }
    waterfall->lines_used = (waterfall->lines_used + 1) / 2;
    waterfall->config.line_samples *= 2;
}

gpufft_status gpufft_waterfall_create(gpufft_waterfall **waterfall,
                                      const gpufft_waterfall_config *config)
{
    REQUIRE(waterfall && config, "waterfall and config must not be NULL");
    *waterfall = NULL;
    REQUIRE(config->lines >= 2 && config->lines <= GPUFFT_MAX_WATERFALL_SIDE,
            "lines must be from 2 to %d", GPUFFT_MAX_WATERFALL_SIDE);
    REQUIRE(config->columns >= 1 && config->columns <= GPUFFT_MAX_WATERFALL_SIDE,
            "columns must be from 1 to %d", GPUFFT_MAX_WATERFALL_SIDE);
    const double width_hz = config->freq_upper_hz - config->freq_lower_hz;
    REQUIRE(isfinite(width_hz) && width_hz > 0,
            "freq_upper_hz must be finite and above freq_lower_hz");

    const size_t cell_count = (config->lines + 1) * config->columns;
    gpufft_waterfall *made = malloc(sizeof *made + (cell_count * sizeof(float)));
    if (!made)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    *made = (gpufft_waterfall){.config = *config, .cells = (float *)(made + 1)};
    if (config->line_samples == 0)
        made->config.line_samples = 1;
    for (size_t line = 0; line < config->lines; line++)
        clear(made, line);
    *waterfall = made;
    return GPUFFT_OK;
}

void gpufft_waterfall_destroy(gpufft_waterfall *waterfall)
{
    free(waterfall);
}

gpufft_status gpufft_waterfall_process(gpufft_waterfall *waterfall, const float *levels,
                                       size_t bins, const gpufft_row *row)
{
    REQUIRE(waterfall, "waterfall must not be NULL");
    TRY(gpufft_require_row(levels, row));
    REQUIRE(!gpufft_unit_is_db(row->unit), "the row's unit must be linear");
    REQUIRE(row->sample_step >= 1, "the row's sample_step must be at least 1");
    const gpufft_waterfall_config *config = &waterfall->config;

    const size_t entering = config->lines;
    clear(waterfall, entering);
    const double column_hz =
        (config->freq_upper_hz - config->freq_lower_hz) / (double)config->columns;
    gpufft_regrid(line_at(waterfall, entering),
                  (gpufft_axis){config->freq_lower_hz, column_hz, config->columns}, levels,
                  gpufft_axis_of(row, bins), false);

    const uint64_t last_sample = row->sample_start + row->sample_step - 1;
    while (last_sample / config->line_samples >= config->lines)
        halve(waterfall);
    const size_t last = last_sample / config->line_samples;
    for (size_t line = row->sample_start / config->line_samples; line <= last; line++)
        merge(waterfall, line, entering);
    if (last >= waterfall->lines_used)
        waterfall->lines_used = last + 1;
    return GPUFFT_OK;
}

gpufft_waterfall_view gpufft_waterfall_read(const gpufft_waterfall *waterfall)
{
    return (gpufft_waterfall_view){waterfall->cells, waterfall->lines_used,
                                   waterfall->config.columns, waterfall->config.line_samples};
}
