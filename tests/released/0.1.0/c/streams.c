/* SPDX-License-Identifier: GPL-3.0-or-later */
/* stream.h, stream_fft.h, filter.h and channelizer.h */
#include "check.h"

enum { N = 16, COUNT = 100, TAPS = 9 };

static gpufft_device *device;
static float complex x[COUNT];

static gpufft_progress spectra(gpufft_stream_fft_config config, const void *samples, size_t count,
                               void *output)
{
    gpufft_stream_fft *fft = NULL;
    gpufft_progress done;
    OK(gpufft_stream_fft_create(&fft, device, &config));
    OK(gpufft_stream_fft_process(fft, samples, count, output, count / N, &done));
    gpufft_stream_fft_destroy(fft);
    return done;
}

static void each_format_has_its_scale(void)
{
    const struct {
        const char *name;
        gpufft_format format;
        size_t bytes;
        const void *sample;
        double complex value;
    } cases[] = {
        {"cf32", GPUFFT_FORMAT_CF32, 8, (float[]){0.5F, -1}, 0.5 - I},
        {"cs16", GPUFFT_FORMAT_CS16, 4, (int16_t[]){16384, -32768}, 0.5 - I},
        {"cs8", GPUFFT_FORMAT_CS8, 2, (int8_t[]){64, -128}, 0.5 - I},
        {"cu8", GPUFFT_FORMAT_CU8, 2, (uint8_t[]){255, 0}, 127.5 / 128 * (1 - I)},
        {"f32", GPUFFT_FORMAT_F32, 4, (float[]){0.5F}, 0.5},
        {"s16", GPUFFT_FORMAT_S16, 2, (int16_t[]){16384}, 0.5},
    };
    for (int i = 0; i < 6; i++) {
        gpufft_format format;
        OK(gpufft_format_parse(cases[i].name, &format));
        CHECK(format == cases[i].format && gpufft_format_bytes(format) == cases[i].bytes);
        CHECK(gpufft_format_is_real(format) == (i >= 4));
        float complex steady[N] = {0}, y[N];
        for (int n = 0; n < N; n++)
            memcpy((char *)steady + n * cases[i].bytes, cases[i].sample, cases[i].bytes);
        spectra((gpufft_stream_fft_config){.fft_size = N, .format = format}, steady, N, y);
        NEAR(y[0], N * cases[i].value, 1e-4);
    }
}

static void each_output_has_its_formula(void)
{
    const char *const names[] = {"complex", "power", "db"};
    const gpufft_output outputs[] = {GPUFFT_OUTPUT_COMPLEX, GPUFFT_OUTPUT_POWER, GPUFFT_OUTPUT_DB};
    for (int i = 0; i < 3; i++) {
        gpufft_output output;
        OK(gpufft_output_parse(names[i], &output));
        CHECK(output == outputs[i]);
        float complex y[N];
        const float *real = (const float *)y;
        spectra((gpufft_stream_fft_config){.fft_size = N, .output = output, .shift = true}, x, N,
                y);
        for (int k = 0; k < N; k++) {
            const double complex bin = dft(x, N, k - N / 2);
            const double power = cabs(bin) * cabs(bin);
            NEAR(i ? real[k] : y[k], i == 0 ? bin : i == 1 ? power : 10 * log10(power), 1e-3);
        }
    }
}

static void real_samples_go_backwards_on_both_sides(void)
{
    float samples[N] = {0, 1};
    float complex y[N];
    const gpufft_stream_fft_config config = {
        .fft_size = N, .format = GPUFFT_FORMAT_F32, .inverse = true, .two_sided = true};
    spectra(config, samples, N, y);
    for (int k = 0; k < N; k++)
        NEAR(y[k], turn((double)k / N), 1e-5);
}

static void frames_overlap_across_calls(void)
{
    const gpufft_stream_fft_config config = {
        .fft_size = N, .overlap = 0.75, .window = {.name = "hann"}, .threads = 2};
    gpufft_stream_fft *fft = NULL;
    OK(gpufft_stream_fft_create(&fft, device, &config));
    CHECK(gpufft_stream_fft_bins(fft) == N && gpufft_stream_fft_hop(fft) == N / 4);

    float complex y[COUNT][N], frame[N];
    gpufft_progress first, second;
    OK(gpufft_stream_fft_process(fft, x, 21, y, COUNT, &first));
    OK(gpufft_stream_fft_set_threads(fft, 1));
    OK(gpufft_stream_fft_process(fft, x + 21, COUNT - 21, y + first.produced, 50, &second));
    CHECK(first.consumed == 21 && first.produced == 2 && second.produced == 20);
    for (int index = 0; index < 22; index++) {
        for (int n = 0; n < N; n++)
            frame[n] = x[index * N / 4 + n] * (float)(0.5 - 0.5 * cos(TAU * n / N));
        for (int k = 0; k < N; k++)
            NEAR(y[index][k], dft(frame, N, k), 1e-5);
    }

    const float taps[N] = {2};
    CHECK(gpufft_stream_fft_set_window(fft, &(gpufft_window){.taps = taps, .tap_count = 3}) ==
          GPUFFT_ERROR_ARGUMENT);
    OK(gpufft_stream_fft_set_window(fft, &(gpufft_window){.taps = taps, .tap_count = N}));
    OK(gpufft_stream_fft_reset(fft));
    OK(gpufft_stream_fft_process(fft, x, N, y, COUNT, &first));
    CHECK(first.produced == 1);
    NEAR(y[0][5], 2 * x[0], 1e-6);
    gpufft_stream_fft_destroy(fft);
}

static void filters_convolve(void)
{
    const gpufft_filter_kind kinds[] = {GPUFFT_FILTER_CCC, GPUFFT_FILTER_CCF, GPUFFT_FILTER_FFF};
    float complex complex_taps[TAPS], y[COUNT];
    fill(complex_taps, TAPS);
    const float *taps = (const float *)complex_taps, *real_x = (const float *)x;
    const float *real_y = (const float *)y;
    for (int kind = 0; kind < 3; kind++) {
        const gpufft_filter_config config = {
            .kind = kinds[kind], .taps = taps, .tap_count = TAPS, .decimation = 3, .threads = 2};
        gpufft_filter *filter = NULL;
        gpufft_progress done;
        OK(gpufft_filter_create(&filter, device, &config));
        CHECK(gpufft_filter_hop(filter) > 0);
        OK(gpufft_filter_process(filter, x, COUNT, y, COUNT, &done));
        CHECK(done.consumed == COUNT && done.produced == 34);
        for (int i = 0; i < 34; i++) {
            double complex sum = 0;
            for (int t = 0; t < TAPS && t <= 3 * i; t++)
                sum += (kind == 0 ? complex_taps[t] : taps[t]) *
                       (kind == 2 ? real_x[3 * i - t] : x[3 * i - t]);
            NEAR(kind == 2 ? real_y[i] : y[i], sum, 1e-5);
        }

        OK(gpufft_filter_set_taps(filter, (float[]){2, 0}, 1));
        OK(gpufft_filter_set_threads(filter, 1));
        OK(gpufft_filter_reset(filter));
        OK(gpufft_filter_process(filter, x, 4, y, COUNT, &done));
        CHECK(done.produced == 2);
        NEAR(real_y[0], 2 * real_x[0], 1e-5);
        gpufft_filter_destroy(filter);
    }
}

static void channels_follow_the_formula(void)
{
    enum { M = 8, D = 4 };
    float taps[20];
    for (int t = 0; t < 20; t++)
        taps[t] = (float)uniform();
    const size_t map[] = {5, 1};
    const gpufft_channelizer_config config = {.channels = M,
                                              .taps = taps,
                                              .tap_count = 20,
                                              .oversample_rate = 2,
                                              .format = GPUFFT_FORMAT_CF32,
                                              .channel_map = map,
                                              .channel_map_count = 2,
                                              .threads = 2};
    gpufft_channelizer *channelizer = NULL;
    OK(gpufft_channelizer_create(&channelizer, device, &config));
    CHECK(gpufft_channelizer_hop(channelizer) == D);
    for (int stream = 0; stream < 2; stream++) {
        float complex y[COUNT][2];
        gpufft_progress done;
        OK(gpufft_channelizer_process(channelizer, x, COUNT, y, COUNT, &done));
        CHECK(done.consumed == COUNT && done.produced == COUNT / D);
        for (int i = 0; i < COUNT / D * 2; i++) {
            const int last = i / 2 * D + D - 1;
            const double k = (double)map[i % 2];
            double complex sum = 0;
            for (int t = 0; t < 20 && t <= last; t++)
                sum += taps[t] * x[last - t] * turn(-k * (last - t) / M);
            NEAR(y[i / 2][i % 2], turn(-k * (D + 1) / M) * sum, 1e-5);
        }
        OK(gpufft_channelizer_reset(channelizer));
    }
    gpufft_channelizer_destroy(channelizer);
}

static void limits(void)
{
    CHECK(GPUFFT_MAX_FFT_SIZE >= 1 << 26 && GPUFFT_MAX_CHANNELS >= 1 << 20);
    CHECK(GPUFFT_MAX_TAPS >= 1 << 24 && GPUFFT_MAX_DECIMATION >= 1 << 24);
    gpufft_stream_fft *fft = NULL;
    const gpufft_stream_fft_config config = {.fft_size = GPUFFT_MAX_FFT_SIZE + 1};
    CHECK(gpufft_stream_fft_create(&fft, device, &config) == GPUFFT_ERROR_ARGUMENT && !fft);
}

int main(void)
{
    OK(gpufft_device_open(&device, "auto"));
    fill(x, COUNT);
    each_format_has_its_scale();
    each_output_has_its_formula();
    real_samples_go_backwards_on_both_sides();
    frames_overlap_across_calls();
    filters_convolve();
    channels_follow_the_formula();
    limits();
    gpufft_device_close(device);
    return 0;
}
