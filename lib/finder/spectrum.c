/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/spectrum.h"

#include <stdlib.h>

enum { WANTED_COLUMNS = 20, SPECTRUM_POINTS = 512, COMB_GAP = 16, COMB_GAPS = 3 };

/* A valley parts two signals if it lies this far under both. */
#define VALLEY 10.0

question gpufft_spectrum_question(const scene *self, const spectrum_hint *hint)
{
    size_t p = 0;
    for (; p + 1 < self->planes.count; p++) {
        /* Frames that are longer than the signal take in its neighbours in time. */
        const double longer = (double)plane_size(p + 1) / width_of(hint->time);
        if (longer >= 4 || (hint->pause > 0 && (double)plane_size(p + 1) > hint->pause) ||
            (double)plane_size(p) * width_of(hint->band) >= (longer > 1 ? 6 : WANTED_COLUMNS))
            break;
    }
    question asked = rows_within(self, p, hint->time);
    const double size = (double)plane_size(p), most = self->real ? size / 2 : size;
    const double columns = bounded(
        greater(greater(hint->span, 2 * width_of(hint->whole)), 4 * width_of(hint->band)) * size,
        lesser(48, most), most);
    asked.box_columns = 1;
    while (columns > (double)(asked.box_columns * SPECTRUM_POINTS))
        asked.box_columns *= 2;
    asked.across = (size_t)(columns / (double)asked.box_columns);
    const double taken = (double)(asked.across * asked.box_columns);
    /* The whole band is cut open at half the rate, unless the signal lies there. */
    const double turns = turns_to(middle_of(hint->band), 0);
    const bool is_at_edge = fabs(middle_of(hint->band) + turns) > 0.3 && width_of(hint->band) < 0.6;
    const double middle = taken == size && !is_at_edge ? -turns : middle_of(hint->band);
    const double first = floor(middle * size - taken / 2 + 0.5);
    asked.column = (int64_t)(self->real ? bounded(first, 0, most - taken) : first);
    return asked;
}

double gpufft_share_of_frames(const question *asked, extent time)
{
    const double size = (double)plane_size(asked->plane), rows = (double)asked->rows;
    const double first = (double)asked->row - 2, last = first + rows + 1;
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        /* Only two frames straddle an edge. Those before them lie wholly before it. */
        const double edge = side ? time.hi : time.lo;
        const double whole = bounded(floor(2 * edge / size) - 2, first + 1, last);
        double before = whole - first - 1;
        for (int i = 1; i <= 2 && whole + i <= last; i++)
            before += gpufft_energy_before(edge / size - (whole + i) / 2);
        sum += side ? before : -before;
    }
    return greater(sum / rows, 1e-3);
}

/** Densities for each of a spectrum's points. */
typedef struct {
    long count;
    double first, step; /* The lower edge of the first point, and each one's width. */
    float *excess;      /* Over the base. */
    float *base;
    float *doubt;  /* The excess that known signals may give. */
    float *smooth; /* The excess, averaged until noise hardly moves it. */
    long smoothed;
    double sure, faint; /* Shares of the base that a smooth excess needs to start, and to go on. */
    double valley;
} spectrum;

static extent band_of_points(const spectrum *view, long first, long end)
{
    return (extent){view->first + (double)first * view->step,
                    view->first + (double)end * view->step};
}

/** Halves a range of points until the shade in it is too small to matter. */
static void cast_shade(scene *self, spectrum *view, const question *asked, size_t count)
{
    for (long first = 0, points = SPECTRUM_POINTS; first < view->count;) {
        const long end = first + points < view->count ? first + points : view->count;
        const double shade =
            gpufft_shade_in(&self->known, self->numbers, count, (double)plane_size(asked->plane),
                            time_of(asked), band_of_points(view, first, end));
        self->planes.cells_asked += 40 * count;
        if (points > 1 && shade * (double)points > 0.25 * view->base[first]) {
            points /= 2;
            continue;
        }
        for (; first < end; first++)
            view->doubt[first] += (float)shade;
        points = first & -first;
    }
}

static spectrum view_of(scene *self, const question *asked, const float *sums)
{
    const size_t size = plane_size(asked->plane), group = asked->box_columns;
    const plane_levels *levels = &self->model.planes[asked->plane];
    spectrum view = {.count = (long)asked->across,
                     .first = ((double)asked->column - 0.5) / (double)size,
                     .step = (double)group / (double)size,
                     .excess = self->values[0],
                     .base = self->values[1],
                     .doubt = self->values[2],
                     .smooth = self->values[3]};
    const float gain = sums ? (float)gpufft_mean_gain(&self->model, time_of(asked)) : 1;
    const float *under = sums ? levels->base : levels->floor, share = 1 / (float)group;
    const float each_row = 1 / (float)asked->rows;
    for (size_t i = 0, k = (size_t)asked->column; i < asked->across; i++) {
        float base = 0, floor = 0, quiet = 0;
        for (const size_t end = k + group; k != end; k++) {
            base += under[k & (size - 1)];
            floor += levels->floor[k & (size - 1)];
            quiet += levels->quiet[k & (size - 1)];
        }
        view.base[i] = base * gain * share;
        view.excess[i] = (sums ? sums[i] * each_row : quiet) * share - view.base[i];
        /* A burst must stand 6 dB over a steady signal. */
        view.doubt[i] = 3 * (base - floor) * gain * share;
    }
    const size_t count = gpufft_find_shading(&self->known, (double)size, time_of(asked),
                                             band_of_points(&view, 0, view.count), self->numbers);
    if (count > 0 && sums)
        cast_shade(self, &view, asked, count);
    return view;
}

static long point_at(const spectrum *view, double frequency)
{
    return (long)bounded((frequency - view->first) / view->step, 0, (double)view->count - 1);
}

static bool is_hidden(const spectrum *view, long k)
{
    return view->doubt[k] > 0.5F * view->base[k] && view->excess[k] < view->doubt[k];
}

static void smooth_over(spectrum *view, const spectrum_hint *hint, double rows, double group)
{
    const double base = view->base[point_at(view, middle_of(hint->band))];
    const double wanted = greater(12, 36 * pow(base / hint->density, 2));
    const double most = greater(width_of(hint->band) / view->step / 4, 1);
    const long reach = (long)lesser(wanted / freedom_of(rows, 4 * group) * 2, most);
    const double freedom = freedom_of(rows, (double)(2 * reach + 1) * group);
    view->smoothed = 2 * reach + 1;
    view->sure = greater(level_passed(freedom, 4) - 1, 0.12);
    view->faint = greater(level_passed(freedom, 2.3) - 1, 0.1);
    view->valley = VALLEY * (1 + 12 / freedom);
    for (long k = 0; k < view->count && reach == 0; k++)
        view->smooth[k] = is_hidden(view, k) ? 0 : view->excess[k];
    double sum = 0;
    int count = 0;
    for (long k = -reach; k < view->count && reach > 0; k++) {
        const long in = k + reach, out = k - reach - 1;
        const bool enters = in < view->count && !is_hidden(view, in),
                   leaves = out >= 0 && !is_hidden(view, out);
        sum += (enters ? (double)view->excess[in] : 0) - (leaves ? view->excess[out] : 0);
        count += enters - leaves;
        if (k >= 0)
            view->smooth[k] = is_hidden(view, k) ? 0 : (float)sum / (float)count;
    }
}

static bool stands_out(const spectrum *view, long k, double share)
{
    return view->smooth[k] > share * view->base[k] + view->doubt[k];
}

/** The signal's last point in one direction. It goes on behind what is hidden, if that is narrow.
 */
static long walk(const spectrum *view, long start, long direction, long other_end)
{
    long last = start, lowest = start, quiet = 0, hidden = 0;
    double top = view->smooth[start];
    for (long k = start + direction; k >= 0 && k < view->count; k += direction) {
        const double level = view->smooth[k];
        const long width = labs(last - other_end) + 1;
        if (!stands_out(view, k, view->faint)) {
            const bool covered = view->doubt[k] > view->smooth[last] / 4;
            if (covered ? ++hidden > width + 4 : ++quiet > width / 16 + view->smoothed / 2)
                break;
            lowest = covered || level >= view->smooth[lowest] ? lowest : k;
            continue;
        }
        const double low = greater(view->smooth[lowest], view->faint * view->base[lowest]);
        if (level > view->valley * low && top > VALLEY * low)
            return lowest;
        if (hidden && level > view->valley * view->smooth[last])
            break;
        quiet = stands_out(view, k, view->sure) ? 0 : quiet;
        hidden = 0;
        last = k;
        lowest = level < view->smooth[lowest] || level > top ? k : lowest;
        top = greater(top, level);
    }
    return last;
}

/**
 * Goes on from the end of a walk over the narrow gaps of a comb, which is what long frames make of
 * anything that repeats. Counts the gaps.
 */
static long cross_comb(const spectrum *view, long start, long end, long direction, int *gaps)
{
    for (long k = end + direction; k >= 0 && k < view->count && labs(k - end) <= COMB_GAP;
         k += direction)
        if (view->smooth[k] > view->smooth[start] / 30 && view->smooth[k] > 2 * view->smooth[end] &&
            stands_out(view, k, view->sure)) {
            k = end = walk(view, k, direction, k);
            ++*gaps;
        }
    return end;
}

/** The excess of some points over what noise and known signals may give them, or else 0. */
static double sure_excess(const spectrum *view, long first, long end, double rows, double group)
{
    double excess = 0, base = 0;
    for (long k = first; k < end; k++) {
        excess += is_hidden(view, k) ? 0 : view->excess[k];
        base += view->base[k];
    }
    const double freedom = freedom_of(rows, (double)(end - first) * group);
    return excess > base * greater(level_passed(freedom, 3) - 1, 0.1) ? excess : 0;
}

/**
 * How far the sidebands of a keyed or modulated carrier reach, or 0. They are alike on both sides,
 * and may be too faint for single points, so it tries rings of growing width.
 */
static long sidebands_of(const spectrum *view, long line, long half_width, double rows,
                         double group)
{
    const double own = sure_excess(view, line - half_width, line + half_width + 1, rows, group);
    long reach = 0;
    bool follows = false;
    for (long near = half_width + 1, far = 0;
         (far = near + near / 2 + 1) <= line && line + far < view->count; near = far) {
        const double below = sure_excess(view, line - far + 1, line - near + 1, rows, group);
        const double above = sure_excess(view, line + near, line + far, rows, group);
        const bool are_alike =
            below > 0 && above > 0 && alike(below, above, 3) && below + above < 1.4 * own;
        if (are_alike && follows && below + above > 0.01 * own)
            reach = far;
        else if (reach && !are_alike)
            break;
        follows = are_alike;
    }
    /* Pulses of a sample or two spread over the whole band. */
    const double below = sure_excess(view, 0, line - half_width, rows, group);
    const double above = sure_excess(view, line + half_width + 1, view->count, rows, group);
    if (!reach && rows < 4 && view->step * (double)view->count == 1 && below > 0 && above > 0 &&
        alike(below, above, 3) && alike(below + above, own, 4))
        reach = view->count;
    return reach;
}

/** The band that leaves `outside` of the power on each side. */
static extent band_within(const spectrum *view, long first, long last, double outside)
{
    double edges[2] = {0};
    for (long side = 0; side < 2; side++) {
        const long direction = side ? -1 : 1, end = side ? first : last;
        double sum = 0;
        long k = side ? last : first;
        for (; k != end && sum + view->excess[k] < outside; k += direction)
            sum += view->excess[k];
        const double share =
            view->excess[k] > 0 ? bounded((outside - sum) / view->excess[k], 0, 1) : 0;
        edges[side] = view->first + ((double)k + (side ? 1 - share : share)) * view->step;
    }
    return edges[0] < edges[1] ? (extent){edges[0], edges[1]}
                               : band_of_points(view, first, last + 1);
}

static void measure_peak(const scene *self, const spectrum *view, const question *asked, long first,
                         long last, double duty, sighting *seen)
{
    long top = first;
    for (long k = first; k <= last; k++)
        top = view->smooth[k] > view->smooth[top] ? k : top;
    seen->density = view->smooth[top] / duty;
    const long middle = top;
    for (long k = middle - view->smoothed / 2; k <= middle + view->smoothed / 2; k++)
        top = k >= first && k <= last && view->excess[k] > view->excess[top] ? k : top;
    seen->peak = middle_of(band_of_points(view, top, top + 1));
    const size_t size = plane_size(asked->plane);
    const size_t column = (size_t)asked->column + (size_t)top * asked->box_columns;
    seen->noise = self->model.planes[asked->plane].floor[column & (size - 1)] *
                  gpufft_mean_gain(&self->model, time_of(asked));

    const double points = self->rbw_share / view->step;
    seen->level_share = greater(self->rbw_share, greater(view->step, 1.5 / (double)size));
    const long reach = points > 2 ? (long)(points / 2) : 0;
    double sum = 0;
    for (long k = top - reach; k <= top + reach; k++)
        sum += k >= first && k <= last ? view->excess[k] : 0;
    seen->level = seen->noise + greater(sum, 0) / duty / (reach ? points : 1);
}

static void keep_skirts(const spectrum *view, long first, long last, double duty, emitter *found)
{
    found->reach = band_of_points(view, first, last + 1);
    const double scale = view->step / duty, points = (double)(last - first + 1) / SKIRT_POINTS;
    double sum = 0;
    long k = first;
    for (size_t i = 0; i <= SKIRT_POINTS; i++) {
        const double place = (double)first + (double)i * points;
        for (; k < last && (double)(k + 1) <= place; k++)
            sum += greater(view->excess[k], 0);
        found->below[i] =
            (float)((sum + greater(view->excess[k], 0) * (place - (double)k)) * scale);
    }
    /* Where it ended in a valley or in the noise, the skirt is no higher than that. */
    found->ends[0] = (float)(greater(view->smooth[first], 0) / duty * (first == 0 ? 1 : 0.1));
    found->ends[1] =
        (float)(greater(view->smooth[last], 0) / duty * (last == view->count - 1 ? 1 : 0.1));
}

spectrum_verdict gpufft_spectrum_read(scene *self, const question *asked, const float *sums,
                                      spectrum_hint *hint, emitter *found)
{
    spectrum view = view_of(self, asked, sums);
    const double rows = sums ? (double)asked->rows : self->model.planes[asked->plane].quiet_rows;
    smooth_over(&view, hint, rows, (double)asked->box_columns);
    long start = -1;
    for (long k = point_at(&view, hint->band.lo); k <= point_at(&view, hint->band.hi); k++)
        if (stands_out(&view, k, view.sure) && (start < 0 || view.smooth[k] > view.smooth[start]))
            start = k;
    if (start < 0)
        return SPECTRUM_EMPTY;
    long last = walk(&view, start, 1, start);
    long first = walk(&view, start, -1, last);
    last = walk(&view, start, 1, first);
    int gaps = 0;
    if (sums && asked->plane >= 3 && !hint->is_line) {
        const long lowest = cross_comb(&view, start, first, -1, &gaps),
                   highest = cross_comb(&view, start, last, 1, &gaps);
        first = gaps >= COMB_GAPS ? lowest : first;
        last = gaps >= COMB_GAPS ? highest : last;
    }
    if (width_of(hint->whole) > 0) {
        const extent whole = beside(hint->whole, band_of_points(&view, 0, view.count));
        for (long k = point_at(&view, whole.lo); k <= point_at(&view, whole.hi); k++)
            if (view.smooth[k] > view.smooth[start] / 100 && stands_out(&view, k, view.sure)) {
                first = k < first ? walk(&view, k, -1, last) : first;
                last = k > last ? walk(&view, k, 1, first) : last;
            }
    }
    const double span = (double)view.count * view.step;
    const bool was_line = hint->is_line;
    if (was_line) {
        const long half_width = (long)(width_of(found->seen.band) / view.step / 2) + 1;
        const long reach =
            start <= half_width || start + half_width + 1 >= view.count
                ? 0
                : sidebands_of(&view, start, half_width, rows, (double)asked->box_columns);
        hint->span = 16 * span;
        if (reach == 0)
            return span < (width_of(hint->time) < 4096 ? 1 : 1.0 / 32) ? SPECTRUM_LATER
                                                                       : SPECTRUM_EMPTY;
        first = (long)bounded((double)(start - reach), 0, (double)first);
        last = (long)bounded((double)(start + reach), (double)last, (double)view.count - 1);
    }

    double total = 0;
    for (long k = first; k <= last; k++) {
        view.excess[k] = is_hidden(&view, k) ? 0 : view.excess[k];
        total += view.excess[k];
    }
    if (!(total > 0))
        return SPECTRUM_EMPTY;
    sighting *seen = &found->seen;
    const double duty = sums ? gpufft_share_of_frames(asked, hint->time) : 1;
    seen->power = total * view.step / duty;
    seen->band = band_within(&view, first, last, 0.005 * total);
    seen->core = band_within(&view, first, last, 0.05 * total);
    seen->blur = 2.8 / (double)plane_size(asked->plane);
    measure_peak(self, &view, asked, first, last, duty, seen);
    keep_skirts(&view, first, last, duty, found);

    /* A skirt that falls as the square of the distance has as much beyond an end as this. */
    const double beyond =
        (first == 0 ? view.smooth[first] : 0) + (last == view.count - 1 ? view.smooth[last] : 0);
    const bool is_cut = beyond * span / 2 > 0.01 * total * view.step;
    if (was_line)
        return span < 1.0 / 32 && 3 * (last - first) > 2 * view.count ? SPECTRUM_AGAIN
                                                                      : SPECTRUM_READ;
    hint->band = seen->core;
    hint->density = seen->power / width_of(seen->core);
    hint->span = is_cut ? 4 * span : greater(hint->span / 4, 2 * width_of(seen->band));
    const question next = gpufft_spectrum_question(self, hint);
    const bool wider =
        is_cut && (next.across * next.box_columns > asked->across * asked->box_columns ||
                   next.column != asked->column);
    if (gaps >= COMB_GAPS && next.plane > asked->plane)
        return SPECTRUM_READ;
    if (next.plane > asked->plane || wider)
        return SPECTRUM_AGAIN;
    hint->is_line = hint->may_have_sidebands &&
                    width_of(seen->core) < 2 * seen->blur + 4 / width_of(hint->time) && span < 0.25;
    hint->span = SPECTRUM_POINTS / (double)plane_size(asked->plane);
    return hint->is_line ? SPECTRUM_AGAIN : SPECTRUM_READ;
}
