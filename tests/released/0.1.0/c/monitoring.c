/* SPDX-License-Identifier: GPL-3.0-or-later */
/* row.h, monitor.h, overview.h, detector.h and csv_log.h. It writes c.csv where it runs. */
#include "check.h"

/* Noise, a tone of -20 dBFS throughout, and a burst of -6 dBFS. A row is 1/25 of a second. */
enum { N = 64, RATE = 12800, AVERAGE = 8, ROWS = 100, ROW = N * AVERAGE, COUNT = ROWS * ROW };
enum { TONE_BIN = 40, BURST_BIN = 16, BURST_START = 60 * ROW, BURST_COUNT = 5 * ROW };
#define CENTER 100e6
#define BIN_HZ ((double)RATE / N)
#define HZ(bin) (CENTER + ((bin)-N / 2) * BIN_HZ)
#define DATE 1700000000U /* 2023-11-14 22:13:20 */
#define NOISE_POWER (0.01 * 0.01 / 6 * 1.5 / N)

static gpufft_device *device;
static float complex x[COUNT];
static float mean[ROWS][N], high[ROWS][N], low[ROWS][N], share[ROWS][N];
static gpufft_row rows[ROWS];
static const gpufft_monitor_output output = {
    .traces = {mean[0], high[0], low[0], share[0]}, .rows = rows, .capacity = ROWS};

static void names(void)
{
    const gpufft_trace traces[] = {GPUFFT_TRACE_MEAN, GPUFFT_TRACE_MAX, GPUFFT_TRACE_MIN,
                                   GPUFFT_TRACE_OCCUPANCY};
    const gpufft_unit units[] = {GPUFFT_UNIT_DBFS, GPUFFT_UNIT_DBFS_PER_HZ, GPUFFT_UNIT_POWER,
                                 GPUFFT_UNIT_POWER_PER_HZ};
    const char *const trace_names[] = {"mean", "max", "min", "occupancy"};
    const char *const unit_names[] = {"dBFS", "dBFS/Hz", "power", "power/Hz"};
    for (int i = 0; i < 4; i++) {
        gpufft_trace trace;
        gpufft_unit unit;
        OK(gpufft_trace_parse(trace_names[i], &trace));
        OK(gpufft_unit_parse(unit_names[i], &unit));
        CHECK(trace == traces[i] && unit == units[i]);
        SAME(gpufft_trace_name(trace), trace_names[i]);
        SAME(gpufft_unit_name(unit), unit_names[i]);
        CHECK(gpufft_unit_is_db(unit) == (i < 2) && gpufft_unit_is_density(unit) == (i % 2));
    }
    const gpufft_time time = gpufft_time_add((gpufft_time){5, 0.75}, 1.5);
    CHECK(time.seconds == 7 && time.fraction == 0.25);

    CHECK(GPUFFT_MAX_TRACES >= 4 && GPUFFT_MAX_AVERAGE >= (uint64_t)1 << 36);
    CHECK(GPUFFT_MAX_PERSISTENCE_LEVELS >= 256 && GPUFFT_MAX_PERSISTENCE_BINS >= 65536);
    CHECK(GPUFFT_MAX_DETECTOR_CHANNELS >= 1 << 20 && GPUFFT_MAX_WATERFALL_SIDE >= 8192);
}

static void settings_change_a_stream(void)
{
    const gpufft_persistence_config persistence = {
        .levels = 10, .bins = 8, .min_db = -105, .max_db = -5, .decay_s = 0};
    const gpufft_monitor_config config = {
        .fft_size = N,
        .sample_rate_hz = RATE,
        .overlap = 0.5,
        .average = 4,
        .calibration_db = {.values = (float[]){10}, .count = 1},
        .settle_samples = 10,
        .display_bins = N / 2,
        .persistence = persistence,
    };
    gpufft_monitor *monitor = NULL;
    gpufft_progress done;
    OK(gpufft_monitor_create(&monitor, device, &config));
    OK(gpufft_monitor_set_average(monitor, 1000));
    OK(gpufft_monitor_process(monitor, x, 3 * N, &output, &done));
    gpufft_monitor_info info = gpufft_monitor_read_info(monitor);
    CHECK(done.produced == 0 && info.row_open && info.average == 1000 && info.frames == 5);
    CHECK(info.bins == N / 2 && info.hop == N / 2 && info.persistence_bins == 8);
    float counts[10][8];
    double frames = 0;
    OK(gpufft_monitor_read_persistence(monitor, counts[0], &frames));
    CHECK(frames == 5 && counts[9][TONE_BIN / 8] > 0 && counts[9][0] == 0);

    const double center = 5e6, rate = 2 * RATE, bad = -1;
    CHECK(gpufft_retune_check(&(gpufft_retune){.sample_rate_hz = &bad}) == GPUFFT_ERROR_ARGUMENT);
    const gpufft_retune retune = {.center_freq_hz = &center, .sample_rate_hz = &rate};
    OK(gpufft_retune_check(&retune));
    OK(gpufft_monitor_retune(monitor, &retune));
    static const float complex silence[10 + N];
    OK(gpufft_monitor_process(monitor, silence, 10 + N, &output, &done));
    CHECK(done.produced == 1 && rows[0].frames == 5 && !rows[0].time_known);
    NEAR(mean[0][TONE_BIN / 2], -10, 0.1);

    size_t produced = 0;
    OK(gpufft_monitor_flush(monitor, &output, &produced));
    CHECK(produced == 1 && rows[0].after_break && rows[0].sample_start == 3 * N + 10);
    CHECK(rows[0].center_freq_hz == center && rows[0].sample_rate_hz == rate);
    NEAR(mean[0][0], GPUFFT_FLOOR_DB, 1e-3);
    CHECK(gpufft_monitor_read_info(monitor).breaks == 1);

    OK(gpufft_monitor_reset(monitor));
    const float complex spoiled[2 * N] = {NAN};
    OK(gpufft_monitor_process(monitor, spoiled, 2 * N, &output, &done));
    OK(gpufft_monitor_flush(monitor, &output, &produced));
    info = gpufft_monitor_read_info(monitor);
    CHECK(info.samples == 2 * N && info.spoiled_frames == 1 && info.breaks == 0);
    gpufft_monitor_destroy(monitor);
}

/* Leaves the rows that the rest of this program reads. */
static void the_monitor_measures_the_scene(void)
{
    const gpufft_trace traces[] = {GPUFFT_TRACE_MEAN, GPUFFT_TRACE_MAX, GPUFFT_TRACE_MIN,
                                   GPUFFT_TRACE_OCCUPANCY};
    const gpufft_monitor_config config = {.fft_size = N,
                                          .sample_rate_hz = RATE,
                                          .format = GPUFFT_FORMAT_CF32,
                                          .center_freq_hz = CENTER,
                                          .window = {.name = "hann"},
                                          .average = AVERAGE,
                                          .traces = traces,
                                          .trace_count = 4,
                                          .unit = GPUFFT_UNIT_POWER,
                                          .threshold = {(float[]){1}, 1},
                                          .threads = 2};
    gpufft_monitor *monitor = NULL;
    gpufft_progress done;
    OK(gpufft_monitor_create(&monitor, device, &config));
    OK(gpufft_monitor_set_threshold(monitor, &(gpufft_levels){(float[]){0.005F}, 1}));
    OK(gpufft_monitor_retune(monitor, &(gpufft_retune){.time = &(gpufft_time){DATE, 0}}));
    OK(gpufft_monitor_process(monitor, x, COUNT, &output, &done));
    CHECK(done.consumed == COUNT && done.produced == ROWS);

    const gpufft_monitor_info info = gpufft_monitor_read_info(monitor);
    CHECK(info.rows == ROWS && info.center_freq_hz == CENTER && info.sample_rate_hz == RATE);
    CHECK(info.first_bin_hz == HZ(0) && info.bin_hz == BIN_HZ);
    NEAR(info.rbw_hz, 1.5 * BIN_HZ, 1e-3);
    NEAR(info.min_burst_s, (2.0 * N - 1) / RATE, 1e-9);
    gpufft_monitor_destroy(monitor);

    const gpufft_row *row = &rows[30];
    CHECK(row->sample_start == 30 * ROW && row->sample_count == ROW && row->sample_step == ROW);
    CHECK(row->frames == AVERAGE && row->fft_size == N && row->unit == GPUFFT_UNIT_POWER);
    CHECK(row->first_bin_hz == HZ(0) && row->bin_hz == BIN_HZ && row->rbw_hz == info.rbw_hz);
    CHECK(!row->one_sided && !row->after_break && row->time_known && row->time.seconds == DATE + 1);
    NEAR(row->time.fraction, 0.2, 1e-9);
    NEAR(row->independent_frames, AVERAGE, 1e-6);
    NEAR(mean[30][TONE_BIN], 0.01, 2e-4);
    CHECK(low[30][TONE_BIN] < mean[30][TONE_BIN] && mean[30][TONE_BIN] < high[30][TONE_BIN]);
    CHECK(share[30][TONE_BIN] == 1 && share[30][BURST_BIN] == 0 && share[61][BURST_BIN] == 1);
}

static void overviews(void)
{
    const gpufft_waterfall_config config = {.lines = 50,
                                            .columns = 2 * N,
                                            .freq_lower_hz = HZ(-0.5),
                                            .freq_upper_hz = HZ(2 * N - 0.5),
                                            .line_samples = ROW};
    gpufft_waterfall *waterfall = NULL;
    gpufft_totals *totals = NULL;
    OK(gpufft_waterfall_create(&waterfall, &config));
    OK(gpufft_totals_create(&totals, N));
    float all_mean[N], all_high[N], all_low[N];
    gpufft_row all;
    CHECK(!gpufft_totals_read(totals, all_mean, all_high, all_low, &all));
    for (int i = 0; i < ROWS; i++) {
        OK(gpufft_totals_process(totals, mean[i], high[i], low[i], &rows[i]));
        OK(gpufft_waterfall_process(waterfall, high[i], N, &rows[i]));
    }
    CHECK(gpufft_totals_read(totals, all_mean, all_high, all_low, &all));
    CHECK(all.frames == ROWS * AVERAGE && all_low[BURST_BIN] < 1e-6);
    NEAR(all_mean[BURST_BIN], 0.25 * BURST_COUNT / COUNT, 1e-4);
    NEAR(all_high[BURST_BIN], 0.25, 0.005);

    const gpufft_waterfall_view view = gpufft_waterfall_read(waterfall);
    CHECK(view.lines == 50 && view.columns == 2 * N && view.line_samples == 2 * ROW);
    NEAR(view.cells[31 * view.columns + BURST_BIN], 0.25, 0.005);
    CHECK(view.cells[BURST_BIN] < 1e-4 && view.cells[N + 5] == GPUFFT_WATERFALL_EMPTY);
    gpufft_totals_destroy(totals);
    gpufft_waterfall_destroy(waterfall);
}

typedef struct {
    int bursts, pieces, reports;
} tally;

static void on_event(void *context, const gpufft_event *event)
{
    tally *seen = context;
    if (event->peak_freq_hz == HZ(TONE_BIN))
        seen->pieces += event->unfinished;
    if (event->peak_freq_hz != HZ(BURST_BIN))
        return;
    seen->bursts++;
    const gpufft_span *span = &event->span;
    CHECK(span->sample_start == BURST_START && span->sample_count == BURST_COUNT);
    CHECK(span->center_freq_hz == CENTER && span->sample_rate_hz == RATE);
    CHECK(span->unit == GPUFFT_UNIT_POWER && span->time_known && span->time.seconds == DATE + 2);
    CHECK(event->freq_lower_hz < HZ(BURST_BIN) && event->freq_lower_hz > HZ(BURST_BIN - 4));
    CHECK(event->freq_upper_hz > HZ(BURST_BIN) && event->freq_upper_hz < HZ(BURST_BIN + 4));
    NEAR(event->level, 0.25, 0.005);
    NEAR(event->snr_db, 10 * log10(0.25 / NOISE_POWER), 2);
}

static void on_report(void *context, const gpufft_report *report)
{
    ((tally *)context)->reports++;
    CHECK(report->span.sample_count == COUNT && report->peak_count == 2);
    NEAR(report->noise_floor / NOISE_POWER, 1, 0.25);
    NEAR(report->floor[5] / NOISE_POWER, 1, 0.5);
    const gpufft_peak *peak = &report->peaks[1];
    CHECK(report->peaks[0].freq_hz == HZ(BURST_BIN) && peak->freq_hz == HZ(TONE_BIN));
    NEAR(peak->level, 0.01, 2e-4);
    NEAR(peak->snr_db, 10 * log10(0.01 / NOISE_POWER), 2);
    const gpufft_channel_reading *reading = report->channels;
    CHECK(report->channel_count == 1 && reading->index == 1);
    NEAR(reading->power, 0.25 * BURST_COUNT / COUNT, 5e-4);
    NEAR(reading->occupancy, (double)BURST_COUNT / COUNT, 0.011);
}

static void the_detector_finds_the_burst(gpufft_levels mask)
{
    tally seen = {0};
    const gpufft_channel channels[] = {{.center_hz = 1e6, .width_hz = 1e3},
                                       {HZ(BURST_BIN), 5 * BIN_HZ}};
    const gpufft_detector_config config = {.bins = N,
                                           .trace = GPUFFT_TRACE_MEAN,
                                           .false_alarm_rate = 1e-10,
                                           .min_snr_db = 10,
                                           .mask = mask,
                                           .hysteresis_db = 3,
                                           .max_gap_s = 0.05,
                                           .max_gap_hz = BIN_HZ,
                                           .min_duration_s = 0.1,
                                           .max_duration_s = 1,
                                           .floor_time_s = 20,
                                           .floor_width = 0.25,
                                           .report_interval_s = INFINITY,
                                           .max_peaks = 2,
                                           .channels = channels,
                                           .channel_count = 2,
                                           .on_event = on_event,
                                           .on_report = on_report,
                                           .context = &seen};
    gpufft_detector *detector = NULL;
    OK(gpufft_detector_create(&detector, &config));
    for (int i = 0; i < ROWS; i++)
        OK(gpufft_detector_process(detector, mean[i], &rows[i]));
    gpufft_detector_flush(detector);
    gpufft_detector_destroy(detector);
    CHECK(seen.bursts == 1 && seen.pieces >= 2 && seen.reports == 1);
}

static void write_log(const gpufft_csv_log_config *config, int first_row)
{
    gpufft_csv_log *csv = NULL;
    OK(gpufft_csv_log_create(&csv, config));
    for (int i = first_row; i < first_row + ROWS / 2; i++)
        OK(gpufft_csv_log_process(csv, high[i], &rows[i]));
    OK(gpufft_csv_log_flush(csv));
    gpufft_csv_log_destroy(csv);
}

static void the_log_is_rtl_powers(void)
{
    gpufft_csv_log_config config = {
        .path = "c.csv", .bins = N, .trace = GPUFFT_TRACE_MAX, .interval_s = 2, .overwrite = true};
    write_log(&config, 0);
    config.overwrite = false;
    gpufft_csv_log *refused = NULL;
    CHECK(gpufft_csv_log_create(&refused, &config) != GPUFFT_OK && !refused);
    config.append = true;
    write_log(&config, ROWS / 2);

    FILE *file = fopen("c.csv", "r");
    for (int line = 0; line < 2; line++) {
        int second = 0, frames = 0;
        double hz_low = 0, hz_high = 0, hz_step = 0, db[N];
        CHECK(fscanf(file, " 2023-11-14, 22:13:%d, %lf, %lf, %lf, %d", &second, &hz_low, &hz_high,
                     &hz_step, &frames) == 5);
        for (int k = 0; k < N; k++)
            CHECK(fscanf(file, ", %lf", &db[k]) == 1);
        CHECK(second == 20 + 2 * line && frames == ROWS / 2 * AVERAGE);
        CHECK(hz_low == HZ(0) && hz_high == HZ(N) && hz_step == BIN_HZ);
        NEAR(db[TONE_BIN], -20, 0.3);
        CHECK(line ? fabs(db[BURST_BIN] + 6.02) < 0.1 : db[BURST_BIN] < -50);
    }
    fclose(file);
}

int main(void)
{
    OK(gpufft_device_open(&device, "auto"));
    fill(x, COUNT);
    for (int n = 0; n < COUNT; n++) {
        const bool on = n >= BURST_START && n < BURST_START + BURST_COUNT;
        x[n] = (float complex)(0.01 * x[n] + 0.1 * turn((TONE_BIN - N / 2.0) * n / N) +
                               on * 0.5 * turn((BURST_BIN - N / 2.0) * n / N));
    }
    names();
    settings_change_a_stream();
    the_monitor_measures_the_scene();
    overviews();
    the_detector_finds_the_burst((gpufft_levels){NULL, 0});
    the_detector_finds_the_burst((gpufft_levels){(float[]){1e-3F}, 1});
    the_log_is_rtl_powers();
    gpufft_device_close(device);
    return 0;
}
