/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/radio_hold.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define MOST_HELD_BYTES ((size_t)256 << 20)
/* A break before each of a starved stream's datagrams would leave no frame whole. */
#define DATAGRAM_SAMPLES 1024
#define DATAGRAM_RUN_SAMPLES 16384
/* A lag that has fallen by this much since a gap may still be falling. */
#define DRAINING_S 0.001

static gpufft_status make_block(const radio_hold *hold, size_t samples, radio_block **block)
{
    *block = malloc(sizeof **block + samples * hold->sample_bytes);
    return *block ? GPUFFT_OK : FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
}

static void remove_first(radio_hold *hold)
{
    radio_block *block = hold->first;
    hold->first = block->next;
    if (hold->last == block)
        hold->last = NULL;
    if (hold->held == block)
        hold->held = block->next;
    if (block != hold->latest)
        free(block);
}

gpufft_status gpufft_radio_hold_reserve(radio_hold *hold, size_t samples)
{
    return make_block(hold, samples, &hold->latest);
}

void gpufft_radio_hold_clear(radio_hold *hold)
{
    while (hold->first)
        remove_first(hold);
    hold->held_samples = hold->unbroken = 0;
    hold->gap = (radio_block){0};
}

/* Lets out the first of the held blocks. */
static void let_out(radio_hold *hold)
{
    radio_block *block = hold->held;
    block->overflowed |= hold->gap.overflowed;
    block->lost_s += hold->gap.lost_s;
    block->unstamped_s += hold->gap.unstamped_s;
    block->floor_s = hold->pace->floor_s;
    hold->gap = (radio_block){0};
    hold->held_samples -= block->count;
    hold->held = block->next;
}

void gpufft_radio_hold_release(radio_hold *hold)
{
    while (hold->held)
        let_out(hold);
}

void gpufft_radio_hold_note_gap(radio_hold *hold, double lost_s)
{
    hold->gap.overflowed = true;
    hold->gap.lost_s += lost_s;
    hold->gap.unstamped_s += lost_s;
}

/* Whether a break may go before the first held block. */
static bool may_break(radio_hold *hold)
{
    const size_t count = hold->held->count;
    const bool may = count >= DATAGRAM_SAMPLES || hold->unbroken >= DATAGRAM_RUN_SAMPLES;
    hold->unbroken = (may ? 0 : hold->unbroken) + count;
    return may;
}

/* There may be a gap before each, up to `end`. They are dated as if there were none. */
static void let_out_in_doubt(radio_hold *hold, const radio_block *end, double floor_s)
{
    hold->unbroken = DATAGRAM_RUN_SAMPLES;
    while (hold->held != end) {
        radio_block *block = hold->held;
        block->doubtful = may_break(hold);
        let_out(hold);
        block->floor_s = floor_s;
    }
}

/* The first held block that was read as it came, after the last time that the lag rose. */
static const radio_block *find_caught_up(const radio_hold *hold)
{
    const radio_block *found = NULL;
    for (const radio_block *each = hold->held; each; each = each->next)
        if (gpufft_radio_pace_is_under_floor(hold->pace, each->lag_s))
            found = NULL;
        else if (!found && each->awaited && gpufft_radio_pace_is_fresh(hold->pace, each->lag_s))
            found = each;
    return found ? found : hold->last;
}

/*
 * Nothing says where in a backlog the gap is. Most drivers lose what comes while their queue is
 * full, and so it is counted at the end. Reads that wait on a link with little to spare
 * seem to have caught up while they still bring the backlog.
 */
static void bridge_gap(radio_hold *hold)
{
    const radio_pace *pace = hold->pace;
    const radio_block *end = find_caught_up(hold);
    if (pace->slept && (end != hold->held || end->lag_s > pace->floor_s + DRAINING_S))
        for (int i = 0; i < RADIO_QUEUED_BLOCKS && end->next; i++)
            end = end->next;
    let_out_in_doubt(hold, end, pace->floor_s - pace->gap_s);
    gpufft_radio_hold_note_gap(hold, pace->gap_s);
    for (const radio_block *each = end; each; each = each->next)
        if (gpufft_radio_pace_is_prompt(pace, each->lag_s))
            end = each->next;
    while (hold->held != end)
        let_out(hold);
}

static void break_everywhere(radio_hold *hold)
{
    while (hold->held) {
        if (may_break(hold))
            gpufft_radio_hold_note_gap(hold,
                                       gpufft_radio_pace_give_up(hold->pace, hold->held->lag_s));
        let_out(hold);
    }
}

/* Puts the latest read at the end, held. It is copied if it must outlast the next read. */
static gpufft_status append(radio_hold *hold, bool copy)
{
    radio_block *block = hold->latest;
    if (copy) {
        TRY(make_block(hold, block->count, &block));
        *block = *hold->latest;
        block->samples = memcpy(block + 1, block->samples, block->count * hold->sample_bytes);
    }
    *(hold->last ? &hold->last->next : &hold->first) = block;
    hold->last = block;
    if (!hold->held)
        hold->held = block;
    hold->held_samples += block->count;
    return GPUFFT_OK;
}

static bool holds_too_much(const radio_hold *hold)
{
    return (double)hold->held_samples / hold->pace->rate_hz > RADIO_LONGEST_HOLD_S ||
           hold->held_samples * hold->sample_bytes > MOST_HELD_BYTES;
}

gpufft_status gpufft_radio_hold_add(radio_hold *hold, pace_verdict verdict)
{
    TRY(append(hold, verdict == PACE_LATE || verdict == PACE_GAP));
    if (verdict == PACE_KEPT)
        gpufft_radio_hold_release(hold);
    else if (verdict == PACE_STARVED)
        break_everywhere(hold);
    else if (verdict == PACE_GAP)
        bridge_gap(hold);
    else if (holds_too_much(hold))
        let_out_in_doubt(hold, NULL, hold->pace->floor_s);
    return GPUFFT_OK;
}

radio_block *gpufft_radio_hold_ready(radio_hold *hold)
{
    if (hold->first != hold->held && hold->first->count == 0)
        remove_first(hold);
    return hold->first != hold->held ? hold->first : NULL;
}
