/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/runs.h"

#include "monitor/row_input.h"

#include <stdlib.h>

enum { LOBE_MARGIN = 2, SURROUND_BINS = 24, LEAST_SURROUND = 6 };
/* Sidelobes are at least 10 dB down. */
#define SIDELOBE_DEPTH 10.0F

static int32_t next_over(const cells *row, int32_t k)
{
    while (k < row->bins) {
        const uint32_t tile = (uint32_t)k / GPUFFT_TILE;
        const uint32_t ahead = row->known ? row->known[tile / 32] >> tile % 32 : 1;
        if (!(ahead & 1U)) {
            k = (int32_t)(ahead ? tile + (uint32_t)__builtin_ctz(ahead) : (tile | 31U) + 1) *
                GPUFFT_TILE;
            continue;
        }
        for (const int32_t end = (k | (GPUFFT_TILE - 1)) + 1; k < end && k < row->bins; k++)
            if (row->power[k] > row->hold[k])
                return k;
    }
    return k;
}

size_t gpufft_find_stretches(const cells *row, band *stretches)
{
    size_t count = 0;
    for (int32_t k = next_over(row, 0); k < row->bins; k = next_over(row, k)) {
        band stretch = {k, k};
        for (; k < row->bins && k - stretch.hi <= row->gap + 1; k++)
            if (row->power[k] > row->hold[k])
                stretch.hi = k;
        stretches[count++] = stretch;
    }
    return count;
}

int32_t gpufft_peak_bin(const float *power, band within)
{
    int32_t best = within.lo;
    float peak = power[best];
    for (int32_t k = within.lo + 1; k <= within.hi; k++)
        if (power[k] > peak) {
            peak = power[k];
            best = k;
        }
    return best;
}

band gpufft_trim(const float *power, band within, float level)
{
    while (power[within.lo] < level)
        within.lo++;
    while (power[within.hi] < level)
        within.hi--;
    return within;
}

static run measure(const cells *row, band extent, band stretch)
{
    run result = {.extent = extent, .stretch = stretch, .owner = -1};
    result.peak_bin = gpufft_peak_bin(row->power, extent);
    result.peak = row->power[result.peak_bin];
    result.core = gpufft_trim(row->power, extent, result.peak / CORE_DEPTH);
    for (int32_t k = result.core.lo; k <= result.core.hi && !result.starts; k++)
        result.starts = row->power[k] > row->start[k];
    for (int32_t k = extent.lo; k <= extent.hi; k++) {
        result.total += row->power[k];
        result.held += row->power[k] > row->hold[k];
    }
    return result;
}

static run join(run a, run b)
{
    run both = a.peak > b.peak ? a : b;
    both.extent = band_join(a.extent, b.extent);
    both.stretch = band_join(a.stretch, b.stretch);
    both.core = band_join(a.core, b.core);
    both.starts = a.starts || b.starts;
    both.total = a.total + b.total;
    both.held = a.held + b.held;
    return both;
}

/* The bottom of the first valley from `from` that lies DISTINCT under both its sides, or else the
 * stretch's end. Single cells of a noise-like signal fade that far, so a valley needs three. */
static int32_t next_valley(const float *power, int32_t from, int32_t last)
{
    float peak = power[from];
    float valley = peak;
    int32_t bottom = from;
    for (int32_t k = from + 1; k < last; k++) {
        const float level = higher(power[k - 1], higher(power[k], power[k + 1]));
        if (level > valley * DISTINCT && peak > valley * DISTINCT)
            return bottom;
        if (level > peak || level < valley) {
            peak = higher(peak, level);
            valley = level;
            bottom = k;
        }
    }
    return last;
}

/* Marks the runs after `first`, going by `step`, that belong to a far stronger one's skirt. That
 * goes on past its stretch: where a skirt sinks through the threshold, noise breaks it up. */
static void mark_skirts(run *runs, ptrdiff_t first, ptrdiff_t end, ptrdiff_t step)
{
    const run *strong = NULL;
    for (ptrdiff_t i = first; i != end; i += step) {
        run *next = &runs[i];
        if (!strong || next->peak > strong->peak ||
            band_distance(next->core, (band){2 * strong->stretch.lo - strong->core.lo,
                                             2 * strong->stretch.hi - strong->core.hi}) > 0)
            strong = next;
        else if (next->peak * CORE_DEPTH < strong->peak)
            next->skirt = true;
    }
}

/* Whether about as much lies on the other side of `lobe`. The spectrum's ends meet. */
static bool is_mirrored(const cells *row, const run *next, band lobe)
{
    const int32_t image = lobe.lo + lobe.hi - next->peak_bin;
    const int32_t room = abs(image - next->peak_bin) / 8;
    const int32_t reach =
        row->gap + (room < band_width(next->core) ? room : band_width(next->core));
    float level = 0;
    for (int32_t k = image - reach; k <= image + reach; k++) {
        const int32_t bin = (k % row->bins + row->bins) % row->bins;
        if (row->power[bin] > row->hold[bin])
            level = higher(level, row->power[bin]);
    }
    return level * CLEARLY > next->peak && level < next->peak * SIDELOBE_DEPTH;
}

/* As mark_skirts, for the sidelobes of unshaped keying, which fall as one over the distance
 * squared. Unlike neighbouring channels, they come in pairs, and are not as wide as the main lobe.
 */
static void mark_sidelobes(const cells *row, run *runs, ptrdiff_t first, ptrdiff_t end,
                           ptrdiff_t step)
{
    const run *strong = NULL;
    band lobe = {0, 0};
    for (ptrdiff_t i = first; i != end; i += step) {
        run *next = &runs[i];
        const float away =
            (float)abs(2 * next->peak_bin - lobe.lo - lobe.hi) / (float)band_width(lobe);
        if (strong && next->peak * higher(away * away / 2, SIDELOBE_DEPTH) < strong->peak) {
            const bool alike =
                5 * abs(band_width(next->core) - band_width(lobe)) <= band_width(lobe);
            next->sidelobe = next->sidelobe || (!alike && is_mirrored(row, next, lobe));
        } else if (!next->sidelobe) {
            strong = next;
            lobe = gpufft_trim(row->power, next->core, next->peak / SIDELOBE_DEPTH);
        }
    }
}

/** The mean of the known cells from `k` on, going by `step`, over that of noise. 0 for too few. */
static float level_from(const cells *row, int32_t k, int32_t step)
{
    float sum = 0, noise = 0;
    int32_t count = 0;
    for (; count < SURROUND_BINS && k >= 0 && k < row->bins && cells_know(row, k); k += step) {
        sum += row->power[k];
        noise += row->noise[k];
        count++;
    }
    return count >= LEAST_SURROUND ? sum / (noise * row->mean) : 0;
}

/* A strong signal raises the noise far around it. A run must stand out of that, on one side. */
static void mark_noise(const cells *row, run *runs, size_t count)
{
    float strongest = 0;
    for (size_t i = 0; i < count; i++)
        strongest = higher(strongest, runs[i].peak);
    for (run *next = runs; next < runs + count; next++) {
        next->alone = next->peak * SIDELOBE_DEPTH > strongest;
        if (next->alone && next->peak > CLEARLY * row->start[next->peak_bin])
            continue;
        const float below = level_from(row, next->core.lo - LOBE_MARGIN, -1);
        const float above = level_from(row, next->core.hi + LOBE_MARGIN, 1);
        next->surround = below > 0 && above > 0 ? lower(below, above) : below + above;
        const float noise = next->surround * row->noise[next->peak_bin] * row->mean;
        next->skirt |= next->peak * DISTINCT < strongest && next->peak < noise * row->contrast &&
                       next->surround > 1.5F;
    }
}

/* Whether two cores touch, or have only a notch between them, like the one at OFDM's centre. */
static bool adjoin(const cells *row, band a, band b)
{
    const int32_t distance = band_distance(a, b);
    return distance <= row->gap + 1 ||
           (16 * distance <= band_width(a) && 16 * distance <= band_width(b));
}

size_t gpufft_find_runs(const cells *row, const band *stretches, size_t count, run *runs)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const band stretch = stretches[i];
        for (int32_t from = stretch.lo; from <= stretch.hi;) {
            const band part = {from, next_valley(row->power, from, stretch.hi)};
            const run next = measure(row, part, stretch);
            if (found && adjoin(row, runs[found - 1].core, next.core))
                runs[found - 1] = join(runs[found - 1], next);
            else
                runs[found++] = next;
            from = part.hi + 1;
        }
    }
    mark_noise(row, runs, found);
    mark_skirts(runs, 0, (ptrdiff_t)found, 1);
    mark_skirts(runs, (ptrdiff_t)found - 1, -1, -1);
    mark_sidelobes(row, runs, 0, (ptrdiff_t)found, 1);
    mark_sidelobes(row, runs, (ptrdiff_t)found - 1, -1, -1);
    return found;
}
