/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/strided.h"

#include "base/arithmetic.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/*
 * A thread takes a tile at a time. Its series go forward together by short runs, so that each line
 * of the cache is fetched once even where their samples alternate.
 */
enum { TILE_SERIES = 16, TILE_VALUES = 1 << 15, RUN_SAMPLES = 64 };

typedef struct {
    const gpufft_strided *array;
    char *packed;
    size_t series, samples, sample_bytes, tile_samples, tiles;
    atomic_size_t next_tile;
} packing;

size_t gpufft_strided_series(const gpufft_strided *array)
{
    size_t series = 1;
    for (size_t axis = 0; axis + 1 < array->rank; axis++)
        series *= (size_t)array->shape[axis];
    return series;
}

static const char *start_of_series(const gpufft_strided *array, size_t series)
{
    const char *start = array->samples;
    for (size_t axis = array->rank - 1; axis-- > 0; series /= (size_t)array->shape[axis])
        start += (ptrdiff_t)(series % (size_t)array->shape[axis]) * array->stride_bytes[axis];
    return start;
}

static inline void copy_run_as(size_t bytes, char *to, const char *from, ptrdiff_t stride,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + (ptrdiff_t)i * stride, bytes);
}

static void widen_run(char *to, const char *from, ptrdiff_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int16_t value = 0;
        memcpy(&value, from + (ptrdiff_t)i * stride, sizeof value);
        memcpy(to + i * sizeof(float), &(float){value}, sizeof(float));
    }
}

static void pack_run(const packing *job, char *to, const char *start, size_t first, size_t count)
{
    const gpufft_strided *array = job->array;
    const ptrdiff_t stride = array->stride_bytes[array->rank - 1];
    const size_t length = (size_t)array->shape[array->rank - 1], bytes = job->sample_bytes;
    const size_t own = min_size(count, length - min_size(first, length));
    const char *from = own ? start + (ptrdiff_t)first * stride : start;
    if (array->shorts)
        widen_run(to, from, stride, own);
    else if (bytes == 4)
        copy_run_as(4, to, from, stride, own);
    else if (bytes == 8)
        copy_run_as(8, to, from, stride, own);
    else
        copy_run_as(16, to, from, stride, own);
    if (own < count)
        memset(to + own * bytes, 0, (count - own) * bytes);
}

static void pack_tiles(void *context, size_t lane)
{
    packing *job = context;
    const size_t across = divide_up(job->series, TILE_SERIES);
    for (size_t tile = 0; (tile = job->next_tile++) < job->tiles;) {
        const size_t top = tile % across * TILE_SERIES, begin = tile / across * job->tile_samples;
        const size_t height = min_size(TILE_SERIES, job->series - top);
        const size_t end = min_size(begin + job->tile_samples, job->samples);
        const char *starts[TILE_SERIES];
        for (size_t i = 0; i < height; i++)
            starts[i] = start_of_series(job->array, top + i);
        for (size_t first = begin; first < end; first += RUN_SAMPLES)
            for (size_t i = 0; i < height; i++)
                pack_run(job, job->packed + ((top + i) * job->samples + first) * job->sample_bytes,
                         starts[i], first, min_size(RUN_SAMPLES, end - first));
    }
}

void gpufft_strided_pack(const gpufft_strided *array, void *packed, size_t samples,
                         size_t sample_bytes, gpufft_workers *workers, size_t lanes)
{
    const size_t series = gpufft_strided_series(array);
    const size_t tile_samples = TILE_VALUES / floor_power_of_two(min_size(series, TILE_SERIES));
    packing job = {.array = array,
                   .packed = packed,
                   .series = series,
                   .samples = samples,
                   .sample_bytes = sample_bytes,
                   .tile_samples = tile_samples,
                   .tiles = divide_up(series, TILE_SERIES) * divide_up(samples, tile_samples)};
    gpufft_workers_run(workers, min_size(lanes, divide_up(series * samples, TILE_VALUES)),
                       pack_tiles, &job);
}
