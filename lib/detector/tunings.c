/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/tunings.h"

#include "monitor/row_input.h"

#define MAX_CELLS ((size_t)1 << 26)
/* A sweep of more tunings than this keeps short histories, so that more of them fit. */
#define FEW_TUNINGS 16

static void drop(tunings *self, size_t index)
{
    self->cells -= gpufft_floor_cells(self->floors[index]);
    gpufft_floor_destroy(self->floors[index]);
    self->floors[index] = self->floors[--self->count];
}

void gpufft_tunings_free(tunings *self)
{
    while (self->count > 0)
        drop(self, 0);
}

gpufft_status gpufft_tunings_find(tunings *self, const gpufft_detector_config *config,
                                  const gpufft_row *row, noise_floor **floor)
{
    for (size_t i = 0; i < self->count; i++) {
        *floor = self->floors[i];
        if (!gpufft_same_axis(row, &(*floor)->axis))
            continue;
        if ((*floor)->misfits < FLOOR_MAX_MISFITS)
            return GPUFFT_OK;
        drop(self, i);
        break;
    }
    const gpufft_status status =
        gpufft_floor_create(floor, config, row, self->count >= FEW_TUNINGS);
    if (status != GPUFFT_OK)
        return status;
    self->cells += gpufft_floor_cells(*floor);
    /* By lot, since the one that has waited longest is the next that a sweep will want. */
    while (self->count > 0 && (self->cells > MAX_CELLS || self->count == MAX_TUNINGS)) {
        self->lot = self->lot * 1664525U + 1013904223U;
        drop(self, (self->lot >> 8U) % self->count);
    }
    self->floors[self->count++] = *floor;
    return GPUFFT_OK;
}
