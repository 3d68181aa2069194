/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads the scene, finds its first burst, and keeps that as a recording and an annotation. */
#include "check.h"

#include <fcntl.h>

enum { MOST_ROWS = 256 };

static int8_t counts[SAMPLES][2];
static float levels[MOST_ROWS][N];
static gpufft_row rows[MOST_ROWS];
static gpufft_event burst_event;
static size_t onsets;
static double observed_s;

static void read_scene(void)
{
    const gpufft_reader_config config = {.descriptor = open("scene.sigmf-data", O_RDONLY),
                                         .name = "scene",
                                         .item_bytes = 2,
                                         .extents = &(gpufft_extent){.size_bytes = sizeof counts},
                                         .extent_count = 1};
    gpufft_reader *reader;
    OK(gpufft_reader_create(&reader, &config));
    gpufft_delivery delivery = {0};
    for (size_t done = 0; done < SAMPLES; done += delivery.items) {
        const gpufft_room room = {
            .ring = counts, .ring_items = SAMPLES, .first = done, .count = SAMPLES - done};
        CHECK(!delivery.ended);
        OK(gpufft_reader_read(reader, done, SAMPLES - done, &room, &delivery));
    }
    gpufft_reader_rest(reader);
    int8_t some[8];
    OK(gpufft_reader_read_at(reader, 100, 4, some));
    CHECK(memcmp(some, counts[100], sizeof some) == 0);
    gpufft_reader_destroy(reader);
}

static size_t make_rows(gpufft_device *device)
{
    const gpufft_monitor_config config = {.fft_size = N,
                                          .sample_rate_hz = RATE,
                                          .format = GPUFFT_FORMAT_CS8,
                                          .window = {.name = "hann"},
                                          .overlap = 0.5,
                                          .average = 8,
                                          .taps_per_bin = 1};
    const gpufft_tag tags[] = {{.kind = GPUFFT_TAG_CENTER_FREQ, .hz = CENTER},
                               {.kind = GPUFFT_TAG_TIME, .time = {DATE_S, 0}}};
    const gpufft_monitor_output output = {
        .traces = {levels[0]}, .rows = rows, .capacity = MOST_ROWS};
    gpufft_monitor *monitor;
    gpufft_progress done;
    OK(gpufft_tag_check(tags));
    OK(gpufft_monitor_create(&monitor, device, &config));
    OK(gpufft_monitor_process_tagged(monitor, counts, SAMPLES, tags, 2, &output, &done));
    CHECK(done.consumed == SAMPLES && gpufft_time_is_date(rows[0].time));
    NEAR(gpufft_time_between(rows[0].time, rows[32].time), 1, 1e-6);
    gpufft_monitor_destroy(monitor);
    return done.produced;
}

static void on_event(void *context, const gpufft_event *event)
{
    if (fabs(event->peak_freq_hz - (CENTER - 3072)) < 300 &&
        event->span.sample_count > burst_event.span.sample_count)
        burst_event = *event;
}

static void on_onset(void *context, const gpufft_event *event)
{
    onsets++;
}

static void detect(gpufft_device *device, size_t count)
{
    gpufft_detector_config config = {.bins = N,
                                     .on_event = on_event,
                                     .on_onset = on_onset,
                                     .device = device,
                                     .exclude = &(gpufft_range){CENTER + 1000, CENTER + 3000},
                                     .exclude_count = 1,
                                     .exclude_dc_hz = 200,
                                     .exclude_edge_hz = 500};
    gpufft_detector *detector;
    OK(gpufft_detector_create(&detector, &config));
    config.mask_points = &(gpufft_mask_point){.freq_hz = CENTER, .level = -30};
    config.mask_point_count = 1;
    OK(gpufft_detector_configure(detector, &config));
    OK(gpufft_detector_process_rows(detector, levels[0], rows, count));
    gpufft_detector_flush(detector);
    gpufft_detector_destroy(detector);
    CHECK(onsets >= 1 && burst_event.occupied_bandwidth_hz > 0);
    NEAR(burst_event.power, -8, 3);
}

static void on_spectrum(void *context, const gpufft_spectrum *spectrum)
{
    NEAR(spectrum->first_bin_hz + 80 * spectrum->bin_hz, CENTER + 2048, 1);
    NEAR(spectrum->mean[80], -12.04, 0.2);
    CHECK(spectrum->max[80] >= spectrum->mean[80] - 0.01 && spectrum->occupancy[80] <= 1);
    observed_s += spectrum->observed_s;
}

static void summarise(size_t count)
{
    const gpufft_summary_config config = {.bins = N, .step_s = 1, .on_spectrum = on_spectrum};
    gpufft_summary *summary;
    OK(gpufft_summary_create(&summary, &config));
    for (size_t i = 0; i < count; i++)
        OK(gpufft_summary_process(summary, levels[i], NULL, NULL, &rows[i]));
    gpufft_summary_flush(summary);
    gpufft_summary_destroy(summary);
    NEAR(observed_s, 6, 0.1);
}

static void keep(gpufft_device *device, size_t count)
{
    const gpufft_extractor_config config = {.sample_rate_hz = RATE,
                                            .format = GPUFFT_FORMAT_CS8,
                                            .history_s = 10,
                                            .pad_s = 0.02,
                                            .min_width_hz = 1000};
    static float samples[2 * RATE];
    gpufft_extractor *extractor;
    gpufft_burst burst;
    OK(gpufft_extractor_create(&extractor, device, &config));
    OK(gpufft_extractor_reset(extractor, 0));
    OK(gpufft_extractor_process(extractor, counts, SAMPLES));
    for (size_t i = 0; i < count; i++)
        OK(gpufft_extractor_follow(extractor, &rows[i]));
    OK(gpufft_extractor_end(extractor));
    CHECK(gpufft_extractor_read_info(extractor).next_sample == SAMPLES);
    OK(gpufft_extractor_plan(extractor, &burst_event, &burst));
    CHECK(burst.state == GPUFFT_BURST_READY && !burst.loss);
    OK(gpufft_extractor_cut(extractor, &burst_event, samples, RATE));
    gpufft_extractor_destroy(extractor);

    const gpufft_burst_writer_config place = {
        .folder = "kept", .max_bytes = 1000000, .description = "A made scene"};
    gpufft_burst_writer *writer;
    const char *name;
    OK(gpufft_burst_writer_create(&writer, &place));
    OK(gpufft_burst_writer_write(writer, &burst_event, "dBFS", &burst, samples, &name));
    CHECK(name && strncmp(name, "20231114T2213", 13) == 0);
    gpufft_burst_writer_destroy(writer);
}

static void annotate(void)
{
    const gpufft_annotation_log_config config = {.path = "events.sigmf-meta",
                                                 .overwrite = true,
                                                 .format = GPUFFT_FORMAT_CS8,
                                                 .description = "Mine"};
    gpufft_annotation_log *log;
    OK(gpufft_annotation_log_create(&log, &config));
    OK(gpufft_annotation_log_retune(log, 0, CENTER, RATE));
    OK(gpufft_annotation_log_add(log, &burst_event, "dBFS"));
    OK(gpufft_annotation_log_add_json(log, 5, "\"core:label\": \"mine\""));
    OK(gpufft_annotation_log_flush(log));
    gpufft_annotation_log_tidy(log);
    gpufft_annotation_log_destroy(log);
}

int main(void)
{
    gpufft_device *device;
    OK(gpufft_device_open(&device, "auto"));
    read_scene();
    const size_t count = make_rows(device);
    detect(device, count);
    summarise(count);
    keep(device, count);
    annotate();
    gpufft_device_close(device);
    return 0;
}
