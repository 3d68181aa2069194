/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/sighting.h"

#include <string.h>

/* A signal's cells may stand this far over its mean spectrum. */
#define UNEVEN 4.0

void gpufft_calendar_clear(calendar *self, size_t length)
{
    memset(self->bits, 0, (self->count + 63) / 64 * sizeof self->bits[0]);
    self->count = 0;
    self->bucket_samples = (double)length / TIME_BUCKETS;
}

static size_t bucket_at(const calendar *self, double time)
{
    return (size_t)bounded(time / self->bucket_samples, 0, TIME_BUCKETS - 1);
}

void gpufft_calendar_mark(calendar *self, size_t number, extent time)
{
    for (size_t i = bucket_at(self, time.lo), last = bucket_at(self, time.hi); i <= last; i++)
        self->bits[number / 64][i] |= (uint64_t)1 << number % 64;
}

void gpufft_calendar_add(calendar *self, extent time)
{
    gpufft_calendar_mark(self, self->count++, time);
}

size_t gpufft_calendar_find(const calendar *self, extent time, uint16_t *numbers)
{
    const size_t first = bucket_at(self, time.lo), last = bucket_at(self, time.hi);
    size_t count = 0;
    for (size_t word = 0; 64 * word < self->count; word++) {
        uint64_t bits = 0;
        for (size_t i = first; i <= last; i++)
            bits |= self->bits[word][i];
        for (; bits; bits &= bits - 1)
            numbers[count++] = (uint16_t)(64 * word + (size_t)__builtin_ctzll(bits));
    }
    return count;
}

static void turn_by(sighting *seen, double turns)
{
    seen->band = shifted(seen->band, turns);
    seen->core = shifted(seen->core, turns);
    seen->peak += turns;
}

void gpufft_sighting_center(sighting *seen)
{
    turn_by(seen, turns_to(middle_of(seen->band), 0));
}

/** A part with this share of the energy widens a band only if that is more than it leaves out. */
static extent joined_band(extent own, extent other, double share, double left_out)
{
    return share < left_out ? own : share > 1 - left_out ? other : hull_of(own, other);
}

void gpufft_sighting_join(sighting *self, const sighting *other)
{
    sighting added = *other;
    gpufft_sighting_center(self);
    gpufft_sighting_center(&added);
    if (band_overlap(self->band, added.band) > -0.125)
        turn_by(&added, turns_to(middle_of(added.band), middle_of(self->band)));
    const double own_energy = self->power * width_of(self->time);
    const double energy = own_energy + added.power * width_of(added.time);
    const double share = energy > 0 ? 1 - own_energy / energy : 0;
    sighting joined =
        added.level * added.level_share * share > self->level * self->level_share * (1 - share)
            ? added
            : *self;
    joined.time = hull_of(self->time, added.time);
    joined.band = joined_band(self->band, added.band, share, 0.005);
    joined.core = joined_band(self->core, added.core, share, 0.05);
    joined.slack = share > 0.9   ? added.slack
                   : share < 0.1 ? self->slack
                                 : greater(self->slack, added.slack);
    joined.power = energy / width_of(joined.time);
    const sighting *major = share > 0.5 ? &added : self, *minor = share > 0.5 ? self : &added;
    joined.pause = major->pause > 0 || fabs(share - 0.5) > 0.4 ? major->pause : minor->pause;
    joined.kind = share > 0.5 ? added.kind : self->kind;
    joined.pulse_length = greater(self->pulse_length, added.pulse_length);
    joined.moves = self->moves || added.moves;
    joined.overloaded = self->overloaded || added.overloaded;
    joined.open_start = self->time.lo <= added.time.lo ? self->open_start : added.open_start;
    joined.open_end = self->time.hi >= added.time.hi ? self->open_end : added.open_end;
    *self = joined;
}

double gpufft_energy_before(double share)
{
    if (share <= 0 || share >= 1)
        return share >= 1;
    const double angle = 2 * M_PI * share;
    return share - sin(angle) * (4 - cos(angle)) / (6 * M_PI);
}

static double power_under(const emitter *source, double frequency)
{
    const double place = bounded((frequency - source->reach.lo) / width_of(source->reach), 0, 1) *
                         (SKIRT_POINTS - 1e-9);
    const size_t k = (size_t)place;
    return source->below[k] + (source->below[k + 1] - source->below[k]) * (place - (double)k);
}

extent gpufft_shade_of(const emitter *source, double size, extent band)
{
    const sighting *seen = &source->seen;
    band = beside(band, source->reach);
    const double width = width_of(band), middle = middle_of(source->reach);
    /* A frame's main lobe brings in the two columns on each side. */
    const extent taken = widened(band, 1.5 / size);
    const double inside = power_under(source, taken.hi) - power_under(source, taken.lo);
    double steady = UNEVEN * inside / width;

    const double gap = -overlap_of(band, beside(seen->core, source->reach));
    const double far = greater(gap, 0) + width / 4, columns = greater(gap * size, 2);
    const double sidelobe = M_PI * columns * (columns * columns - 1);
    steady += UNEVEN * seen->power * lesser(size, 1 / width) / (sidelobe * sidelobe);
    if (source->restless && gap < 1 / size)
        steady = greater(steady, 2 * seen->power / width);
    /* Beyond its reach, a skirt falls at least as the square of the distance. */
    const double half = width_of(source->reach) / 2, off = fabs(middle_of(band) - middle);
    if (off + width / 2 > half) {
        const double nearest = greater(off - width / 2, half);
        steady += UNEVEN * source->ends[middle_of(band) > middle] * half * half /
                  (nearest * (off + width / 2));
    }
    /* Switching a carrier spreads power / (2 pi f)^2 of energy over each unit of frequency.
     * For samples, pi f becomes its sine, which a parabola stands in for. */
    const double off_click = lesser(far + 1 / size, 0.5),
                 spread = M_PI * off_click * (1 - 0.7268 * off_click);
    const double click = UNEVEN * seen->power * (8.0 / 3) / (size * 4 * spread * spread);
    if (seen->pause == 0)
        return (extent){steady, steady + click};
    /* Frames that hold several pulses gather their clicks into lines. */
    const double comb = bounded(4 * size / seen->pause, 1, 64);
    const double lines = lesser(steady * comb + click * comb * comb, 0.1 * seen->power / width);
    const double keyed = greater(steady + click, lines);
    return (extent){keyed, keyed};
}

/** The share of a time's frames that hold some of a signal, but by their energy for a long one. */
static double share_of(extent time, extent signal, double size)
{
    return bounded(overlap_of(time, widened(signal, 0.45 * size)) / width_of(time), 0, 1);
}

size_t gpufft_find_shading(const emitters *known, double size, extent time, extent band,
                           uint16_t *numbers)
{
    time = widened(time, size / 2);
    const size_t count = gpufft_calendar_find(&known->times, time, numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const emitter *source = &known->each[numbers[i]];
        const sighting *seen = &source->seen;
        if (source->gone || overlap_of(time, widened(seen->time, seen->slack)) <= 0)
            continue;
        /* Skirts and clicks both fall as the square of the distance. */
        const double gap = -band_overlap(band, source->reach) - 8 / size,
                     reach = width_of(source->reach);
        const double skirt = (source->ends[0] + source->ends[1]) * reach * reach;
        const double click = seen->power / size *
                             (seen->pause > 0                      ? 4096
                              : seen->open_start && seen->open_end ? 1e-3
                                                                   : 1);
        if (gap <= 0 || skirt + click > 0.01 * seen->noise * gap * gap)
            numbers[kept++] = numbers[i];
    }
    return kept;
}

double gpufft_shade_in(const emitters *known, const uint16_t *numbers, size_t count, double size,
                       extent time, extent band)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const emitter *source = &known->each[numbers[i]];
        const sighting *seen = &source->seen;
        const extent during = widened(seen->time, seen->slack);
        const double share = share_of(time, during, size);
        if (source->gone || share == 0)
            continue;
        const extent shade = gpufft_shade_of(source, size, band);
        double edges = 0;
        if (!seen->open_start)
            edges +=
                share_of(time, widened((extent){seen->time.lo, seen->time.lo}, seen->slack), size);
        if (!seen->open_end)
            edges +=
                share_of(time, widened((extent){seen->time.hi, seen->time.hi}, seen->slack), size);
        const double brief = lesser(1, 3 * width_of(during) / size);
        /* The rest of a box that it fills only in part may hold a signal that is as strong. */
        sum += brief * (share * (share < 0.75 ? 1.5 / UNEVEN : 1) * shade.lo +
                        edges * (shade.hi - shade.lo));
    }
    /* A noise-like signal is the more uneven, the smaller the box. */
    return sum * (1 + 4 / greater(width_of(time) * width_of(band), 1));
}
