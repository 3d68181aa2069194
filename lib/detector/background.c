/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/background.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"
#include "monitor/row_input.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* So many rows that are 6 dB under the usual one, all across the band, are its pauses. */
enum { TILE = 64, LEAST_PAUSES = 3, PAUSE_OCTAVES = 2 };

/* Bisects on the bits, which ascend as positive floats do: sorting would take ten times as long. */
float gpufft_ranked(const float *values, size_t count, size_t rank)
{
    uint32_t bits = 0;
    float level = 0;
    for (uint32_t bit = 1U << 30U; bit; bit >>= 1U) {
        const uint32_t trial = bits | bit;
        memcpy(&level, &trial, sizeof level);
        uint32_t below = 0;
        for (size_t k = 0; k < count; k++)
            below += values[k] < level;
        if (below <= rank)
            bits = trial;
    }
    memcpy(&level, &bits, sizeof level);
    return level;
}

/* A float's bits are nearly its logarithm. */
VECTORIZED static uint64_t sum_of_bits(const float *power, size_t bins)
{
    uint64_t sum = 0;
    for (size_t k = 0; k < bins; k++) {
        uint32_t bits = 0;
        memcpy(&bits, &power[k], sizeof bits);
        sum += bits;
    }
    return sum;
}

float gpufft_loudness(const float *power, size_t bins)
{
    return (float)sum_of_bits(power, bins) / (float)bins / 0x1p23F;
}

typedef struct {
    const float *rows[BACKGROUND_MAX_ROWS];
    size_t count;
} choice;

/* Loud rows are left out: they may fill nearly all of the time, or overload the radio. */
static void choose_rows(choice *chosen, const past_rows *past, const noise_model *model)
{
    const float scatter = (float)(2.6 * model->spread / sqrt((double)past->bins));
    const float quiet =
        gpufft_ranked(past->loudness, past->count, min_size(LEAST_PAUSES, past->count) - 1);
    const float usual = gpufft_ranked(past->loudness, past->count, past->count / 2);
    const float loud = quiet + PAUSE_OCTAVES + 3 * scatter;
    const float most = usual > loud ? quiet + PAUSE_OCTAVES / 3.0F + 4 * scatter : loud;
    chosen->count = 0;
    for (size_t i = 0; i < past->count; i++)
        if (past->loudness[i] <= most)
            chosen->rows[chosen->count++] = past->power + i * past->bins;
}

/* Each bin's mean over the rows in which it is quiet. The search starts low and climbs, so it stops
 * at the noise even where bursts are in the majority. */
VECTORIZED static void quiet_mean(float *mean, const choice *chosen, size_t first, size_t width,
                                  float first_cut, float cut)
{
    const size_t rank = chosen->count / QUIET_SHARE;
    float lowest[BACKGROUND_MAX_ROWS / QUIET_SHARE + 1][TILE];
    float cells[TILE] = {0};
    float limit[TILE] = {0};
    for (size_t place = 0; place <= rank; place++)
        for (size_t k = 0; k < TILE; k++)
            lowest[place][k] = FLT_MAX;
    for (size_t row = 0; row < chosen->count; row++) {
        memcpy(cells, chosen->rows[row] + first, width * sizeof *cells);
        for (size_t place = 0; place <= rank; place++)
            for (size_t k = 0; k < TILE; k++) {
                const float kept = lowest[place][k];
                lowest[place][k] = lower(kept, cells[k]);
                cells[k] = higher(kept, cells[k]);
            }
    }
    for (size_t k = 0; k < width; k++)
        limit[k] = lowest[rank][k] * first_cut;

    for (int pass = 0; pass < 3; pass++) {
        float sum[TILE] = {0};
        int32_t count[TILE] = {0};
        for (size_t row = 0; row < chosen->count; row++) {
            const float *power =
                width == TILE ? chosen->rows[row] + first
                              : memcpy(cells, chosen->rows[row] + first, width * sizeof *cells);
            for (size_t k = 0; k < TILE; k++) {
                const int32_t mask = -(power[k] <= limit[k]);
                sum[k] += masked(power[k], mask);
                count[k] -= mask;
            }
        }
        for (size_t k = 0; k < width; k++) {
            mean[k] = sum[k] / (float)count[k];
            limit[k] = mean[k] * cut;
        }
    }
}

size_t gpufft_find_background(float *background, const past_rows *past, const noise_model *model)
{
    choice chosen;
    choose_rows(&chosen, past, model);
    const size_t rank = chosen.count / QUIET_SHARE + 1;
    const double start =
        gpufft_noise_level(model->body, 1 - (double)rank / ((double)chosen.count + 1));
    /* The margin keeps the lowest cell under the cut, whatever the rounding. */
    const double cut = 1.001 * gpufft_noise_level(model->tail, 0.003);
    for (size_t first = 0; first < past->bins; first += TILE)
        quiet_mean(background + first, &chosen, first, min_size(past->bins - first, TILE),
                   (float)(cut / start), (float)(cut / model->mean));
    return chosen.count;
}
