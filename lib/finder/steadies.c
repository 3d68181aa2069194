/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/steadies.h"

#include <stdlib.h>

enum { HUMP_COLUMNS = 4 };

/* A faint line has at most this share of the noise's power. */
#define FAINT 0.08

static bool is_taken(const inquiries *found, double frequency)
{
    for (size_t i = 0; i < found->count; i++)
        if (band_overlap(found->each[i].found.reach, (extent){frequency, frequency}) >= 0)
            return true;
    return false;
}

static double excess_over(const float *under, const plane_levels *levels, size_t size, extent band)
{
    double sum = 0;
    for (int64_t k = llround(band.lo * (double)size); k <= llround(band.hi * (double)size); k++)
        sum += levels->quiet[(size_t)k & (size - 1)] - under[(size_t)k & (size - 1)];
    return sum / (double)size;
}

static double excess_around(const plane_levels *levels, size_t size, extent band)
{
    return excess_over(levels->floor, levels, size, band);
}

/** Pulses that come often show in every long frame, but short frames have their pauses. */
static bool is_traffic(const scene *window, const sighting *seen, size_t p)
{
    /* Likewise, narrow bursts that fill every short frame leave gaps between the bins of long ones.
     */
    if (p + 1 < min_size(window->planes.count, 4) && window->model.planes[p + 1].quiet_rows >= 16 &&
        3 * excess_around(&window->model.planes[p + 1], plane_size(p + 1), seen->band) <
            seen->power)
        return true;
    for (size_t coarse = 0; coarse < p; coarse++) {
        const size_t size = plane_size(coarse);
        const plane_levels *levels = &window->model.planes[coarse];
        const extent lobe = widened(seen->core, 1.5 / (double)size);
        const double noise = seen->noise * width_of(lobe) * (0.1 + 4 / sqrt(levels->quiet_rows));
        const double there = excess_around(levels, size, lobe);
        /* A carrier that drifts is in no column of the long frames for long. */
        const extent around = widened(lobe, 2 / (double)size);
        if (coarse + 1 == p &&
            there >
                (p < 3 ? 4 : 1.08) *
                        greater(seen->power, excess_around(levels + 1, PLANE_STEP * size, around)) +
                    noise)
            return true;
        if (there > seen->power / 2 && seen->power > noise)
            continue;
        const double all =
            excess_around(&window->model.planes[coarse + 1], PLANE_STEP * size, lobe);
        if (greater(all, seen->power) > 4 * greater(there, noise))
            return true;
    }
    return false;
}

static void read_hump(scene *window, inquiries *found, extent band, double density)
{
    const extent whole = {0, (double)window->planes.length};
    inquiry *self = &found->each[found->count];
    *self =
        (inquiry){.step = STEP_EDGES, .hint = {.time = whole, .band = band, .density = density}};
    self->found.seen = (sighting){.time = whole, .open_start = true, .open_end = true};
    for (spectrum_verdict verdict = SPECTRUM_AGAIN; verdict == SPECTRUM_AGAIN && self->tries < 8;
         self->tries++) {
        const question asked = gpufft_spectrum_question(window, &self->hint);
        verdict = gpufft_spectrum_read(window, &asked, NULL, &self->hint, &self->found);
        if (verdict == SPECTRUM_EMPTY && self->tries == 0)
            return;
        self->spectrum = verdict == SPECTRUM_EMPTY ? self->spectrum : asked;
    }
    if (is_taken(found, self->found.seen.peak))
        return;
    if (is_traffic(window, &self->found.seen, self->spectrum.plane))
        self->step = STEP_NOTHING;
    found->count++;
}

typedef struct {
    float excess;
    uint32_t column;
} hump;

static int by_excess(const void *first, const void *second)
{
    const hump *a = first, *b = second;
    return a->excess != b->excess ? (a->excess < b->excess) - (a->excess > b->excess)
                                  : (a->column > b->column) - (a->column < b->column);
}

static void find_humps(scene *window, inquiries *found, size_t p, double sigmas, hump *humps)
{
    const plane_levels *levels = &window->model.planes[p];
    const size_t size = plane_size(p), boxes = size / HUMP_COLUMNS / (window->real ? 2 : 1);
    const double freedom = 0.85 * freedom_of(levels->quiet_rows, HUMP_COLUMNS);
    const float threshold = (float)hypot(level_passed(freedom, sigmas) - 1, 0.4);
    size_t count = 0;
    for (uint32_t column = 0; column < boxes * HUMP_COLUMNS; column += HUMP_COLUMNS) {
        float quiet = 0, floor = 0;
        for (size_t k = column; k < column + HUMP_COLUMNS; k++) {
            quiet += levels->quiet[k];
            floor += levels->floor[k];
        }
        if (quiet - floor > threshold * floor)
            humps[count++] = (hump){(quiet - floor) / HUMP_COLUMNS, column};
    }
    qsort(humps, count, sizeof *humps, by_excess);
    for (size_t i = 0; i < count && found->count < MOST_SIGHTINGS * 3 / 4; i++) {
        const extent band = {(humps[i].column - 0.5) / (double)size,
                             (humps[i].column + HUMP_COLUMNS - 0.5) / (double)size};
        bool is_new = true;
        for (size_t j = 0; j < found->count && is_new; j++)
            is_new = band_overlap(widened(band, 1 / (double)size), found->each[j].found.reach) < 0;
        if (is_new)
            read_hump(window, found, band, humps[i].excess);
    }
}

/** The least base around a column. Long frames are few, so shorter ones steady their levels. */
static float plateau_at(const plane_levels *levels, size_t size, size_t column)
{
    float least = INFINITY;
    for (size_t k = column + size - 2; k <= column + size + 3; k++)
        least = fminf(least, levels->base[k & (size - 1)]);
    return least;
}

/** Takes the quiet levels for the base, from its band out to where they meet the floor. */
static void add_to_base(scene *window, const emitter *steady)
{
    for (size_t p = 0; p < window->planes.count; p++) {
        const plane_levels *levels = &window->model.planes[p];
        const int64_t size = (int64_t)plane_size(p),
                      middle = llround(steady->seen.peak * (double)size);
        const float margin = (float)(1 + 1 / sqrt(levels->quiet_rows));
        for (int64_t direction = -1; direction <= 1; direction += 2) {
            const double end = (direction > 0 ? steady->reach.hi : steady->reach.lo) * (double)size;
            for (int64_t k = middle; llabs(k - middle) <= size / 2; k += direction) {
                const size_t column = (size_t)(k & (size - 1));
                const size_t inner = (size_t)((k - direction) & (size - 1));
                const bool falls = levels->quiet[column] > margin * levels->floor[column] &&
                                   levels->quiet[column] < 2 * levels->quiet[inner];
                if (((double)k - end) * (double)direction > 1 && !falls)
                    break;
                levels->base[column] = fmaxf(
                    fmaxf(levels->quiet[column], levels->floor[column]),
                    p >= 3 ? plateau_at(levels - 1, (size_t)size / PLANE_STEP, column / PLANE_STEP)
                           : 0);
            }
        }
    }
}

gpufft_status gpufft_find_steady(scene *window, inquiries *waiting, double sigmas)
{
    waiting->count = 0;
    for (size_t p = window->planes.count > 1; p < min_size(window->planes.count, 4); p++)
        if (window->model.planes[p].quiet_rows >= 16 || p <= 1)
            find_humps(window, waiting, p, sigmas, (hump *)window->pulses);

    inquiry *const end = waiting->each + waiting->count;
    for (inquiry *first = waiting->each, *next = first; first < end; first = next) {
        for (; next < end; next++) {
            if (next->step == STEP_NOTHING)
                continue;
            gpufft_close_profile(window, &next->found.seen, &next->asked);
            next->asked.weighted = false;
            next->answer = gpufft_planes_ask(&window->planes, &next->asked);
            if (!next->answer)
                break;
        }
        TRY(gpufft_planes_answer(&window->planes));
        for (inquiry *each = first; each < next; each++) {
            if (each->step == STEP_NOTHING)
                continue;
            sighting *seen = &each->found.seen;
            const transmissions on =
                gpufft_profile_read(window, &each->asked, each->answer, seen, true);
            /* A keyed signal is left to be found as a burst, whose spectrum is not read as a comb.
             */
            const pulse *only = window->pulses;
            const bool lasts = on.count == 1 && only->pause == 0 &&
                               holds(widened(only->time, 2 * on.slack), seen->time);
            each->step = lasts && 32 * on.slack < width_of(seen->time) ? STEP_FOUND : STEP_NOTHING;
            seen->slack = on.slack;
        }
    }
    for (const inquiry *each = waiting->each; each < end; each++)
        if (each->step == STEP_FOUND) {
            add_to_base(window, &each->found);
            scene_add(window, &each->found, false);
        }
    /* Short frames find the moments in which a tone of FSK is off, but its mean must count. */
    for (size_t p = min_size(window->planes.count, 3); window->known.times.count > 0 && --p > 0;) {
        const plane_levels *fine = &window->model.planes[p], *coarse = fine - 1;
        for (size_t k = 0; k < plane_size(p - 1); k++) {
            const float mean = gpufft_taken_in(fine->base, plane_size(p), PLANE_STEP, k);
            coarse->base[k] = mean > 1.5F * coarse->base[k] ? mean : coarse->base[k];
        }
    }
    return GPUFFT_OK;
}

/** The time from first to last of the bursts that are strong enough to hide a line. */
static extent time_of_hiders(const scene *window, const sighting *line)
{
    extent time = {INFINITY, -INFINITY};
    for (size_t i = 0; i < window->known.times.count; i++) {
        const sighting *seen = &window->known.each[i].seen;
        if (!is_throughout(seen) && 8 * width_of(seen->time) > (double)window->planes.length &&
            seen->power > 300 * line->power)
            time = hull_of(time, seen->time);
    }
    return time;
}

void gpufft_mend_faint_lines(scene *window)
{
    size_t p = min_size(window->planes.count, 4) - 1;
    while (p > 0 && window->model.planes[p].quiet_rows < 16)
        p--;
    const plane_levels *levels = &window->model.planes[p];
    const double size = (double)plane_size(p);
    const extent whole = {0, (double)window->planes.length};
    emitter *const first = window->known.each, *const end = first + window->known.times.count;
    for (emitter *each = first; each < end && p >= 2; each++) {
        sighting *seen = &each->seen;
        const extent lobe = widened(seen->core, 1 / size);
        if (each->gone || seen->kind != GPUFFT_EVENT_BURST || seen->pause > 0 ||
            seen->power > FAINT * seen->noise || width_of(seen->time) > 0.6 * width_of(whole) ||
            width_of(lobe) > 1 / 64.0)
            continue;
        const extent hidden = time_of_hiders(window, seen);
        const double lasting = excess_over(levels->base, levels, plane_size(p), lobe);
        const double chance = 4 / sqrt(freedom_of(levels->quiet_rows, width_of(lobe) * size));
        const bool shows =
            2.5 * lasting > seen->power && lasting > chance * seen->noise * width_of(lobe);
        /* Neither its start nor its end was seen, if the window holds little else. */
        const bool is_cut_off = seen->open_start != seen->open_end &&
                                overlap_of(widened(hidden, 3 * seen->slack), seen->time) > 0 &&
                                width_of(hull_of(hidden, seen->time)) > 0.85 * width_of(whole) &&
                                width_of(seen->core) < 2 * seen->blur;
        if (width_of(hidden) <= 0 || !(shows || is_cut_off))
            continue;
        for (const emitter *other = first; other < each; other++)
            each->gone |= !other->gone && is_throughout(&other->seen) &&
                          band_overlap(lobe, other->seen.core) > 0;
        seen->time = whole;
        seen->open_start = seen->open_end = true;
        seen->power = shows ? lesser(seen->power, lasting) : seen->power;
    }
}
