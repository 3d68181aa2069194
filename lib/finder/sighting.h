/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_SIGHTING_H
#define GPUFFT_FINDER_SIGHTING_H

/*
 * A *sighting* is a signal as one window shows it. Its *shade* is the most that it can put into any
 * box of any plane, by its own spectrum, its skirts, its clicks and the leakage of the frames.
 * Whatever stays under the shade of the signals that are known is no news.
 */

#include <gpufft/detector.h>

#include "finder/extent.h"

enum { SKIRT_POINTS = 48, MOST_SIGHTINGS = 8192, TIME_BUCKETS = 256 };

typedef struct {
    extent time;
    extent band, core; /* They hold 99% and 90% of its power. */
    double blur;       /* What the frames add to the band's width. */
    double slack;      /* How far its start and end may be off. */
    double power;
    double peak, density;      /* Where its spectrum is highest, and that without the noise. */
    double noise;              /* The floor's density there. */
    double level, level_share; /* The density at the peak with the noise, and over what width. */
    double pause; /* If it is a packet of pulses, the longest gap that would still be part of it. */
    double pulse_length; /* Of its shorter pulses then, or 0. */
    gpufft_event_kind kind;
    bool overloaded;
    bool is_lump;              /* It stands for all that a crowded window had no time for. */
    bool moves;                /* It drifts, sweeps or hops within its band. */
    bool open_start, open_end; /* It goes on beyond the window. */
} sighting;

static inline bool is_throughout(const sighting *seen)
{
    return seen->open_start && seen->open_end;
}

/** The width of its core, without what the frames add. */
static inline double sharp_core_of(const sighting *seen)
{
    const double width = width_of(seen->core), blur = 0.7 * seen->blur;
    return greater(sqrt(greater(width * width - blur * blur, 0)), 2 / width_of(seen->time));
}

/** A sighting with its spectrum. */
typedef struct {
    sighting seen;
    extent reach;                  /* Over which its spectrum was followed. */
    float below[SKIRT_POINTS + 1]; /* Its power under each step of the reach. */
    float ends[2];                 /* Its density at each end of the reach. */
    bool restless;  /* At one moment, all of its power may be in a small part of its band. */
    bool has_grown; /* Others have turned out to be part of it. */
    bool may_spill, is_tested; /* The next is wanted, and is known. */
    bool spills; /* The whole band rises while it lasts, so the receiver makes much of it. */
    bool gone;   /* It has turned out to be part of another. */
} emitter;

/** Numbered things by their times. */
typedef struct {
    double bucket_samples;
    size_t count;
    uint64_t bits[MOST_SIGHTINGS / 64][TIME_BUCKETS];
} calendar;

typedef struct {
    emitter *each;
    calendar times;
} emitters;

void gpufft_calendar_clear(calendar *self, size_t length);

/** Gives a number that it has a further time. */
void gpufft_calendar_mark(calendar *self, size_t number, extent time);

/** Adds the next number, which is `count`. */
void gpufft_calendar_add(calendar *self, extent time);

/** Lists those that may share this time, in order, and gives their count. */
size_t gpufft_calendar_find(const calendar *self, extent time, uint16_t *numbers);

/** Mends the count of whole rates in its frequencies, so that its middle lies within the band. */
void gpufft_sighting_center(sighting *seen);

/** Makes `self` cover `other` too. Their energies add up. */
void gpufft_sighting_join(sighting *self, const sighting *other);

/**
 * The most mean density that it gives to these frequencies of frames of `size`, while it lasts, and
 * in the frames that hold its start or its end.
 */
extent gpufft_shade_of(const emitter *source, double size, extent band);

/** Lists those that are near enough to a box to matter in it, and gives their count. */
size_t gpufft_find_shading(const emitters *known, double size, extent time, extent band,
                           uint16_t *numbers);

/** The most that these emitters give to a box, as a mean density. */
double gpufft_shade_in(const emitters *known, const uint16_t *numbers, size_t count, double size,
                       extent time, extent band);

/** The share of a Hann frame's energy that lies before this share of its length. */
double gpufft_energy_before(double share);

#endif
