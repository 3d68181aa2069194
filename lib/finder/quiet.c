/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/quiet.h"

#include <string.h>

/* A calm stretch has at most so many times the power of the faintest eighth. */
#define CALM 4.0F

question gpufft_quiet_question(const planes *from, size_t p)
{
    const size_t size = plane_size(p), rows = from->each[p].rows;
    const size_t wanted = (size_t)bounded(32768.0 / (double)size, p + 1 < PLANES ? 8 : 4,
                                          from->length > 1 << 21 ? 64 : 128);
    const size_t box_rows =
        (size_t)bounded((double)rows / (double)wanted, 2, 8 + (double)size / 256);
    const size_t count = min_size(wanted, rows / box_rows);
    const size_t step = count > 1 ? (rows - box_rows) / (count - 1) : rows;
    return (question){.plane = p,
                      .rows = (count - 1) * step + box_rows,
                      .box_rows = box_rows,
                      .row_step = step,
                      .box_columns = 1,
                      .across = size};
}

/** The count is a multiple of 4. */
static float total_of(const float *values, size_t count)
{
    float parts[4] = {0};
    for (size_t i = 0; i < count; i += 4)
        for (size_t k = 0; k < 4; k++)
            parts[k] += values[i + k];
    return parts[0] + parts[1] + parts[2] + parts[3];
}

float gpufft_most_calm_total(float *totals, const float *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        totals[i] = total_of(rows + i * size, size);
    return count < 16 ? INFINITY : CALM * gpufft_ranked(totals, count, max_size(count / 8, 5));
}

/** Such a signal may turn the receiver's gain down, and so its noise. Gives the rows that are left.
 */
static size_t drop_deafened(float *rows, size_t count, size_t size, float *scratch)
{
    float totals[BACKGROUND_MAX_ROWS];
    const float calm = gpufft_most_calm_total(totals, rows, count, size);
    if (highest_of(totals, count) <= calm)
        return count;
    size_t calm_count = 0, kept = 0;
    memset(scratch, 0, size * sizeof *scratch);
    for (size_t i = 0; i < count; calm_count += totals[i++] <= calm)
        for (size_t k = 0; k < size && totals[i] <= calm; k++)
            scratch[k] += rows[i * size + k];
    const float share = 0.3F / (float)calm_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t low = 0;
        for (size_t k = 0; k < size; k++)
            low += rows[i * size + k] < share * scratch[k];
        if (totals[i] <= calm || low < size / 8)
            memmove(rows + kept++ * size, rows + i * size, size * sizeof *rows);
    }
    return kept;
}

/** Stretches of exact zeros are a squelch or padding, and say nothing about the noise. */
void gpufft_find_quiet(receiver *self, const question *asked, const float *sums)
{
    float *quiet = self->planes[asked->plane].quiet;
    const size_t size = asked->across, count = divide_up(asked->rows, asked->row_step);
    const double hop = (double)size / 2;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const float *row = sums + i * size;
        const bool beside_silence =
            row[i > 0 ? -(ptrdiff_t)size : 0] == 0 || row[i + 1 < count ? size : 0] == 0;
        if (row[0] == 0 || (beside_silence && count > 16))
            continue;
        const double start = (double)(i * asked->row_step) * hop;
        const extent time = {start, start + (double)(asked->box_rows + 1) * hop};
        const double gain = self->steps ? gpufft_mean_gain(self, time) : 1;
        if (!alike(gain, gpufft_gain_within(self, time).lo, 1.2) && count > 16 && kept > 0)
            continue;
        const float scale = (float)(1 / (gain * (double)asked->box_rows));
        for (size_t k = 0; k < size; k++)
            self->table[kept * size + k] = row[k] * scale;
        kept++;
    }
    kept = drop_deafened(self->table, kept, size, quiet);
    float loudness[BACKGROUND_MAX_ROWS];
    for (size_t i = 0; i < kept; i++)
        loudness[i] = gpufft_loudness(self->table + i * size, size);
    memset(quiet, 0, size * sizeof *quiet);
    /* Among few stretches, one that is low by chance must not pass for the only quiet one. */
    const noise_model model =
        model_of(greater(freedom_of((double)asked->box_rows, 1) / (kept > 16 ? 1 : 4), 1));
    const past_rows past = {self->table, loudness, kept, size};
    const size_t used = kept ? gpufft_find_background(quiet, &past, &model) : 1;
    self->planes[asked->plane].quiet_rows = (double)(used * asked->box_rows);
}
