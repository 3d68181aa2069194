/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/annotation_log.h>

#include "check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static char path[] = "annotation-log-XXXXXX";
static const gpufft_annotation_log_config config = {.path = path, .overwrite = true};

/* Without its spaces and line ends. */
static const char *contents(void)
{
    static char text[1 << 20];
    FILE *file = fopen(path, "r");
    CHECK(file);
    size_t size = 0;
    for (int byte = getc(file); byte != EOF && size + 1 < sizeof text; byte = getc(file))
        if (byte != ' ' && byte != '\n')
            text[size++] = (char)byte;
    text[size] = '\0';
    CHECK(fclose(file) == 0);
    return text;
}

static gpufft_annotation_log *open_log(void)
{
    gpufft_annotation_log *log = NULL;
    OK(gpufft_annotation_log_create(&log, &config));
    return log;
}

static void add(gpufft_annotation_log *log, uint64_t sample_start, double center_freq_hz)
{
    const gpufft_event event = {
        .span = {.sample_start = sample_start, .center_freq_hz = center_freq_hz}, .level = 0.1};
    OK(gpufft_annotation_log_add(log, &event, NULL));
}

/* Random events and retunes, flushed at every step or once, give one document. */
static void the_file_does_not_depend_on_the_flushes(void)
{
    char *documents[2];
    for (int often = 0; often < 2; often++) {
        gpufft_annotation_log *log = open_log();
        unsigned seed = 1;
        for (uint64_t step = 0; step < 300; step++) {
            if (next_random(&seed) % 2)
                OK(gpufft_annotation_log_retune(log, 100 * step, 1e3 / (double)(step + 1), 1));
            for (unsigned count = next_random(&seed) % 3; count && step; count--)
                OK(gpufft_annotation_log_add_json(log,
                                                  100 * step - next_random(&seed) % (90 * step),
                                                  count == 1 ? "" : "\"a\": 1"));
            if (often)
                OK(gpufft_annotation_log_flush(log));
            if (step % 97 == 0)
                gpufft_annotation_log_tidy(log);
        }
        OK(gpufft_annotation_log_flush(log));
        gpufft_annotation_log_destroy(log);
        documents[often] = strdup(contents());
    }
    CHECK(strlen(documents[0]) > 10000 && strcmp(documents[0], documents[1]) == 0);
    free(documents[0]);
    free(documents[1]);
}

static void events_alone_give_a_capture_for_each_tuning(void)
{
    gpufft_annotation_log *log = open_log();
    add(log, 10, 1);
    add(log, 50, 2);
    OK(gpufft_annotation_log_flush(log));
    add(log, 30, 2);
    OK(gpufft_annotation_log_flush(log));
    gpufft_annotation_log_destroy(log);
    CHECK(strstr(contents(), "[{\"core:sample_start\":0,\"core:frequency\":1},"
                             "{\"core:sample_start\":30,\"core:frequency\":2}]"));
    CHECK(strstr(contents(), "\"gpufft:level\":0.1,"));
}

static void two_streams_leave_the_centre_and_the_rate_out(void)
{
    gpufft_annotation_log *log = open_log();
    OK(gpufft_annotation_log_retune(log, 7, 1, 1));
    OK(gpufft_annotation_log_retune(log, 7, 2, 2));
    OK(gpufft_annotation_log_retune(log, 9, 1, 1));
    OK(gpufft_annotation_log_flush(log));
    gpufft_annotation_log_destroy(log);
    CHECK(strstr(contents(), "[{\"core:sample_start\":0}]") && !strstr(contents(), "sample_rate"));
}

static long bytes_written(void)
{
    FILE *file = fopen("/proc/self/io", "r");
    long bytes = -1;
    CHECK(!file || (fscanf(file, "rchar: %*d wchar: %ld", &bytes) == 1 && fclose(file) == 0));
    return bytes;
}

static void the_cost_of_a_flush_does_not_grow(void)
{
    gpufft_annotation_log *log = open_log();
    long before = 0;
    for (uint64_t step = 0; step < 20050; step++) {
        OK(gpufft_annotation_log_retune(log, step, (double)step, 1));
        add(log, step, 0);
        if (step >= 20000)
            OK(gpufft_annotation_log_flush(log));
        if (step == 20003)
            before = bytes_written();
    }
    if (before < 0)
        printf("skipped: the kernel does not count a process's writes\n");
    else
        CHECK(bytes_written() - before < 1 << 20);
    gpufft_annotation_log_destroy(log);
}

static void a_failure_leaves_the_file_as_it_was(void)
{
    gpufft_annotation_log *log = open_log();
    add(log, 1, 1);
    OK(gpufft_annotation_log_flush(log));
    char *before = strdup(contents());
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}) == 0);
    gpufft_annotation_log *second = NULL;
    const gpufft_status made = gpufft_annotation_log_create(&second, &config);
    add(log, 2, 1);
    const gpufft_status flushed = gpufft_annotation_log_flush(log);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK(made == GPUFFT_ERROR_FILE && !second && flushed == GPUFFT_ERROR_FILE);
    CHECK(strcmp(contents(), before) == 0);
    OK(gpufft_annotation_log_flush(log));
    CHECK(strstr(contents(), "},{\"core:sample_start\":2,"));
    gpufft_annotation_log_destroy(log);
    free(before);
}

static void events_past_the_limit_are_refused_until_a_flush_succeeds(void)
{
    gpufft_annotation_log *log = open_log();
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}) == 0);
    uint64_t taken = 0;
    for (uint64_t start = 0; start < 20000; start++)
        taken += gpufft_annotation_log_add_json(log, start, "") == GPUFFT_OK;
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && taken == 16384);
    OK(gpufft_annotation_log_flush(log));
    OK(gpufft_annotation_log_add_json(log, 20000, ""));
    OK(gpufft_annotation_log_flush(log));
    CHECK(strstr(contents(), ":16383},{\"core:sample_start\":20000}"));
    gpufft_annotation_log_destroy(log);
}

int main(void)
{
    const int descriptor = mkstemp(path);
    CHECK(descriptor >= 0 && close(descriptor) == 0);
    the_file_does_not_depend_on_the_flushes();
    events_alone_give_a_capture_for_each_tuning();
    two_streams_leave_the_centre_and_the_rate_out();
    the_cost_of_a_flush_does_not_grow();
    a_failure_leaves_the_file_as_it_was();
    events_past_the_limit_are_refused_until_a_flush_succeeds();
    return unlink(path);
}
