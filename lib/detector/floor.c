/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/floor.h"

#include "base/error.h"
#include "base/vectorized.h"
#include "detector/passband.h"
#include "monitor/row_input.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_ROWS 8
#define USUAL_ROWS 32
#define MAX_CELLS ((size_t)1 << 24)
#define WANTED_FRAMES 1024.0
#define HOLD_S 1.0
/* The floor is found as long as a bin is quiet in one row of this many. */
#define QUIET_SHARE 8
#define TILE 64

static size_t clamp(double value, size_t least, size_t most)
{
    return (size_t)fmin(fmax(value, (double)least), (double)most);
}

gpufft_status gpufft_floor_init(noise_floor *floor)
{
    floor->capacity = clamp((double)MAX_CELLS / (double)floor->bins, MIN_ROWS, FLOOR_MAX_ROWS);
    CALLOC(floor->history, floor->capacity * floor->bins);
    CALLOC(floor->scratch, 2 * floor->bins);
    CALLOC(floor->background, floor->bins);
    CALLOC(floor->noise, floor->bins);
    return GPUFFT_OK;
}

void gpufft_floor_free(noise_floor *floor)
{
    free(floor->history);
    free(floor->scratch);
    free(floor->background);
    free(floor->noise);
}

void gpufft_floor_forget(noise_floor *floor)
{
    floor->known = false;
    floor->count = floor->oldest = floor->misfits = 0;
    floor->age_s = floor->next_kept_s = 0;
}

/* A row of zeros says nothing about noise: it may be a squelch, or padding. */
static bool is_silent(const float *power, size_t bins)
{
    size_t k = 0;
    while (k < bins && power[k] == 0)
        k++;
    return k == bins;
}

static float *history_row(const noise_floor *floor, size_t index)
{
    return floor->history + index * floor->bins;
}

static double seconds_of(const gpufft_row *row)
{
    return (double)row->sample_step / row->sample_rate_hz;
}

/* Each bin's mean over the rows in which it is quiet. The search starts low and climbs, so it stops
 * at the noise even where bursts are in the majority. */
VECTORIZED static void quiet_mean(const noise_floor *floor, size_t first, size_t width,
                                  float first_cut, float cut)
{
    const size_t rank = floor->count / QUIET_SHARE;
    float lowest[FLOOR_MAX_ROWS / QUIET_SHARE + 1][TILE];
    float cells[TILE];
    float limit[TILE];
    for (size_t place = 0; place <= rank; place++)
        for (size_t k = 0; k < TILE; k++)
            lowest[place][k] = FLT_MAX;
    for (size_t row = 0; row < floor->count; row++) {
        memcpy(cells, history_row(floor, row) + first, width * sizeof *cells);
        for (size_t place = 0; place <= rank; place++)
            for (size_t k = 0; k < width; k++) {
                const float kept = lowest[place][k];
                lowest[place][k] = lower(kept, cells[k]);
                cells[k] = higher(kept, cells[k]);
            }
    }
    for (size_t k = 0; k < width; k++)
        limit[k] = lowest[rank][k] * first_cut;

    float *mean = floor->background + first;
    for (int pass = 0; pass < 3; pass++) {
        float sum[TILE] = {0};
        int count[TILE] = {0};
        for (size_t row = 0; row < floor->count; row++) {
            const float *power = history_row(floor, row) + first;
            for (size_t k = 0; k < width; k++) {
                sum[k] += power[k] <= limit[k] ? power[k] : 0;
                count[k] += power[k] <= limit[k];
            }
        }
        for (size_t k = 0; k < width; k++) {
            mean[k] = sum[k] / (float)count[k];
            limit[k] = mean[k] * cut;
        }
    }
}

static void estimate(noise_floor *floor)
{
    const noise_model *model = &floor->model;
    const double rows = (double)floor->count;
    const size_t rank = floor->count / QUIET_SHARE + 1;
    const double start = gpufft_noise_level(model->body, 1 - (double)rank / (rows + 1));
    /* The margin keeps the lowest cell under the cut, whatever the rounding. */
    const double cut = 1.001 * gpufft_noise_level(model->tail, 0.003);
    for (size_t first = 0; first < floor->bins; first += TILE)
        quiet_mean(floor, first, floor->bins - first < TILE ? floor->bins - first : TILE,
                   (float)(cut / start), (float)(cut / model->mean));

    const double bin_error = model->spread / sqrt(rows);
    gpufft_fit_passband(floor->noise, floor->background, floor->bins, floor->width, bin_error,
                        floor->scratch);
    /* The passband is a median, which lies under the mean of a skewed distribution. */
    const float scale = (float)(1 / (model->mean * (1 - bin_error * bin_error / 3)));
    for (size_t k = 0; k < floor->bins; k++)
        floor->noise[k] *= floor->noise[k] > LEAST_POWER ? scale : 1;
    /* The median averages many bins where the passband is flat, but few at its corners. */
    floor->error = 0.7 * bin_error;
    floor->fresh_rows = floor->rows_passed = 0;
}

static void keep(noise_floor *floor, const float *power, const gpufft_row *row)
{
    const size_t index = floor->count < floor->depth ? floor->count++ : floor->oldest++;
    if (floor->oldest == floor->depth)
        floor->oldest = 0;
    memcpy(history_row(floor, index), power, floor->bins * sizeof *power);
    floor->rows[index] = *row;
    floor->fresh_rows++;
}

bool gpufft_floor_hold(noise_floor *floor, const float *power, const gpufft_row *row)
{
    if (floor->count == 0) {
        const double wanted = fmax(WANTED_FRAMES / row->independent_frames, USUAL_ROWS);
        floor->depth =
            clamp(fmin(wanted, floor->memory_s / seconds_of(row)), MIN_ROWS, floor->capacity);
    }
    keep(floor, power, row);
    floor->age_s += seconds_of(row);
    return floor->count == floor->depth || floor->age_s >= floor->memory_s ||
           (floor->count >= MIN_ROWS && floor->age_s >= HOLD_S);
}

static bool fits(const noise_floor *floor, const gpufft_row *row)
{
    return fabs((double)row->frames / (double)floor->frames - 1) <= 0.25;
}

static void swap_rows(noise_floor *floor, size_t a, size_t b)
{
    const size_t bytes = floor->bins * sizeof(float);
    if (a == b)
        return;
    memcpy(floor->scratch, history_row(floor, a), bytes);
    memcpy(history_row(floor, a), history_row(floor, b), bytes);
    memcpy(history_row(floor, b), floor->scratch, bytes);
}

/* Marks the held rows to learn from, and fits the model to them. A row beside silence is partly
 * silent, so it serves only if there is no other. False in that case. */
static bool choose_rows(noise_floor *floor, bool *chosen)
{
    bool silent[FLOOR_MAX_ROWS + 2] = {false};
    for (size_t i = 0; i < floor->count; i++)
        silent[i + 1] = is_silent(history_row(floor, i), floor->bins);
    int worth[FLOOR_MAX_ROWS] = {0};
    size_t best = 0;
    for (size_t i = 0; i < floor->count; i++) {
        worth[i] = !silent[i + 1] * (1 + !(silent[i] || silent[i + 2]));
        if (worth[i] > worth[best] ||
            (worth[i] == worth[best] && floor->rows[i].frames > floor->rows[best].frames))
            best = i;
    }
    floor->frames = floor->rows[best].frames;
    floor->model = gpufft_noise_model(&floor->rows[best], floor->trace);
    for (size_t i = 0; i < floor->count; i++)
        chosen[i] = worth[i] == worth[best] && fits(floor, &floor->rows[i]);
    return worth[best] == 2;
}

void gpufft_floor_settle(noise_floor *floor,
                         void (*replay)(void *context, const float *power, const gpufft_row *row),
                         void *context)
{
    bool chosen[FLOOR_MAX_ROWS] = {false};
    const bool lasting = choose_rows(floor, chosen);

    /* The chosen rows move to the front, and `place` follows where each row went. */
    const size_t held = floor->count;
    size_t place[FLOOR_MAX_ROWS] = {0};
    size_t occupant[FLOOR_MAX_ROWS] = {0};
    floor->count = 0;
    for (size_t i = 0; i < held; i++) {
        place[i] = occupant[i] = i;
        if (chosen[i]) {
            const size_t front = floor->count++;
            swap_rows(floor, i, front);
            occupant[i] = occupant[front];
            place[occupant[i]] = i;
            place[i] = front;
        }
    }
    estimate(floor);
    floor->known = true;
    for (size_t i = 0; i < held; i++)
        replay(context, history_row(floor, place[i]), &floor->rows[i]);
    if (!lasting)
        gpufft_floor_forget(floor);
}

bool gpufft_floor_follow(noise_floor *floor, const float *power, const gpufft_row *row)
{
    floor->age_s += seconds_of(row);
    floor->rows_passed++;
    floor->misfits = fits(floor, row) ? 0 : floor->misfits + 1;
    const bool filling = floor->count < floor->depth;
    if (floor->misfits || (!filling && floor->age_s < floor->next_kept_s) ||
        is_silent(power, floor->bins))
        return false;

    keep(floor, power, row);
    /* A young floor renews itself sooner, as one burst may have filled all that it has seen. The
     * golden ratio keeps the rows kept out of step with any periodic signal. */
    floor->dither = fmod(floor->dither + 0.6180339887, 1);
    const double interval_s = fmin(8 * floor->age_s, floor->memory_s) / (double)floor->depth;
    floor->next_kept_s = floor->age_s + interval_s * (0.5 + floor->dither) - seconds_of(row) / 2;

    /* An estimate costs as much as dozens of rows. */
    const size_t renewal = floor->rows_passed >= 64 ? QUIET_SHARE : 2;
    if (floor->fresh_rows * renewal < floor->count)
        return false;
    estimate(floor);
    return true;
}
