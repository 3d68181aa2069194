/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel that turns stored samples into floats. Constant arguments give each type its loop. */

#include "backends/cpu/cpu.h"

INLINE void unpack_parts(const gpufft_unpacking *a, gpufft_number number, size_t bytes,
                         bool big_endian)
{
    const uint8_t *restrict from = a->input;
    float *restrict to = a->output;
    const size_t count = a->count, parts = a->parts, stride_bytes = a->stride_bytes;
    const double zero = a->zero, scale = a->scale;
    if (stride_bytes == parts * bytes) {
        for (size_t i = 0; i < count * parts; i++)
            to[i] = gpufft_unpack_part(from + i * bytes, number, bytes, big_endian, zero, scale);
        return;
    }
    for (size_t part = 0; part < parts; part++)
        for (size_t i = 0; i < count; i++)
            to[i * parts + part] = gpufft_unpack_part(from + i * stride_bytes + part * bytes,
                                                      number, bytes, big_endian, zero, scale);
}

INLINE void unpack_numbers(const gpufft_unpacking *a, gpufft_number number, size_t bytes)
{
    if (bytes > 1 && a->big_endian)
        unpack_parts(a, number, bytes, true);
    else
        unpack_parts(a, number, bytes, false);
}

INLINE void unpack_integers(const gpufft_unpacking *a, gpufft_number number)
{
    if (a->part_bytes == 1)
        unpack_numbers(a, number, 1);
    else if (a->part_bytes == 2)
        unpack_numbers(a, number, 2);
    else if (a->part_bytes == 3)
        unpack_numbers(a, number, 3);
    else
        unpack_numbers(a, number, 4);
}

VECTORIZED static void unpack(const gpufft_unpacking *a)
{
    if (a->number == GPUFFT_NUMBER_SIGNED)
        unpack_integers(a, GPUFFT_NUMBER_SIGNED);
    else if (a->number == GPUFFT_NUMBER_UNSIGNED)
        unpack_integers(a, GPUFFT_NUMBER_UNSIGNED);
    else if (a->part_bytes == sizeof(float))
        unpack_numbers(a, GPUFFT_NUMBER_FLOAT, sizeof(float));
    else
        unpack_numbers(a, GPUFFT_NUMBER_FLOAT, sizeof(double));
}

gpufft_status gpufft_cpu_unpack(gpufft_queue queue, const gpufft_unpacking *a)
{
    REFUSE(gpufft_set_error, gpufft_unpacking_refusal(a));
    unpack(a);
    return GPUFFT_OK;
}
