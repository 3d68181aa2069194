/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/radio_queue.h"

#include "base/error.h"
#include "io/radio_clock.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define POLL_S 0.001
/* An unplugged radio's driver may only fall silent. */
#define SILENCE_S 2.0
#define SILENT_BLOCKS 4
/* A clock that is further ahead of the stamps than this is another clock. */
#define LONGEST_QUEUE_NS 10e9
/* Stamps that are no dates are tied to the host's clock again when they are this far off. */
#define MOST_DRIFT_S 0.5
#define STAMP_JITTER_SAMPLES 2

/* A reader that has not caught up in this much reading is slow, and holding would not help. */
#define CATCH_UP_S 0.1
/* A driver that sleeps while it starts does so before the first sample. */
#define STARTING_S 0.01

static double seconds_of(const radio_queue *queue, size_t samples)
{
    return (double)samples / queue->info->sample_rate_hz;
}

static int64_t stamp_of(const radio_queue *queue, const radio_block *block)
{
    return block->stamp_ns + llround(1e9 * seconds_of(queue, block->taken));
}

static void clear(radio_queue *queue)
{
    gpufft_radio_hold_clear(&queue->hold);
    queue->busy_s = 0;
    queue->overflowed_s = -INFINITY;
}

gpufft_status gpufft_radio_queue_open(radio_queue *queue, const gpufft_radio_config *config,
                                      gpufft_radio_info *info)
{
    queue->info = info;
    TRY(gpufft_tuner_table(&queue->table));
    TRY(queue->table->open(&queue->tuner, config, info));
    queue->hold.pace = &queue->pace;
    queue->hold.sample_bytes = gpufft_format_bytes(info->format);
    queue->pace.rate_hz = info->sample_rate_hz;
    queue->pace.queues_here =
        queue->table->queues_here(queue->tuner) && info->block_samples >= PACE_WHOLE_SAMPLES;
    return gpufft_radio_hold_reserve(&queue->hold, info->block_samples);
}

void gpufft_radio_queue_close(radio_queue *queue)
{
    clear(queue);
    if (queue->tuner)
        queue->table->close(queue->tuner);
    free(queue->hold.latest);
}

gpufft_status gpufft_radio_queue_start(radio_queue *queue)
{
    radio_pace *pace = &queue->pace;
    clear(queue);
    queue->silent_s = 0;
    queue->stamped = queue->anchored = false;
    const size_t left = pace->longest < PACE_WHOLE_SAMPLES ? 2 * (size_t)PACE_HIDDEN_SAMPLES
                                                           : RADIO_QUEUED_BLOCKS * pace->longest;
    queue->good_position_s = queue->started && !pace->queues_here ? seconds_of(queue, left) : 0;
    queue->started = true;

    const long sleeps = gpufft_thread_sleeps();
    const double asked_s = gpufft_steady_s();
    TRY(queue->table->start(queue->tuner));
    const bool slept = gpufft_thread_sleeps() != sleeps;
    gpufft_radio_pace_start(pace, fmax(asked_s, slept ? gpufft_steady_s() - STARTING_S : 0));
    return GPUFFT_OK;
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
    queue->restarted = false;
    clear(queue);
}

static void advance(const radio_queue *queue, radio_block *block, size_t count)
{
    block->samples += count * queue->hold.sample_bytes;
    block->count -= count;
    block->taken += count;
    block->position_s += seconds_of(queue, count);
}

/*
 * What is lost meanwhile is not missed, and some drivers empty their queue at a retune. So a block
 * that is late for no known reason goes too, until the reader has caught up or plainly cannot.
 */
static void drop_stale(radio_queue *queue, radio_block *block, double now_s)
{
    radio_pace *pace = &queue->pace;
    if ((block->awaited && !queue->restarted) || pace->starved)
        gpufft_radio_pace_resume(pace);
    const bool doubtful = !gpufft_radio_pace_is_prompt(pace, block->lag_s) &&
                          queue->busy_s < CATCH_UP_S &&
                          now_s - queue->good_s < RADIO_LONGEST_HOLD_S;
    const double early_ns = (double)queue->good_ns - (double)stamp_of(queue, block);
    const double stale_s =
        fmax(fmax(queue->good_s - gpufft_radio_pace_earliest_s(pace, block->position_s),
                  queue->good_position_s - block->position_s),
             early_ns < LONGEST_QUEUE_NS ? 1e-9 * early_ns : 0);
    const double stale = ceil(fmax(stale_s, 0) * queue->info->sample_rate_hz);
    advance(queue, block, doubtful ? block->count : (size_t)fmin(stale, (double)block->count));
    queue->settling = block->count == 0;
    block->overflowed = false;
    block->lost_s = 0;
}

/* A new stream gives a new count, and a queue that may be full of old blocks is emptied. */
static gpufft_status restart(radio_queue *queue)
{
    queue->restarted = true;
    queue->good_ns = INT64_MIN;
    queue->table->stop(queue->tuner);
    return gpufft_radio_queue_start(queue);
}

/* After an overflow, with no stamps: nothing would date the backlog, nor say where the gap is. */
static void drop_backlog(radio_queue *queue, radio_block *block)
{
    if (block->awaited || block->position_s + queue->pace.floor_s >= queue->overflowed_s) {
        gpufft_radio_hold_note_gap(&queue->hold,
                                   block->awaited ? gpufft_radio_pace_resume(&queue->pace) : 0);
        queue->overflowed_s = -INFINITY;
    } else {
        queue->hold.gap.lost_s += seconds_of(queue, block->count);
        block->count = 0;
    }
}

static void note_stamp(radio_queue *queue, const tuner_block *got, const pace_read *read)
{
    radio_block *block = queue->hold.latest;
    const double jump_s = 1e-9 * ((double)got->stamp_ns - (double)queue->next_stamp_ns);
    if (got->stamped && queue->stamped &&
        fabs(jump_s) > seconds_of(queue, STAMP_JITTER_SAMPLES) + 2e-9) {
        block->overflowed = true;
        block->lost_s = gpufft_radio_pace_skip(&queue->pace, read, jump_s);
    }
    block->stamp_ns = got->stamped ? got->stamp_ns : queue->next_stamp_ns;
    queue->next_stamp_ns = block->stamp_ns + llround(1e9 * seconds_of(queue, got->samples));
    queue->stamped |= got->stamped;
}

static gpufft_status note_block(radio_queue *queue, const tuner_block *got, const pace_read *read)
{
    radio_pace *pace = &queue->pace;
    radio_block *block = queue->hold.latest;
    *block = (radio_block){.samples = (const char *)(block + 1), .count = got->samples};
    note_stamp(queue, got, read);
    block->position_s = pace->position_s;
    pace_verdict verdict = gpufft_radio_pace_note_read(pace, read);
    block->lag_s = pace->lag_s;
    block->awaited = pace->awaited;

    if (queue->settling || isfinite(queue->overflowed_s)) {
        if (queue->settling)
            drop_stale(queue, block, read->came_s);
        else
            drop_backlog(queue, block);
        if (queue->settling && !queue->restarted && gpufft_radio_pace_lost_count(pace))
            return restart(queue);
        if (block->count == 0)
            return GPUFFT_OK;
        verdict = gpufft_radio_pace_is_prompt(pace, block->lag_s) ? PACE_KEPT : PACE_LATE;
    }
    if (!queue->hold.held)
        queue->busy_s = 0;
    const bool in_vain = verdict == PACE_LATE && queue->busy_s > CATCH_UP_S;
    return gpufft_radio_hold_add(&queue->hold, in_vain ? PACE_KEPT : verdict);
}

static void note_overflow(radio_queue *queue)
{
    if (queue->settling)
        return;
    gpufft_radio_hold_release(&queue->hold);
    queue->hold.gap.overflowed = true;
    if (!queue->stamped)
        queue->overflowed_s = gpufft_steady_s();
}

static gpufft_status look(radio_queue *queue)
{
    const gpufft_radio_info *info = queue->info;
    const long sleeps = gpufft_thread_sleeps();
    pace_read read = {.asked_s = gpufft_steady_s()};
    tuner_block got = {0};
    TRY(queue->table->read(queue->tuner, queue->hold.latest + 1, info->block_samples, &got));
    if (got.samples > 0) {
        read.came_s = gpufft_steady_s();
        read.samples = got.samples;
        /* A read also takes long on a busy host, but the thread does not sleep then. */
        read.slept = read.came_s - read.asked_s > seconds_of(queue, got.samples) / 4 &&
                     gpufft_thread_sleeps() != sleeps;
        queue->busy_s =
            read.slept ? 0 : queue->busy_s + fmin(read.came_s - read.asked_s, CATCH_UP_S / 5);
        queue->silent_s = 0;
        return note_block(queue, &got, &read);
    }
    if (got.overflowed) {
        note_overflow(queue);
    } else {
        gpufft_radio_pace_note_empty(&queue->pace, read.asked_s);
        queue->busy_s = 0;
        nanosleep(&(struct timespec){0, (long)(1e9 * POLL_S)}, NULL);
    }
    /* One look counts for only so much, so that a suspended process does not blame the radio. */
    queue->silent_s += fmin(gpufft_steady_s() - read.asked_s, SILENCE_S / 4);
    const double patience_s = SILENCE_S + seconds_of(queue, SILENT_BLOCKS * info->block_samples);
    if (queue->silent_s > patience_s)
        return FAIL(GPUFFT_ERROR_DEVICE, "%s has sent no samples for %.0f s, and may be unplugged",
                    info->name, patience_s);
    return GPUFFT_OK;
}

gpufft_status gpufft_radio_queue_fill(radio_queue *queue, size_t *ready)
{
    *ready = 0;
    if (!gpufft_radio_hold_ready(&queue->hold)) {
        const gpufft_status status = look(queue);
        if (status != GPUFFT_OK && !queue->hold.held)
            return status;
        /* The next look meets the fault again. */
        if (status != GPUFFT_OK)
            gpufft_radio_hold_release(&queue->hold);
    }
    const radio_block *block = gpufft_radio_hold_ready(&queue->hold);
    if (block) {
        *ready = block->count;
        queue->broken |= block->overflowed || block->doubtful;
    }
    return GPUFFT_OK;
}

static gpufft_time date_of(radio_queue *queue, const radio_block *block)
{
    const double taken_s = block->position_s + fmin(block->floor_s, block->lag_s);
    const gpufft_time by_host = gpufft_time_add(gpufft_time_now(), taken_s - gpufft_steady_s());
    const int64_t stamp_ns = stamp_of(queue, block);
    if (!queue->stamped || stamp_ns < 0)
        return by_host;
    const gpufft_time stamp = {(uint64_t)(stamp_ns / 1000000000),
                               1e-9 * (double)(stamp_ns % 1000000000)};
    if (gpufft_time_is_date(stamp))
        return stamp;
    queue->anchor = gpufft_time_add(queue->anchor, block->unstamped_s);
    const gpufft_time date =
        gpufft_time_add(queue->anchor, 1e-9 * (double)(stamp_ns - queue->anchor_ns));
    if (queue->anchored && fabs(gpufft_time_between(date, by_host)) < MOST_DRIFT_S)
        return date;
    queue->anchored = true;
    queue->anchor_ns = stamp_ns;
    return queue->anchor = by_host;
}

gpufft_time gpufft_radio_queue_resume(radio_queue *queue)
{
    radio_block *block = queue->hold.first;
    gpufft_time date = date_of(queue, block);
    /* A reader takes a date that follows on from the last for no break. */
    const gpufft_time run_on = gpufft_time_add(queue->date, seconds_of(queue, queue->dated));
    const double least_s = seconds_of(queue, 2 * (size_t)STAMP_JITTER_SAMPLES);
    if (fabs(gpufft_time_between(run_on, date)) < least_s)
        date = gpufft_time_add(run_on, least_s);
    queue->date = date;
    queue->dated = 0;
    queue->info->overflows += block->overflowed;
    queue->info->lost_samples += (uint64_t)llround(block->lost_s * queue->info->sample_rate_hz);
    block->overflowed = block->doubtful = queue->broken = false;
    block->lost_s = block->unstamped_s = 0;
    return date;
}

const void *gpufft_radio_queue_take(radio_queue *queue, size_t count)
{
    const void *samples = queue->hold.first->samples;
    advance(queue, queue->hold.first, count);
    queue->dated += count;
    return samples;
}
