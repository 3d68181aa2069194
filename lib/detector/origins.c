/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/origins.h"

#include <math.h>
#include <stdlib.h>

/* Beside a signal of its own there is plain noise. A strong signal's noise raises that. */
#define RAISED 1.5F
/* Clipping makes a harmonic as little as 10 dB weaker than its signal. */
#define CLIPPED 10.0F
#define LAST_ORDER 15
#define SCRAP_ROWS 8

bool gpufft_lies_under(const track *narrow, const track *wide)
{
    return narrow->steady && narrow->first_row + STEADY_ROWS <= wide->first_row &&
           (narrow->covered_row >= wide->first_row ||
            3 * band_width(narrow->core) < band_width(wide->core));
}

bool gpufft_is_click_of(const track *brief, const track *strong)
{
    return !brief->steady && strong->outline.peak > 10 * brief->outline.peak &&
           (near_rows(brief->seen_row, strong->first_row) ||
            near_rows(brief->first_row, strong->seen_row)) &&
           brief->outline.peak <
               10 * brief->outline.noise +
                   gpufft_splatter(strong, band_distance(outline_edges(&brief->outline),
                                                         outline_edges(&strong->outline)));
}

bool gpufft_is_preamble_of(const track *signal, const track *cover)
{
    return signal->covered_row >= cover->first_row && signal->first_row < cover->first_row &&
           near_rows(signal->covered_row, signal->live_row) &&
           signal->covered_row <= cover->live_row && !gpufft_is_click_of(cover, signal) &&
           band_distance(signal->core, outline_edges(&cover->outline)) == 0;
}

bool gpufft_is_scrap_of(const track *part, const track *whole)
{
    const float peak = part->outline.peak;
    const int32_t bin = part->outline.peak_bin;
    if (part == whole || !band_holds(outline_edges(&whole->outline), (band){bin, bin}))
        return false;
    if (peak * DISTINCT < whole->outline.peak)
        return whole->first_row < part->first_row + STEADY_ROWS &&
               part->seen_row <= whole->live_row;
    const uint64_t rows = part->seen_row - part->first_row + 1;
    return rows <= SCRAP_ROWS && whole->first_row <= part->first_row &&
           part->seen_row <= whole->live_row && peak < 2 * whole->outline.peak &&
           (whole->outline.peak > peak || whole->live_row - whole->first_row > rows);
}

static bool stands_on_raised_noise(const track *signal)
{
    return signal->surround > RAISED * (float)signal->surround_rows;
}

static bool is_glimpse(const track *signal)
{
    return !signal->steady && signal->outline.peak < CLEARLY * signal->outline.start &&
           stands_on_raised_noise(signal);
}

bool gpufft_are_one_pulse(const track *a, const track *b, int32_t bins)
{
    return a != b && is_glimpse(a) && is_glimpse(b) && a->first_row <= b->seen_row &&
           b->first_row <= a->seen_row &&
           band_distance(outline_edges(&a->outline), outline_edges(&b->outline)) <= bins / 8;
}

/* Unequal I and Q give an image at -1 times the offset, and clipping at -3, 5, -7 and so on. */
static bool is_harmonic(const track *signal, switching cause, int32_t first_order, int32_t bins,
                        const gpufft_row *row)
{
    const double center = (row->center_freq_hz - row->first_bin_hz) / row->bin_hz;
    const band edges = outline_edges(&signal->outline);
    /* The higher the order, the less exactly its place is known, so few bins allow few orders. */
    for (int32_t order = first_order; order <= LAST_ORDER && (order <= 7 || 64 * order <= bins);
         order += 2) {
        const int32_t times = order == 1 || order % 4 == 3 ? -order : order;
        const double place = center + times * (cause.bin - center);
        const double away = remainder(place - (edges.lo + edges.hi) / 2.0, bins);
        if (!row->one_sided && 2 * fabs(away) <= band_width(edges) + order)
            return true;
    }
    return false;
}

bool gpufft_is_by_product(const track *signal, switching rise, switching fall, int32_t bins,
                          const gpufft_row *row)
{
    const float least = signal->outline.peak * DISTINCT;
    /* A strong burst upsets a radio's correction of its spike, which then swells for a while. */
    if (signal->left_level > least && 2 * signal->carrier_rows > signal->clean_rows)
        return true;
    if (signal->alone_rows >= STEADY_ROWS)
        return false;
    if (signal->clean_rows <= signal->shadowed_rows)
        return true;
    const bool brief = signal->seen_row - signal->first_row < STEADY_ROWS - 1;
    const float level = brief ? fmaxf(rise.level, fall.level) : fminf(rise.level, fall.level);
    const switching cause = rise.level >= level ? rise : fall;
    if (level > least)
        return stands_on_raised_noise(signal) || is_harmonic(signal, cause, 1, bins, row);
    return level > signal->outline.peak * CLIPPED && is_harmonic(signal, cause, 3, bins, row);
}
