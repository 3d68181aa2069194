/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/neighbours.h"

#include <math.h>

/* A gap lies 10 dB under both sides. A notch narrower than a twentieth of them is within a signal.
 */
#define GAP_DEPTH 10.0
enum { MOST_PARTS = 64, LEAST_BINS = 6, LEAST_ROWS = 6, NOTCH_SHARE = 20 };
/* The width that holds 90% over the width that holds half: 1.8 for a flat top, 2.4 for a lobe. */
#define FLAT 2.2

static double cell(const energy *whole, int32_t bin)
{
    return whole->cells[bin - whole->bins.lo];
}

static energy part_of(const energy *whole, band bins)
{
    return (energy){whole->cells + (bins.lo - whole->bins.lo), bins, whole->rows};
}

static int32_t top_of(const energy *part)
{
    int32_t top = part->bins.lo;
    for (int32_t k = top; k <= part->bins.hi; k++)
        top = cell(part, k) > cell(part, top) ? k : top;
    return top;
}

static band trim(const energy *part, double depth)
{
    const double least = cell(part, top_of(part)) / depth;
    band bins = part->bins;
    while (cell(part, bins.lo) < least)
        bins.lo++;
    while (cell(part, bins.hi) < least)
        bins.hi--;
    return bins;
}

/** Cuts at each gap between humps that reach `least`. More than MOST_PARTS count as one. */
static size_t cut_at_gaps(const energy *whole, double least, band *parts)
{
    size_t count = 1;
    parts[0] = whole->bins;
    double top = 0, valley = 0;
    int32_t bottom = 0;
    for (int32_t k = whole->bins.lo; k <= whole->bins.hi; k++) {
        const double level = cell(whole, k);
        if (fmin(level, top) >= least && fmin(level, top) > valley * GAP_DEPTH) {
            if (count == MOST_PARTS)
                return 1;
            parts[count - 1].hi = bottom;
            parts[count++] = (band){bottom + 1, whole->bins.hi};
            top = 0;
        }
        if (level > top || level < valley) {
            top = fmax(top, level);
            valley = level;
            bottom = k;
        }
    }
    return count;
}

static bool are_channels(const energy *whole, const band *parts, size_t count)
{
    band before = {0, 0};
    double most = 0, half = 0;
    for (size_t i = 0; i < count; i++) {
        const energy part = part_of(whole, parts[i]);
        const double width = gpufft_energy_width(&part, 0.9);
        const band top = trim(&part, GAP_DEPTH);
        const double gap = band_distance(before, top) - 1;
        const double narrower = fmin(band_width(before), band_width(top));
        if (width < LEAST_BINS || (i > 0 && NOTCH_SHARE * gap < narrower))
            return false;
        most += width;
        half += gpufft_energy_width(&part, 0.5);
        before = top;
    }
    return count > 1 && most < FLAT * half;
}

void gpufft_each_neighbour(const track *signal, void (*visit)(void *context, const track *part),
                           void *context)
{
    const energy *whole = &signal->energy;
    if (!whole->cells || (!signal->in_background && whole->rows < LEAST_ROWS)) {
        visit(context, signal);
        return;
    }
    const double highest = cell(whole, top_of(whole));
    band parts[MOST_PARTS];
    const size_t count = highest > 0 ? cut_at_gaps(whole, highest / DISTINCT, parts) : 0;
    if (!are_channels(whole, parts, count)) {
        visit(context, signal);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        track part = *signal;
        part.energy = part_of(whole, parts[i]);
        outline *shape = &part.outline;
        shape->edges[EDGE_STEPS - 1] = trim(&part.energy, CORE_DEPTH);
        if (!band_holds(parts[i], (band){shape->peak_bin, shape->peak_bin})) {
            shape->peak_bin = top_of(&part.energy);
            shape->peak *= (float)(cell(whole, shape->peak_bin) / highest);
        }
        visit(context, &part);
    }
}
