/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/packet_order.h"

#include "base/arithmetic.h"
#include "io/vita49.h"

#include <math.h>

/* A packet further behind than these, or behind after such a silence, is a sender's new start. */
#define LATEST_S 1.0
#define LATEST_PACKETS 4096
#define SILENCE_S 1.0
/* A stream that leaps further than these has had its clock or its numbers set. */
#define LONGEST_LOSS_S 3600.0
#define MOST_LOST_SAMPLES 0x1p48
/* A monitor takes a step of more than two samples for a break. */
#define DRIFT_STEP_SAMPLES 1.5
/* Fewer pairs of neighbours than this say nothing of a sender's stamps. */
#define LEAST_PAIRS 3

/** How far a packet lies beyond where it was expected after another. */
typedef struct {
    double samples;
    double length, rate_hz; /**< Of the other. */
    uint64_t skipped;       /**< Numbers. */
    bool timed;             /**< The samples were measured by the stamps. */
    bool runs_on;           /**< It has the next number. */
} distance;

static double jitter_samples(double rate_hz)
{
    return 2 + 2e-9 * rate_hz;
}

static double rate_of(const gpufft_packet_order *order, const gpufft_place *place)
{
    return order->rate_hz > 0 ? order->rate_hz : place->rate_hz;
}

static bool are_stamped(const gpufft_place *a, const gpufft_place *b)
{
    return a->stamped && b->stamped && !a->stamp_is_stuck && !b->stamp_is_stuck;
}

static inline distance measure(const gpufft_packet_order *order, const gpufft_place *from,
                               const gpufft_place *place)
{
    distance ahead = {.length = (double)from->samples,
                      .rate_hz = rate_of(order, from),
                      .skipped = place->number - from->number - 1};
    ahead.timed = are_stamped(from, place) && !order->ignores_stamps && ahead.rate_hz > 0;
    ahead.runs_on = (ahead.timed ? ahead.skipped % GPUFFT_VITA49_COUNTS : ahead.skipped) == 0;
    ahead.samples =
        ahead.timed ? gpufft_time_between(from->stamp, place->stamp) * ahead.rate_hz - ahead.length
                    : (double)(int64_t)ahead.skipped * ahead.length;
    return ahead;
}

static bool is_next(distance ahead)
{
    const bool exact = fabs(ahead.samples) <= jitter_samples(ahead.rate_hz);
    const bool near = fabs(ahead.samples) < 0.5 * ahead.length;
    return ahead.runs_on ? exact || near : exact && near;
}

static bool is_behind(distance ahead)
{
    return ahead.samples <= -0.5 * ahead.length && !is_next(ahead);
}

/** Whether whole packets, as many as the count allows, explain the stamps. */
static bool count_agrees(distance ahead)
{
    const double packets = round(ahead.samples / ahead.length);
    return !ahead.timed || (fmod(packets - (double)(ahead.skipped % GPUFFT_VITA49_COUNTS),
                                 GPUFFT_VITA49_COUNTS) == 0 &&
                            fabs(ahead.samples / ahead.length - packets) < 0.25);
}

static bool starts_anew(const gpufft_place *last, const gpufft_place *place, distance ahead)
{
    const double silence_s = gpufft_time_between(last->arrival, place->arrival);
    if (!is_behind(ahead))
        return ahead.samples > MOST_LOST_SAMPLES ||
               (ahead.timed && ahead.samples > (LONGEST_LOSS_S + silence_s) * ahead.rate_hz);
    if (silence_s > SILENCE_S + (ahead.rate_hz > 0 ? 2 * ahead.length / ahead.rate_hz : 0))
        return true;
    if (ahead.timed)
        return -ahead.samples > LATEST_S * ahead.rate_hz + GPUFFT_VITA49_COUNTS * ahead.length;
    /* UDP Sink numbers from 1, and sends from a new port each time that it starts. */
    return -ahead.samples > LATEST_PACKETS * ahead.length ||
           (!place->number_wraps && place->number == 1 && place->sender_port != last->sender_port);
}

/* After a clock has stepped back, a periodic signal gives the very packets that it gave before. */
static bool was_taken(const gpufft_packet_order *order, const gpufft_place *place, distance ahead)
{
    size_t alike = 0;
    bool same = false;
    for (size_t i = 0; i < min_size(order->taken_count, GPUFFT_REMEMBERED_PACKETS); i++) {
        if (order->taken[i].content == place->print.content) {
            alike++;
            same |= order->taken[i].label == place->print.label;
        }
    }
    return same && (alike == 1 || !ahead.runs_on);
}

static bool is_in_gap(const gpufft_packet_order *order, double position)
{
    for (size_t i = 0; i < min_size(order->gap_count, GPUFFT_REMEMBERED_GAPS); i++)
        if (position >= (double)order->gaps[i].start && position < (double)order->gaps[i].end)
            return true;
    return false;
}

static gpufft_standing judge_behind(const gpufft_packet_order *order, const gpufft_place *place,
                                    distance ahead)
{
    if (was_taken(order, place, ahead))
        return GPUFFT_PACKET_IS_REPEATED;
    const double middle =
        (double)order->position + ahead.length + ahead.samples + 0.5 * (double)place->samples;
    if (is_in_gap(order, middle) && (!ahead.runs_on || count_agrees(ahead)))
        return GPUFFT_PACKET_IS_LATE;
    if (ahead.runs_on || !count_agrees(ahead))
        return GPUFFT_PACKET_STARTS;
    const bool is_recent = -ahead.samples < GPUFFT_REMEMBERED_PACKETS * ahead.length;
    if (middle < 0)
        return is_recent ? GPUFFT_PACKET_IS_LATE : GPUFFT_PACKET_STARTS;
    /* Another packet has been taken in its place, unless it is too old to tell. */
    return is_recent ? GPUFFT_PACKET_STARTS : GPUFFT_PACKET_IS_REPEATED;
}

gpufft_standing gpufft_packet_order_judge(const gpufft_packet_order *order,
                                          const gpufft_place *place)
{
    if (order->last.samples == 0)
        return GPUFFT_PACKET_STARTS;
    const distance ahead = measure(order, &order->last, place);
    if (is_next(ahead))
        return GPUFFT_PACKET_IS_NEXT;
    if (starts_anew(&order->last, place, ahead))
        return GPUFFT_PACKET_STARTS;
    return is_behind(ahead) ? judge_behind(order, place, ahead) : GPUFFT_PACKET_IS_EARLY;
}

/* Packets that are out of order have counts in a row by chance, but hardly with orderly neighbours.
 */
bool gpufft_packet_order_steps_back(const gpufft_packet_order *order, gpufft_place *const *places,
                                    size_t count, size_t at)
{
    const distance step = measure(order, places[at - 1], places[at]), none = {.runs_on = true};
    if (!is_behind(step))
        return false;
    const distance before = at > 1 ? measure(order, places[at - 2], places[at - 1]) : none;
    const distance after = at + 1 < count ? measure(order, places[at], places[at + 1]) : none;
    if (!count_agrees(step) || starts_anew(places[at - 1], places[at], step))
        return true;
    if (!step.runs_on || !before.runs_on || !after.runs_on || !(is_next(before) || is_next(after)))
        return false;
    if (is_next(before) && is_next(after))
        return true;
    /* One packet stands out. Its stamp is wrong, unless the order has a place for it or the
     * packet that belongs in its own place comes too. */
    const gpufft_place *sound = places[is_next(before) ? at - 1 : at - 2];
    for (size_t i = 0; i < count; i++)
        if (is_next(measure(order, sound, places[i])) ||
            (is_next(before) && is_next(measure(order, places[at], places[i]))))
            return false;
    return true;
}

/* The earliest of those that came before the stamps stepped back, if they did. */
size_t gpufft_packet_order_choose(const gpufft_packet_order *order, gpufft_place *const *places,
                                  size_t count, bool *starts)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        const bool is_earliest = measure(order, places[best], places[i]).samples <
                                 -1.5 * (double)min_size(places[best]->samples, places[i]->samples);
        if (gpufft_packet_order_steps_back(order, places, count, i)) {
            /* The stamps come back, so it was they that leapt ahead. */
            *starts |= best == 0 && is_behind(measure(order, places[0], places[i])) &&
                       measure(order, &order->last, places[0]).runs_on;
            break;
        }
        best = is_earliest ? i : best;
    }
    return best;
}

/** How the stamps of neighbours fit a rate. */
typedef struct {
    size_t pairs, fitting, longer;
} trial;

static trial try_rate(gpufft_place *const *places, size_t count, double rate_hz)
{
    trial found = {0};
    for (size_t i = 1; i < count; i++) {
        const gpufft_place *from = places[i - 1], *place = places[i];
        const double hz = rate_hz > 0 ? rate_hz : from->rate_hz;
        if (!are_stamped(from, place) || hz == 0 ||
            (place->number - from->number) % GPUFFT_VITA49_COUNTS != 1)
            continue;
        const double error =
            gpufft_time_between(from->stamp, place->stamp) * hz - (double)from->samples;
        /* These may be packets that are out of order by whole turns of the count. */
        const double turn = GPUFFT_VITA49_COUNTS * (double)from->samples;
        found.pairs++;
        found.fitting += fabs(remainder(error, turn)) <= jitter_samples(hz);
        found.longer += error > 0;
    }
    return found;
}

static bool fails(trial found)
{
    return found.pairs >= LEAST_PAIRS && 2 * found.fitting < found.pairs;
}

/* Stamps that are all too far apart are those of a sender that leaves gaps, if the rate is its own.
 */
void gpufft_packet_order_try_stamps(gpufft_packet_order *order, gpufft_place *const *places,
                                    size_t count, double stated_hz)
{
    const trial own = try_rate(places, count, 0);
    if (own.pairs < LEAST_PAIRS && order->last.samples > 0)
        return;
    order->rate_hz = fails(own) || !places[0]->stamped ? stated_hz : 0;
    order->ignores_stamps = fails(own) && (stated_hz > 0 ? fails(try_rate(places, count, stated_hz))
                                                         : own.longer < own.pairs);
}

/* Stamps jitter, so a gap that is nearly a whole number of packets is exactly that. */
static void count_loss(gpufft_packet_order *order, distance ahead)
{
    order->position += order->last.samples;
    order->lost_packets = order->lost_samples = 0;
    if (ahead.samples <= 0)
        return;
    const double packets = round(ahead.samples / ahead.length);
    const bool whole =
        fabs(ahead.samples - packets * ahead.length) <= jitter_samples(ahead.rate_hz);
    order->lost_packets = (uint64_t)packets;
    order->lost_samples = (uint64_t)(whole ? packets * ahead.length : round(ahead.samples));
    const size_t slot = order->gap_count++ % GPUFFT_REMEMBERED_GAPS;
    order->gaps[slot].start = order->position;
    order->gaps[slot].end = order->position += order->lost_samples;
}

double gpufft_packet_order_rate_hz(const gpufft_packet_order *order)
{
    return rate_of(order, &order->last);
}

gpufft_time gpufft_packet_order_time(const gpufft_packet_order *order, size_t sample)
{
    const double samples = (double)(order->position + sample - order->clock_position);
    const double rate_hz = rate_of(order, &order->last);
    return rate_hz > 0 ? gpufft_time_add(order->clock, samples / rate_hz) : order->clock;
}

static void set_clock(gpufft_packet_order *order, gpufft_time time)
{
    order->clock = time;
    order->clock_position = order->position;
}

/* The count alone misses whole turns. They show when the stamps are of use again. */
static void count_turns(gpufft_packet_order *order, double samples, double rate_hz)
{
    const double length = (double)order->last.samples;
    const double packets = GPUFFT_VITA49_COUNTS * round(samples / (GPUFFT_VITA49_COUNTS * length));
    if (packets > 0 && samples < LONGEST_LOSS_S * rate_hz &&
        fabs(samples - packets * length) <= jitter_samples(rate_hz)) {
        order->lost_packets += (uint64_t)packets;
        order->lost_samples += (uint64_t)(packets * length);
    }
}

static gpufft_verdict keep_time(gpufft_packet_order *order, const gpufft_place *place, bool breaks)
{
    const gpufft_place *last = &order->last;
    const double rate_hz = rate_of(order, last);
    const bool stamped = are_stamped(last, place) && !order->ignores_stamps;
    const bool by_stamp = stamped && place->keeps_time, was_blind = order->clock_is_blind;
    const gpufft_time counted = gpufft_packet_order_time(order, 0);
    const gpufft_time told = by_stamp ? place->stamp : place->arrival;
    const double error_s = gpufft_time_between(counted, told);
    const bool is_off = by_stamp && fabs(error_s) * rate_hz > jitter_samples(rate_hz);
    order->clock_is_blind = !by_stamp;
    if (is_off && was_blind) {
        count_turns(order, error_s * rate_hz, rate_hz);
        breaks = true;
    }
    if (rate_hz == 0 || (by_stamp && breaks)) {
        set_clock(order, told);
    } else if (!by_stamp) {
        /* Without stamps, only the host's clock shows that the sender has paused. */
        const bool paused = !stamped && error_s > SILENCE_S &&
                            gpufft_time_between(last->arrival, place->arrival) >
                                SILENCE_S + (double)last->samples / rate_hz;
        breaks |= paused;
        if (breaks)
            set_clock(order, paused ? told : counted);
    } else if (is_off) {
        set_clock(order, gpufft_time_add(counted, copysign(DRIFT_STEP_SAMPLES, error_s) / rate_hz));
        return GPUFFT_PACKET_DRIFTS;
    }
    return breaks ? GPUFFT_PACKET_BREAKS : GPUFFT_PACKET_FOLLOWS;
}

static void start(gpufft_packet_order *order, const gpufft_place *place, double step_samples)
{
    order->position = order->lost_samples = order->lost_packets = order->gap_count = 0;
    order->step_samples = step_samples;
    order->clock_is_blind = place->stamp_is_stuck;
    const bool by_stamp = place->stamped && place->keeps_time && !order->ignores_stamps;
    set_clock(order, by_stamp ? place->stamp : place->arrival);
}

/** Whether the stamps, which stepped back a moment ago, only return to where they were. */
static bool returns(const gpufft_packet_order *order, distance ahead)
{
    return ahead.samples > 0 && ahead.runs_on &&
           (double)order->position < GPUFFT_REMEMBERED_PACKETS * ahead.length &&
           fabs(ahead.samples + order->step_samples) <= 2 * jitter_samples(ahead.rate_hz);
}

gpufft_verdict gpufft_packet_order_take(gpufft_packet_order *order, const gpufft_place *place,
                                        bool starts)
{
    distance ahead = measure(order, &order->last, place);
    if (ahead.timed && is_next(ahead) && fabs(ahead.samples) <= jitter_samples(ahead.rate_hz))
        ahead.samples = 0;
    gpufft_verdict verdict = GPUFFT_PACKET_BREAKS;
    if (starts || (order->step_samples < 0 && returns(order, ahead))) {
        start(order, place, ahead.samples);
    } else {
        count_loss(order, ahead);
        verdict =
            keep_time(order, place, ahead.samples != 0 || place->rate_hz != order->last.rate_hz);
    }
    order->last = *place;
    order->taken[order->taken_count++ % GPUFFT_REMEMBERED_PACKETS] = place->print;
    return verdict;
}
