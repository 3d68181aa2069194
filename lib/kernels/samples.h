/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SAMPLES_H
#define GPUFFT_KERNELS_SAMPLES_H

/* How kernels read a stream in any gpufft_format. */

#include "kernels/values.h"

typedef struct WHOLE(4) {
    int16_t re, im;
} gpufft_int16_pair;

typedef struct WHOLE(2) {
    int8_t re, im;
} gpufft_int8_pair;

/** Calls `function` with p->format as a constant. */
#define WITH_FORMAT(function, p, b, strip)                                                         \
    switch ((gpufft_format)(p)->format) {                                                          \
    case GPUFFT_FORMAT_CF32:                                                                       \
        function(GPUFFT_FORMAT_CF32, p, b, strip);                                                 \
        break;                                                                                     \
    case GPUFFT_FORMAT_CS16:                                                                       \
        function(GPUFFT_FORMAT_CS16, p, b, strip);                                                 \
        break;                                                                                     \
    case GPUFFT_FORMAT_CS8:                                                                        \
        function(GPUFFT_FORMAT_CS8, p, b, strip);                                                  \
        break;                                                                                     \
    case GPUFFT_FORMAT_CU8:                                                                        \
        function(GPUFFT_FORMAT_CU8, p, b, strip);                                                  \
        break;                                                                                     \
    case GPUFFT_FORMAT_F32:                                                                        \
        function(GPUFFT_FORMAT_F32, p, b, strip);                                                  \
        break;                                                                                     \
    case GPUFFT_FORMAT_S16:                                                                        \
        function(GPUFFT_FORMAT_S16, p, b, strip);                                                  \
        break;                                                                                     \
    }

#define GPUFFT_KNOWS_FORMAT(format) ((format) <= GPUFFT_FORMAT_S16)
#define GPUFFT_HOLDS_FLOATS(format)                                                                \
    ((format) == GPUFFT_FORMAT_CF32 || (format) == GPUFFT_FORMAT_F32)
#define GPUFFT_PARTS(format)                                                                       \
    ((format) == GPUFFT_FORMAT_F32 || (format) == GPUFFT_FORMAT_S16 ? 1U : 2U)

DEVICE float gpufft_from_int16(int16_t part)
{
    return (float)part * (1.0F / 32768);
}

DEVICE float gpufft_from_byte(gpufft_format format, int8_t part)
{
    return (format == GPUFFT_FORMAT_CU8 ? (float)(uint8_t)part - 127.5F : (float)part) *
           (1.0F / 128);
}

/** The `index`th real or imaginary part, which need be aligned only as a part. */
DEVICE float gpufft_load_part(gpufft_format format, GLOBAL const void *samples, gpufft_index index)
{
    if (GPUFFT_HOLDS_FLOATS(format))
        return ((GLOBAL const float *)samples)[index];
    if (format == GPUFFT_FORMAT_CS16 || format == GPUFFT_FORMAT_S16)
        return gpufft_from_int16(((GLOBAL const int16_t *)samples)[index]);
    return gpufft_from_byte(format, ((GLOBAL const int8_t *)samples)[index]);
}

DEVICE gpufft_complex gpufft_load_sample(gpufft_format format, GLOBAL const void *samples,
                                         gpufft_index index)
{
    if (GPUFFT_PARTS(format) == 1)
        return gpufft_complex_of(gpufft_load_part(format, samples, index), 0.0F);
    if (format == GPUFFT_FORMAT_CF32) {
        const gpufft_complex pair = ((GLOBAL const gpufft_complex *)samples)[index];
        return gpufft_complex_of(pair.re, pair.im);
    }
    if (format == GPUFFT_FORMAT_CS16) {
        const gpufft_int16_pair pair = ((GLOBAL const gpufft_int16_pair *)samples)[index];
        return gpufft_complex_of(gpufft_from_int16(pair.re), gpufft_from_int16(pair.im));
    }
    const gpufft_int8_pair pair = ((GLOBAL const gpufft_int8_pair *)samples)[index];
    return gpufft_complex_of(gpufft_from_byte(format, pair.re), gpufft_from_byte(format, pair.im));
}

#endif
