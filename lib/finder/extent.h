/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_EXTENT_H
#define GPUFFT_FINDER_EXTENT_H

/* A stretch of time or of frequency. Frequencies wrap, so a band may lie a whole rate off. */

#include <math.h>
#include <stdbool.h>

typedef struct {
    double lo, hi;
} extent;

/* Unlike fmin() and fmax(), these are no calls. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double bounded(double value, double least, double most)
{
    return lesser(greater(value, least), most);
}

/** Whether two positive values are within this factor of each other. */
static inline bool alike(double a, double b, double factor)
{
    return a <= factor * b && b <= factor * a;
}

static inline double width_of(extent a)
{
    return a.hi - a.lo;
}

static inline double middle_of(extent a)
{
    return (a.lo + a.hi) / 2;
}

static inline extent widened(extent a, double by)
{
    return (extent){a.lo - by, a.hi + by};
}

static inline extent shifted(extent a, double by)
{
    return (extent){a.lo + by, a.hi + by};
}

static inline extent hull_of(extent a, extent b)
{
    return (extent){lesser(a.lo, b.lo), greater(a.hi, b.hi)};
}

/** Its width is negative, by the gap, if they share nothing. */
static inline extent meet_of(extent a, extent b)
{
    return (extent){greater(a.lo, b.lo), lesser(a.hi, b.hi)};
}

static inline double overlap_of(extent a, extent b)
{
    return width_of(meet_of(a, b));
}

static inline bool holds(extent outer, extent inner)
{
    return outer.lo <= inner.lo && inner.hi <= outer.hi;
}

/** The whole rates that bring a frequency nearest to another. */
static inline double turns_to(double from, double to)
{
    return (double)(long)(to - from + 8.5) - 8;
}

/** A band, moved by whole rates to lie nearest to `to`. */
static inline extent beside(extent band, extent to)
{
    return shifted(band, turns_to(middle_of(band), middle_of(to)));
}

static inline double band_overlap(extent a, extent b)
{
    return overlap_of(a, beside(b, a));
}

#endif
