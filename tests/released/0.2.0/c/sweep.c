/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sweeps the simulated radio once, and finds its station. */
#include "check.h"

enum { FFT_SIZE = 1024, BINS = 300, ROOM = 8192, MOST_ROWS = 16 };

int main(void)
{
    const gpufft_radio_config wanted = {.args = "driver=gpufft_sim,carriers=100100000:-20",
                                        .sample_rate_hz = 2.4e6,
                                        .format = "cf32",
                                        .settle_s = 0.01};
    const gpufft_sweep sweep = {
        .low_hz = 99e6, .high_hz = 102e6, .dwell_s = 0.02, .usable = 0.7, .sweeps = 1};
    gpufft_radio *radio;
    OK(gpufft_radio_create(&radio, &wanted));
    OK(gpufft_radio_set_gain(radio, 20));
    OK(gpufft_radio_tune(radio, 90e6));
    OK(gpufft_radio_sweep(radio, &sweep));
    const gpufft_radio_info info = gpufft_radio_read_info(radio);
    CHECK(info.format == GPUFFT_FORMAT_CF32 && info.gain_db == 20 && info.tunings >= 2);

    const gpufft_monitor_config measuring = {.fft_size = FFT_SIZE,
                                             .window = {.name = "flattop"},
                                             .sample_rate_hz = info.sample_rate_hz,
                                             .average = 4};
    const gpufft_stitcher_config joining = {
        .bins = FFT_SIZE, .low_hz = 99e6, .high_hz = 102e6, .usable = 0.7, .output_bins = BINS};
    gpufft_device *device;
    gpufft_monitor *monitor;
    gpufft_stitcher *stitcher;
    OK(gpufft_device_open(&device, "auto"));
    OK(gpufft_monitor_create(&monitor, device, &measuring));
    OK(gpufft_stitcher_create(&stitcher, &joining));

    static float complex samples[ROOM];
    static float levels[MOST_ROWS][FFT_SIZE], whole[BINS];
    gpufft_row rows[MOST_ROWS], row;
    const gpufft_monitor_output output = {
        .traces = {levels[0]}, .rows = rows, .capacity = MOST_ROWS};
    size_t produced;
    for (gpufft_radio_delivery got = {0}; !got.ended;) {
        OK(gpufft_radio_read(radio, samples, ROOM, &got));
        if (!got.samples)
            continue;
        const uint64_t next = gpufft_monitor_read_info(monitor).samples;
        const gpufft_tag tags[] = {
            {.sample = next, .kind = GPUFFT_TAG_CENTER_FREQ, .hz = got.center_freq_hz},
            {.sample = next, .kind = GPUFFT_TAG_TIME, .time = got.time}};
        gpufft_progress done;
        OK(gpufft_monitor_process_tagged(monitor, samples, got.samples, tags,
                                         got.after_break ? 2 : 0, &output, &done));
        for (size_t i = 0; i < done.produced; i++)
            OK(gpufft_stitcher_process(stitcher, levels[i], &rows[i], whole, &row, &produced));
    }
    OK(gpufft_radio_stop(radio));
    OK(gpufft_stitcher_flush(stitcher, whole, &row, &produced));

    const gpufft_stitcher_info axis = gpufft_stitcher_read_info(stitcher);
    CHECK(produced == 1 && axis.sweeps == 1 && axis.bins == BINS);
    size_t peak = 0;
    for (size_t k = 0; k < BINS; k++)
        peak = whole[k] > whole[peak] ? k : peak;
    NEAR(axis.first_bin_hz + axis.bin_hz * (double)peak, 100.1e6, 40e3);
    NEAR(whole[peak], -20, 1);
    gpufft_stitcher_destroy(stitcher);
    gpufft_monitor_destroy(monitor);
    gpufft_device_close(device);
    gpufft_radio_destroy(radio);
    return 0;
}
