/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/tiles.h"

#include "base/arithmetic.h"

#include <string.h>

static bool in_place(const flagged_tiles *self)
{
    return self->step->device->capabilities.writes_pinned;
}

gpufft_status gpufft_tiles_open(flagged_tiles *self, gpufft_step *step, size_t bins,
                                size_t capacity)
{
    *self = (flagged_tiles){.step = step, .bins = bins, .capacity = capacity};
    gpufft_device *device = step->device;
    const size_t row_bytes = bins * sizeof(float), tile_bytes = GPUFFT_TILE * sizeof(float);
    if (in_place(self))
        return gpufft_pinned_alloc((void **)&self->written, device, (capacity + 1) * row_bytes);

    /* A row's last tile is picked whole, however few cells it has. */
    TRY(gpufft_device_alloc(device, &self->written,
                            capacity * row_bytes + max_size(row_bytes, tile_bytes)));
    const size_t most = capacity * divide_up(bins, GPUFFT_TILE);
    TRY(gpufft_device_alloc(device, &self->device_starts, most * sizeof(uint32_t)));
    TRY(gpufft_device_alloc(device, &self->device_packed, most * tile_bytes));
    TRY(gpufft_pinned_alloc((void **)&self->starts, device, most * sizeof(uint32_t)));
    TRY(gpufft_pinned_alloc((void **)&self->packed, device, most * tile_bytes));
    return gpufft_pinned_alloc((void **)&self->row, device, 2 * row_bytes);
}

void gpufft_tiles_close(flagged_tiles *self)
{
    if (!self->step)
        return;
    gpufft_device *device = self->step->device;
    if (in_place(self))
        gpufft_pinned_free(self->written, device);
    else
        gpufft_device_free(device, self->written);
    gpufft_device_free(device, self->device_starts);
    gpufft_device_free(device, self->device_packed);
    gpufft_pinned_free(self->starts, device);
    gpufft_pinned_free(self->packed, device);
    gpufft_pinned_free(self->row, device);
}

static void list_flagged(flagged_tiles *self, const uint32_t *flags, size_t first, size_t rows)
{
    const size_t words = GPUFFT_FLAG_WORDS(self->bins);
    self->count = self->next = 0;
    for (size_t row = first; row < rows; row++)
        for (size_t word = 0; word < words; word++)
            for (uint32_t left = flags[row * (words + 1) + word]; left; left &= left - 1) {
                const size_t tile = 32 * word + (size_t)__builtin_ctz(left);
                self->starts[self->count++] = row * self->bins + tile * GPUFFT_TILE;
            }
}

static gpufft_status bring_listed(void *context, const gpufft_chunk *chunk)
{
    const flagged_tiles *self = context;
    TRY(chunk->backend->copy(chunk->queue, self->device_starts, self->starts,
                             self->count * sizeof(uint32_t)));
    const gpufft_pick_params params = {.lines = self->count,
                                       .columns = GPUFFT_TILE,
                                       .word_bytes = sizeof(float),
                                       .from_column = 1,
                                       .to_line = GPUFFT_TILE,
                                       .to_column = 1};
    const gpufft_pick_buffers buffers = {self->written, self->device_packed, self->device_starts};
    TRY(LAUNCH(chunk, gpufft_pick, params, buffers));
    return chunk->backend->copy(chunk->queue, self->packed, self->device_packed,
                                self->count * GPUFFT_TILE * sizeof(float));
}

gpufft_status gpufft_tiles_row(flagged_tiles *self, const uint32_t *flags, size_t rows,
                               size_t index, const float **power)
{
    const size_t begin = index * self->bins, end = begin + self->bins;
    *power = in_place(self) ? self->written + begin : self->row;
    if (in_place(self))
        return GPUFFT_OK;
    if (!self->came) {
        list_flagged(self, flags, index, rows);
        if (self->count > 0)
            TRY(gpufft_pipeline_once(self->step->pipeline, bring_listed, self));
        self->came = true;
    }
    for (; self->next < self->count && self->starts[self->next] < end; self->next++) {
        const size_t start = self->starts[self->next];
        if (start >= begin)
            memcpy(self->row + (start - begin), self->packed + self->next * GPUFFT_TILE,
                   min_size(GPUFFT_TILE, end - start) * sizeof(float));
    }
    return GPUFFT_OK;
}

float *gpufft_tiles_spare(const flagged_tiles *self)
{
    return in_place(self) ? self->written + self->capacity * self->bins : self->row + self->bins;
}

gpufft_status gpufft_tiles_fetch_spare(const flagged_tiles *self, const gpufft_chunk *chunk)
{
    if (in_place(self))
        return GPUFFT_OK;
    return chunk->backend->copy(chunk->queue, gpufft_tiles_spare(self),
                                self->written + self->capacity * self->bins,
                                self->bins * sizeof(float));
}
