/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/kin.h"

enum { MOST_PAIRS = 64, TRADE_POINTS = 512, MOST_NEIGHBOURS = 64 };

static void merge(scene *window, emitter *self, emitter *part)
{
    const sighting stronger = self->seen.power > part->seen.power ? self->seen : part->seen;
    const double energy =
        self->seen.power * width_of(self->seen.time) + part->seen.power * width_of(part->seen.time);
    const bool is_minor = stronger.power * width_of(stronger.time) > 0.7 * energy &&
                          !alike(self->seen.power, part->seen.power, 4);
    gpufft_sighting_join(&self->seen, &part->seen);
    /* A weak part is timed too roughly to lengthen the whole. */
    if (is_minor) {
        self->seen.power *= width_of(self->seen.time) / width_of(stronger.time);
        self->seen.time = stronger.time;
        self->seen.open_start = stronger.open_start;
        self->seen.open_end = stronger.open_end;
    }
    self->reach =
        hull_of(beside(self->reach, self->seen.band), beside(part->reach, self->seen.band));
    self->has_grown = part->gone = true;
    gpufft_calendar_mark(&window->known.times, (size_t)(self - window->known.each),
                         self->seen.time);
}

/** The known emitters that share some of this one's time, but for itself. */
static size_t neighbours_of(scene *window, const emitter *self, extent time, emitter **list)
{
    const size_t count = gpufft_calendar_find(&window->known.times, time, window->numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MOST_NEIGHBOURS; i++) {
        emitter *other = &window->known.each[window->numbers[i]];
        if (other != self && !other->gone && other->seen.kind == self->seen.kind &&
            overlap_of(time, other->seen.time) > 0)
            list[kept++] = other;
    }
    return kept;
}

void gpufft_join_packets(scene *window)
{
    trains *all = &window->trains;
    all->longest_wait = INFINITY;
    all->packet.pause = 0;
    all->count = 0;
    for (emitter *each = window->known.each; each < window->known.each + window->known.times.count;
         each++)
        if (!each->gone && !is_throughout(&each->seen))
            all->list[all->count++] = &each->seen;
    gpufft_trains_sort(all);
    for (size_t first = 0; first < all->count; first++) {
        const size_t count = all->list[first] ? gpufft_trains_take(all, first) : 0;
        sighting **member = all->members;
        for (const pulse *each = all->pulses; each < all->pulses + count; member += each++->parts) {
            emitter *head = (emitter *)*member;
            for (size_t i = 1; i < each->parts && each->pause > 0; i++) {
                gpufft_sighting_join(&head->seen, member[i]);
                ((emitter *)member[i])->gone = true;
                head->seen.pause = each->pause;
            }
            gpufft_calendar_mark(&window->known.times, (size_t)(head - window->known.each),
                                 head->seen.time);
        }
    }
}

static bool share_their_time(const sighting *a, const sighting *b)
{
    return overlap_of(a->time, b->time) > 0.6 * width_of(hull_of(a->time, b->time));
}

/** The second is the same signal as the first, going on, or seen again. */
static bool carries_on(const sighting *a, const sighting *b)
{
    const double shared = band_overlap(a->band, b->band), overlap = overlap_of(a->time, b->time);
    const double narrower = lesser(width_of(a->band), width_of(b->band));
    const double slack = 2 * (a->slack + b->slack);
    if (is_throughout(a) != is_throughout(b))
        return (is_throughout(a) ? a : b)->moves && shared > narrower / 2 &&
               alike(a->power, b->power, 2.5);
    /* Lobes on each side of a null or a fade. Channels stay apart, but for a notch. */
    const double wider = greater(width_of(a->band), width_of(b->band));
    const double gap = is_channel(a) && is_channel(b) ? narrower / 8 : 0.6 * wider;
    if (!is_throughout(a) && coincide(a, b, 0.02) && -shared < gap)
        return true;
    const double lost =
        a->moves || b->moves ? greater(width_of(a->time), width_of(b->time)) / 32 : 0;
    if (overlap < -slack / 2 - lost ||
        shared < -greater(a->blur, b->blur) - (lost > 0 ? narrower / 4 : 0))
        return false;
    /* One that drifts or sweeps passes from one band into the next. */
    const double shorter = lesser(width_of(a->time), width_of(b->time));
    const sighting *longer = width_of(a->time) > shorter ? a : b;
    if (longer->moves && alike(a->power, b->power, shared < narrower / 2 ? 1.3 : 2.5))
        return true;
    if (shared < narrower / 2)
        return overlap < shorter / 2 && alike(a->power, b->power, overlap < slack ? 10 : 2.5);
    if (overlap < slack && alike(a->power, b->power, 2.5))
        return true;
    return alike(a->power, b->power, 20) &&
           (alike(width_of(a->core), width_of(b->core), 4) || coincide(a, b, 0.2));
}

static void join_continuations(scene *window)
{
    emitter *others[MOST_NEIGHBOURS];
    for (emitter *self = window->known.each; self < window->known.each + window->known.times.count;
         self++)
        for (bool grown = !self->gone; grown;) {
            grown = false;
            const extent time = widened(
                self->seen.time,
                4 * self->seen.slack + (self->seen.moves ? width_of(self->seen.time) / 32 : 0));
            const size_t count = neighbours_of(window, self, time, others);
            for (size_t i = 0; i < count; i++)
                if (carries_on(&self->seen, &others[i]->seen)) {
                    self->seen.moves |= band_overlap(self->seen.core, others[i]->seen.core) <
                                            width_of(others[i]->seen.core) / 2 &&
                                        !share_their_time(&self->seen, &others[i]->seen);
                    merge(window, self, others[i]);
                    grown = true;
                }
        }
}

/** Two lines, and their profiles at two resolutions. */
typedef struct {
    emitter *low, *high;
    extent between;
    bool is_whole; /* Each lasts as long as the other. */
    question asked[2][2];
    const float *sums[2][2];
} pair;

static double distance_up(const sighting *from, const sighting *to)
{
    const double distance = middle_of(to->core) - middle_of(from->core);
    return distance - floor(distance);
}

/** Only close lines are neighbours across half the rate. */
static bool is_above(const sighting *from, const sighting *to)
{
    const double distance = distance_up(from, to),
                 start = middle_of(from->core) + turns_to(middle_of(from->core), 0);
    return distance < (start + distance > 0.5 ? 0.125 : 0.875);
}

/** One signal's lines are evenly spaced. A carrier elsewhere beats with both, as if they traded. */
static bool is_stranger(const sighting *low, const sighting *high, const sighting *other)
{
    if (!is_throughout(low) || !is_throughout(other) || 8 * other->power < low->power)
        return false;
    const double spacing = distance_up(low, high), half = spacing / 2;
    const double offset = remainder(distance_up(low, other) - half, 1) + half;
    const double doubt = width_of(other->core) + greater(width_of(low->core), width_of(high->core));
    /* The pair may have up to three weaker lines between them. */
    return lesser(fabs(remainder(offset, spacing / 3)), fabs(remainder(offset, spacing / 4))) >
           doubt;
}

/** Whether a signal that is no kin of theirs would drown the pair's profiles. */
static bool is_disturbed(scene *window, const pair *self, extent time, double size)
{
    const sighting *low = &self->low->seen;
    const extent band =
        widened((extent){low->peak, low->peak + distance_up(low, &self->high->seen)}, 3 / size);
    const size_t count = gpufft_calendar_find(&window->known.times, time, window->numbers);
    for (size_t i = 0; i < count; i++) {
        const sighting *other = &window->known.each[window->numbers[i]].seen;
        /* Closer lines are not placed well enough to judge their spacing. */
        if (size < (double)plane_size(2) && band_overlap(band, other->core) > 0 &&
            is_stranger(low, &self->high->seen, other))
            return true;
        if (!share_their_time(low, other) && !holds(other->time, time) &&
            !alike(other->power, low->power, 4) && band_overlap(band, other->band) > 0 &&
            other->power * overlap_of(time, other->time) > low->power * width_of(time))
            return true;
    }
    return false;
}

static void ask_of_pair(scene *window, pair *self)
{
    const sighting *low = &self->low->seen, *high = &self->high->seen;
    self->between = (extent){middle_of(low->core), middle_of(low->core) + distance_up(low, high)};
    self->is_whole = share_their_time(low, high);
    const extent shared = meet_of(low->time, high->time);
    /* One tone may have come as single symbols, so the other's pause must show too. */
    const extent time =
        self->is_whole
            ? shared
            : meet_of(widened(shared, width_of(shared)),
                      width_of(low->time) > width_of(high->time) ? low->time : high->time);
    size_t p = 0;
    while (p + 1 < window->planes.count && (double)plane_size(p) * distance_up(low, high) < 1)
        p++;
    for (size_t look = 0; look < 2 && p < window->planes.count; look++, p++) {
        const double size = (double)plane_size(p);
        const double spare = greater(width_of(time) - TRADE_POINTS * size / 2, size);
        if (width_of(time) < 8 * size ||
            is_disturbed(window, self, widened(time, -spare / 2), size))
            continue;
        for (size_t side = 0; side < 2; side++) {
            question *asked = &self->asked[look][side];
            *asked = rows_within(window, p, widened(time, -spare / 2));
            asked->box_rows = asked->row_step = 1;
            const extent core = side ? high->core : low->core;
            columns_over(asked, core);
            if (size * distance_up(low, high) < 4) {
                asked->column =
                    (int64_t)(side ? ceil(middle_of(core) * size) : floor(middle_of(core) * size));
                asked->box_columns = 1;
            }
            self->sums[look][side] = gpufft_planes_ask(&window->planes, asked);
        }
    }
}

/** Whether power passes from one line to the other, as it does in any frequency modulation. */
static bool trade_power(const pair *self)
{
    /* Noise would hide it in lines as weak as these, so to come and go as equals is enough. */
    const sighting *low = &self->low->seen, *high = &self->high->seen;
    if (!low->open_start && !low->open_end && coincide(low, high, 0.02) &&
        alike(low->power, high->power, 2) &&
        low->power < 8 * low->noise * lesser(width_of(self->between), 0.125) &&
        8 * greater(low->slack, high->slack) < width_of(low->time))
        return true;
    for (size_t look = 0; look < 2; look++) {
        const float *a = self->sums[look][0], *b = self->sums[look][1];
        if (!a || !b)
            continue;
        const size_t count = self->asked[look][0].rows;
        double sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0;
        for (size_t i = 0; i < count; i++) {
            sum_a += a[i];
            sum_b += b[i];
            squares_a += (double)a[i] * a[i];
            squares_b += (double)b[i] * b[i];
            products += (double)a[i] * b[i];
        }
        const double n = (double)count, covariance = n * products - sum_a * sum_b;
        const double correlation =
            covariance / sqrt((n * squares_a - sum_a * sum_a) * (n * squares_b - sum_b * sum_b));
        const bool is_even = alike(n * squares_a - sum_a * sum_a, n * squares_b - sum_b * sum_b, 6);
        if (correlation < -greater(self->is_whole ? 0.15 : 0.7, 4 / sqrt(n + 12)) &&
            (self->is_whole || is_even) && -covariance > 0.04 * sum_a * sum_b)
            return true;
    }
    return false;
}

/** Pairs each with the next above it that is about as strong, and with the next that is as strong.
 */
static size_t list_pairs(scene *window, emitter *self, pair *pairs)
{
    emitter *others[MOST_NEIGHBOURS], *nearest[2] = {NULL, NULL}, *around = NULL;
    const size_t count = neighbours_of(window, self, self->seen.time, others);
    for (size_t i = 0; i < count; i++) {
        const sighting *other = &others[i]->seen;
        const double distance = distance_up(&self->seen, other);
        for (size_t k = 0;
             k < 2 && is_above(&self->seen, other) && share_their_time(&self->seen, other); k++)
            if (alike(self->seen.power, other->power, k ? 1.3 : 8) &&
                (!nearest[k] || distance < distance_up(&self->seen, &nearest[k]->seen)))
                nearest[k] = others[i];
        if (!is_throughout(other) && !share_their_time(&self->seen, other) &&
            alike(self->seen.power, other->power, 4) &&
            overlap_of(other->time, self->seen.time) > width_of(self->seen.time) / 4 &&
            width_of(other->time) > width_of(self->seen.time) &&
            band_overlap(other->core, self->seen.core) < 0)
            around = others[i];
    }
    size_t listed = 0;
    for (size_t k = 0; k < 2; k++)
        if (nearest[k] && (k == 0 || nearest[1] != nearest[0]))
            pairs[listed++] = (pair){.low = self, .high = nearest[k]};
    if (around)
        pairs[listed++] = is_above(&self->seen, &around->seen)
                              ? (pair){.low = self, .high = around}
                              : (pair){.low = around, .high = self};
    return listed;
}

/** Gives `host` all that shares its time within a band. */
static void take_in(scene *window, emitter *host, extent band)
{
    emitter *others[MOST_NEIGHBOURS];
    const size_t count =
        neighbours_of(window, host, widened(host->seen.time, host->seen.pause), others);
    for (size_t i = 0; i < count; i++) {
        const sighting *other = &others[i]->seen;
        if (band_overlap(band, other->core) > 0 &&
            is_throughout(other) == is_throughout(&host->seen) &&
            overlap_of(widened(host->seen.time, host->seen.pause), other->time) >
                0.6 * width_of(other->time))
            merge(window, host, others[i]);
    }
}

static emitter *host_of(scene *window, emitter *part)
{
    emitter *others[MOST_NEIGHBOURS];
    const size_t count = part->gone ? neighbours_of(window, part, part->seen.time, others) : 0;
    for (size_t i = 0; i < count; i++)
        if (others[i]->has_grown && band_overlap(others[i]->reach, part->seen.core) > 0)
            return others[i];
    return part;
}

static gpufft_status join_traders(scene *window)
{
    pair pairs[MOST_PAIRS + 3];
    emitter *next = window->known.each, *const end = next + window->known.times.count;
    while (next < end) {
        size_t count = 0;
        for (; next < end && count < MOST_PAIRS; next++)
            count += next->gone ? 0 : list_pairs(window, next, pairs + count);
        for (size_t i = 0; i < count; i++)
            ask_of_pair(window, &pairs[i]);
        TRY(gpufft_planes_answer(&window->planes));
        for (const pair *each = pairs; each < pairs + count; each++) {
            if (!trade_power(each))
                continue;
            emitter *host =
                host_of(window, width_of(each->low->seen.time) > width_of(each->high->seen.time)
                                    ? each->low
                                    : each->high);
            if (host->gone)
                continue;
            emitter *guest = host == each->low ? each->high : each->low;
            if (!guest->gone && guest != host)
                merge(window, host, guest);
            take_in(window, host, each->between);
            /* Each tone had pauses, but the whole has none. */
            host->seen.pause = 0;
        }
    }
    return GPUFFT_OK;
}

/** Sidebands come in equal pairs, on each side of something stronger that lasts while they do. */
static void join_sidebands(scene *window, emitter *host)
{
    emitter *others[MOST_NEIGHBOURS];
    const size_t count = neighbours_of(window, host, host->seen.time, others);
    const sighting middle = host->seen;
    for (size_t i = 0; i < count; i++) {
        const sighting *high = &others[i]->seen;
        const double up = distance_up(&middle, high);
        const bool lasts = share_their_time(&middle, high);
        const double farthest =
            is_throughout(&middle) || !lasts ? greater(4 * width_of(middle.core), 0.02) : 0.5;
        if (others[i]->gone || up > farthest || 3 * high->power > middle.power ||
            (lasts && is_channel(high)) ||
            overlap_of(middle.time, high->time) < 0.6 * width_of(high->time))
            continue;
        for (size_t j = 0; j < count && !others[i]->gone; j++) {
            const sighting *low = &others[j]->seen;
            const double off = fabs(distance_up(low, &middle) - up);
            if (j == i || others[j]->gone || !alike(low->power, high->power, 2) ||
                !share_their_time(high, low) ||
                off > (width_of(low->core) + width_of(high->core)) / 2 + width_of(middle.core) / 8)
                continue;
            merge(window, host, others[i]);
            merge(window, host, others[j]);
        }
    }
}

gpufft_status gpufft_join_kin(scene *window, inquiries *waiting)
{
    emitter *const first = window->known.each, *const end = first + window->known.times.count;
    join_continuations(window);
    TRY(join_traders(window));
    join_continuations(window);
    for (emitter *each = first; each < end; each++)
        if (!each->gone)
            join_sidebands(window, each);

    /* The whole of a signal gives its edges better than its lines did. */
    waiting->count = 0;
    for (emitter *each = first; each < end; each++)
        if (each->has_grown && !each->gone && (!is_throughout(&each->seen) || each->seen.moves)) {
            waiting->each[waiting->count++] = (inquiry){.then = STEP_EDGES,
                                                        .hint = {.time = each->seen.time,
                                                                 .band = each->seen.core,
                                                                 .density = each->seen.density,
                                                                 .pause = each->seen.pause,
                                                                 .whole = each->seen.band},
                                                        .rank = (size_t)(each - first),
                                                        .keeps_band = true,
                                                        .found = *each};
            each->gone = true;
        }
    TRY(gpufft_inquire(waiting, window));
    for (const inquiry *each = waiting->each; each < waiting->each + waiting->count; each++)
        if (first[each->rank].gone)
            first[each->rank] = each->found;
        else
            scene_add(window, &each->found, true);
    /* A whole may be wider than its parts were, and so reach others. */
    if (waiting->count > 0)
        join_continuations(window);
    return GPUFFT_OK;
}
