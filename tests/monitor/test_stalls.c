/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/monitor.h"
#include "timed_stream.h"

#include <time.h>

#define RATE_HZ 1000.0

static const gpufft_time START = {1800000000, 0.5};
static const gpufft_time DATE = {1700000000, 0};
static double elapsed_s;

/* The library's host clock, which here moves only when a test moves it. */
int timespec_get(struct timespec *ts, int base)
{
    const gpufft_time now = gpufft_time_add(START, elapsed_s);
    *ts = (struct timespec){(time_t)now.seconds, (long)(now.fraction * 1e9)};
    return base;
}

static timed_stream begin(gpufft_device *device)
{
    elapsed_s = 0;
    return open_stream(device, RATE_HZ, true);
}

/** Delivers `seconds` of samples in pieces, at `speed` times real time. */
static void play(timed_stream *stream, double seconds, size_t piece, double speed)
{
    for (long left = lround(seconds * RATE_HZ); left > 0; left -= (long)piece) {
        feed(stream, piece, NULL, 0);
        elapsed_s += (double)piece / RATE_HZ / speed;
    }
}

/** Ends it, and checks that the rows are those of the same samples with no pause. */
static void check_undisturbed(timed_stream *stream, gpufft_device *device)
{
    timed_stream plain = open_stream(device, RATE_HZ, false);
    feed(&plain, stream->position, NULL, 0);
    CHECK(finish(stream) == 0 && finish(&plain) == 0 && stream->count == plain.count);
    CHECK(error_of(stream->levels, plain.levels, plain.count) < 1e-6);
    for (size_t i = 0; i < plain.count; i++)
        CHECK(fabs(lateness_s(&stream->rows[i], START)) < 1e-5);
    close_stream(&plain);
    close_stream(stream);
}

static void a_stall_is_a_break_at_its_sample_and_every_row_is_dated_right(gpufft_device *device)
{
    const size_t pieces[] = {10, 50, 750};
    for (size_t i = 0; i < 12; i++) {
        const size_t piece = pieces[i % 3];
        const bool dated = i / 3 % 2;
        timed_stream stream = begin(device);
        stream.room = i < 6 ? 64 : 1;
        if (dated)
            OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.time = &DATE}));
        play(&stream, 3, piece, 1);
        elapsed_s += 60;
        play(&stream, 3, piece, 1);
        CHECK(finish(&stream) == 1 && first_break(&stream)->sample_start == 3000);
        CHECK(stream.count == 2 * (3000 / ROW + 1UL));
        for (const gpufft_row *row = stream.rows; row <= last_row(&stream); row++) {
            const double lost_s = row->sample_start < 3000 ? 0 : 60;
            CHECK(fabs(lateness_s(row, dated ? DATE : START) - lost_s) < 1e-5);
            CHECK(row->time_known == dated && row->time_from_host == !dated);
        }
        close_stream(&stream);
    }
}

static void a_source_that_stalls_again_at_once_or_ends_is_dated_right(gpufft_device *device)
{
    timed_stream stream = begin(device);
    play(&stream, 2, 20, 1);
    for (int stall = 0; stall < 3; stall++) {
        elapsed_s += 10;
        play(&stream, 0.2, 20, 1);
    }
    CHECK(finish(&stream) == 3);
    for (const gpufft_row *row = first_break(&stream); row <= last_row(&stream); row++) {
        const uint64_t stalls = (row->sample_start - 1800) / 200;
        CHECK(fabs(lateness_s(row, START) - 10 * (double)stalls) < 1e-5);
    }
    close_stream(&stream);
}

static void a_retune_behind_kept_samples_shows_at_once_and_can_be_undone(gpufft_device *device)
{
    timed_stream stream = begin(device);
    const double first_hz = gpufft_monitor_read_info(stream.monitor).center_freq_hz;
    const double other_hz = first_hz + 5;
    play(&stream, 2, 20, 1);
    elapsed_s += 60;
    play(&stream, 0.1, 20, 1);
    OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.center_freq_hz = &other_hz}));
    CHECK(gpufft_monitor_read_info(stream.monitor).center_freq_hz == other_hz);
    OK(gpufft_monitor_request(stream.monitor, stream.position,
                              &(gpufft_request){.retune.center_freq_hz = &first_hz}));
    play(&stream, 2, 20, 1);
    finish(&stream);
    CHECK(last_row(&stream)->center_freq_hz == first_hz);
    close_stream(&stream);
}

static void a_backlog_is_no_break(gpufft_device *device)
{
    const double speeds[] = {1e9, 2};
    for (size_t i = 0; i < 2; i++) {
        timed_stream stream = begin(device);
        play(&stream, 2, 20, 1);
        elapsed_s += 20;
        play(&stream, 20 * speeds[i] / (speeds[i] - 1), 100, speeds[i]);
        play(&stream, 2, 20, 1);
        CHECK(stream.count == stream.position / ROW);
        check_undisturbed(&stream, device);
    }
}

static void a_loss_falls_after_the_part_of_the_backlog_that_came(gpufft_device *device)
{
    timed_stream stream = begin(device);
    play(&stream, 2, 20, 1);
    elapsed_s += 60;
    play(&stream, 4, 100, 1e9);
    play(&stream, 3, 20, 1);
    CHECK(finish(&stream) == 1 && fabs((double)first_break(&stream)->sample_start - 6000) < 800);
    CHECK(fabs(lateness_s(last_row(&stream), START) - 56) < 0.03);
    close_stream(&stream);
}

static void a_backlog_too_slow_to_tell_gives_the_time_back(gpufft_device *device)
{
    timed_stream stream = begin(device);
    play(&stream, 2, 20, 1);
    elapsed_s += 10;
    play(&stream, 60, 20, 1.2);
    play(&stream, 2, 20, 1);
    CHECK(finish(&stream) == 1 && fabs(lateness_s(last_row(&stream), START)) < 0.3);
    close_stream(&stream);
}

static void a_file_at_another_speed_never_stalls(gpufft_device *device)
{
    const double speeds[] = {0.01, 0.5, 0.85, 1.2, 100};
    for (size_t i = 0; i < 5; i++) {
        timed_stream stream = begin(device);
        play(&stream, 40, 100, speeds[i]);
        elapsed_s += 60;
        play(&stream, 5, 100, speeds[i]);
        check_undisturbed(&stream, device);
    }
}

/* The file is always ready, so only the reader of the rows takes time. */
static void a_file_whose_reader_keeps_real_time_and_pauses_never_stalls(gpufft_device *device)
{
    for (size_t room = 1; room <= 64; room *= 64) {
        timed_stream stream = begin(device);
        stream.room = room;
        for (size_t call = 0; stream.position < 12000; call++) {
            const gpufft_monitor_output output = room_in(&stream);
            gpufft_progress done = {0};
            OK(gpufft_monitor_process(stream.monitor, stream.samples + stream.position, ROW,
                                      &output, &done));
            stream.position += done.consumed;
            stream.count += done.produced;
            elapsed_s += (double)done.produced * ROW / RATE_HZ + (call == 30 ? 60 : 0);
        }
        check_undisturbed(&stream, device);
    }
}

static void stalls_with_one_piece_between_them_all_count(gpufft_device *device)
{
    timed_stream stream = begin(device);
    play(&stream, 2, 100, 1);
    for (int stall = 0; stall < 3; stall++) {
        elapsed_s += 10;
        play(&stream, 0.1, 100, 1);
    }
    play(&stream, 3, 100, 1);
    CHECK(finish(&stream) >= 2 && fabs(lateness_s(last_row(&stream), START) - 30) < 1e-5);
    close_stream(&stream);
}

static void the_error_of_a_crystal_does_not_pile_up(gpufft_device *device)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        timed_stream stream = begin(device);
        play(&stream, 1000, 500, 1 + sign * 0.005);
        CHECK(finish(&stream) == 0);
        CHECK(fabs(gpufft_time_between(START, last_row(&stream)->time) - elapsed_s) < 1.1);
        close_stream(&stream);
    }
}

static void short_losses_do_not_pile_up(gpufft_device *device)
{
    timed_stream stream = begin(device);
    for (int loss = 0; loss < 40; loss++) {
        play(&stream, 3, 20, 1);
        elapsed_s += 0.3;
    }
    play(&stream, 1, 20, 1);
    CHECK(finish(&stream) == 0);
    CHECK(fabs(gpufft_time_between(START, last_row(&stream)->time) - elapsed_s) < 1.1);
    close_stream(&stream);
}

static void retunes_keep_their_samples_while_a_stall_is_judged(gpufft_device *device)
{
    const double center_hz = 7;
    const gpufft_tag tags[] = {{2000, GPUFFT_TAG_SAMPLE_RATE, RATE_HZ, {0}},
                               {2210, GPUFFT_TAG_CENTER_FREQ, 9, {0}}};
    timed_stream stream = begin(device);
    play(&stream, 2, 20, 1);
    elapsed_s += 60;
    while (stream.position < 4000) {
        if (stream.position == 2100)
            OK(gpufft_monitor_retune(stream.monitor,
                                     &(gpufft_retune){.center_freq_hz = &center_hz}));
        feed(&stream, 20, tags, 2);
        elapsed_s += 0.02;
    }
    CHECK(finish(&stream) == 2 && first_break(&stream)->sample_start == 2100);
    for (const gpufft_row *row = first_break(&stream); row <= last_row(&stream); row++)
        CHECK(row->center_freq_hz == (row->sample_start < 2210 ? 7 : 9));
    CHECK(fabs(lateness_s(last_row(&stream), START) - 60) < 1e-5);
    close_stream(&stream);
}

static void a_source_that_stamps_its_samples_is_believed(gpufft_device *device)
{
    timed_stream stream = begin(device);
    feed(&stream, 1, &(gpufft_tag){.kind = GPUFFT_TAG_TIME, .time = START}, 1);
    play(&stream, 2, 20, 1);
    elapsed_s += 60;
    play(&stream, 2, 20, 1);
    check_undisturbed(&stream, device);
}

int main(void)
{
    on_each_device(a_stall_is_a_break_at_its_sample_and_every_row_is_dated_right);
    on_each_device(a_source_that_stalls_again_at_once_or_ends_is_dated_right);
    on_each_device(a_backlog_is_no_break);
    on_each_device(a_retune_behind_kept_samples_shows_at_once_and_can_be_undone);
    on_each_device(a_loss_falls_after_the_part_of_the_backlog_that_came);
    on_each_device(a_backlog_too_slow_to_tell_gives_the_time_back);
    on_each_device(a_file_at_another_speed_never_stalls);
    on_each_device(a_file_whose_reader_keeps_real_time_and_pauses_never_stalls);
    on_each_device(stalls_with_one_piece_between_them_all_count);
    on_each_device(the_error_of_a_crystal_does_not_pile_up);
    on_each_device(short_losses_do_not_pile_up);
    on_each_device(retunes_keep_their_samples_while_a_stall_is_judged);
    on_each_device(a_source_that_stamps_its_samples_is_believed);
    return 0;
}
