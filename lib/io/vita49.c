/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/vita49.h"

#include "base/arithmetic.h"

#include <math.h>

#define WORD_BYTES ((size_t)4)
#define PICOSECONDS 1000000000000ULL
/* GPS counts from 6 January 1980, and has been 18 leap seconds ahead of UTC since 2017. */
#define GPS_START_S (315964800 - 18)
#define LATEST_STAMP_S 0x1p34

/* The owners of a packet's class. gr-difi uses the second with its short context packets. */
enum { OWNER_DIFI = 0x6A621E, OWNER_EARLY_DIFI = 0x7C386C, OWNER_FLEX = 0x001C2D };
/* FlexRadio's classes of IQ, each of which has twice the rate of the one before. */
enum { FLEX_FIRST_IQ = 0x02E3, FLEX_LAST_IQ = 0x02E6, FLEX_FIRST_RATE_HZ = 24000 };
enum { ITEM_SIGNED = 0, ITEM_FLOAT = 0x0E };
enum { SECONDS_GPS = 2 };
enum { FRACTION_SAMPLES = 1, FRACTION_PICOSECONDS, FRACTION_FREE_SAMPLES };

/* Bits of a context packet's indicator word. Its fields follow in order from the highest. */
enum {
    FIRST_FIELD = 30,
    BANDWIDTH = 29,
    IF_REFERENCE = 28,
    RF_REFERENCE = 27,
    RF_OFFSET = 26,
    SAMPLE_RATE = 21,
    PAYLOAD_FORMAT = 15,
    ATTRIBUTES = 7
};
/* The fields of two words, and the bits that each stand for one more indicator word. */
#define LONG_FIELDS 0x3E328000U
#define MORE_INDICATORS 0x0EU

static unsigned bits_of(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static double hz_at(const uint8_t *field)
{
    return field ? (double)(int64_t)big64(field) * 0x1p-20 : 0;
}

/*
 * An item lies at the top of its field, so a wider field reads as an item of the field's width.
 *
 * DIFI has no such fields. gr-difi gives the size of I and Q together there or, in its first
 * versions, always 8. Those words also betray that its samples are in a PC's byte order.
 */
static void read_format(uint32_t word, bool is_difi, gpufft_vita49_context *context)
{
    const unsigned item = 1 + bits_of(word, 0, 6), field = 1 + bits_of(word, 6, 6);
    const bool is_packed = bits_of(word, 31, 1), floats = bits_of(word, 24, 5) == ITEM_FLOAT;
    const bool is_gr_difi =
        is_packed && !floats && ((is_difi && field == 2 * item) || (item == 16 && field == 8));
    const size_t bits = is_gr_difi ? item : max_size(item, field);
    if (bits_of(word, 29, 2) != 1)
        context->refusal = "its samples are real or polar, and only I and Q can be read";
    else if (floats ? item != GPUFFT_VITA49_WIDE_BITS : bits_of(word, 24, 5) != ITEM_SIGNED)
        context->refusal = "its samples are not signed integers, nor floats of 32 bits";
    else if (!gpufft_vita49_has_depth(bits))
        context->refusal = "its samples do not have from 4 to 16 bits, or 32";
    else if (bits_of(word, 16, 8) != 0 || (!is_packed && 32 % bits != 0))
        context->refusal = "its samples are mixed with tags or padding";
    else
        context->encoding =
            (gpufft_vita49_encoding){(uint8_t)bits, floats, is_gr_difi && bits == 16, 0};
}

/* FlexRadio sends no context, and its IQ may be an extension packet. Its other classes are no IQ.
 */
static void read_flex_class(unsigned code, gpufft_vita49_packet *packet)
{
    const bool is_iq = code >= FLEX_FIRST_IQ && code <= FLEX_LAST_IQ;
    packet->kind = is_iq ? GPUFFT_VITA49_DATA : GPUFFT_VITA49_OTHER;
    if (is_iq)
        packet->context =
            (gpufft_vita49_context){.encoding = {GPUFFT_VITA49_WIDE_BITS, true, true, 15},
                                    .sample_rate_hz = FLEX_FIRST_RATE_HZ << (code - FLEX_FIRST_IQ)};
}

static const char *read_context(const uint8_t *words, size_t bytes, gpufft_vita49_packet *packet)
{
    gpufft_vita49_context *context = &packet->context;
    if (bytes < WORD_BYTES)
        return "a context packet has no indicator word";
    const uint32_t indicators = big32(words);
    /* With attributes, each field holds several values, such as a mean and a maximum. */
    if (bits_of(indicators, ATTRIBUTES, 1))
        return NULL;
    const uint8_t *fields[FIRST_FIELD + 1] = {NULL};
    size_t at = WORD_BYTES * (1 + (size_t)__builtin_popcount(indicators & MORE_INDICATORS));
    for (unsigned bit = FIRST_FIELD; bit >= PAYLOAD_FORMAT; bit--) {
        if (!bits_of(indicators, bit, 1))
            continue;
        const size_t end = at + WORD_BYTES * (1 + bits_of(LONG_FIELDS, bit, 1));
        if (end > bytes)
            return "a context packet is shorter than its indicator word says";
        fields[bit] = words + at;
        at = end;
    }
    const double rf_hz = hz_at(fields[RF_REFERENCE]), rate_hz = hz_at(fields[SAMPLE_RATE]);
    context->center_freq_hz =
        rf_hz != 0 ? rf_hz + hz_at(fields[RF_OFFSET]) : hz_at(fields[IF_REFERENCE]);
    context->sample_rate_hz = rate_hz >= 1 ? rate_hz : 0;
    context->bandwidth_hz = fmax(hz_at(fields[BANDWIDTH]), 0);
    if (fields[PAYLOAD_FORMAT])
        read_format(big32(fields[PAYLOAD_FORMAT]), packet->is_difi, context);
    return NULL;
}

const char *gpufft_vita49_parse(const gpufft_datagram *datagram, gpufft_vita49_packet *packet)
{
    const uint32_t header = datagram->bytes >= WORD_BYTES ? big32(datagram->data) : 0;
    const unsigned type = bits_of(header, 28, 4);
    const size_t class_at = WORD_BYTES * (1 + (type != 0 && type != 2));
    const bool has_class = bits_of(header, 27, 1) && class_at + 2 * WORD_BYTES <= datagram->bytes;
    const unsigned owner = has_class ? bits_of(big32(datagram->data + class_at), 0, 24) : 0;
    const bool is_difi = owner == OWNER_DIFI || owner == OWNER_EARLY_DIFI;
    /* gr-difi does not fill up a last word that holds only one sample, and does not count it. */
    const size_t spare_bytes = is_difi && datagram->bytes % WORD_BYTES == 2 ? 2 : 0;
    if (datagram->bytes == 0 ||
        datagram->bytes != WORD_BYTES * bits_of(header, 0, 16) + spare_bytes || type > 7)
        return "it has no VITA 49 header that gives its length. For GNU Radio's UDP Sink, choose "
               "the protocol raw or sequence";
    *packet = (gpufft_vita49_packet){.kind = type <= 1   ? GPUFFT_VITA49_DATA
                                             : type == 4 ? GPUFFT_VITA49_CONTEXT
                                                         : GPUFFT_VITA49_OTHER,
                                     .is_difi = is_difi,
                                     .count = bits_of(header, 16, 4),
                                     .seconds_kind = bits_of(header, 22, 2),
                                     .fraction_kind = bits_of(header, 20, 2)};
    if (owner == OWNER_FLEX && type <= 3)
        read_flex_class(big16(datagram->data + class_at + 6), packet);
    if (packet->kind == GPUFFT_VITA49_OTHER)
        return NULL;

    const bool is_data = packet->kind == GPUFFT_VITA49_DATA;
    const size_t seconds_at = class_at + 2 * WORD_BYTES * bits_of(header, 27, 1),
                 fraction_at = seconds_at + WORD_BYTES * (packet->seconds_kind != 0),
                 body_at = fraction_at + 2 * WORD_BYTES * (packet->fraction_kind != 0),
                 trailer_bytes = is_data ? WORD_BYTES * bits_of(header, 26, 1) : 0;
    if (body_at + trailer_bytes > datagram->bytes)
        return "it is shorter than the fields that its header names";
    const uint8_t *data = datagram->data;
    const size_t body_bytes = datagram->bytes - body_at - trailer_bytes;
    packet->stream_id = class_at > WORD_BYTES ? big32(data + WORD_BYTES) : 0;
    packet->seconds = packet->seconds_kind ? big32(data + seconds_at) : 0;
    packet->fraction = packet->fraction_kind ? big64(data + fraction_at) : 0;
    if (!is_data)
        return read_context(data + body_at, body_bytes, packet);

    if (bits_of(header, 24, 1))
        return "it holds a spectrum, and not samples";
    const size_t pad_bits = seconds_at > class_at ? bits_of(big32(data + class_at), 27, 5) : 0;
    packet->payload = data + body_at;
    packet->payload_bits = 8 * body_bytes - min_size(pad_bits, 8 * body_bytes);
    return NULL;
}

void gpufft_vita49_update(gpufft_vita49_context *known, const gpufft_vita49_context *news)
{
    if (news->encoding.bits || news->refusal) {
        known->encoding = news->encoding;
        known->refusal = news->refusal;
    }
    if (news->sample_rate_hz != 0)
        known->sample_rate_hz = news->sample_rate_hz;
    if (news->center_freq_hz != 0)
        known->center_freq_hz = news->center_freq_hz;
    if (news->bandwidth_hz != 0)
        known->bandwidth_hz = news->bandwidth_hz;
}

bool gpufft_vita49_stamp(const gpufft_vita49_packet *packet, double rate_hz, gpufft_time *stamp)
{
    /* A count that runs free is not set back each second. */
    uint64_t seconds = packet->seconds + (packet->seconds_kind == SECONDS_GPS ? GPS_START_S : 0);
    if (packet->fraction_kind == FRACTION_FREE_SAMPLES)
        seconds = 0;
    if (packet->fraction_kind == FRACTION_PICOSECONDS) {
        *stamp = (gpufft_time){seconds + packet->fraction / PICOSECONDS,
                               (double)(packet->fraction % PICOSECONDS) / PICOSECONDS};
        return true;
    }
    if (!packet->fraction_kind || !((double)packet->fraction < LATEST_STAMP_S * rate_hz))
        return false;
    const long double since_s = (long double)packet->fraction / rate_hz, whole_s = floorl(since_s);
    *stamp =
        gpufft_time_add((gpufft_time){seconds + (uint64_t)whole_s, 0}, (double)(since_s - whole_s));
    return true;
}
