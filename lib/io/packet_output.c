/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/depacketizer.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <string.h>

/** Keeps the payload for writing. */
static void hold(gpufft_depacketizer *self, packet_stream *of, const gpufft_parcel *parcel,
                 bool starts)
{
    gpufft_packet_order *order = &of->sorter.order;
    const gpufft_verdict verdict = gpufft_packet_order_take(order, &parcel->place, starts);
    self->counts.packets++;
    self->counts.lost_packets += order->lost_packets;
    self->counts.lost_samples += order->lost_samples;
    if (order->lost_samples > 0)
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_LOSS,
                                 "%" PRIu64 " samples were lost. Later losses are only counted",
                                 order->lost_samples);
    if (starts && order->ignores_stamps)
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_STAMPS,
                                 "the stamps of stream %" PRIu32 " do not fit its rate and its "
                                 "bits, so they are not used. Check those two",
                                 of->id);

    const gpufft_vita49_context *context = &parcel->context;
    of->mark = (gpufft_packet_mark){.output = (size_t)(of - self->streams),
                                    .is_break = verdict == GPUFFT_PACKET_BREAKS ||
                                                context->center_freq_hz != of->mark.center_freq_hz,
                                    .lost_samples = order->lost_samples,
                                    .sample_rate_hz = context->sample_rate_hz,
                                    .center_freq_hz = context->center_freq_hz};
    /* To a reader that counts at another rate, each step would be a break. */
    of->marks |=
        of->mark.is_break || (verdict == GPUFFT_PACKET_DRIFTS &&
                              gpufft_packet_order_rate_hz(order) == context->sample_rate_hz);
    self->held.of = of;
    self->held.payload = parcel->payload;
    self->held.context = *context;
    self->held.done = 0;
    self->held.samples = parcel->place.samples;
}

void gpufft_depacketizer_sort(gpufft_depacketizer *self, packet_stream *of, gpufft_parcel *parcel,
                              bool after_drop)
{
    of->has_samples = true;
    if (gpufft_packet_sorter_add(&of->sorter, parcel, after_drop))
        hold(self, of, parcel, false);
    else
        self->sorts = true;
}

/** False if no waiting packet has its turn. */
static bool hold_next(gpufft_depacketizer *self)
{
    bool waits = false, starts = false;
    for (packet_stream *of = self->streams; of < self->streams + self->stream_count; of++) {
        const gpufft_parcel *parcel =
            gpufft_packet_sorter_next(&of->sorter, self->now, self->ends, &self->counts, &starts);
        if (parcel) {
            hold(self, of, parcel, starts);
            return true;
        }
        waits |= of->sorter.count > 0;
    }
    self->sorts = waits;
    return false;
}

static bool write_held(gpufft_depacketizer *self, void *const *outputs, size_t room,
                       size_t *written)
{
    if (self->held.done == self->held.samples)
        return true;
    packet_stream *of = self->held.of;
    const size_t output = of->mark.output, first = self->held.done;
    const size_t count = min_size(self->held.samples - first, room - written[output]);
    if (count == 0)
        return false;
    if (of->marks && self->config.on_mark) {
        of->mark.offset = written[output];
        of->mark.time = gpufft_packet_order_time(&of->sorter.order, first);
        self->config.on_mark(self->config.context, &of->mark);
    }
    of->marks = of->mark.is_break = false;
    of->mark.lost_samples = 0;

    char *to = (char *)outputs[output] + written[output] * self->sample_bytes;
    if (self->config.protocol == GPUFFT_PROTOCOL_VITA49)
        gpufft_vita49_unpack(self->held.payload, &self->held.context.encoding, first, count,
                             self->config.format, to);
    else
        memcpy(to, self->held.payload + first * self->sample_bytes, count * self->sample_bytes);
    written[output] += count;
    self->held.done += count;
    return self->held.done == self->held.samples;
}

bool gpufft_depacketizer_write(gpufft_depacketizer *self, void *const *outputs, size_t room,
                               size_t *written)
{
    while (write_held(self, outputs, room, written))
        if (!self->sorts || !hold_next(self))
            return true;
    return false;
}

void gpufft_depacketizer_begin_anew(gpufft_depacketizer *self)
{
    self->held.done = self->held.samples;
    for (size_t i = 0; i < self->stream_count; i++)
        gpufft_packet_sorter_clear(&self->streams[i].sorter);
}

bool gpufft_depacketizer_has_begun(const gpufft_depacketizer *self)
{
    for (size_t i = 0; i < self->stream_count; i++)
        if (self->streams[i].sorter.order.last.samples > 0)
            return true;
    return false;
}

void gpufft_depacketizer_mark_again(gpufft_depacketizer *self)
{
    for (size_t i = 0; i < self->stream_count; i++)
        self->streams[i].marks = true;
}
