/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/encoding.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>

static const gpufft_encoding formats[] = {
    [GPUFFT_FORMAT_CF32] = {GPUFFT_NUMBER_FLOAT, .bits = 32, .is_complex = true},
    [GPUFFT_FORMAT_CS16] = {GPUFFT_NUMBER_SIGNED, .bits = 16, .is_complex = true},
    [GPUFFT_FORMAT_CS8] = {GPUFFT_NUMBER_SIGNED, .bits = 8, .is_complex = true},
    [GPUFFT_FORMAT_CU8] = {GPUFFT_NUMBER_UNSIGNED, .bits = 8, .is_complex = true, .zero = 127.5},
    [GPUFFT_FORMAT_F32] = {GPUFFT_NUMBER_FLOAT, .bits = 32, .is_complex = false},
    [GPUFFT_FORMAT_S16] = {GPUFFT_NUMBER_SIGNED, .bits = 16, .is_complex = false}};

static size_t parts_of(const gpufft_encoding *encoding)
{
    return encoding->is_complex ? 2 : 1;
}

const gpufft_encoding *gpufft_format_encoding(gpufft_format format)
{
    return &formats[format];
}

double gpufft_encoding_full_scale(const gpufft_encoding *encoding)
{
    if (encoding->full_scale != 0)
        return encoding->full_scale;
    return encoding->number == GPUFFT_NUMBER_FLOAT ? 1 : ldexp(0.5, (int)encoding->bits);
}

size_t gpufft_encoding_bytes(const gpufft_encoding *encoding)
{
    return max_size(encoding->channels, 1) * parts_of(encoding) * (encoding->bits / 8);
}

bool gpufft_encoding_is_format(const gpufft_encoding *encoding, gpufft_format *format)
{
    const bool swapped = encoding->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    const bool plain = encoding->channels <= 1 && (encoding->bits == 8 || !swapped);
    for (size_t i = 0; plain && i < COUNT_OF(formats); i++) {
        const gpufft_encoding *each = &formats[i];
        *format = (gpufft_format)i;
        if (each->number == encoding->number && each->bits == encoding->bits &&
            each->is_complex == encoding->is_complex && each->zero == encoding->zero &&
            gpufft_encoding_full_scale(each) == gpufft_encoding_full_scale(encoding))
            return true;
    }
    *format = encoding->is_complex ? GPUFFT_FORMAT_CF32 : GPUFFT_FORMAT_F32;
    return false;
}

gpufft_status gpufft_encoding_check(const gpufft_encoding *encoding)
{
    REQUIRE(encoding->bits % 8 == 0 && gpufft_can_unpack(encoding->number, encoding->bits / 8),
            "an encoding must be of integers of 8, 16, 24 or 32 bits, or of floats of 32 "
            "or 64");
    REQUIRE(fabs(encoding->zero) <= 0x1p32, "zero must be within 2^32 of 0, not %g",
            encoding->zero);
    REQUIRE(gpufft_encoding_full_scale(encoding) >= 1 && isfinite(encoding->full_scale),
            "full_scale must be finite and at least 1, not %g", encoding->full_scale);
    REQUIRE(encoding->channels <= GPUFFT_MAX_STORED_CHANNELS,
            "channels must be at most %d, not %zu", GPUFFT_MAX_STORED_CHANNELS, encoding->channels);
    REQUIRE(encoding->channel < max_size(encoding->channels, 1),
            "channel must be below channels, and %zu is not", encoding->channel);
    return GPUFFT_OK;
}

gpufft_status gpufft_encoding_unpack(const gpufft_encoding *encoding, const gpufft_chunk *chunk,
                                     float *samples, size_t count)
{
    const size_t part_bytes = encoding->bits / 8, parts = parts_of(encoding);
    const gpufft_unpack_params params = {.zero = encoding->zero,
                                         .scale = 1 / gpufft_encoding_full_scale(encoding),
                                         .count = count,
                                         .parts = parts,
                                         .part_bytes = part_bytes,
                                         .stride_bytes = gpufft_encoding_bytes(encoding),
                                         .number = encoding->number,
                                         .big_endian = encoding->big_endian};
    const gpufft_unpack_buffers buffers = {
        (const uint8_t *)chunk->input[0] + encoding->channel * parts * part_bytes, samples};
    return LAUNCH(chunk, gpufft_unpack, params, buffers);
}
