/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "timed_stream.h"

enum { PACKET = 363, PACKETS = 400, SAMPLES = PACKET * PACKETS };

static const gpufft_time DATE = {1700000000, 0.1};
static const gpufft_time UPTIME = {0, 0.25};

static gpufft_tag time_tag(uint64_t sample, gpufft_time start, double seconds)
{
    return (gpufft_tag){sample, GPUFFT_TAG_TIME, 0, gpufft_time_add(start, seconds)};
}

static void a_drift_is_followed_with_no_break_however_the_calls_are_cut(gpufft_device *device)
{
    static gpufft_tag tags[PACKETS];
    for (int sign = -1; sign <= 1; sign += 2) {
        const double true_hz = 1e6 + sign * 1e3;
        for (uint64_t i = 0; i < PACKETS; i++)
            tags[i] = time_tag(i * PACKET, DATE, (double)(i * PACKET) / true_hz);
        timed_stream whole = open_stream(device, 1e6, false);
        timed_stream cut = open_stream(device, 1e6, false);
        feed(&whole, SAMPLES, tags, PACKETS);
        cut.room = 1;
        for (size_t i = 0; i < SAMPLES / 121; i++)
            feed(&cut, 121, tags, PACKETS);
        CHECK(finish(&whole) == 0 && finish(&cut) == 0 && cut.count == SAMPLES / ROW);
        for (size_t i = 0; i < cut.count; i++) {
            const double seconds = gpufft_time_between(DATE, whole.rows[i].time);
            CHECK(fabs(seconds - (double)(i * ROW) / true_hz) < 3e-6);
            CHECK(gpufft_time_between(whole.rows[i].time, cut.rows[i].time) == 0);
        }
        close_stream(&whole);
        close_stream(&cut);
    }
}

static void jitter_is_no_break_and_a_small_loss_is(gpufft_device *device)
{
    static gpufft_tag tags[PACKETS];
    const double rates_hz[] = {48e3, 1e6, 2e8};
    unsigned seed = 1;
    for (size_t r = 0; r < 3; r++) {
        for (uint64_t i = 0; i < PACKETS; i++) {
            const double jitter = (double)(next_random(&seed) % 3) - 1;
            const double lost = i >= 300 ? 5 : 0;
            tags[i] =
                time_tag(i * PACKET, DATE, ((double)(i * PACKET) + jitter + lost) / rates_hz[r]);
        }
        timed_stream stream = open_stream(device, rates_hz[r], false);
        feed(&stream, SAMPLES, tags, PACKETS);
        CHECK(finish(&stream) == 1 && first_break(&stream)->sample_start == 300UL * PACKET);
        CHECK(fabs(lateness_s(last_row(&stream), DATE) * rates_hz[r] - 5) < 1.01);
        close_stream(&stream);
    }
}

static void a_clock_that_is_set_back_does_not_take_the_date_with_it(gpufft_device *device)
{
    const gpufft_tag tags[] = {time_tag(0, UPTIME, 0), time_tag(5000, UPTIME, 7),
                               time_tag(8000, UPTIME, 0), time_tag(9000, UPTIME, 1.5)};
    timed_stream stream = open_stream(device, 1e3, false);
    OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.time = &DATE}));
    feed(&stream, 10000, tags, 4);
    CHECK(finish(&stream) == 3 && last_row(&stream)->time_known);
    CHECK(fabs(lateness_s(last_row(&stream), DATE) - 2.5) < 1e-9);
    close_stream(&stream);
}

static void timed_retunes_fall_in_order_and_allow_for_a_loss(gpufft_device *device)
{
    const gpufft_tag tags[] = {time_tag(0, UPTIME, 0), time_tag(2000, UPTIME, 3)};
    const double seconds[] = {5, 1, 2.5, 6};
    const double centers_hz[] = {30, 10, 20, 30};
    timed_stream stream = open_stream(device, 1e3, false);
    for (size_t i = 0; i < 4; i++)
        OK(gpufft_monitor_retune_at(stream.monitor, gpufft_time_add(UPTIME, seconds[i]),
                                    &(gpufft_retune){.center_freq_hz = &centers_hz[i]}));
    feed(&stream, 8000, tags, 2);
    CHECK(finish(&stream) == 3);
    for (const gpufft_row *row = stream.rows; row <= last_row(&stream); row++) {
        const uint64_t start = row->sample_start;
        CHECK(row->center_freq_hz == 10 * ((start >= 1000) + (start >= 2000) + (start >= 4000)));
        CHECK(row->after_break == (start == 0 || start == 1000 || start == 2000 || start == 4000));
    }
    close_stream(&stream);
}

static void an_explicit_retune_is_a_break_though_it_changes_nothing(gpufft_device *device)
{
    timed_stream stream = open_stream(device, 1e3, false);
    OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.time = &UPTIME}));
    feed(&stream, 1000, NULL, 0);
    const gpufft_time next = gpufft_time_add(UPTIME, 1);
    OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.time = &next}));
    feed(&stream, 1000, NULL, 0);
    CHECK(finish(&stream) == 1 && last_row(&stream)->time_known);
    CHECK(fabs(lateness_s(last_row(&stream), UPTIME)) < 1e-9);
    close_stream(&stream);
}

static void a_tag_that_confirms_a_retune_marks_where_the_radio_moved(gpufft_device *device)
{
    const gpufft_tag tags[] = {{0, GPUFFT_TAG_CENTER_FREQ, 1, {0}},
                               {1500, GPUFFT_TAG_CENTER_FREQ, 2, {0}},
                               {1800, GPUFFT_TAG_CENTER_FREQ, 2, {0}}};
    timed_stream stream = open_stream(device, 1e3, false);
    feed(&stream, 1000, tags, 3);
    OK(gpufft_monitor_retune(stream.monitor, &(gpufft_retune){.center_freq_hz = &tags[1].hz}));
    feed(&stream, 1000, tags, 3);
    CHECK(finish(&stream) == 2 && last_row(&stream)->sample_start == 1500 + 6 * ROW);
    close_stream(&stream);
}

static void bad_tags_and_too_many_retunes_are_refused(gpufft_device *device)
{
    timed_stream stream = open_stream(device, 1e3, false);
    const gpufft_tag bad[][2] = {{{.sample = 2}, {.sample = 1}},
                                 {{0}, {.kind = GPUFFT_TAG_SAMPLE_RATE}},
                                 {{0}, {.kind = GPUFFT_TAG_TIME, .time = {0, NAN}}},
                                 {{0}, {.kind = (gpufft_tag_kind)4}}};
    const gpufft_monitor_output output = room_in(&stream);
    gpufft_progress done = {0};
    for (size_t i = 0; i < 4; i++)
        CHECK(gpufft_monitor_process_tagged(stream.monitor, stream.samples, 100, bad[i], 2, &output,
                                            &done) == GPUFFT_ERROR_ARGUMENT);
    for (size_t i = 0; i < GPUFFT_MAX_TIMED_RETUNES; i++)
        OK(gpufft_monitor_retune_at(stream.monitor, DATE, &(gpufft_retune){0}));
    CHECK(gpufft_monitor_retune_at(stream.monitor, DATE, &(gpufft_retune){0}) ==
          GPUFFT_ERROR_ARGUMENT);
    close_stream(&stream);
}

static void times_go_back_as_far_as_0(void)
{
    const gpufft_time earlier = gpufft_time_add((gpufft_time){5, 0.25}, -1.5);
    CHECK(earlier.seconds == 3 && earlier.fraction == 0.75);
    CHECK(gpufft_time_add((gpufft_time){5, 0}, -1e-30).fraction < 1);
    CHECK(gpufft_time_between(gpufft_time_add(UPTIME, -1), (gpufft_time){0}) == 0);
}

int main(void)
{
    on_each_device(a_drift_is_followed_with_no_break_however_the_calls_are_cut);
    on_each_device(jitter_is_no_break_and_a_small_loss_is);
    on_each_device(a_clock_that_is_set_back_does_not_take_the_date_with_it);
    on_each_device(timed_retunes_fall_in_order_and_allow_for_a_loss);
    on_each_device(an_explicit_retune_is_a_break_though_it_changes_nothing);
    on_each_device(a_tag_that_confirms_a_retune_marks_where_the_radio_moved);
    on_each_device(bad_tags_and_too_many_retunes_are_refused);
    times_go_back_as_far_as_0();
    return 0;
}
