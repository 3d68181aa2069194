/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/kin.h"

/* What a receiver makes of a signal is at least this much weaker, and its image the second. */
#define BY_PRODUCT 10.0
#define IMAGE 100.0

typedef enum { UNRELATED, SPUR, SPLATTER } relation;

static bool is_spike(const sighting *seen)
{
    const double middle = middle_of(seen->core) + turns_to(middle_of(seen->core), 0);
    return fabs(seen->peak + turns_to(seen->peak, 0)) < seen->blur / 2 &&
           fabs(middle) < width_of(seen->core) && is_throughout(seen) &&
           width_of(seen->core) < greater(2 * seen->blur, 1e-3);
}

static bool is_image(const sighting *weak, const emitter *source)
{
    const extent mirror =
        widened((extent){-source->seen.band.hi, -source->seen.band.lo}, weak->blur / 2);
    return weak->power * IMAGE < source->seen.power &&
           band_overlap(mirror, weak->core) > 0.7 * width_of(weak->core);
}

static relation relation_of(const scene *window, const sighting *weak, const emitter *source)
{
    const sighting *strong = &source->seen;
    const double slack = 2 * (weak->slack + strong->slack), length = width_of(weak->time);
    const bool within = overlap_of(widened(strong->time, slack), weak->time) > 0.9 * length;
    const bool is_near =
        band_overlap(widened(source->reach, width_of(strong->band)), weak->band) > 0;
    if (within && is_image(weak, source) && (is_throughout(weak) || !is_throughout(strong)))
        return SPUR;
    if (within && strong->overloaded && weak->overloaded &&
        (is_throughout(weak) ? weak->power * IMAGE < strong->power &&
                                   gpufft_clipped_within(&window->model, weak->time) > length / 100
                             : length * width_of(weak->core) < 64))
        return is_throughout(weak) ? SPUR : SPLATTER;
    if (is_throughout(strong) || is_throughout(weak))
        return UNRELATED;
    if (coincide(weak, strong, 0.05))
        return is_near ? SPLATTER : SPUR;
    const bool at_an_edge =
        holds(widened((extent){strong->time.lo, strong->time.lo}, slack + length), weak->time) ||
        holds(widened((extent){strong->time.hi, strong->time.hi}, slack + length), weak->time);
    if (within && (is_near || (at_an_edge && length * width_of(weak->core) < 64)))
        return SPLATTER;
    /* A transmitter warms up, and the receiver's offset settles, on each side of a burst. */
    const bool at_center = band_overlap(widened(weak->band, weak->blur), (extent){0, 0}) >= 0;
    if (overlap_of(widened(strong->time, slack), weak->time) > 0 &&
        weak->power * 3 * BY_PRODUCT < strong->power &&
        (at_center || (band_overlap(strong->band, weak->core) > 0 &&
                       length < width_of(strong->time) && !holds(weak->time, strong->time))))
        return at_center ? SPUR : SPLATTER;
    return UNRELATED;
}

/** A step of gain makes every signal click. */
static bool is_at_a_step(const scene *window, const sighting *seen)
{
    const extent gain = gpufft_gain_within(&window->model, seen->time);
    return gain.hi > 1.5 * gain.lo &&
           width_of(seen->time) < 3 * (double)window->model.noise.step_samples &&
           width_of(seen->time) * width_of(seen->core) < 64;
}

void gpufft_mark_spurs(scene *window)
{
    emitter *const first = window->known.each, *const end = first + window->known.times.count;
    for (emitter *each = first; each < end; each++) {
        each->seen.overloaded = gpufft_clipped_within(&window->model, each->seen.time) > 0;
        each->seen.kind = is_spike(&each->seen) ? GPUFFT_EVENT_SPUR : GPUFFT_EVENT_BURST;
    }
    for (emitter *each = first; each < end; each++) {
        sighting *seen = &each->seen;
        each->gone |= is_at_a_step(window, seen);
        const size_t count = gpufft_calendar_find(
            &window->known.times, widened(seen->time, 4 * seen->slack), window->numbers);
        for (size_t i = 0; i < count && !each->gone; i++) {
            const emitter *source = first + window->numbers[i];
            if (source->gone || source->seen.kind == GPUFFT_EVENT_SPUR ||
                seen->power * BY_PRODUCT > source->seen.power)
                continue;
            const relation found = relation_of(window, seen, source);
            each->gone = found == SPLATTER;
            seen->kind = found == SPUR ? GPUFFT_EVENT_SPUR : seen->kind;
        }
    }
}
