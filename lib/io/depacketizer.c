/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/depacketizer.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static packet_stream *find(gpufft_depacketizer *self, uint32_t id)
{
    for (size_t i = 0; i < self->stream_count; i++)
        if (self->streams[i].id == id)
            return &self->streams[i];
    return NULL;
}

/** When all places are taken, it reuses the last. */
static packet_stream *add(gpufft_depacketizer *self, uint32_t id)
{
    const gpufft_packet_config *config = &self->config;
    self->stream_count = min_size(self->stream_count + 1, GPUFFT_MAX_PACKET_STREAMS);
    packet_stream *added = &self->streams[self->stream_count - 1];
    memset(added, 0, sizeof *added);
    added->id = id;
    added->sorter.stated_hz =
        config->overrides & GPUFFT_OVERRIDE_SAMPLE_RATE ? config->sample_rate_hz : 0;
    gpufft_packet_facts_learn(&added->facts, config, &(gpufft_vita49_context){0});
    return added;
}

gpufft_status gpufft_depacketizer_create(gpufft_depacketizer **self,
                                         const gpufft_packet_config *config)
{
    TRY(gpufft_packet_config_check(config));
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

void gpufft_depacketizer_destroy(gpufft_depacketizer *self)
{
    if (self)
        gpufft_depacketizer_begin_anew(self);
    free(self);
}

gpufft_status gpufft_depacketizer_set_format(gpufft_depacketizer *self, gpufft_format format)
{
    gpufft_packet_config config = self->config;
    config.format = format;
    REQUIRE(config.protocol == GPUFFT_PROTOCOL_VITA49, "only the protocol vita49 is scaled");
    TRY(gpufft_packet_config_check(&config));
    self->config = config;
    self->sample_bytes = gpufft_format_bytes(format);
    return GPUFFT_OK;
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
static packet_stream *stream_of(gpufft_depacketizer *self, const gpufft_vita49_packet *packet)
{
    packet_stream *found = find(self, packet->stream_id);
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

/** NULL unless it is a packet of a stream that is wanted. */
static packet_stream *stream_in(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                                gpufft_vita49_packet *packet)
{
    const bool fits = self->config.protocol == GPUFFT_PROTOCOL_VITA49 &&
                      !gpufft_vita49_parse(datagram, packet) && packet->kind != GPUFFT_VITA49_OTHER;
    return fits ? stream_of(self, packet) : NULL;
}

bool gpufft_depacketizer_awaits(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                                gpufft_time now)
{
    if (self->stream_count == 1 && self->streams->has_samples)
        return false;
    gpufft_vita49_packet packet;
    packet_stream *of = stream_in(self, datagram, &packet);
    if (!of || of->has_samples || packet.kind != GPUFFT_VITA49_DATA)
        return false;
    if (!of->waits)
        of->waits_since = datagram->arrival;
    of->waits = true;
    return fabs(gpufft_time_between(of->waits_since, now)) <
           gpufft_packet_facts_patience_s(&of->facts, &self->config, &packet, self->needs_rate);
}

void gpufft_depacketizer_preview(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    packet_stream *of = stream_in(self, datagram, &packet);
    if (!of || of->has_samples)
        return;
    if (packet.kind == GPUFFT_VITA49_DATA)
        gpufft_packet_facts_measure(&of->facts, &packet);
    gpufft_vita49_update(&packet.context, &of->facts.said);
    gpufft_packet_facts_learn(&of->facts, &self->config, &packet.context);
}

void gpufft_depacketizer_skip(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    packet_stream *of = stream_in(self, datagram, &packet);
    if (of)
        gpufft_packet_facts_learn(&of->facts, &self->config, &packet.context);
}

static void doubt_bits(gpufft_depacketizer *self, const packet_stream *of,
                       gpufft_vita49_encoding used)
{
    const gpufft_packet_facts *facts = &of->facts;
    if (facts->holds.encoding.bits == 0)
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_NO_BITS,
                                 "no context packet has come for stream %" PRIu32
                                 ", so its samples are taken to have %d bits, as %s-endian %s. If "
                                 "that is wrong, give its bits and its byte order",
                                 of->id, used.bits, used.little_endian ? "little" : "big",
                                 used.floats ? "floats" : "integers");
    else if (self->config.bits && self->config.bits != used.bits)
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_OTHER_BITS,
                                 "stream %" PRIu32 " says that its samples have %d bits, and is "
                                 "read so. To read them as %zu, override its bits",
                                 of->id, used.bits, self->config.bits);
    else if (!used.floats && facts->look >= GPUFFT_VITA49_BIG_FLOATS &&
             !gpufft_packet_facts_are_told(facts))
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_OTHER_BITS,
                                 "the samples of stream %" PRIu32 " look like floats. To read them "
                                 "so, give 32 as its bits",
                                 of->id);
}

static void take_samples(gpufft_depacketizer *self, packet_stream *of,
                         const gpufft_datagram *datagram, const gpufft_vita49_packet *packet)
{
    gpufft_packet_facts *facts = &of->facts;
    if (packet->context.encoding.bits)
        gpufft_packet_facts_learn(facts, &self->config, &packet->context);
    if (facts->holds.refusal) {
        self->counts.malformed_packets++;
        gpufft_depacketizer_warn(self, GPUFFT_TROUBLE_REFUSED, "stream %" PRIu32 " is left out: %s",
                                 of->id, facts->holds.refusal);
        return;
    }
    gpufft_parcel parcel = {.place = {.number = packet->count,
                                      .number_wraps = true,
                                      .arrival = datagram->arrival,
                                      .rate_hz = facts->sent_rate_hz},
                            .payload = packet->payload,
                            .payload_bytes = divide_up(packet->payload_bits, 8),
                            .context = facts->holds};
    parcel.context.encoding = gpufft_packet_facts_encoding(facts, &self->config, packet);
    doubt_bits(self, of, parcel.context.encoding);
    gpufft_place *place = &parcel.place;
    place->samples = packet->payload_bits / (2 * (size_t)parcel.context.encoding.bits);
    place->stamped = gpufft_vita49_stamp(packet, place->rate_hz, &place->stamp);
    place->keeps_time = !self->config.always_dated || gpufft_time_is_date(place->stamp);
    if (place->samples == 0)
        malformed(self, datagram, "it holds no sample");
    else
        gpufft_depacketizer_sort(self, of, &parcel, datagram->dropped > 0);
}

static void take_vita49(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    gpufft_vita49_packet packet;
    const char *fault = gpufft_vita49_parse(datagram, &packet);
    if (fault)
        malformed(self, datagram, fault);
    if (fault || packet.kind == GPUFFT_VITA49_OTHER)
        return;
    packet_stream *of = stream_of(self, &packet);
    if (packet.kind == GPUFFT_VITA49_CONTEXT) {
        if (of)
            gpufft_packet_facts_learn(&of->facts, &self->config, &packet.context);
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
    gpufft_parcel parcel = {place, datagram->data + header_bytes, datagram->bytes - header_bytes,
                            self->streams->facts.holds};
    /* Raw packets have no order but that in which they come. */
    gpufft_depacketizer_sort(self, self->streams, &parcel,
                             datagram->dropped > 0 || header_bytes == 0);
}

void gpufft_depacketizer_take(gpufft_depacketizer *self, const gpufft_datagram *datagram)
{
    if (self->config.protocol == GPUFFT_PROTOCOL_VITA49)
        take_vita49(self, datagram);
    else
        take_plain(self, datagram);
}

double gpufft_depacketizer_bytes_per_s(const gpufft_depacketizer *self)
{
    double sum = 0;
    for (const packet_stream *each = self->streams; each < self->streams + self->stream_count;
         each++) {
        const double bits = each->facts.holds.encoding.bits;
        sum += gpufft_packet_order_rate_hz(&each->sorter.order) *
               (bits > 0 ? bits / 4 : (double)self->sample_bytes);
    }
    return sum;
}
