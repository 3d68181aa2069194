/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "check.h"

static gpufft_device *device;
static const float x[] = {1, 2, 3, 4, 5, 6, 7, 8};

static void arithmetic(void)
{
    const float complex a = 1 + 2 * I, b = 3 + 4 * I;
    const struct {
        gpufft_operation operation;
        size_t constants;
        double complex wanted;
    } cases[] = {
        {GPUFFT_OPERATION_ADD, 0, a + b},
        {GPUFFT_OPERATION_MULTIPLY, 0, a * b},
        {GPUFFT_OPERATION_MULTIPLY_CONJUGATE, 0, a * conj(b)},
        {GPUFFT_OPERATION_MULTIPLY_CONSTANT, 1, a * (5 + 6 * I)},
        {GPUFFT_OPERATION_CONJUGATE, 0, conj(a)},
        {GPUFFT_OPERATION_MAGNITUDE, 0, sqrt(5)},
        {GPUFFT_OPERATION_MAGNITUDE_SQUARED, 0, 5},
        {GPUFFT_OPERATION_REAL_PART, 0, 1},
        {GPUFFT_OPERATION_LOG10, 2, 6},
    };
    gpufft_elementwise *step;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const gpufft_elementwise_config config = {.operation = cases[i].operation,
                                                  .constants = cases[i].constants ? x + 4 : NULL,
                                                  .constant_count = cases[i].constants};
        float complex y = 0;
        OK(gpufft_elementwise_create(&step, device, &config));
        OK(gpufft_elementwise_process(step, (const void *[]){&a, &b}, &y, 1));
        NEAR(y, cases[i].wanted, 1e-4);
        gpufft_elementwise_destroy(step);
    }

    const gpufft_elementwise_config config = {
        .operation = GPUFFT_OPERATION_FROM_INT16, .constants = x, .constant_count = 1};
    float complex y;
    OK(gpufft_elementwise_create(&step, device, &config));
    CHECK(gpufft_elementwise_input_bytes(step) == 4 && gpufft_elementwise_output_bytes(step) == 8);
    OK(gpufft_elementwise_set_constants(step, x + 1, 1));
    OK(gpufft_elementwise_set_swap(step, true));
    OK(gpufft_elementwise_process(step, (const void *[]){(int16_t[]){4, 2}}, &y, 1));
    NEAR(y, a, 1e-6);
    gpufft_elementwise_destroy(step);
}

static void averages_and_copies(void)
{
    float y[8];
    gpufft_progress done;
    gpufft_integrator *sums;
    OK(gpufft_integrator_create(&sums, device,
                                &(gpufft_integrator_config){.floats = 2, .decimation = 2}));
    OK(gpufft_integrator_reset(sums));
    OK(gpufft_integrator_process(sums, x, 4, y, 4, &done));
    CHECK(done.consumed == 4 && done.produced == 2 && y[0] == 4 && y[3] == 14);
    gpufft_integrator_destroy(sums);

    gpufft_smoother *smoother;
    OK(gpufft_smoother_create(&smoother, device, &(gpufft_smoother_config){.alpha = 1}));
    OK(gpufft_smoother_set_alpha(smoother, 0.5));
    OK(gpufft_smoother_process(smoother, x, y, 2));
    NEAR(y[1], 1.25, 1e-6);
    gpufft_smoother_destroy(smoother);

    gpufft_selector *selector;
    OK(gpufft_selector_create(&selector, device, &(gpufft_selector_config){.item_bytes = 4}));
    OK(gpufft_selector_process(selector, x, 3, y, 3));
    CHECK(y[1] == 4 && y[2] == 7);
    gpufft_selector_destroy(selector);
}

static bool scale(void *factor, const void *const *inputs, void *const *outputs, size_t items)
{
    for (size_t i = 0; i < items; i++)
        ((float *)outputs[0])[i] = *(float *)factor * ((const float *)inputs[0])[i];
    return true;
}

static void own_step(void)
{
    float factor = 3, y[8];
    const gpufft_custom_step_config config = {
        .input_bytes = {4}, .output_bytes = {4}, .function = scale, .context = &factor};
    gpufft_device *cpu;
    gpufft_custom_step *step;
    OK(gpufft_device_open(&cpu, "cpu"));
    OK(gpufft_custom_step_create(&step, cpu, &config));
    OK(gpufft_custom_step_process(step, (const void *[]){x}, (void *[]){y}, 8));
    CHECK(y[7] == 24);
    gpufft_custom_step_destroy(step);
    gpufft_device_close(cpu);
}

static void periodogram(void)
{
    const gpufft_periodogram_config config = {.frame_size = 4,
                                              .hop = 2,
                                              .fft_size = 4,
                                              .window = (double[]){2, 2, 2, 2},
                                              .detrend = GPUFFT_DETREND_CONSTANT,
                                              .result = GPUFFT_PERIODOGRAM_POWER,
                                              .real = true,
                                              .one_sided = true,
                                              .mean = true,
                                              .threads = 1};
    float power[3];
    gpufft_periodogram *plan;
    OK(gpufft_periodogram_create(&plan, device, &config));
    OK(gpufft_periodogram_run(plan, x, NULL, 1, 8, power));
    NEAR(power[0], 0, 1e-3);
    NEAR(power[1], 64, 1e-3);
    NEAR(power[2], 16, 1e-3);
    gpufft_periodogram_destroy(plan);
}

static void downconverter(void)
{
    static float complex tone[4096], channels[256][2];
    for (size_t i = 0; i < 4096; i++)
        tone[i] = (float complex)cexp(I * acos(-1) / 4 * (double)i);
    const gpufft_downconverter_config config = {.sample_rate_hz = RATE,
                                                .frequencies_hz = (double[]){0, 0},
                                                .channels = 2,
                                                .decimation = 16,
                                                .format = GPUFFT_FORMAT_CF32};
    gpufft_downconverter *tuners;
    gpufft_progress done;
    size_t rest;
    OK(gpufft_downconverter_create(&tuners, device, &config));
    OK(gpufft_downconverter_set_frequencies(tuners, (double[]){-3000, RATE / 8}));
    OK(gpufft_downconverter_reset(tuners));
    OK(gpufft_downconverter_process(tuners, tone, 4096, (void *[]){channels}, 256, &done));
    CHECK(gpufft_downconverter_read_info(tuners).held_outputs == 256 - done.produced);
    OK(gpufft_downconverter_flush(tuners, (void *[]){channels + done.produced}, 256 - done.produced,
                                  &rest));
    CHECK(done.consumed == 4096 && done.produced + rest == 256);
    NEAR(channels[128][0], 0, 1e-2);
    NEAR(channels[128][1], 1, 1e-2);
    OK(gpufft_downconverter_set_taps(tuners, x, 8));
    gpufft_downconverter_destroy(tuners);
}

static void unpacker(void)
{
    const gpufft_encoding encoding = {.number = GPUFFT_NUMBER_SIGNED,
                                      .big_endian = true,
                                      .bits = 16,
                                      .channels = 2,
                                      .channel = 1};
    gpufft_format format;
    CHECK(gpufft_encoding_bytes(&encoding) == 4 && !gpufft_encoding_is_format(&encoding, &format));
    CHECK(strcmp(gpufft_format_name(format), "f32") == 0);
    float y;
    gpufft_unpacker *step;
    OK(gpufft_unpacker_create(&step, device, &(gpufft_unpacker_config){.encoding = encoding}));
    OK(gpufft_unpacker_process(step, (uint8_t[]){0, 0, 0x40, 0}, &y, 1));
    CHECK(y == 0.5);
    gpufft_unpacker_destroy(step);
}

int main(void)
{
    gpufft_set_wisdom_file("wisdom");
    OK(gpufft_device_open(&device, "auto"));
    arithmetic();
    averages_and_copies();
    own_step();
    periodogram();
    downconverter();
    unpacker();
    gpufft_device_close(device);
    return 0;
}
