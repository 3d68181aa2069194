/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/radio_queue.h"

#include "base/error.h"

#include <math.h>
#include <time.h>

#define POLL_S 0.001
/* An unplugged radio's driver may only fall silent. */
#define SILENCE_S 2.0
#define SILENT_BLOCKS 4
/* A driver that has not come back empty for this long may be one that waits for its samples. */
#define DECLINES_WITHIN_S 1.0
/* A clock that is further ahead of the stamps than this is another clock. */
#define LONGEST_QUEUE_NS 10e9
/* Stamps that are no dates are tied to the host's clock again when they are this far off. */
#define MOST_DRIFT_S 0.5
#define STAMP_JITTER_SAMPLES 2

double gpufft_steady_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double seconds_of(const radio_queue *queue, size_t samples)
{
    return (double)samples / queue->info->sample_rate_hz;
}

static int64_t next_stamp_ns(const radio_queue *queue)
{
    return queue->stamp_ns + llround(1e9 * seconds_of(queue, queue->first));
}

gpufft_status gpufft_radio_queue_start(radio_queue *queue)
{
    queue->first = queue->count = queue->silent_looks = 0;
    queue->stamped = queue->empty = queue->anchored = false;
    queue->earliest_s = queue->empty_s = gpufft_steady_s();
    queue->declined_s = -INFINITY;
    return queue->table->start(queue->tuner);
}

void gpufft_radio_queue_settle(radio_queue *queue, double settle_s)
{
    /*
     * The radio's clock also covers a long way to the host. It cannot stand alone: RTL-SDR's counts
     * the samples that have arrived, and so is behind by up to a block.
     */
    int64_t now_ns = 0;
    const bool timed = queue->stamped && queue->table->read_clock(queue->tuner, &now_ns);
    queue->good_ns = timed ? now_ns + llround(1e9 * settle_s) : INT64_MIN;
    queue->good_s = gpufft_steady_s() + settle_s;
    queue->settling = queue->broken = true;
    queue->lost = false;
}

static void note_empty(radio_queue *queue, double when_s)
{
    if (!queue->empty)
        queue->earliest_s = fmax(queue->earliest_s, queue->empty_s);
    queue->empty = true;
    queue->empty_s = when_s;
}

static void note_loss(radio_queue *queue)
{
    queue->info->overflows += !queue->overflowed;
    queue->overflowed = true;
    if (!queue->broken) {
        queue->broken = queue->lost = true;
        queue->lost_s = queue->likely_s;
        queue->lost_ns = next_stamp_ns(queue);
    }
    /* Nothing would date the backlog, nor say where in it the gap is. */
    if (!queue->stamped) {
        queue->good_s = fmax(queue->good_s, gpufft_steady_s());
        queue->settling = true;
    }
}

static void note_block(radio_queue *queue, const tuner_block *got, double asked_s)
{
    const double now_s = gpufft_steady_s(), length_s = seconds_of(queue, got->samples);
    if (now_s - asked_s > length_s / 2 && asked_s - queue->declined_s > DECLINES_WITHIN_S)
        note_empty(queue, asked_s);
    const double jump_ns = fabs((double)(got->stamp_ns - next_stamp_ns(queue)));
    if (got->stamped && queue->stamped &&
        jump_ns > 1e9 * seconds_of(queue, STAMP_JITTER_SAMPLES) + 2)
        note_loss(queue);
    /* No sample is from the future, even if the radio's crystal is fast. */
    queue->earliest_s = fmin(queue->earliest_s, now_s - length_s);
    queue->waited = queue->empty;
    queue->likely_s = queue->waited
                          ? now_s - length_s
                          : fmax(queue->earliest_s, fmin(queue->likely_s, now_s - length_s));
    queue->stamp_ns = got->stamped ? got->stamp_ns : next_stamp_ns(queue);
    queue->stamped |= got->stamped;
    queue->first = queue->silent_looks = 0;
    queue->count = got->samples;
    queue->empty = queue->overflowed = false;
}

static gpufft_status look(radio_queue *queue)
{
    const gpufft_radio_info *info = queue->info;
    const double asked_s = gpufft_steady_s();
    tuner_block got = {0};
    TRY(queue->table->read(queue->tuner, queue->block, info->block_samples, &got));
    if (got.samples > 0) {
        note_block(queue, &got, asked_s);
        return GPUFFT_OK;
    }
    if (got.overflowed) {
        note_loss(queue);
    } else {
        note_empty(queue, asked_s);
        queue->declined_s = asked_s;
        nanosleep(&(struct timespec){0, (long)(1e9 * POLL_S)}, NULL);
    }
    /* Looks are counted and not timed, so that a suspended process does not blame the radio. */
    const double patience_s = SILENCE_S + seconds_of(queue, SILENT_BLOCKS * info->block_samples);
    if ((double)++queue->silent_looks * POLL_S > patience_s)
        return FAIL(GPUFFT_ERROR_DEVICE, "%s has sent no samples for %.0f s, and may be unplugged",
                    info->name, patience_s);
    return GPUFFT_OK;
}

gpufft_status gpufft_radio_queue_fill(radio_queue *queue)
{
    if (queue->count == 0)
        TRY(look(queue));
    if (!queue->settling)
        return GPUFFT_OK;
    const double early_ns = (double)queue->good_ns - (double)next_stamp_ns(queue);
    const double stale_s =
        fmax(queue->good_s - queue->earliest_s, early_ns < LONGEST_QUEUE_NS ? 1e-9 * early_ns : 0);
    const double stale = ceil(fmax(stale_s, 0) * queue->info->sample_rate_hz);
    gpufft_radio_queue_take(queue, (size_t)fmin(stale, (double)queue->count));
    queue->settling = queue->count == 0;
    return GPUFFT_OK;
}

static gpufft_time date_of_next(radio_queue *queue)
{
    const gpufft_time by_host =
        gpufft_time_add(gpufft_time_now(), queue->likely_s - gpufft_steady_s());
    const int64_t stamp_ns = next_stamp_ns(queue);
    if (!queue->stamped || stamp_ns < 0)
        return by_host;
    const gpufft_time stamp = {(uint64_t)(stamp_ns / 1000000000),
                               1e-9 * (double)(stamp_ns % 1000000000)};
    if (gpufft_time_is_date(stamp))
        return stamp;
    const gpufft_time date =
        gpufft_time_add(queue->anchor, 1e-9 * (double)(stamp_ns - queue->anchor_ns));
    if (queue->anchored &&
        (!queue->waited || fabs(gpufft_time_between(date, by_host)) < MOST_DRIFT_S))
        return date;
    queue->anchored = true;
    queue->anchor_ns = stamp_ns;
    return queue->anchor = by_host;
}

gpufft_time gpufft_radio_queue_resume(radio_queue *queue)
{
    if (queue->lost) {
        const double lost_s = queue->stamped
                                  ? 1e-9 * ((double)(next_stamp_ns(queue) - queue->lost_ns))
                                  : queue->likely_s - queue->lost_s;
        queue->info->lost_samples +=
            (uint64_t)llround(fmax(lost_s, 0) * queue->info->sample_rate_hz);
    }
    queue->broken = queue->lost = false;
    return date_of_next(queue);
}

const void *gpufft_radio_queue_take(radio_queue *queue, size_t count)
{
    const void *samples = queue->block + queue->first * queue->sample_bytes;
    queue->first += count;
    queue->count -= count;
    queue->earliest_s += seconds_of(queue, count);
    queue->likely_s += seconds_of(queue, count);
    return samples;
}
