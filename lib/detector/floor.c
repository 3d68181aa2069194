/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/floor.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "detector/passband.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_ROWS 8
#define USUAL_ROWS 32
#define MAX_CELLS ((size_t)1 << 24)
#define WANTED_FRAMES 1024.0
#define HOLD_S 1.0

static size_t clamp(double value, size_t least, size_t most)
{
    return (size_t)fmin(fmax(value, (double)least), (double)most);
}

static double seconds_of(const gpufft_row *row)
{
    return (double)row->sample_step / row->sample_rate_hz;
}

static gpufft_status allocate(noise_floor *floor)
{
    CALLOC(floor->history, floor->depth * floor->bins);
    CALLOC(floor->rows, floor->depth);
    CALLOC(floor->loudness, floor->depth);
    CALLOC(floor->scratch, 2 * floor->bins);
    CALLOC(floor->background, floor->bins);
    CALLOC(floor->noise, floor->bins);
    return GPUFFT_OK;
}

gpufft_status gpufft_floor_create(noise_floor **floor, const gpufft_detector_config *config,
                                  const gpufft_row *row, bool brief)
{
    const size_t most = clamp((double)MAX_CELLS / (double)config->bins, MIN_ROWS,
                              brief ? USUAL_ROWS : BACKGROUND_MAX_ROWS);
    const double wanted = fmax(WANTED_FRAMES / row->independent_frames, USUAL_ROWS);
    CALLOC(*floor, 1);
    **floor = (noise_floor){
        .config = config,
        .bins = config->bins,
        .axis = *row,
        .depth = clamp(fmin(wanted, config->floor_time_s / seconds_of(row)), MIN_ROWS, most)};
    const gpufft_status status = allocate(*floor);
    if (status != GPUFFT_OK)
        gpufft_floor_destroy(*floor);
    return status;
}

void gpufft_floor_destroy(noise_floor *floor)
{
    free(floor->history);
    free(floor->rows);
    free(floor->loudness);
    free(floor->scratch);
    free(floor->background);
    free(floor->noise);
    free(floor);
}

size_t gpufft_floor_cells(const noise_floor *floor)
{
    return (floor->depth + 4) * floor->bins + floor->depth * sizeof(gpufft_row) / sizeof(float);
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

static void estimate(noise_floor *floor)
{
    const noise_model *model = &floor->model;
    const past_rows past = {floor->history, floor->loudness, floor->count, floor->bins};
    floor->quiet_rows = gpufft_find_background(floor->background, &past, model);
    const double rows = (double)floor->quiet_rows;
    const double bin_error = model->spread / sqrt(rows);
    gpufft_fit_passband(floor->noise, floor->background, floor->bins, floor->config->floor_width,
                        bin_error, false, floor->scratch);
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
    floor->loudness[index] = gpufft_loudness(power, floor->bins);
    floor->fresh_rows++;
}

bool gpufft_floor_hold(noise_floor *floor, const float *power, const gpufft_row *row)
{
    keep(floor, power, row);
    floor->age_s += seconds_of(row);
    floor->next_sample = row->sample_start + row->sample_step;
    return floor->count == floor->depth || floor->age_s >= floor->config->floor_time_s ||
           (floor->count >= MIN_ROWS && floor->age_s >= HOLD_S);
}

bool gpufft_floor_fits(const noise_floor *floor, const gpufft_row *row)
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
    const gpufft_row row = floor->rows[a];
    floor->rows[a] = floor->rows[b];
    floor->rows[b] = row;
    const float loudness = floor->loudness[a];
    floor->loudness[a] = floor->loudness[b];
    floor->loudness[b] = loudness;
}

/* Marks the held rows to learn from, and fits the model to them. A row beside silence is partly
 * silent, so it serves only if there is no other. False in that case. */
static bool choose_rows(noise_floor *floor, bool *chosen)
{
    bool silent[BACKGROUND_MAX_ROWS + 2] = {false};
    for (size_t i = 0; i < floor->count; i++)
        silent[i + 1] = is_silent(history_row(floor, i), floor->bins);
    int worth[BACKGROUND_MAX_ROWS] = {0};
    size_t best = 0;
    for (size_t i = 0; i < floor->count; i++) {
        worth[i] = !silent[i + 1] * (1 + !(silent[i] || silent[i + 2]));
        if (worth[i] > worth[best] ||
            (worth[i] == worth[best] && floor->rows[i].frames > floor->rows[best].frames))
            best = i;
    }
    floor->frames = floor->rows[best].frames;
    floor->model = gpufft_noise_model(&floor->rows[best], floor->config->trace);
    for (size_t i = 0; i < floor->count; i++)
        chosen[i] = worth[i] == worth[best] && gpufft_floor_fits(floor, &floor->rows[i]);
    return worth[best] == 2;
}

void gpufft_floor_settle(noise_floor *floor,
                         void (*replay)(void *context, const float *power, const gpufft_row *row),
                         void *context)
{
    bool chosen[BACKGROUND_MAX_ROWS] = {false};
    const bool lasting = choose_rows(floor, chosen);

    /* The chosen rows move to the front, and `place` follows where each row went. */
    const size_t held = floor->count;
    size_t place[BACKGROUND_MAX_ROWS] = {0};
    size_t occupant[BACKGROUND_MAX_ROWS] = {0};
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
    for (size_t i = 0; i < held; i++)
        replay(context, history_row(floor, place[i]), &floor->rows[place[i]]);
    floor->known = lasting;
    if (!lasting) {
        floor->count = 0;
        floor->age_s = 0;
    }
}

bool gpufft_floor_wants(noise_floor *floor, const gpufft_row *row)
{
    /* The time that a sweep spends elsewhere counts too. */
    const uint64_t away = row->sample_start - min_size(floor->next_sample, row->sample_start);
    floor->age_s += (double)(away + row->sample_step) / row->sample_rate_hz;
    floor->next_sample = row->sample_start + row->sample_step;
    floor->rows_passed++;
    floor->misfits =
        row->frames == floor->frames || gpufft_floor_fits(floor, row) ? 0 : floor->misfits + 1;
    return !floor->misfits && (floor->count < floor->depth || floor->age_s >= floor->next_kept_s);
}

bool gpufft_floor_follow(noise_floor *floor, const float *power, const gpufft_row *row,
                         const band *bursts, size_t burst_count)
{
    if (is_silent(power, floor->bins))
        return false;
    /* Under a burst, the row that this one replaces lives on, or else an earlier one does. */
    const float *before =
        history_row(floor, floor->count < floor->depth ? floor->count / 2 : floor->oldest);
    memcpy(floor->scratch, power, floor->bins * sizeof *power);
    for (size_t i = 0; i < burst_count; i++)
        memcpy(floor->scratch + bursts[i].lo, before + bursts[i].lo,
               (size_t)band_width(bursts[i]) * sizeof *power);
    keep(floor, floor->scratch, row);
    /* A young floor renews itself sooner, as one burst may have filled all that it has seen. The
     * golden ratio keeps the rows kept out of step with any periodic signal. */
    floor->dither = fmod(floor->dither + 0.6180339887, 1);
    const double interval_s =
        fmin(8 * floor->age_s, floor->config->floor_time_s) / (double)floor->depth;
    floor->next_kept_s = floor->age_s + interval_s * (0.5 + floor->dither) - seconds_of(row) / 2;

    /* An estimate costs as much as dozens of rows. */
    const size_t renewal = floor->rows_passed >= 64 ? QUIET_SHARE : 2;
    if (floor->fresh_rows * renewal < floor->count)
        return false;
    estimate(floor);
    return true;
}

uint64_t gpufft_floor_first_sample(const noise_floor *floor)
{
    return floor->rows[floor->oldest].sample_start;
}

float gpufft_floor_peak(const noise_floor *floor, band bins, float share)
{
    float peaks[BACKGROUND_MAX_ROWS] = {0};
    for (size_t i = 0; i < floor->count; i++)
        peaks[i] = history_row(floor, i)[gpufft_peak_bin(history_row(floor, i), bins)];
    return gpufft_ranked(peaks, floor->count, (size_t)(share * (float)floor->count));
}

const float *gpufft_floor_weakest_row(const noise_floor *floor, band bins)
{
    const float *weakest = floor->history;
    float lowest = FLT_MAX;
    for (size_t i = 0; i < floor->count; i++) {
        const float *power = history_row(floor, i), peak = power[gpufft_peak_bin(power, bins)];
        weakest = peak < lowest ? power : weakest;
        lowest = lower(lowest, peak);
    }
    return weakest;
}

void gpufft_floor_erase(noise_floor *floor, band bins, const float *hold)
{
    for (int32_t k = bins.lo; k <= bins.hi; k++)
        floor->background[k] = floor->noise[k] * (float)floor->model.mean;
    /* Until the floor is known, its rows are yet to be judged. */
    for (size_t i = 0; i < floor->count && floor->known; i++) {
        float *power = history_row(floor, i);
        for (int32_t k = bins.lo; k <= bins.hi; k++)
            power[k] = power[k] > hold[k] ? floor->background[k] : power[k];
    }
}
