/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/csv_log.h>

#include "check.h"
#include "made_rows.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BINS 2
#define QUARTER_SECOND 125000 /* In frames. */

static char path[] = "csv-log-XXXXXX";

static gpufft_csv_log *open_log(gpufft_trace trace, bool append)
{
    const gpufft_csv_log_config config = {
        .path = path, .bins = BINS, .trace = trace, .overwrite = !append, .append = append};
    gpufft_csv_log *csv = NULL;
    OK(gpufft_csv_log_create(&csv, &config));
    return csv;
}

static void close_log(gpufft_csv_log *csv)
{
    OK(gpufft_csv_log_flush(csv));
    gpufft_csv_log_destroy(csv);
}

static const char *contents(void)
{
    static char text[4096];
    FILE *file = fopen(path, "r");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    CHECK(fclose(file) == 0);
    return text;
}

static gpufft_status put(gpufft_csv_log *csv, uint64_t quarter, double low_hz, float a, float b)
{
    gpufft_row row = made_row(BINS, QUARTER_SECOND, quarter);
    row.first_bin_hz = low_hz;
    return gpufft_csv_log_process(csv, (float[]){a, b}, &row);
}

static void a_second_of_rows_merges_as_its_trace_does(void)
{
    const char *const levels[] = {"5.12, -300.00\n", "10.00, -300.00\n", "0.00, -300.00\n"};
    const char head[] = "1970-01-01, 00:00:00, 5800000000, 5801000000, 500000.00, 500000, ";
    for (gpufft_trace trace = GPUFFT_TRACE_MEAN; trace <= GPUFFT_TRACE_MIN; trace++) {
        gpufft_csv_log *csv = open_log(trace, false);
        for (uint64_t i = 0; i < 4; i++)
            OK(put(csv, i, 5.8e9, i == 2 ? 10 : 1, i ? 0 : NAN));
        CHECK(strncmp(contents(), head, strlen(head)) == 0);
        CHECK(strcmp(contents() + strlen(head), levels[trace]) == 0);
        close_log(csv);
    }
}

/* Gives each line as its second and its tuning in GHz, such as "0:1 0:2 ". */
static const char *sweep(const char *tunings)
{
    gpufft_csv_log *csv = open_log(GPUFFT_TRACE_MEAN, false);
    for (size_t i = 0; tunings[i]; i++)
        OK(put(csv, i, 1e9 * (tunings[i] - '0'), 1, 1));
    close_log(csv);
    static char lines[256];
    char *next = lines;
    for (const char *line = contents(); *line; line = strchr(line, '\n') + 1)
        next += sprintf(next, "%c:%c ", line[19], line[22]);
    return lines;
}

static void a_sweep_ascends_under_one_stamp(void)
{
    CHECK(strcmp(sweep("1111111111"), "0:1 1:1 2:1 ") == 0);
    CHECK(strcmp(sweep("12121212"), "0:1 0:2 1:1 1:2 ") == 0);
    CHECK(strcmp(sweep("123123123123"), "0:1 0:2 0:3 1:1 1:2 1:3 ") == 0);
    CHECK(strcmp(sweep("43214321"), "0:1 0:2 0:3 0:4 1:1 1:2 1:3 1:4 ") == 0);
    CHECK(strcmp(sweep("1122334411223344"), "0:1 0:2 0:3 0:4 2:1 2:2 2:3 2:4 ") == 0);
    CHECK(strcmp(sweep("4433221144332211"), "0:1 0:2 0:3 0:4 2:1 2:2 2:3 2:4 ") == 0);
    CHECK(strcmp(sweep("1133224411332244"), "0:1 0:2 0:3 0:4 2:1 2:2 2:3 2:4 ") == 0);
}

static void a_dwell_over_the_interval_is_learned_in_the_first_sweep(void)
{
    CHECK(strcmp(sweep("111122221111222211112222"), "0:1 1:2 2:1 2:2 4:1 4:2 ") == 0);
    CHECK(strcmp(sweep("11112222111122222222222222"), "0:1 1:2 2:1 2:2 4:2 5:2 6:2 ") == 0);
}

static void a_sweep_too_long_to_hold_keeps_its_stamp(void)
{
    const uint64_t tunings = 5000;
    gpufft_csv_log *csv = open_log(GPUFFT_TRACE_MEAN, false);
    for (uint64_t i = 0; i < 2 * tunings; i++)
        OK(put(csv, i, (double)(i % tunings) * ROW_RATE_HZ / 2, 1, 1));
    close_log(csv);
    FILE *file = fopen(path, "r");
    CHECK(file);
    for (uint64_t i = 0, reached_hz = 0; i < 2 * tunings; i++) {
        unsigned minute = 0, second = 0;
        unsigned long long low_hz = 0, high_hz = 0;
        CHECK(fscanf(file, "%*s 00:%u:%u, %llu, %llu%*[^\n]", &minute, &second, &low_hz,
                     &high_hz) == 4);
        CHECK(60 * minute + second == i / tunings * tunings / 4);
        CHECK(low_hz == (i % tunings ? reached_hz : 0) && high_hz > low_hz);
        reached_hz = high_hz;
    }
    CHECK(fclose(file) == 0);
}

static void append_mends_a_cut_line(void)
{
    gpufft_csv_log *csv = open_log(GPUFFT_TRACE_MEAN, false);
    for (uint64_t i = 0; i < 8; i++)
        OK(put(csv, i, 0, 1, 1));
    close_log(csv);
    const size_t size = strlen(contents());
    CHECK(truncate(path, (off_t)size - 5) == 0);
    csv = open_log(GPUFFT_TRACE_MEAN, true);
    OK(put(csv, 8, 0, 1, 1));
    close_log(csv);
    CHECK(strlen(contents()) == size && strstr(contents(), "0.00\n1970-01-01, 00:00:02"));
}

static void a_failed_write_leaves_whole_lines(void)
{
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max}) == 0);
    gpufft_csv_log *csv = open_log(GPUFFT_TRACE_MEAN, false);
    gpufft_status status = GPUFFT_OK;
    for (uint64_t i = 0; i < 100 && status == GPUFFT_OK; i++)
        status = put(csv, i, 0, 1, 1);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(status == GPUFFT_ERROR_FILE && strstr(gpufft_last_error(), path));
    gpufft_csv_log_destroy(csv);
    const char *text = contents();
    CHECK(strlen(text) > 100 && text[strlen(text) - 1] == '\n');
}

static void lines_past_the_limit_are_counted_and_the_rest_are_written(void)
{
    enum { WIDE = 1 << 19, ROWS = 24 };
    static const float levels[WIDE];
    const gpufft_csv_log_config config = {.path = path, .bins = WIDE, .overwrite = true};
    gpufft_row row = {.frames = 1,
                      .sample_count = WIDE,
                      .sample_step = WIDE,
                      .sample_rate_hz = WIDE,
                      .bin_hz = 1,
                      .rbw_hz = 1,
                      .independent_frames = 1,
                      .fft_size = WIDE,
                      .time_known = true};
    gpufft_csv_log *csv = NULL;
    OK(gpufft_csv_log_create(&csv, &config));
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max}) == 0);
    int failures = 0;
    for (; row.time.seconds < ROWS; row.time.seconds++)
        failures += gpufft_csv_log_process(csv, levels, &row) == GPUFFT_ERROR_FILE;
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && failures == ROWS);
    OK(gpufft_csv_log_process(csv, levels, &row));

    /* Each level is ", 0.00", so 22 lines fill 64 MiB. */
    CHECK(gpufft_csv_log_flush(csv) == GPUFFT_ERROR_FILE);
    CHECK(strstr(gpufft_last_error(), "2 line(s) were lost: cannot write"));
    struct stat status;
    CHECK(stat(path, &status) == 0 && status.st_size / (6L * WIDE) == 23);
    gpufft_csv_log_destroy(csv);
}

int main(void)
{
    const int descriptor = mkstemp(path);
    CHECK(descriptor >= 0 && close(descriptor) == 0);
    a_second_of_rows_merges_as_its_trace_does();
    a_sweep_ascends_under_one_stamp();
    a_dwell_over_the_interval_is_learned_in_the_first_sweep();
    a_sweep_too_long_to_hold_keeps_its_stamp();
    append_mends_a_cut_line();
    a_failed_write_leaves_whole_lines();
    lines_past_the_limit_are_counted_and_the_rest_are_written();
    return unlink(path);
}
