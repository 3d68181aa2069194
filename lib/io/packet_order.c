/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/packet_order.h"

#include "io/vita49.h"

#include <math.h>

/* A packet further behind than these, or behind after such a silence, is a sender's new start. */
#define LATEST_S 1.0
#define LATEST_PACKETS 4096
#define SILENCE_S 1.0
/* A count of 4 bits that has no stamp beside it is taken to be behind by at most this. */
#define LATEST_COUNTS 3
/* A stream that leaps further than these has had its clock or its numbers set. */
#define LONGEST_LOSS_S 3600.0
#define MOST_LOST_SAMPLES 0x1p48
/* A monitor takes a step of more than two samples for a break. */
#define DRIFT_STEP_SAMPLES 1.5

/** How far a packet lies beyond where it was expected. */
typedef struct {
    double packets, samples;
    bool timed; /**< The samples were measured by the stamps. */
} distance;

static double jitter_samples(double rate_hz)
{
    return 2 + 2e-9 * rate_hz;
}

/* Some senders put the same stamp on every packet. */
static double elapsed_s(const gpufft_place *last, const gpufft_place *place)
{
    return last->stamped && place->stamped ? gpufft_time_between(last->stamp, place->stamp) : 0;
}

static distance measure(const gpufft_place *last, const gpufft_place *place)
{
    const double seconds = elapsed_s(last, place), length = (double)last->samples;
    const uint64_t skipped = place->number - last->number - 1;
    distance ahead = {.packets = (double)(int64_t)skipped,
                      .timed = seconds != 0 && last->rate_hz > 0};
    if (place->number_wraps) {
        const uint64_t counts = skipped % GPUFFT_VITA49_COUNTS;
        const bool behind =
            seconds == 0 ? counts >= GPUFFT_VITA49_COUNTS - LATEST_COUNTS : seconds < 0 && counts;
        ahead.packets = (double)counts - (behind ? GPUFFT_VITA49_COUNTS : 0);
    }
    ahead.samples = ahead.timed ? seconds * last->rate_hz - length : ahead.packets * length;
    return ahead;
}

/* A packet with the next count is the next one, whatever its stamp, unless the count wrapped. */
static bool is_behind(const gpufft_place *last, distance ahead)
{
    const double packets = ahead.packets == 0 ? 0.5 * GPUFFT_VITA49_COUNTS : 0.5;
    return ahead.samples < -packets * (double)last->samples;
}

static bool starts_anew(const gpufft_place *last, const gpufft_place *place, distance ahead)
{
    const double length = (double)last->samples;
    const double silence_s = gpufft_time_between(last->arrival, place->arrival);
    if (!is_behind(last, ahead))
        return ahead.samples > MOST_LOST_SAMPLES ||
               (ahead.timed && ahead.samples > (LONGEST_LOSS_S + silence_s) * last->rate_hz);
    if (silence_s > SILENCE_S + (last->rate_hz > 0 ? 2 * length / last->rate_hz : 0))
        return true;
    if (ahead.timed)
        return -ahead.samples > LATEST_S * last->rate_hz + GPUFFT_VITA49_COUNTS * length;
    /* UDP Sink numbers from 1, and sends from a new port each time that it starts. */
    return -ahead.packets > LATEST_PACKETS ||
           (!place->number_wraps && place->number == 1 && place->sender_port != last->sender_port);
}

static bool was_missed(const gpufft_packet_order *order, const gpufft_place *place, distance ahead)
{
    const double middle = (double)(order->position + order->last.samples) + ahead.samples +
                          0.5 * (double)place->samples;
    for (size_t i = 0; i < GPUFFT_REMEMBERED_GAPS; i++)
        if (middle >= (double)order->gaps[i].start && middle < (double)order->gaps[i].end)
            return true;
    return middle < 0;
}

/* Stamps jitter, so a gap that is nearly a whole number of packets is exactly that. */
static void count_loss(gpufft_packet_order *order, distance ahead)
{
    const double length = (double)order->last.samples, samples = fmax(ahead.samples, 0);
    const double packets = round(samples / length);
    const bool whole = fabs(samples - packets * length) <= jitter_samples(order->last.rate_hz);
    order->lost_packets = (uint64_t)packets;
    order->lost_samples = (uint64_t)(whole ? packets * length : round(samples));
    const uint64_t start = order->position + order->last.samples;
    order->position = start + order->lost_samples;
    if (order->lost_samples > 0) {
        const size_t slot = order->gap_count++ % GPUFFT_REMEMBERED_GAPS;
        order->gaps[slot].start = start;
        order->gaps[slot].end = order->position;
    }
}

gpufft_time gpufft_packet_order_time(const gpufft_packet_order *order, size_t sample)
{
    const double samples = (double)(order->position + sample - order->clock_position);
    return order->last.rate_hz > 0 ? gpufft_time_add(order->clock, samples / order->last.rate_hz)
                                   : order->clock;
}

static void set_clock(gpufft_packet_order *order, gpufft_time time)
{
    order->clock = time;
    order->clock_position = order->position;
}

static gpufft_verdict keep_time(gpufft_packet_order *order, const gpufft_place *place, bool breaks)
{
    const gpufft_place *last = &order->last;
    const bool by_stamp = place->keeps_time && elapsed_s(last, place) != 0;
    const gpufft_time counted = gpufft_packet_order_time(order, 0);
    const gpufft_time told = by_stamp ? place->stamp : place->arrival;
    const double error_s = gpufft_time_between(counted, told);
    if (last->rate_hz == 0 || (by_stamp && breaks)) {
        set_clock(order, told);
    } else if (!by_stamp) {
        /* Without stamps, only the host's clock shows that the sender has paused. */
        const bool paused = elapsed_s(last, place) == 0 && error_s > SILENCE_S &&
                            gpufft_time_between(last->arrival, place->arrival) >
                                SILENCE_S + (double)last->samples / last->rate_hz;
        breaks |= paused;
        if (breaks)
            set_clock(order, paused ? told : counted);
    } else if (fabs(error_s) * last->rate_hz > jitter_samples(last->rate_hz)) {
        set_clock(order,
                  gpufft_time_add(counted, copysign(DRIFT_STEP_SAMPLES, error_s) / last->rate_hz));
        return GPUFFT_PACKET_DRIFTS;
    }
    return breaks ? GPUFFT_PACKET_BREAKS : GPUFFT_PACKET_FOLLOWS;
}

gpufft_verdict gpufft_packet_order_judge(gpufft_packet_order *order, const gpufft_place *place)
{
    distance ahead = measure(&order->last, place);
    if (order->last.samples == 0 || starts_anew(&order->last, place, ahead)) {
        *order = (gpufft_packet_order){
            .last = *place,
            .clock = place->stamped && place->keeps_time ? place->stamp : place->arrival};
        return GPUFFT_PACKET_BREAKS;
    }
    if (is_behind(&order->last, ahead))
        return was_missed(order, place, ahead) ? GPUFFT_PACKET_LATE : GPUFFT_PACKET_REPEATED;
    if (ahead.timed && fabs(ahead.samples) <= jitter_samples(order->last.rate_hz))
        ahead.samples = 0;
    count_loss(order, ahead);
    const gpufft_verdict verdict =
        keep_time(order, place, ahead.samples != 0 || place->rate_hz != order->last.rate_hz);
    order->last = *place;
    return verdict;
}
