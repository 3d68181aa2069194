/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/packet_sorter.h"

#include "base/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A missing packet is awaited for this long, and for the length of a few more up to the limit. */
#define WAIT_S 0.2
#define WAIT_PACKETS 4
#define LONGEST_WAIT_S 1.0
#define MOST_BYTES ((size_t)4 << 20)
/* A count that is further behind than half a turn is taken to be ahead. */
#define LATEST_COUNTS (GPUFFT_VITA49_COUNTS / 2)
/* With no proof either way, a count is that of a repeat up to here. */
#define LIKELY_COUNTS 3

static bool same_time(gpufft_time a, gpufft_time b)
{
    return a.seconds == b.seconds && a.fraction == b.fraction;
}

static bool same_print(gpufft_fingerprint a, gpufft_fingerprint b)
{
    return a.label == b.label && a.content == b.content;
}

/* It reads only the start of the payload, which is in the cache with the header. */
static gpufft_fingerprint print_of(const gpufft_parcel *parcel)
{
    const uint64_t odd = 0x9E3779B97F4A7C15;
    const gpufft_place *place = &parcel->place;
    uint64_t words[4] = {0}, fraction = 0, content = parcel->payload_bytes;
    if (parcel->payload_bytes >= sizeof words)
        memcpy(words, parcel->payload, sizeof words);
    else
        memcpy(words, parcel->payload, parcel->payload_bytes);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        content = content * odd + words[i];
    memcpy(&fraction, &place->stamp.fraction, sizeof fraction);
    return (gpufft_fingerprint){(place->stamp.seconds * odd + fraction) * odd + place->number,
                                content};
}

/** Whether a count that is `behind` the highest is that of a packet from before it. */
static bool goes_back(const gpufft_packet_sorter *sorter, unsigned behind, gpufft_fingerprint print)
{
    const uint64_t number = sorter->highest_number - behind;
    const size_t slot = number % GPUFFT_VITA49_COUNTS;
    if (sorter->recent[slot].number != number)
        return behind < LATEST_COUNTS;
    /* In a signal that does not change, equal samples prove nothing. */
    const size_t beside = (slot + 1) % GPUFFT_VITA49_COUNTS;
    return same_print(sorter->recent[slot].print, print) &&
           (behind < LIKELY_COUNTS || sorter->recent[beside].print.content != print.content);
}

/** Turns a count of 4 bits into a number. Some senders never change theirs. */
static void unwrap(gpufft_packet_sorter *sorter, gpufft_place *place)
{
    const unsigned count = (unsigned)place->number;
    const unsigned behind = (sorter->highest_count - count) % GPUFFT_VITA49_COUNTS;
    if (sorter->highest_number == 0) {
        place->number = 2 * (uint64_t)GPUFFT_VITA49_COUNTS;
    } else if (behind != GPUFFT_VITA49_COUNTS - 1 && goes_back(sorter, behind, place->print)) {
        place->number = sorter->highest_number - behind;
    } else {
        sorter->count_moves |= behind != 0;
        place->number =
            sorter->highest_number + (sorter->count_moves ? GPUFFT_VITA49_COUNTS - behind : 1);
    }
    if (place->number > sorter->highest_number) {
        sorter->highest_number = place->number;
        sorter->highest_count = count;
    }
    sorter->recent[place->number % GPUFFT_VITA49_COUNTS].number = place->number;
    sorter->recent[place->number % GPUFFT_VITA49_COUNTS].print = place->print;
}

/*
 * Some senders put one stamp on every packet. Those of gr-difi leap ahead and stand still for a
 * part of each second, unless its first stamp was a whole second.
 */
static void find_stuck_stamps(gpufft_packet_sorter *sorter, gpufft_place *place)
{
    const bool is_known = sorter->has_stuck_stamp && same_time(place->stamp, sorter->stuck_stamp);
    const bool is_new = !is_known && sorter->has_stamp &&
                        same_time(place->stamp, sorter->last_stamp) &&
                        !same_print(place->print, sorter->last_print);
    place->stamp_is_stuck = is_known || is_new;
    sorter->has_stamp = true;
    sorter->last_stamp = place->stamp;
    sorter->last_print = place->print;
    if (!is_new)
        return;
    sorter->has_stuck_stamp = true;
    sorter->stuck_stamp = place->stamp;
    for (size_t i = 0; i < sorter->count; i++)
        sorter->waiting[i]->stamp_is_stuck |= same_time(sorter->waiting[i]->stamp, place->stamp);
    sorter->early = 0;
}

bool gpufft_packet_sorter_add(gpufft_packet_sorter *sorter, gpufft_parcel *parcel, bool after_drop)
{
    gpufft_place *place = &parcel->place;
    place->print = print_of(parcel);
    if (place->number_wraps)
        unwrap(sorter, place);
    if (place->stamped)
        find_stuck_stamps(sorter, place);
    if (sorter->count == 0 &&
        gpufft_packet_order_judge(&sorter->order, place) == GPUFFT_PACKET_IS_NEXT)
        return true;
    /* Without memory the packet is lost, and is counted so. */
    gpufft_parcel *copy = malloc(sizeof *copy + parcel->payload_bytes);
    if (copy) {
        *copy = *parcel;
        copy->payload = memcpy(copy + 1, parcel->payload, parcel->payload_bytes);
        sorter->waiting[sorter->count++] = &copy->place;
        sorter->bytes += copy->payload_bytes;
        sorter->hurries |= after_drop;
    }
    return false;
}

static gpufft_parcel *remove_at(gpufft_packet_sorter *sorter, size_t index)
{
    gpufft_parcel *parcel = (gpufft_parcel *)sorter->waiting[index];
    sorter->count--;
    for (size_t i = index; i < sorter->count; i++)
        sorter->waiting[i] = sorter->waiting[i + 1];
    sorter->bytes -= parcel->payload_bytes;
    sorter->hurries &= sorter->count > 0;
    sorter->overtaken = index == 0 ? 0 : sorter->overtaken;
    return parcel;
}

/* A retune that came while a packet was delayed does not reach back to it. */
static const gpufft_parcel *give(gpufft_packet_sorter *sorter, size_t index)
{
    const double center_hz = ((gpufft_parcel *)sorter->waiting[0])->context.center_freq_hz;
    sorter->overtaken++;
    sorter->early = 0;
    sorter->given = remove_at(sorter, index);
    if (center_hz != 0)
        sorter->given->context.center_freq_hz = center_hz;
    return sorter->given;
}

static bool is_due(const gpufft_packet_sorter *sorter, const gpufft_time *now)
{
    if (sorter->hurries || sorter->count == GPUFFT_REMEMBERED_PACKETS || sorter->bytes > MOST_BYTES)
        return true;
    if (!now)
        return false;
    const gpufft_place *first = sorter->waiting[0], *last = &sorter->order.last;
    const double length_s = first->rate_hz > 0 ? (double)first->samples / first->rate_hz : 0;
    const double waited_s = fmin(fabs(gpufft_time_between(first->arrival, *now)),
                                 fabs(gpufft_time_between(last->arrival, *now)));
    return waited_s > fmin(WAIT_S + WAIT_PACKETS * length_s, LONGEST_WAIT_S);
}

const gpufft_parcel *gpufft_packet_sorter_next(gpufft_packet_sorter *sorter, const gpufft_time *now,
                                               bool ends, gpufft_packet_counts *counts,
                                               bool *starts)
{
    free(sorter->given);
    sorter->given = NULL;
    *starts = false;
    /* The stream has gone on without it, so its stamp was wrong and its place is counted as lost.
     */
    if (sorter->overtaken > GPUFFT_REMEMBERED_PACKETS) {
        free(remove_at(sorter, 0));
        sorter->early = 0;
        counts->late_packets++;
    }
    /* What came after a new start cannot be judged before that has been taken. */
    while (sorter->early < sorter->count) {
        const gpufft_standing standing =
            gpufft_packet_order_judge(&sorter->order, sorter->waiting[sorter->early]);
        if (standing == GPUFFT_PACKET_IS_NEXT)
            return give(sorter, sorter->early);
        if (standing == GPUFFT_PACKET_STARTS ||
            (standing == GPUFFT_PACKET_IS_LATE && sorter->early > 0 &&
             gpufft_packet_order_steps_back(&sorter->order, sorter->waiting, sorter->count,
                                            sorter->early)))
            break;
        if (standing == GPUFFT_PACKET_IS_EARLY) {
            sorter->early++;
        } else {
            free(remove_at(sorter, sorter->early));
            *(standing == GPUFFT_PACKET_IS_LATE ? &counts->late_packets
                                                : &counts->repeated_packets) += 1;
        }
    }
    if (sorter->count == 0 || !(ends || is_due(sorter, now)))
        return NULL;
    *starts = sorter->early == 0;
    if (*starts)
        gpufft_packet_order_try_stamps(&sorter->order, sorter->waiting, sorter->count,
                                       sorter->stated_hz);
    return give(sorter,
                gpufft_packet_order_choose(&sorter->order, sorter->waiting,
                                           *starts ? sorter->count : sorter->early, starts));
}

void gpufft_packet_sorter_clear(gpufft_packet_sorter *sorter)
{
    free(sorter->given);
    for (size_t i = 0; i < sorter->count; i++)
        free(sorter->waiting[i]);
    const double stated_hz = sorter->stated_hz;
    memset(sorter, 0, sizeof *sorter);
    sorter->stated_hz = stated_hz;
}
