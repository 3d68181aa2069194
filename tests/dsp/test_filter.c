/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The filter against its definition in double precision, however its input and its room are cut. */

#include "check.h"

#include <complex.h>

typedef struct {
    gpufft_filter_config config;
    size_t samples;
} trial;

static size_t sample_parts(gpufft_filter_kind kind)
{
    return kind == GPUFFT_FILTER_CCC || kind == GPUFFT_FILTER_CCF ? 2 : 1;
}

static double complex value_at(const float *values, size_t parts, size_t index)
{
    return values[index * parts] + I * (parts == 2 ? values[index * 2 + 1] : 0);
}

static double complex tap_at(const gpufft_filter_config *config, size_t index, double share)
{
    const size_t parts =
        config->kind == GPUFFT_FILTER_CCC || config->kind == GPUFFT_FILTER_FCC ? 2 : 1;
    if (index >= config->tap_count)
        return 0;
    const double complex tap = value_at(config->taps, parts, index);
    return config->between == GPUFFT_FILTER_LINEAR && index + 1 < config->tap_count
               ? tap + share * (value_at(config->taps, parts, index + 1) - tap)
               : tap;
}

/** False once the output's samples have not all come. */
static bool define(const trial *one, const float *x, size_t n, double complex *sum)
{
    const gpufft_filter_config *config = &one->config;
    const size_t phases = config->interpolation;
    const double at = config->start + (double)n * (config->stride + (double)config->decimation);
    const size_t newest = (size_t)at / phases;
    const double phase = at - (double)(newest * phases);
    const size_t row = (size_t)(config->between == GPUFFT_FILTER_NEAREST ? rint(phase) : phase);
    if (newest + config->lag >= one->samples)
        return false;
    *sum = 0;
    for (size_t k = 0; k <= newest && k * phases < config->tap_count; k++)
        *sum += value_at(x, sample_parts(config->kind), newest - k) *
                tap_at(config, row + k * phases, phase - floor(phase));
    *sum *= cexp(2 * M_PI * I * 0x1p-64 * (double)(config->angle + n * config->angle_step));
    return true;
}

static void compare(gpufft_device *device, trial one, unsigned seed)
{
    gpufft_filter_config *config = &one.config;
    const size_t parts = config->kind == GPUFFT_FILTER_FFF ? 1 : 2;
    const size_t room = 2 + (size_t)((double)(one.samples * config->interpolation) /
                                     (config->stride + (double)config->decimation));
    float *taps = noise(2 * config->tap_count, 1), *x = noise(2 * one.samples, 2);
    float *result = floats(parts * room), *expected = floats(parts * room);
    config->taps = taps;
    if (parts == 2 && next_random(&seed) % 2) {
        config->angle = 0xfedcba9876543210;
        config->angle_step = 0x123456789abcdef1;
    }
    /* One NaN shows that it reaches just the outputs that it should. */
    x[one.samples * 2 / 3 * sample_parts(config->kind)] = NAN;
    size_t count = 0;
    for (double complex sum; define(&one, x, count, &sum); count++)
        memcpy(expected + count * parts, (float[]){(float)creal(sum), (float)cimag(sum)},
               parts * sizeof(float));

    gpufft_filter *filter = NULL;
    OK(gpufft_filter_create(&filter, device, config));
    gpufft_progress all = {0}, done = {0};
    while (all.consumed < one.samples) {
        const size_t given = (one.samples - all.consumed) >> next_random(&seed) % 3 * 4;
        OK(gpufft_filter_process(filter, x + all.consumed * sample_parts(config->kind), given,
                                 result + all.produced * parts,
                                 (room - all.produced) >> next_random(&seed) % 3 * 3, &done));
        all.consumed += done.consumed;
        all.produced += done.produced;
    }
    CHECK(all.produced == count);
    for (size_t n = 0; n < count; n++) {
        CHECK(isnan(result[n * parts]) == isnan(expected[n * parts]));
        for (size_t part = parts; isnan(expected[n * parts]) && part-- > 0;)
            result[n * parts + part] = expected[n * parts + part] = 0;
    }
    CHECK(error_of(result, expected, count * parts) < 2e-6);
    gpufft_filter_destroy(filter);
    free(taps);
    free(x);
    free(result);
    free(expected);
}

static void both_forms_give_whole_ratios(gpufft_device *device)
{
    static const trial trials[] = {
        {{.tap_count = 1, .interpolation = 1, .decimation = 1}, 3000},
        {{.tap_count = 121, .interpolation = 1, .decimation = 4, .start = 3}, 70001},
        {{.tap_count = 250, .interpolation = 1, .decimation = 100, .threads = 2}, 140000},
        {{.tap_count = 131, .interpolation = 3, .decimation = 4, .lag = 1}, 9000},
        {{.tap_count = 5, .interpolation = 7, .decimation = 1, .start = 9}, 1000},
        {{.tap_count = 200, .interpolation = 5, .decimation = 3001, .lag = 1200}, 50000}};
    for (unsigned i = 0; i < 8 * sizeof trials / sizeof *trials; i++) {
        trial one = trials[i / 8];
        one.config.kind = i % 4;
        one.config.form = i / 4 % 2 ? GPUFFT_FILTER_FFT : GPUFFT_FILTER_DIRECT;
        compare(device, one, i);
    }
}

static void any_ratio_is_stepped_exactly(gpufft_device *device)
{
    static const trial trials[] = {
        {{.tap_count = 333, .interpolation = 32, .stride = 32 / 0.7F, .start = 6.25}, 4000},
        {{.tap_count = 9, .interpolation = 1, .stride = 0x1.8p-4}, 300},
        {{.tap_count = 99, .interpolation = 4, .stride = 1000.5, .lag = 7}, 30000}};
    for (unsigned i = 0; i < 12 * sizeof trials / sizeof *trials; i++) {
        trial one = trials[i / 12];
        one.config.kind = i % 4;
        one.config.between = i / 4 % 3;
        compare(device, one, i);
    }
}

static void one_sample_may_give_more_than_a_chunk(gpufft_device *device)
{
    compare(device, (trial){{.tap_count = 150000, .interpolation = 100003, .decimation = 1}, 6}, 1);
}

static void bad_settings_are_refused_by_name(gpufft_device *device)
{
    static const struct {
        gpufft_filter_config config;
        const char *word;
    } bad[] = {{{.stride = -1}, "stride"},
               {{.stride = NAN}, "stride"},
               {{.stride = 2, .form = GPUFFT_FILTER_FFT}, "stride"},
               {{.decimation = GPUFFT_MAX_DECIMATION + 1}, "decimation"},
               {{.interpolation = SIZE_MAX}, "interpolation"},
               {{.start = 0.5}, "start"},
               {{.lag = SIZE_MAX}, "lag"},
               {{.kind = GPUFFT_FILTER_FFF, .angle_step = 1}, "angle"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        gpufft_filter_config config = bad[i].config;
        config.taps = (float[]){1, 0};
        config.tap_count = 1;
        gpufft_filter *filter = NULL;
        CHECK(gpufft_filter_create(&filter, device, &config) == GPUFFT_ERROR_ARGUMENT);
        CHECK(!filter && strstr(gpufft_last_error(), bad[i].word));
    }
}

int main(void)
{
    on_each_device(both_forms_give_whole_ratios);
    on_each_device(any_ratio_is_stepped_exactly);
    on_each_device(one_sample_may_give_more_than_a_chunk);
    on_each_device(bad_settings_are_refused_by_name);
    return 0;
}
