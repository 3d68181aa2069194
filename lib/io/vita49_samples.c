/* SPDX-License-Identifier: GPL-3.0-or-later */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for endian.h. */
#include "io/vita49_samples.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <arpa/inet.h>
#include <endian.h>
#include <math.h>
#include <string.h>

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

static uint32_t word_at(const uint8_t *payload, size_t index, bool little_endian)
{
    uint32_t word;
    memcpy(&word, payload + sizeof word * index, sizeof word);
    return little_endian ? le32toh(word) : be32toh(word);
}

static void read_wide(const uint8_t *restrict payload, const gpufft_vita49_encoding *encoding,
                      size_t count, float *restrict to)
{
    const float scale = ldexpf(1, -encoding->full_scale_bits);
    for (size_t i = 0; i < count; i++) {
        const uint32_t word = word_at(payload, i, encoding->little_endian);
        float value;
        memcpy(&value, &word, sizeof value);
        to[i] = encoding->floats ? value * scale : (float)(int32_t)word * 0x1p-31F;
    }
}

enum { STEP = 1024 };

/** Of at most STEP samples, unless they have up to 16 bits. */
static void to_shorts(const uint8_t *payload, const gpufft_vita49_encoding *encoding, size_t first,
                      size_t count, int16_t *values)
{
    if (encoding->bits == GPUFFT_VITA49_WIDE_BITS) {
        float floats[2 * STEP];
        read_wide(payload + 8 * first, encoding, 2 * count, floats);
        for (size_t i = 0; i < 2 * count; i++)
            values[i] =
                (int16_t)(isnan(floats[i])
                              ? 0
                              : rintf(fminf(fmaxf(32768 * floats[i], INT16_MIN), INT16_MAX)));
    } else if (encoding->bits == 16 && encoding->little_endian) {
        memcpy(values, payload + 4 * first, 4 * count);
        for (size_t i = 0; BYTE_ORDER == BIG_ENDIAN && i < 2 * count; i++)
            values[i] = (int16_t)le16toh((uint16_t)values[i]);
    } else {
        widen(payload, encoding->bits, first, count, values);
    }
}

void gpufft_vita49_unpack(const uint8_t *payload, const gpufft_vita49_encoding *encoding,
                          size_t first, size_t count, gpufft_format format, void *samples)
{
    const bool is_wide = encoding->bits == GPUFFT_VITA49_WIDE_BITS;
    if (format == GPUFFT_FORMAT_CS16 && !is_wide) {
        to_shorts(payload, encoding, first, count, samples);
    } else if (format == GPUFFT_FORMAT_CS8 && encoding->bits == 8) {
        memcpy(samples, payload + 2 * first, 2 * count);
    } else if (format == GPUFFT_FORMAT_CF32 && is_wide) {
        read_wide(payload + 8 * first, encoding, 2 * count, samples);
    } else {
        int16_t values[2 * STEP];
        for (size_t done = 0; done < count; done += STEP) {
            const size_t step = min_size(STEP, count - done);
            to_shorts(payload, encoding, first + done, step, values);
            if (format == GPUFFT_FORMAT_CF32)
                to_floats(values, 2 * step, (float *)samples + 2 * done);
            else if (format == GPUFFT_FORMAT_CS8)
                to_bytes(values, 2 * step, (int8_t *)samples + 2 * done);
            else
                memcpy((int16_t *)samples + 2 * done, values, 4 * step);
        }
    }
}

/*
 * The floats of a signal have both signs, and several exponents within a narrow range. Integers
 * that are read so have exponents all over the range, or hardly vary.
 */
static bool are_floats(const uint8_t *payload, size_t words, bool little_endian)
{
    enum { BIAS = 127, LEAST = BIAS - 60, MOST = BIAS + 32, LEAST_SPAN = 3 };
    unsigned lowest = MOST, highest = LEAST, signs = 0;
    for (size_t i = 0; i < words; i++) {
        const uint32_t word = word_at(payload, i, little_endian);
        const unsigned exponent = word >> 23 & 0xFF;
        if (word << 1 == 0)
            continue;
        if (exponent < LEAST || exponent > MOST)
            return false;
        lowest = exponent < lowest ? exponent : lowest;
        highest = exponent > highest ? exponent : highest;
        signs |= 1U << (word >> 31);
    }
    return signs == 3 && highest >= lowest + LEAST_SPAN;
}

gpufft_vita49_look gpufft_vita49_look_at(const uint8_t *payload, size_t bytes)
{
    enum { LEAST_WORDS = 32, MOST_WORDS = 1024 };
    const size_t words = min_size(bytes / 4, MOST_WORDS);
    size_t zeros = 0;
    while (zeros < words && word_at(payload, zeros, false) == 0)
        zeros++;
    if (zeros == words)
        return GPUFFT_VITA49_SILENT;
    if (words - zeros < LEAST_WORDS)
        return GPUFFT_VITA49_UNCLEAR;
    if (are_floats(payload, words, false))
        return GPUFFT_VITA49_BIG_FLOATS;
    return are_floats(payload, words, true) ? GPUFFT_VITA49_LITTLE_FLOATS : GPUFFT_VITA49_UNCLEAR;
}
