/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/packets.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/depacketizer.h"
#include "io/pcap_reader.h"
#include "io/vita49.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct gpufft_packet_file {
    gpufft_pcap_reader *reader;
    gpufft_depacketizer *depacketizer;
    gpufft_destination to;
};

/** What a first pass has seen of one stream id, at one destination. */
typedef struct {
    gpufft_destination to;
    uint32_t id;
    gpufft_vita49_context first;
    size_t most_bits;
    bool has_samples;
    gpufft_vita49_look look;
} sighting;

/* Other traffic may look like a context packet, or a stream may send nothing else. */
#define MOST_SIGHTINGS (4 * (size_t)GPUFFT_MAX_PACKET_STREAMS)

static void note(sighting *seen, const gpufft_vita49_packet *packet)
{
    gpufft_vita49_context known = packet->context;
    gpufft_vita49_update(&known, &seen->first);
    seen->first = known;
    seen->most_bits = max_size(seen->most_bits, packet->context.encoding.bits);
    if (packet->kind == GPUFFT_VITA49_DATA && seen->look == GPUFFT_VITA49_SILENT)
        seen->look = gpufft_vita49_look_at(packet->payload, packet->payload_bits / 8);
    seen->has_samples |= packet->kind == GPUFFT_VITA49_DATA;
}

static gpufft_packet_stream describe(const sighting *seen)
{
    gpufft_packet_stream stream = {.stream_id = seen->id,
                                   .port = seen->to.port,
                                   .bits = seen->first.encoding.bits,
                                   .sample_rate_hz = seen->first.sample_rate_hz,
                                   .center_freq_hz = seen->first.center_freq_hz,
                                   .most_bits = seen->most_bits,
                                   .refusal = seen->first.refusal,
                                   .floats = seen->first.encoding.floats,
                                   .little_endian = seen->first.encoding.little_endian,
                                   .seems_floats = seen->look >= GPUFFT_VITA49_BIG_FLOATS,
                                   .bandwidth_hz = seen->first.bandwidth_hz};
    inet_ntop(seen->to.family, seen->to.address, stream.address, sizeof stream.address);
    return stream;
}

static gpufft_status too_many_streams(void)
{
    return FAIL(GPUFFT_ERROR_ARGUMENT, "the capture has more than %d streams: filter it first",
                GPUFFT_MAX_PACKET_STREAMS);
}

static gpufft_status list_streams(gpufft_pcap_reader *reader, gpufft_packet_stream *streams,
                                  size_t *count)
{
    sighting sightings[MOST_SIGHTINGS], *end = sightings;
    gpufft_destination to;
    gpufft_datagram datagram;
    while (gpufft_pcap_reader_next(reader, &to, &datagram)) {
        gpufft_vita49_packet packet;
        if (gpufft_vita49_parse(&datagram, &packet) || packet.kind == GPUFFT_VITA49_OTHER)
            continue;
        sighting *seen = sightings;
        while (seen < end &&
               (seen->id != packet.stream_id || memcmp(&seen->to, &to, sizeof to) != 0))
            seen++;
        if (seen == sightings + MOST_SIGHTINGS)
            return too_many_streams();
        if (seen == end)
            *end++ = (sighting){.to = to, .id = packet.stream_id};
        note(seen, &packet);
    }
    for (const sighting *seen = sightings; seen < end; seen++) {
        if (seen->has_samples && *count == GPUFFT_MAX_PACKET_STREAMS)
            return too_many_streams();
        if (seen->has_samples)
            streams[(*count)++] = describe(seen);
    }
    REQUIRE(*count || !reader->frames.cut_packets,
            "the capture holds only the start of %" PRIu64
            " packet(s): capture whole ones, as tcpdump -s 0 does",
            reader->frames.cut_packets);
    REQUIRE(*count || !reader->damage, "the capture is cut or damaged: %s", reader->damage);
    return GPUFFT_OK;
}

gpufft_status gpufft_packet_file_survey(int descriptor, gpufft_packet_stream *streams,
                                        size_t *count)
{
    REQUIRE(streams && count, "streams and count must not be NULL");
    *count = 0;
    gpufft_pcap_reader *reader = NULL;
    gpufft_status status = gpufft_pcap_reader_create(&reader, descriptor);
    if (status == GPUFFT_OK)
        status = list_streams(reader, streams, count);
    gpufft_pcap_reader_destroy(reader);
    return status;
}

static gpufft_status init(gpufft_packet_file *file, const gpufft_packet_file_config *config)
{
    const gpufft_packet_stream *stream = &config->stream;
    gpufft_packet_config packets = config->packets;
    REQUIRE(packets.protocol == GPUFFT_PROTOCOL_VITA49 && packets.stream_count == 0,
            "a capture takes no protocol and no stream ids");
    REQUIRE(!stream->refusal || packets.overrides & GPUFFT_OVERRIDE_BITS,
            "stream %" PRIu32 " cannot be read: %s", stream->stream_id, stream->refusal);
    REQUIRE(memchr(stream->address, 0, sizeof stream->address), "the stream's address has no end");
    file->to.family = strchr(stream->address, ':') ? AF_INET6 : AF_INET;
    file->to.port = stream->port;
    REQUIRE(inet_pton(file->to.family, stream->address, file->to.address) == 1,
            "the stream's address, \"%s\", is none", stream->address);

    packets.stream_ids = &stream->stream_id;
    packets.stream_count = 1;
    REQUIRE(stream->bits == 0 || gpufft_vita49_has_depth(stream->bits),
            "the stream cannot have %zu bits", stream->bits);
    REQUIRE(stream->sample_rate_hz >= 0 && stream->sample_rate_hz <= GPUFFT_VITA49_MOST_HZ &&
                fabs(stream->center_freq_hz) <= 2 * GPUFFT_VITA49_MOST_HZ,
            "the stream's rate or centre is out of range");
    TRY(gpufft_depacketizer_create(&file->depacketizer, &packets));
    const gpufft_vita49_context first = {
        .encoding = {(uint8_t)stream->bits, stream->floats, stream->little_endian, 0},
        .sample_rate_hz = stream->sample_rate_hz,
        .center_freq_hz = stream->center_freq_hz};
    gpufft_packet_facts_learn(&file->depacketizer->streams->facts, &packets, &first);
    return gpufft_pcap_reader_create(&file->reader, config->descriptor);
}

gpufft_status gpufft_packet_file_create(gpufft_packet_file **file,
                                        const gpufft_packet_file_config *config)
{
    CREATE_ON_HOST(file, init, gpufft_packet_file_destroy, config);
}

void gpufft_packet_file_destroy(gpufft_packet_file *file)
{
    if (!file)
        return;
    gpufft_pcap_reader_destroy(file->reader);
    gpufft_depacketizer_destroy(file->depacketizer);
    free(file);
}

gpufft_status gpufft_packet_file_read(gpufft_packet_file *file, void *samples, size_t room,
                                      size_t *written)
{
    REQUIRE(file && samples && written, "file, samples and written must not be NULL");
    *written = 0;
    gpufft_destination to;
    gpufft_datagram datagram;
    gpufft_depacketizer *packets = file->depacketizer;
    while (gpufft_depacketizer_write(packets, &samples, room, written) && !packets->ends) {
        packets->ends = !gpufft_pcap_reader_next(file->reader, &to, &datagram);
        if (!packets->ends && memcmp(&to, &file->to, sizeof to) == 0)
            gpufft_depacketizer_take(packets, &datagram);
    }
    if (file->reader->damage)
        gpufft_depacketizer_warn(file->depacketizer, GPUFFT_TROUBLE_DAMAGE,
                                 "the capture is cut or damaged (%s); reading up to there",
                                 file->reader->damage);
    return GPUFFT_OK;
}

gpufft_packet_counts gpufft_packet_file_read_counts(const gpufft_packet_file *file)
{
    return file ? file->depacketizer->counts : (gpufft_packet_counts){0};
}
