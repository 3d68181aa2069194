/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/background.h"
#include "finder/kin.h"

/* What a receiver makes of a signal is at least this much weaker, and its image the second. */
#define BY_PRODUCT 10.0
#define IMAGE 100.0
/* What lies beside a burst and is this much weaker is not worth measuring. */
#define SIDELOBE 300.0

/* The receiver's offset disturbs this much of the band on each side of the centre. */
#define CENTER 0.004

typedef enum { UNRELATED, SPUR, SPLATTER } relation;

static bool is_spike(const sighting *seen, bool real)
{
    if (real)
        return is_throughout(seen) && seen->band.lo < seen->blur / 2 &&
               seen->core.hi < greater(2 * seen->blur, 1e-3);
    const double middle = middle_of(seen->core) + turns_to(middle_of(seen->core), 0);
    return fabs(seen->peak + turns_to(seen->peak, 0)) < seen->blur / 2 &&
           fabs(middle) < width_of(seen->core) && is_throughout(seen) &&
           width_of(seen->core) < greater(2 * seen->blur, 1e-3);
}

static bool is_within(const sighting *weak, const sighting *strong)
{
    const double shared =
        overlap_of(widened(strong->time, 2 * (weak->slack + strong->slack)), weak->time);
    /* What shows only in long frames may be the sum of several bursts. */
    const bool is_vague = weak->slack > (is_throughout(weak) ? 16384 : 4096) &&
                          width_of(weak->core) < 4 * weak->blur &&
                          weak->power * IMAGE < strong->power && !is_throughout(strong) &&
                          16 * weak->slack > width_of(strong->time);
    return shared > 0.9 * width_of(weak->time) || (is_vague && shared > width_of(strong->time) / 2);
}

static bool is_image(const sighting *weak, const emitter *source)
{
    if (!is_within(weak, &source->seen))
        return false;
    const extent mirror =
        widened((extent){-source->seen.band.hi, -source->seen.band.lo}, weak->blur / 2);
    return weak->power * IMAGE < source->seen.power &&
           band_overlap(mirror, weak->core) > 0.7 * width_of(weak->core);
}

/** Clipping makes its by-products where it is worst, or wherever it never stops. */
static bool is_from_clipping(const scene *window, const sighting *weak, const sighting *strong)
{
    if (!weak->overloaded || !strong->overloaded)
        return false;
    const double own = gpufft_clipped_within(&window->model, weak->time) / width_of(weak->time);
    const double usual =
        gpufft_clipped_within(&window->model, strong->time) / width_of(strong->time);
    if (is_throughout(weak))
        return own > 0.01 && is_throughout(strong);
    return own > 1.5 * usual ||
           (is_throughout(strong)
                ? usual > 0.25 && weak->power * BY_PRODUCT * SIDELOBE < strong->power
                : weak->power * SIDELOBE < strong->power);
}

/** Whether a signal within another has a shape and a time of its own. */
static bool stands_alone(const sighting *weak, const sighting *strong)
{
    const double length = width_of(strong->time);
    return strong->pause == 0 && !strong->overloaded && weak->density > 100 * weak->noise &&
           weak->power * 1000 > strong->power && width_of(weak->time) > length / 16 &&
           (holds(widened(strong->time, -length / 16), weak->time) || is_channel(weak));
}

static bool is_brief(const sighting *seen)
{
    return width_of(seen->time) * width_of(seen->core) < 64;
}

/** Whether it would pass the threshold over noise that was `doubt` times as high. */
static bool is_sure(const sighting *seen, double sigmas, double doubt)
{
    const double width = greater(width_of(seen->core), 1 / width_of(seen->time));
    return 1 + seen->power / (width * seen->noise) >
           doubt * level_passed(width * width_of(seen->time), sigmas);
}

/** A spark lifts the whole band for a sample or two. Among many, noise hides some of that. */
static bool is_impulse(const sighting *seen, size_t others)
{
    const double length = width_of(seen->time), width = width_of(seen->band);
    return (others >= 16 && length <= 40 && width > 0.25) ||
           width_of(seen->core) > 0.35 + length / 110;
}

static bool is_at_center(const sighting *seen)
{
    return band_overlap(widened(seen->core, greater(seen->blur, CENTER)), (extent){0, 0}) >= 0;
}

static bool is_near(extent band, const emitter *source)
{
    return band_overlap(widened(source->reach, width_of(source->seen.band)), band) > 0;
}

/** Speech swells and fades, within a signal's band or on both sides of its carrier. */
static bool is_modulation_of(const sighting *weak, const emitter *source)
{
    const sighting *strong = &source->seen;
    const extent band = beside(weak->band, strong->band);
    const bool is_centered = width_of(band) < 0.05 &&
                             fabs(middle_of(band) - middle_of(strong->core)) < width_of(band) / 16;
    return weak->density < strong->density &&
           (is_centered ||
            (band_overlap(widened(source->reach, weak->blur), band) > 0 && !is_channel(weak) &&
             !is_throughout(weak)) ||
            overlap_of(strong->band, band) > width_of(band) / 2);
}

/** For one that lies within the other's time. */
static relation inner_relation(const scene *window, const sighting *weak, const emitter *source)
{
    const bool near = is_near(weak->band, source);
    const sighting *strong = &source->seen;
    const bool is_weak = weak->power * BY_PRODUCT < strong->power;
    if (is_weak && is_from_clipping(window, weak, strong))
        return is_brief(weak) && !is_throughout(weak) ? SPLATTER : SPUR;
    if (is_weak && is_modulation_of(weak, source))
        return SPLATTER;
    if (is_throughout(strong))
        return !is_throughout(weak) && is_brief(weak) &&
                       band_overlap(widened(source->reach, weak->blur), weak->core) > 0
                   ? SPLATTER
                   : UNRELATED;
    if ((source->spills || strong->overloaded) &&
        (is_weak || strong->pause > 0 || strong->overloaded) && !stands_alone(weak, strong))
        return near || is_brief(weak) ? SPLATTER : SPUR;
    if (is_channel(weak) && weak->power * IMAGE > strong->power)
        return UNRELATED;
    const bool is_faint = weak->power * SIDELOBE < strong->power;
    if (is_faint && width_of(weak->band) > 0.3)
        return SPLATTER;
    if (is_weak && coincide(weak, strong, is_faint ? 0.3 : 0.05))
        return near ? SPLATTER : SPUR;
    const double reach = 2 * (weak->slack + strong->slack) + width_of(weak->time);
    const bool at_an_edge =
        weak->time.hi < strong->time.lo + reach || weak->time.lo > strong->time.hi - reach;
    const bool is_part =
        near && is_brief(weak) &&
        weak->power * width_of(weak->time) * BY_PRODUCT < strong->power * width_of(strong->time) &&
        (at_an_edge || source->spills);
    return is_part || (is_weak && (near || (at_an_edge && is_brief(weak)))) ? SPLATTER : UNRELATED;
}

/** A short part of a signal may have so many times its mean power. */
static double power_allowed(extent part, const sighting *whole)
{
    return width_of(part) >= width_of(whole->time) / 8 ? 1 : whole->pause > 0 ? 8 : 2;
}

/** Skirts fall as the fourth power of the distance, and long frames make lines of them. */
static bool is_on_the_skirt(const sighting *weak, const sighting *strong)
{
    const double ratio = strong->power / (SIDELOBE * weak->power), width = width_of(strong->band);
    if (ratio <= 1 || overlap_of(weak->time, strong->time) <= 0)
        return false;
    const double widths = 8 * width_of(weak->core) < width ? lesser(sqrt(sqrt(ratio)), 8) : 1;
    return band_overlap(widened(strong->band, greater(widths * width, 0.002)), weak->core) > 0;
}

static relation relation_of(const scene *window, const sighting *weak, const emitter *source,
                            double sigmas)
{
    const sighting *strong = &source->seen;
    if (is_on_the_skirt(weak, strong) && !is_sure(weak, sigmas, 4))
        return SPLATTER;

    if (is_within(weak, strong) && weak->power < power_allowed(weak->time, strong) * strong->power)
        return inner_relation(window, weak, source);
    const bool is_click = is_brief(weak) && width_of(weak->time) * 16 < width_of(strong->time) &&
                          weak->power < 2 * strong->power &&
                          band_overlap(weak->core, strong->core) > 0 &&
                          width_of(weak->core) > width_of(strong->core);
    if (is_click && !is_throughout(strong) &&
        overlap_of(widened(strong->time, 2 * (weak->slack + strong->slack) + width_of(weak->time)),
                   weak->time) > 0)
        return SPLATTER;
    if (is_throughout(strong) || is_throughout(weak) ||
        weak->power * 3 * BY_PRODUCT > strong->power)
        return UNRELATED;
    /* A transmitter warms up, and the receiver's offset settles, on each side of a burst. */
    const double slack = 2 * (weak->slack + strong->slack), after = weak->time.lo - strong->time.hi;
    const bool leads = weak->time.hi < strong->time.lo &&
                       strong->time.lo - weak->time.lo < width_of(strong->time) / 8;
    const bool touches = overlap_of(widened(strong->time, slack), weak->time) > 0;
    if (is_at_center(weak) && (touches || leads ||
                               (after > 0 && after < width_of(strong->time) / 2 &&
                                width_of(weak->core) < width_of(strong->band) / 4)))
        return SPUR;
    const bool is_answer = weak->density > 30 * weak->noise && !is_brief(weak) &&
                           alike(width_of(weak->core), width_of(strong->core), 1.5);
    return touches && !is_answer && band_overlap(strong->band, weak->core) > 0 &&
                   width_of(weak->time) < width_of(strong->time)
               ? SPLATTER
               : UNRELATED;
}

/** Long frames make lines out of the skirts of bursts that repeat. */
static bool is_sum_of_bursts(scene *window, const sighting *line)
{
    const size_t found = gpufft_calendar_find(&window->known.times, line->time, window->numbers);
    size_t count = 0;
    for (size_t i = 0; i < found; i++)
        if (!is_throughout(&window->known.each[window->numbers[i]].seen))
            window->numbers[count++] = window->numbers[i];
    return line->power < width_of(line->core) * 4 *
                             gpufft_shade_in(&window->known, window->numbers, count,
                                             2.8 / line->blur, line->time, line->core);
}

/**
 * Thresholds hold for Gaussian noise, and a receiver's is not always that. Its stopband holds only
 * its own rounding, its offset wanders, a converter with too little noise flickers by its last bit,
 * and a gain that is driven hard moves.
 */
static bool is_unrest(scene *window, const sighting *seen, double sigmas, double drive)
{
    const bool is_driven = drive > 0;
    if (width_of(seen->band) > 0.94 && seen->power * 8 < drive)
        return true;
    const double bit = window->model.grain * window->model.grain;
    if (window->model.noise.level < bit / 2 && seen->power < bit)
        return true;
    if (100 * seen->density < window->model.noise.level &&
        100 * seen->noise < window->model.noise.level)
        return true;
    if (is_at_center(seen) && width_of(seen->core) < 2 * CENTER && !is_sure(seen, sigmas, 8))
        return true;
    if (is_throughout(seen) && !is_sure(seen, sigmas, 4) && is_sum_of_bursts(window, seen))
        return true;
    return (is_driven || is_brief(seen)) && !is_throughout(seen)
               ? !is_sure(seen, sigmas, is_driven ? 3 : 2)
               : is_driven && !is_sure(seen, sigmas, width_of(seen->core) > 0.1 ? 4 : 2);
}

/** A step of gain makes every signal click. */
static bool is_at_a_step(const scene *window, const sighting *seen)
{
    const extent gain = gpufft_gain_within(&window->model, seen->time);
    return gain.hi > 1.5 * gain.lo &&
           width_of(seen->time) < 3 * (double)window->model.noise.step_samples && is_brief(seen);
}

void gpufft_mark_images(scene *window)
{
    emitter *const first = window->known.each, *const end = first + window->known.times.count;
    for (emitter *each = first; each < end; each++) {
        sighting *seen = &each->seen;
        bool is_spur = is_spike(seen, window->real);
        const size_t count =
            window->real ? 0
                         : gpufft_calendar_find(&window->known.times, seen->time, window->numbers);
        for (size_t i = 0; i < count && !is_spur; i++) {
            const emitter *source = first + window->numbers[i];
            /* The image of a steady signal is steady, or else is at the edge of the noise. */
            is_spur =
                is_image(seen, source) && (!is_throughout(&source->seen) || is_throughout(seen) ||
                                           seen->density * IMAGE < source->seen.density);
        }
        seen->kind = is_spur ? GPUFFT_EVENT_SPUR : GPUFFT_EVENT_BURST;
    }
}

static bool could_spill(const scene *window, const emitter *source)
{
    const sighting *seen = &source->seen;
    return !source->gone && !is_throughout(seen) && width_of(seen->time) >= 512 &&
           window->planes.count > 1 && seen->power >= 3 * window->model.noise.level;
}

bool gpufft_is_spilled_on(scene *window, const seed *box, bool *is_unsure)
{
    const extent time = box->time;
    const double power = box->excess * width_of(box->band);
    const size_t count = gpufft_calendar_find(&window->known.times, time, window->numbers);
    for (size_t i = 0; i < count; i++) {
        emitter *source = &window->known.each[window->numbers[i]];
        const sighting *strong = &source->seen;
        if (!source->gone && !is_throughout(strong) && power * SIDELOBE < strong->power &&
            is_near(box->band, source) &&
            overlap_of(widened(strong->time, 2 * strong->slack), time) > 0.6 * width_of(time))
            return true;
        const bool clips = gpufft_clipped_within(&window->model, strong->time) > 0;
        const double ratio = strong->pause > 0 && clips   ? 1 / power_allowed(time, strong)
                             : strong->pause > 0 || clips ? BY_PRODUCT
                                                          : 1000;
        if (!could_spill(window, source) || power * ratio > strong->power ||
            overlap_of(widened(strong->time, 2 * strong->slack), time) < 0.75 * width_of(time))
            continue;
        if (source->spills)
            return true;
        source->may_spill = true;
        *is_unsure |= !source->is_tested;
    }
    return false;
}

static bool has_weaker_within(scene *window, const sighting *strong)
{
    const size_t count = gpufft_calendar_find(&window->known.times, strong->time, window->numbers);
    for (size_t i = 0; i < count; i++) {
        const emitter *other = &window->known.each[window->numbers[i]];
        if (!other->gone && other->seen.power * BY_PRODUCT < strong->power &&
            is_within(&other->seen, strong))
            return true;
    }
    return false;
}

/** All that is heard then comes and goes with the signal. */
static bool opens_a_squelch(const scene *window, const sighting *seen)
{
    const double step = (double)window->model.noise.step_samples;
    return gpufft_silent_within(&window->model, (extent){seen->time.lo - step, seen->time.lo}) &&
           gpufft_silent_within(&window->model, (extent){seen->time.hi, seen->time.hi + step});
}

/** Compares the middle of each burst that may have by-products with the floor, across the band. */
gpufft_status gpufft_find_spills(scene *window)
{
    enum { BATCH = 256, COLUMNS = 32 };
    emitter *next = window->known.each, *const end = next + window->known.times.count;
    while (next < end) {
        struct {
            emitter *source;
            const float *sums;
            size_t rows;
        } asked[BATCH];
        size_t count = 0;
        for (; next < end && count < BATCH; next++) {
            if (!next->may_spill || next->is_tested)
                continue;
            next->is_tested = true;
            question middle =
                rows_within(window, 1, widened(next->seen.time, -width_of(next->seen.time) / 8));
            middle.across = COLUMNS;
            middle.box_columns = plane_size(1) / COLUMNS;
            asked[count].source = next;
            asked[count].rows = middle.rows;
            asked[count].sums = gpufft_planes_ask(&window->planes, &middle);
            count += asked[count].sums != NULL;
        }
        TRY(gpufft_planes_answer(&window->planes));
        for (size_t i = 0; i < count; i++) {
            float rises[COLUMNS];
            const size_t group = plane_size(1) / COLUMNS;
            for (size_t k = 0; k < COLUMNS; k++)
                rises[k] = asked[i].sums[k] / (float)(asked[i].rows * group) /
                           window->model.planes[1].base[k * group + 1];
            const sighting *seen = &asked[i].source->seen;
            const double gain =
                lesser(gpufft_gain_within(
                           &window->model,
                           widened(seen->time, 4.0 * (double)window->model.noise.step_samples))
                           .lo,
                       1e9);
            const double quiet = gpufft_ranked(rises, COLUMNS, COLUMNS / 4) / gain,
                         scatter = 1.15 + 1 / sqrt((double)asked[i].rows);
            asked[i].source->spills =
                width_of(seen->core) < 0.6 &&
                (quiet > scatter || quiet * scatter * scatter < 1 || opens_a_squelch(window, seen));
        }
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_mark_spurs(scene *window, double sigmas)
{
    emitter *const first = window->known.each, *const end = first + window->known.times.count;
    for (emitter *each = first; each < end; each++) {
        each->is_tested = each->spills;
        each->may_spill = could_spill(window, each) &&
                          (each <= first + 8 || has_weaker_within(window, &each->seen));
    }
    TRY(gpufft_find_spills(window));
    double drive = 0;
    size_t impulses = 0;
    for (emitter *each = first; each < end; each++) {
        each->seen.overloaded = gpufft_clipped_within(&window->model, each->seen.time) > 0;
        impulses += is_impulse(&each->seen, 0);
        drive =
            (each->spills || (each->seen.overloaded && could_spill(window, each))) && !each->gone
                ? greater(drive, each->seen.power)
                : drive;
    }
    for (emitter *each = first; each < end; each++) {
        sighting *seen = &each->seen;
        each->gone |= is_at_a_step(window, seen) ||
                      (seen->kind != GPUFFT_EVENT_SPUR && is_unrest(window, seen, sigmas, drive));
        const size_t count =
            gpufft_calendar_find(&window->known.times,
                                 (extent){seen->time.lo - 4 * seen->slack -
                                              (fabs(seen->peak + turns_to(seen->peak, 0)) < 0.01
                                                   ? 4 * width_of(seen->time)
                                                   : 0),
                                          seen->time.hi + 4 * seen->slack + width_of(seen->time)},
                                 window->numbers);
        double covered = 0;
        for (size_t i = 0; i < count && !each->gone; i++) {
            const emitter *source = first + window->numbers[i];
            if (source->gone || source->seen.kind == GPUFFT_EVENT_SPUR || source == each)
                continue;
            const relation found = relation_of(window, seen, source, sigmas);
            each->gone = found == SPLATTER;
            seen->kind = found == SPUR ? GPUFFT_EVENT_SPUR : seen->kind;
            if ((source->spills || source->seen.overloaded || is_near(seen->band, source)) &&
                !is_throughout(&source->seen) && seen->power * IMAGE < source->seen.power &&
                !is_within(seen, &source->seen))
                covered += greater(overlap_of(seen->time, source->seen.time), 0);
        }
        /* A faint by-product may seem to go on from one burst to the next. */
        if (covered > 0.7 * width_of(seen->time) && !is_throughout(seen))
            seen->kind = GPUFFT_EVENT_SPUR;
        /* The window may cut a rise too short to pass for a step of the gain. */
        if (((seen->open_start || seen->open_end) && width_of(seen->band) > 0.95 &&
             is_channel(seen)) ||
            is_impulse(seen, impulses))
            seen->kind = GPUFFT_EVENT_NOISE;
    }
    return GPUFFT_OK;
}
