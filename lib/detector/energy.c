/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/energy.h"

#include "internal/levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t cell_count(const energy *self)
{
    return self->cells ? (size_t)band_width(self->bins) : 0;
}

static void cover(energy *self, size_t *spare, band bins)
{
    if (self->cells && band_holds(self->bins, bins))
        return;
    const size_t had = cell_count(self);
    /* The margin spares a signal that drifts a copy in every row. */
    const band wider = band_widen(had ? band_join(self->bins, bins) : bins, (int32_t)had / 4 + 2);
    const size_t count = (size_t)band_width(wider);
    double *cells = count - had <= *spare ? calloc(count, sizeof *cells) : NULL;
    if (!cells)
        return;
    if (self->cells)
        memcpy(cells + (self->bins.lo - wider.lo), self->cells, had * sizeof *cells);
    free(self->cells);
    *spare -= count - had;
    self->cells = cells;
    self->bins = wider;
}

static double *cell_of(const energy *self, int32_t bin)
{
    const int32_t nearest = bin < self->bins.lo   ? self->bins.lo
                            : bin > self->bins.hi ? self->bins.hi
                                                  : bin;
    return &self->cells[nearest - self->bins.lo];
}

void gpufft_energy_add(energy *self, size_t *spare, band bins, const cells *row)
{
    cover(self, spare, bins);
    for (int32_t k = bins.lo; k <= bins.hi && self->cells; k++) {
        const float power = row->power[k];
        const bool over_base = row->base && power > row->base[k];
        const float excess = power - (over_base ? row->base[k] : row->noise[k] * row->mean);
        *cell_of(self, k) += excess > 0 ? excess : 0;
    }
}

void gpufft_energy_take(energy *self, size_t *spare, energy *from)
{
    if (from->cells)
        cover(self, spare, band_widen(from->bins, -2));
    for (size_t i = 0; i < cell_count(from) && self->cells; i++)
        *cell_of(self, from->bins.lo + (int32_t)i) += from->cells[i];
    gpufft_energy_clear(from, spare);
}

void gpufft_energy_stretch(energy *self, double rows)
{
    for (size_t i = 0; i < cell_count(self); i++)
        self->cells[i] *= rows / fmax(self->rows, 1);
    self->rows = rows;
}

void gpufft_energy_clear(energy *self, size_t *spare)
{
    *spare += cell_count(self);
    free(self->cells);
    *self = (energy){0};
}

double gpufft_energy_power(const energy *self)
{
    const gpufft_axis axis = {0, 1, cell_count(self)};
    return gpufft_band_sum(self->cells, axis, (gpufft_range){0, INFINITY}) / fmax(self->rows, 1);
}

static gpufft_range occupied(const energy *self, double share)
{
    const gpufft_axis axis = {0, 1, cell_count(self)};
    return gpufft_occupied(self->cells, axis, (gpufft_range){0, INFINITY}, share);
}

double gpufft_energy_width(const energy *self, double share)
{
    const gpufft_range held = occupied(self, share);
    return fmax(held.upper_hz - held.lower_hz, 1);
}

double gpufft_energy_middle(const energy *self, double share, int32_t otherwise)
{
    const gpufft_range held = occupied(self, share);
    return held.upper_hz > held.lower_hz ? self->bins.lo + (held.lower_hz + held.upper_hz - 1) / 2
                                         : otherwise;
}
