/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "check.h"

enum { BINS = 4, STEP = 10 };

static gpufft_row row_at(uint64_t sample_start, uint64_t frames, double first_bin_hz)
{
    return (gpufft_row){.sample_start = sample_start,
                        .sample_count = STEP,
                        .sample_step = STEP,
                        .frames = frames,
                        .independent_frames = (double)frames,
                        .sample_rate_hz = BINS,
                        .first_bin_hz = first_bin_hz,
                        .bin_hz = 1,
                        .rbw_hz = 1,
                        .fft_size = BINS,
                        .unit = GPUFFT_UNIT_POWER};
}

static void totals_weigh_rows_by_their_frames(void)
{
    gpufft_totals *totals = NULL;
    OK(gpufft_totals_create(&totals, BINS));
    float mean[BINS];
    float max[BINS];
    float min[BINS];
    gpufft_row row;
    CHECK(!gpufft_totals_read(totals, mean, max, min, &row));

    const float low[BINS] = {1, 1, 1, 1};
    const float high[BINS] = {5, 5, 5, 5};
    row = row_at(0, 3, 0);
    OK(gpufft_totals_process(totals, low, low, low, &row));
    row = row_at(STEP, 1, 0);
    OK(gpufft_totals_process(totals, high, high, high, &row));
    row = row_at(STEP, 1, 100);
    CHECK(gpufft_totals_process(totals, high, high, high, &row) == GPUFFT_ERROR_ARGUMENT);

    CHECK(gpufft_totals_read(totals, mean, max, min, &row));
    CHECK(mean[BINS - 1] == 2 && max[BINS - 1] == 5 && min[BINS - 1] == 1);
    CHECK(row.frames == 4 && row.sample_start == 0 && row.sample_count == STEP + STEP);
    gpufft_totals_destroy(totals);
}

static void a_waterfall_that_halves_keeps_each_peak_in_place(void)
{
    enum { LINES = 7, COLUMNS = 3, ROWS = 100 };
    const gpufft_waterfall_config config = {
        .lines = LINES, .columns = COLUMNS, .freq_lower_hz = 0.5, .freq_upper_hz = 6.5};
    for (uint64_t loud = 0; loud < ROWS; loud++) {
        gpufft_waterfall *waterfall = NULL;
        OK(gpufft_waterfall_create(&waterfall, &config));
        for (uint64_t index = 0; index < ROWS; index++) {
            const float levels[BINS] = {99, 1, 2, index == loud ? 9.0F : 3.0F};
            const gpufft_row row = row_at(index * STEP, 1, 0);
            OK(gpufft_waterfall_process(waterfall, levels, BINS, &row));
        }
        const gpufft_waterfall_view view = gpufft_waterfall_read(waterfall);
        CHECK(view.lines == 4 && view.columns == COLUMNS && view.line_samples == 256);
        for (size_t line = 0; line < view.lines; line++) {
            const float *cells = view.cells + (line * COLUMNS);
            const bool hit = line == loud * STEP / 256 || line == (loud * STEP + STEP - 1) / 256;
            CHECK(cells[0] == 2 && cells[1] == (hit ? 9.0F : 3.0F));
            CHECK(cells[2] == GPUFFT_WATERFALL_EMPTY);
        }
        gpufft_waterfall_destroy(waterfall);
    }
}

static void bad_sizes_are_refused(void)
{
    gpufft_totals *totals = NULL;
    CHECK(gpufft_totals_create(&totals, 0) == GPUFFT_ERROR_ARGUMENT && !totals);
    const gpufft_waterfall_config configs[] = {
        {.lines = 1, .columns = 1, .freq_upper_hz = 1},
        {.lines = 2, .columns = GPUFFT_MAX_WATERFALL_SIDE + 1, .freq_upper_hz = 1},
        {.lines = 2, .columns = 1, .freq_upper_hz = NAN}};
    for (size_t index = 0; index < sizeof configs / sizeof *configs; index++) {
        gpufft_waterfall *waterfall = NULL;
        CHECK(gpufft_waterfall_create(&waterfall, &configs[index]) == GPUFFT_ERROR_ARGUMENT);
        CHECK(!waterfall);
    }
}

int main(void)
{
    totals_weigh_rows_by_their_frames();
    a_waterfall_that_halves_keeps_each_peak_in_place();
    bad_sizes_are_refused();
    return 0;
}
