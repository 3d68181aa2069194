/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/vita49.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>

#define WORD_BYTES ((size_t)4)
#define PICOSECONDS 1000000000000ULL
/* GPS counts from 6 January 1980, and has been 18 leap seconds ahead of UTC since 2017. */
#define GPS_START_S (315964800 - 18)
#define LATEST_STAMP_S 0x1p34

enum { SECONDS_GPS = 2 };
enum { FRACTION_SAMPLES = 1, FRACTION_PICOSECONDS, FRACTION_FREE_SAMPLES };

/* Bits of a context packet's indicator word. Its fields follow in order from the highest. */
enum {
    FIRST_FIELD = 30,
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

/* An item lies at the top of its field, so a wider field reads as an item of the field's width. */
static void read_format(uint32_t word, gpufft_vita49_context *context)
{
    const size_t bits = 1 + max_size(bits_of(word, 0, 6), bits_of(word, 6, 6));
    if (bits_of(word, 29, 2) != 1)
        context->refusal = "its samples are real or polar, and only I and Q can be read";
    else if (bits_of(word, 24, 5) != 0)
        context->refusal = "its samples are not signed integers";
    else if (bits < GPUFFT_VITA49_LEAST_BITS || bits > GPUFFT_VITA49_MOST_BITS)
        context->refusal = "its samples do not have from 4 to 16 bits";
    else if (bits_of(word, 16, 8) != 0 || (!bits_of(word, 31, 1) && 32 % bits != 0))
        context->refusal = "its samples are mixed with tags or padding";
    else
        context->bits = bits;
}

static const char *read_context(const uint8_t *words, size_t bytes, gpufft_vita49_context *context)
{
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
    if (fields[PAYLOAD_FORMAT])
        read_format(big32(fields[PAYLOAD_FORMAT]), context);
    return NULL;
}

const char *gpufft_vita49_parse(const gpufft_datagram *datagram, gpufft_vita49_packet *packet)
{
    const uint32_t header = datagram->bytes >= WORD_BYTES ? big32(datagram->data) : 0;
    const unsigned type = bits_of(header, 28, 4);
    if (datagram->bytes == 0 || datagram->bytes != WORD_BYTES * bits_of(header, 0, 16) || type > 7)
        return "it has no VITA 49 header that gives its length. For GNU Radio's UDP Sink, choose "
               "the protocol raw or sequence";
    *packet = (gpufft_vita49_packet){.kind = type <= 1   ? GPUFFT_VITA49_DATA
                                             : type == 4 ? GPUFFT_VITA49_CONTEXT
                                                         : GPUFFT_VITA49_OTHER,
                                     .count = bits_of(header, 16, 4),
                                     .seconds_kind = bits_of(header, 22, 2),
                                     .fraction_kind = bits_of(header, 20, 2)};
    if (packet->kind == GPUFFT_VITA49_OTHER)
        return NULL;

    const bool is_data = packet->kind == GPUFFT_VITA49_DATA;
    const size_t class_at = WORD_BYTES * (1 + (type != 0)),
                 seconds_at = class_at + 2 * WORD_BYTES * bits_of(header, 27, 1),
                 fraction_at = seconds_at + WORD_BYTES * (packet->seconds_kind != 0),
                 body_at = fraction_at + 2 * WORD_BYTES * (packet->fraction_kind != 0),
                 trailer_bytes = is_data ? WORD_BYTES * bits_of(header, 26, 1) : 0;
    if (body_at + trailer_bytes > datagram->bytes)
        return "it is shorter than the fields that its header names";
    const uint8_t *data = datagram->data;
    const size_t body_bytes = datagram->bytes - body_at - trailer_bytes;
    packet->stream_id = type != 0 ? big32(data + WORD_BYTES) : 0;
    packet->seconds = packet->seconds_kind ? big32(data + seconds_at) : 0;
    packet->fraction = packet->fraction_kind ? big64(data + fraction_at) : 0;
    if (!is_data)
        return read_context(data + body_at, body_bytes, &packet->context);

    if (bits_of(header, 24, 1))
        return "it holds a spectrum, and not samples";
    const size_t pad_bits = seconds_at > class_at ? bits_of(big32(data + class_at), 27, 5) : 0;
    packet->payload = data + body_at;
    packet->payload_bits = 8 * body_bytes - min_size(pad_bits, 8 * body_bytes);
    return NULL;
}

void gpufft_vita49_update(gpufft_vita49_context *known, const gpufft_vita49_context *news)
{
    if (news->bits || news->refusal) {
        known->bits = news->bits;
        known->refusal = news->refusal;
    }
    if (news->sample_rate_hz != 0)
        known->sample_rate_hz = news->sample_rate_hz;
    if (news->center_freq_hz != 0)
        known->center_freq_hz = news->center_freq_hz;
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

/** Reads only the bytes that hold the value. */
static int16_t value_at(const uint8_t *payload, size_t bits, size_t index)
{
    const uint8_t *first = payload + index * bits / 8;
    const size_t end_bit = index * bits % 8 + bits;
    const uint32_t window = (uint32_t)first[0] << 16 | (end_bit > 8 ? first[1] << 8 : 0) |
                            (end_bit > 16 ? first[2] : 0);
    return (int16_t)(window >> (24 - end_bit) << (16 - bits));
}

/* A loop of these takes one shuffle for each vector, where a loop of big16() takes several. */
static int16_t whole_value(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return (int16_t)ntohs(value);
}

/** Puts each part of each sample at the top of 16 bits. */
VECTORIZED static void widen(const uint8_t *restrict payload, size_t bits, size_t first,
                             size_t count, int16_t *restrict values)
{
    const uint8_t *from = payload + first * bits / 4;
    if (bits == 16) {
        /* Both sides miss the cache, and the processor's own prefetching stops at each 4 KiB. */
        enum { LINE = 32, AHEAD = 1024 };
        size_t i = 0;
        for (; i + LINE <= 2 * count; i += LINE) {
            __builtin_prefetch(from + 2 * (i + AHEAD), 0, 2);
            __builtin_prefetch(values + i + AHEAD, 1, 2);
            for (size_t j = 0; j < LINE; j++)
                values[i + j] = whole_value(from + 2 * (i + j));
        }
        for (; i < 2 * count; i++)
            values[i] = whole_value(from + 2 * i);
    } else if (bits == 12) {
        for (size_t i = 0; i < count; i++) {
            values[2 * i] = (int16_t)(from[3 * i] << 8 | (from[3 * i + 1] & 0xF0));
            values[2 * i + 1] = (int16_t)(from[3 * i + 1] << 12 | from[3 * i + 2] << 4);
        }
    } else if (bits == 8) {
        for (size_t i = 0; i < 2 * count; i++)
            values[i] = (int16_t)(from[i] << 8);
    } else {
        for (size_t i = 0; i < 2 * count; i++)
            values[i] = value_at(payload, bits, 2 * first + i);
    }
}

VECTORIZED static void to_floats(const int16_t *restrict values, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)values[i] / 32768;
}

/* Cutting the low bits off would put a spike at DC. */
VECTORIZED static void to_bytes(const int16_t *restrict values, size_t count, int8_t *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        const int rounded = (values[i] + 127 + (values[i] >> 8 & 1)) >> 8;
        to[i] = (int8_t)(rounded > INT8_MAX ? INT8_MAX : rounded);
    }
}

void gpufft_vita49_unpack(const uint8_t *payload, size_t bits, size_t first, size_t count,
                          gpufft_format format, void *samples)
{
    if (format == GPUFFT_FORMAT_CS16) {
        widen(payload, bits, first, count, samples);
        return;
    }
    if (format == GPUFFT_FORMAT_CS8 && bits == 8) {
        memcpy(samples, payload + 2 * first, 2 * count);
        return;
    }
    enum { STEP = 1024 };
    int16_t values[2 * STEP];
    for (size_t done = 0; done < count; done += STEP) {
        const size_t step = min_size(STEP, count - done);
        widen(payload, bits, first + done, step, values);
        if (format == GPUFFT_FORMAT_CF32)
            to_floats(values, 2 * step, (float *)samples + 2 * done);
        else
            to_bytes(values, 2 * step, (int8_t *)samples + 2 * done);
    }
}
