/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/depacketizer.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/packet_order.h"
#include "io/vita49.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most senders repeat their context at least once a second. */
#define CONTEXT_WAIT_S 1.25

typedef struct {
    uint32_t id;
    gpufft_vita49_context context;
    bool described; /**< A context packet has given its bits. */
    bool waits;
    gpufft_time waits_since;
    gpufft_packet_order order;
    gpufft_packet_mark mark; /**< The next, if `marks`. Its centre is that of the last packet. */
    bool marks;
} stream;

struct gpufft_depacketizer {
    gpufft_packet_config config;
    size_t sample_bytes;
    gpufft_packet_counts counts;
    unsigned told; /**< A bit for each gpufft_trouble. */
    uint64_t raw_number;

    /** The packet whose samples are being written. */
    struct {
        stream *of;
        const uint8_t *payload;
        size_t bits, done, samples;
    } held;

    /* Until the first samples settle which stream is wanted, these hold the context of each. */
    bool settled;
    size_t stream_count;
    stream streams[GPUFFT_MAX_PACKET_STREAMS];
};

gpufft_status gpufft_protocol_parse(const char *name, gpufft_protocol *protocol)
{
    static const char *const names[] = {"vita49", "raw", "sequence"};
    size_t index = 0;
    REQUIRE(protocol, "protocol must not be NULL");
    TRY(gpufft_choose("protocol", name, names, COUNT_OF(names), &index));
    *protocol = (gpufft_protocol)index;
    return GPUFFT_OK;
}

static gpufft_status check(const gpufft_packet_config *config)
{
    REQUIRE((size_t)config->protocol <= GPUFFT_PROTOCOL_SEQUENCE, "protocol is not known");
    REQUIRE(gpufft_format_bytes(config->format), "format is not known");
    const double rate_hz = config->sample_rate_hz;
    REQUIRE(rate_hz == 0 || (rate_hz >= 1 && rate_hz <= GPUFFT_VITA49_MOST_HZ),
            "sample_rate must be from 1 to %g, not %g", GPUFFT_VITA49_MOST_HZ, rate_hz);
    REQUIRE(fabs(config->center_freq_hz) <= GPUFFT_VITA49_MOST_HZ,
            "center_freq must be within %g of 0, not %g", GPUFFT_VITA49_MOST_HZ,
            config->center_freq_hz);
    if (config->protocol != GPUFFT_PROTOCOL_VITA49) {
        REQUIRE(config->stream_count == 0 && config->bits == 0,
                "only the protocol vita49 has stream ids and bits");
        return GPUFFT_OK;
    }
    REQUIRE(config->format <= GPUFFT_FORMAT_CS8,
            "format must be cf32, cs16 or cs8 for vita49, not %s",
            gpufft_format_name(config->format));
    REQUIRE(config->bits == 0 || (config->bits >= GPUFFT_VITA49_LEAST_BITS &&
                                  config->bits <= GPUFFT_VITA49_MOST_BITS),
            "bits must be from 4 to 16, not %zu", config->bits);
    REQUIRE(config->stream_count <= GPUFFT_MAX_PACKET_STREAMS,
            "stream_ids must have at most %d ids, not %zu", GPUFFT_MAX_PACKET_STREAMS,
            config->stream_count);
    REQUIRE(config->stream_ids || config->stream_count == 0, "stream_ids must not be NULL");
    return GPUFFT_OK;
}

static stream *find(gpufft_depacketizer *self, uint32_t id)
{
    for (size_t i = 0; i < self->stream_count; i++)
        if (self->streams[i].id == id)
            return &self->streams[i];
    return NULL;
}

/** When all places are taken, it reuses the last. */
static stream *add(gpufft_depacketizer *self, uint32_t id)
{
    const gpufft_packet_config *config = &self->config;
    self->stream_count = min_size(self->stream_count + 1, GPUFFT_MAX_PACKET_STREAMS);
    stream *added = &self->streams[self->stream_count - 1];
    *added = (stream){
        .id = id, .context = {config->bits, NULL, config->sample_rate_hz, config->center_freq_hz}};
    return added;
}

gpufft_status gpufft_depacketizer_create(gpufft_depacketizer **self,
                                         const gpufft_packet_config *config)
{
    TRY(check(config));
    CALLOC(*self, 1);
    (*self)->config = *config;
    (*self)->sample_bytes = gpufft_format_bytes(config->format);
    for (size_t i = 0; i < config->stream_count; i++) {
        const uint32_t id = config->stream_ids[i];
        REQUIRE(!find(*self, id), "stream_ids has %" PRIu32 " twice", id);
        add(*self, id);
    }
    if (config->protocol != GPUFFT_PROTOCOL_VITA49)
        add(*self, 0);
    (*self)->settled = (*self)->stream_count > 0;
    return GPUFFT_OK;
}

size_t gpufft_depacketizer_outputs(const gpufft_depacketizer *self)
{
    return max_size(self->config.stream_count, 1);
}

void gpufft_depacketizer_warn(gpufft_depacketizer *self, gpufft_trouble trouble, const char *format,
                              ...)
{
    if (self->told >> trouble & 1 || !self->config.on_warning)
        return;
    self->told |= 1U << trouble;
    char text[GPUFFT_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    self->config.on_warning(self->config.context, text);
}

static void malformed(gpufft_depacketizer *self, const gpufft_datagram *datagram, const char *why)
{
    self->counts.malformed_packets++;
    gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_MALFORMED,
                             "a packet of %zu bytes is left out: %s", datagram->bytes, why);
}

/** NULL if the packet's stream is not wanted. */
static stream *stream_of(gpufft_depacketizer *self, const gpufft_vita49_packet *packet)
{
    stream *found = find(self, packet->stream_id);
    if (self->settled)
        return found;
    found = found ? found : add(self, packet->stream_id);
    if (packet->kind != GPUFFT_VITA49_DATA)
        return found;
    memmove(self->streams, found, sizeof *found);
    self->stream_count = 1;
    self->settled = true;
    return self->streams;
}

static void learn(stream *of, const gpufft_vita49_context *news)
{
    gpufft_vita49_update(&of->context, news);
    of->described |= news->bits || news->refusal;
}

/** NULL unless it is a packet of this kind, of a stream that is wanted. */
static stream *stream_in(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                         gpufft_vita49_kind kind, gpufft_vita49_packet *packet)
{
    const bool fits = self->config.protocol == GPUFFT_PROTOCOL_VITA49 &&
                      !gpufft_vita49_parse(datagram, packet) && packet->kind == kind;
    return fits ? stream_of(self, packet) : NULL;
}

static bool lacks_context(const stream *of)
{
    return of && !of->described && of->order.last.samples == 0;
}

bool gpufft_depacketizer_awaits(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                                gpufft_time now)
{
    gpufft_vita49_packet packet;
    stream *of = stream_in(self, datagram, GPUFFT_VITA49_DATA, &packet);
    if (!lacks_context(of) || (of->context.bits && of->context.sample_rate_hz > 0))
        return false;
    if (!of->waits)
        of->waits_since = datagram->arrival;
    of->waits = true;
    return fabs(gpufft_time_between(of->waits_since, now)) < CONTEXT_WAIT_S;
}

void gpufft_depacketizer_preview(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    stream *of = stream_in(self, datagram, GPUFFT_VITA49_CONTEXT, &packet);
    if (lacks_context(of))
        learn(of, &packet.context);
}

void gpufft_depacketizer_skip(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    stream *of = stream_in(self, datagram, GPUFFT_VITA49_CONTEXT, &packet);
    if (of)
        learn(of, &packet.context);
}

/** Keeps the payload for writing, unless it is late or repeated. */
static void hold(gpufft_depacketizer *self, stream *of, const gpufft_place *place,
                 const uint8_t *payload, size_t bits)
{
    const gpufft_verdict verdict = gpufft_packet_order_judge(&of->order, place);
    self->counts.late_packets += verdict == GPUFFT_PACKET_LATE;
    self->counts.repeated_packets += verdict == GPUFFT_PACKET_REPEATED;
    if (verdict == GPUFFT_PACKET_LATE || verdict == GPUFFT_PACKET_REPEATED)
        return;
    self->counts.packets++;
    self->counts.lost_packets += of->order.lost_packets;
    self->counts.lost_samples += of->order.lost_samples;
    if (of->order.lost_samples > 0)
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_LOSS,
                                 "%" PRIu64 " samples were lost. Later losses are only counted",
                                 of->order.lost_samples);

    const gpufft_vita49_context *context = &of->context;
    of->mark = (gpufft_packet_mark){.output = (size_t)(of - self->streams),
                                    .is_break = verdict == GPUFFT_PACKET_BREAKS ||
                                                context->center_freq_hz != of->mark.center_freq_hz,
                                    .lost_samples = of->order.lost_samples,
                                    .sample_rate_hz = context->sample_rate_hz,
                                    .center_freq_hz = context->center_freq_hz};
    of->marks |= of->mark.is_break || verdict == GPUFFT_PACKET_DRIFTS;
    self->held.of = of;
    self->held.payload = payload;
    self->held.bits = bits;
    self->held.done = 0;
    self->held.samples = place->samples;
}

static void take_samples(gpufft_depacketizer *self, stream *of, const gpufft_datagram *datagram,
                         const gpufft_vita49_packet *packet)
{
    if (of->context.refusal) {
        self->counts.malformed_packets++;
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_REFUSED, "stream %" PRIu32 " is left out: %s",
                                 of->id, of->context.refusal);
        return;
    }
    size_t bits = of->context.bits;
    if (bits == 0) {
        bits = self->config.format == GPUFFT_FORMAT_CS8 ? 8 : 16;
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_NO_BITS,
                                 "no context packet has come for stream %" PRIu32
                                 ", so its samples "
                                 "are taken to have %zu bits. If that is wrong, give its bits",
                                 of->id, bits);
    }
    gpufft_place place = {.samples = packet->payload_bits / (2 * bits),
                          .number = packet->count,
                          .number_wraps = true,
                          .arrival = datagram->arrival,
                          .rate_hz = of->context.sample_rate_hz};
    place.stamped = gpufft_vita49_stamp(packet, place.rate_hz, &place.stamp);
    place.keeps_time = !self->config.always_dated || gpufft_time_is_date(place.stamp);
    if (place.samples == 0)
        malformed(self, datagram, "it holds no sample");
    else
        hold(self, of, &place, packet->payload, bits);
}

static void take_vita49(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    const char *fault = gpufft_vita49_parse(datagram, &packet);
    if (fault)
        malformed(self, datagram, fault);
    if (fault || packet.kind == GPUFFT_VITA49_OTHER)
        return;
    stream *of = stream_of(self, &packet);
    if (packet.kind == GPUFFT_VITA49_CONTEXT) {
        if (of)
            learn(of, &packet.context);
    } else if (of) {
        take_samples(self, of, datagram, &packet);
    } else {
        self->counts.other_packets++;
        if (self->config.stream_count == 0 || self->counts.packets == 0)
            gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_OTHER_STREAM,
                                     "stream %" PRIu32 " is passed over, since stream %" PRIu32
                                     " is being read. Choose streams by their ids",
                                     packet.stream_id, self->streams->id);
    }
}

/* UDP Sink writes in its host's byte order, and may send empty packets when it stops. */
static void take_plain(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    self->raw_number += datagram->dropped + (uint64_t)(datagram->bytes > 0);
    gpufft_place place = {.number = self->raw_number,
                          .arrival = datagram->arrival,
                          .rate_hz = self->config.sample_rate_hz,
                          .sender_port = datagram->sender_port};
    const size_t header_bytes = self->config.protocol == GPUFFT_PROTOCOL_RAW ? 0 : sizeof(uint64_t);
    if (datagram->bytes == 0)
        return;
    if (datagram->bytes <= header_bytes || (datagram->bytes - header_bytes) % self->sample_bytes) {
        malformed(self, datagram,
                  "it holds no whole number of samples. Check the protocol, the format and the "
                  "sender's payload size");
        return;
    }
    memcpy(&place.number, datagram->data, header_bytes);
    place.samples = (datagram->bytes - header_bytes) / self->sample_bytes;
    hold(self, self->streams, &place, datagram->data + header_bytes, 0);
}

void gpufft_depacketizer_take(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    if (self->config.protocol == GPUFFT_PROTOCOL_VITA49)
        take_vita49(self, datagram);
    else
        take_plain(self, datagram);
}

bool gpufft_depacketizer_write(gpufft_depacketizer *self, void *const *outputs, size_t room,
                               size_t *written)
{
    if (self->held.done == self->held.samples)
        return true;
    stream *of = self->held.of;
    const size_t output = of->mark.output, first = self->held.done;
    const size_t count = min_size(self->held.samples - first, room - written[output]);
    if (count == 0)
        return false;
    if (of->marks && self->config.on_mark) {
        of->mark.offset = written[output];
        of->mark.time = gpufft_packet_order_time(&of->order, first);
        self->config.on_mark(self->config.context, &of->mark);
    }
    of->marks = of->mark.is_break = false;
    of->mark.lost_samples = 0;

    char *to = (char *)outputs[output] + written[output] * self->sample_bytes;
    if (self->held.bits)
        gpufft_vita49_unpack(self->held.payload, self->held.bits, first, count, self->config.format,
                             to);
    else
        memcpy(to, self->held.payload + first * self->sample_bytes, count * self->sample_bytes);
    written[output] += count;
    self->held.done += count;
    return self->held.done == self->held.samples;
}

void gpufft_depacketizer_begin_anew(gpufft_depacketizer *self)
{
    self->held.done = self->held.samples;
    for (size_t i = 0; i < self->stream_count; i++)
        self->streams[i].order = (gpufft_packet_order){0};
}

bool gpufft_depacketizer_has_begun(const gpufft_depacketizer *self)
{
    for (size_t i = 0; i < self->stream_count; i++)
        if (self->streams[i].order.last.samples > 0)
            return true;
    return false;
}

void gpufft_depacketizer_mark_again(gpufft_depacketizer *self)
{
    for (size_t i = 0; i < self->stream_count; i++)
        self->streams[i].marks = true;
}

gpufft_packet_counts gpufft_depacketizer_counts(const gpufft_depacketizer *self)
{
    return self->counts;
}

double gpufft_depacketizer_bytes_per_s(const gpufft_depacketizer *self)
{
    double sum = 0;
    for (const stream *each = self->streams; each < self->streams + self->stream_count; each++)
        sum += each->order.last.rate_hz *
               (each->context.bits ? (double)each->context.bits / 4 : (double)self->sample_bytes);
    return sum;
}
