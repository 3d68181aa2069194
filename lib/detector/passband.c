/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/passband.h"

#include "detector/background.h"
#include "monitor/row_input.h"

#include <math.h>
#include <string.h>

#define MEDIAN_REACH 31
/* A hump is a signal if it climbs 3 dB within a 64th of the band, or stands 12 dB high. */
#define STEEP 2.0F
#define STEEP_SHARE 64
#define HIGH 16.0F
/* Anything wider than a window's main lobe is ripple while it stays within 4 dB. */
#define LOBE_BINS 4
#define RIPPLE 2.5F
/* A signal past this share of the band stands 10 dB or more over noise that is even to within a
 * tenth of that height. From 40 dB up, centred noise is more likely to be a filter's. */
#define PLAIN_SHARE (1 / 3.0)
#define LEAST_BROAD 10.0F
#define MOST_BROAD 1e4F
#define EVEN_SHARE (1 / 10.0F)
/* Further under the strongest signal there is only the rounding of single precision. */
#define DYNAMIC_RANGE 1e-13F

static size_t count_below(const float *sorted, size_t count, float value)
{
    int below = 0;
    for (size_t i = 0; i < count; i++)
        below += sorted[i] < value;
    return (size_t)below;
}

/* A median keeps every slope and step as it is, however steep, and drops what is narrow. */
static void slide_median(float *out, const float *in, size_t bins, size_t reach)
{
    float sorted[2 * MEDIAN_REACH + 2] = {0};
    size_t count = 0;
    for (size_t k = 0; k < bins + reach; k++) {
        if (k < bins) {
            const size_t at = count_below(sorted, count, in[k]);
            memmove(sorted + at + 1, sorted + at, (count++ - at) * sizeof *sorted);
            sorted[at] = in[k];
        }
        if (k > 2 * reach) {
            const size_t at = count_below(sorted, count, in[k - 2 * reach - 1]);
            memmove(sorted + at, sorted + at + 1, (--count - at) * sizeof *sorted);
        }
        if (k >= reach)
            out[k - reach] = sorted[count / 2];
    }
}

/* Replaces each value by minus the least within `reach`. Twice over, that is an opening. */
static void erode_and_negate(float *values, size_t bins, size_t reach, float *scratch)
{
    for (size_t covered = 0; covered < reach;) {
        const size_t step = covered + 1 < reach - covered ? covered + 1 : reach - covered;
        memcpy(scratch, values, bins * sizeof *values);
        for (size_t k = 0; k + step < bins; k++)
            values[k] = lower(values[k], scratch[k + step]);
        for (size_t k = step; k < bins; k++)
            values[k] = lower(values[k], scratch[k - step]);
        covered += step;
    }
    for (size_t k = 0; k < bins; k++)
        values[k] = -values[k];
}

typedef struct {
    float *floor;
    const float *excess; /* Over the opening. */
    size_t bins;
    float steep;
    float high;
} humps;

/* Draws the floor straight, in dB, from one foot of a signal to the other. */
static void bridge(const humps *view, size_t left, size_t right)
{
    float from = view->floor[left];
    float to = view->floor[right];
    if (left == 0)
        from /= view->excess[left];
    if (right == view->bins - 1)
        to /= view->excess[right];
    const double ratio = pow((double)to / from, 1 / (double)(right - left));
    double level = from;
    for (size_t k = left; k <= right; k++) {
        view->floor[k] = lower(view->floor[k], (float)level);
        level *= ratio;
    }
}

/* Bridges what is signal in the hump between the feet `left` and `right`. */
static void judge_hump(const humps *view, size_t left, size_t right)
{
    const size_t step = view->bins / STEEP_SHARE + 1;
    size_t rise = right;
    size_t fall = left;
    bool high = false;
    for (size_t k = left; k <= right; k++) {
        const size_t before = k > left + step ? k - step : left;
        const size_t after = k + step < right ? k + step : right;
        if (rise == right && view->excess[k] > view->steep * view->excess[before])
            rise = before;
        if (view->excess[k] > view->steep * view->excess[after])
            fall = after;
        high = high || view->excess[k] > view->high;
    }
    if (!high && rise == right && fall == left)
        return;
    /* A flank starts gently, so its foot lies before its steep part. */
    const bool whole = high || rise >= fall;
    bridge(view, whole || rise < left + step ? left : rise - step,
           whole || fall + step > right ? right : fall + step);
}

/* A receiver's edges are alike on both sides. Returns their width if they rise, and else 0. */
static size_t edge_bins(const humps *view, float foot)
{
    const size_t last = view->bins - 1;
    size_t below = 0, above = 0;
    while (below < last / 2 && view->excess[below] > foot)
        below++;
    while (above < last / 2 && view->excess[last - above] > foot)
        above++;
    const float ratio = view->floor[0] / view->floor[last];
    const bool alike =
        below <= 2 * above && above <= 2 * below && ratio < STEEP && 1 < ratio * STEEP;
    return !alike ? 0 : below > above ? below : above;
}

/* A filter's passband has a stopband beside it, which is narrow, uneven or very deep, or it has
 * other signals on it. A signal that fills most of the band has level noise. */
static void remove_broad_signal(float *floor, const float *background, size_t bins, double share,
                                float wander, bool is_modulated)
{
    const float noise = gpufft_ranked(floor, bins, bins / 8);
    const float height = gpufft_ranked(floor, bins, bins * 3 / 4) / noise;
    if (height < LEAST_BROAD)
        return;
    const float even = powf(height, EVEN_SHARE) * wander;
    size_t top = 0;
    for (size_t k = 0; k < bins; k++)
        top = floor[k] > floor[top] ? k : top;
    size_t left = top, right = top, below = 0, above = 0, inside = 0;
    float beside = 0;
    while (left > 0 && floor[left] > noise * even)
        left--;
    while (right + 1 < bins && floor[right] > noise * even)
        right++;
    for (size_t k = 0; k < bins; k++) {
        const bool level = floor[k] <= noise * even && floor[k] * even >= noise;
        below += level && k <= left;
        above += level && k >= right;
        beside += level && (k <= left || k >= right) ? floor[k] : 0;
        if (k > left && k < right && background[k] > floor[k] * HIGH)
            return;
        inside += k > left && k < right && floor[k] > noise * sqrtf(height);
    }
    const bool is_centered = fabs((double)(left + right) - (double)bins) < (double)bins / 32;
    if ((height > MOST_BROAD && is_centered && !is_modulated) || 32 * below < bins ||
        32 * above < bins || 4 * (below + above) < bins || (double)inside > share * (double)bins)
        return;
    for (size_t k = left; k <= right; k++)
        floor[k] = lower(floor[k], beside / (float)(below + above));
}

/* Raises the floor over ripple that is too fine for the wide median, such as a filter's stopband,
 * and at the band's ends, which leak into each other. A tone is too sharp to pass for ripple. */
static void follow_detail(float *floor, const float *background, size_t bins, float wander,
                          float *smooth)
{
    slide_median(smooth, background, bins, LOBE_BINS);
    for (size_t k = 0; k < bins; k++)
        if (smooth[k] > floor[k] * wander && smooth[k] < floor[k] * RIPPLE &&
            background[k] < smooth[k] * STEEP)
            floor[k] = smooth[k];

    const float ends = higher(floor[0], floor[bins - 1]);
    for (size_t k = 0; k < LOBE_BINS && 4 * k < bins; k++) {
        floor[k] = higher(floor[k], lower(background[k], ends));
        floor[bins - 1 - k] = higher(floor[bins - 1 - k], lower(background[bins - 1 - k], ends));
    }
}

void gpufft_fit_passband(float *floor, const float *background, size_t bins, double share,
                         double error, bool is_modulated, float *scratch)
{
    const size_t width = (size_t)ceil(fmin(share, PLAIN_SHARE) * (double)bins);
    size_t reach = bins / 32 < 3 ? 3 : bins / 32;
    reach = reach < MEDIAN_REACH ? reach : MEDIAN_REACH;
    slide_median(floor, background, bins, reach < width ? reach : width);

    float least = LEAST_POWER;
    for (size_t k = 0; k < bins; k++)
        least = higher(least, background[k] * DYNAMIC_RANGE);
    for (size_t k = 0; k < bins; k++)
        scratch[k] = floor[k] = higher(floor[k], least);

    float *excess = scratch;
    erode_and_negate(excess, bins, width / 2, scratch + bins);
    erode_and_negate(excess, bins, width / 2, scratch + bins);
    for (size_t k = 0; k < bins; k++)
        excess[k] = floor[k] / excess[k];

    /* The opening runs along the lowest of the median's own errors. */
    const float wander = (float)exp(4 * error / sqrt((double)reach));
    const humps view = {floor, excess, bins, STEEP * wander, HIGH * wander};
    const float foot = 1.1F * wander;
    const size_t edge = edge_bins(&view, foot);
    for (size_t k = edge; k < bins - edge; k++) {
        if (excess[k] <= foot)
            continue;
        const size_t left = k ? k - 1 : 0;
        while (k + 1 < bins && excess[k] > foot)
            k++;
        judge_hump(&view, left, k);
    }
    if (share > PLAIN_SHARE)
        remove_broad_signal(floor, background, bins, share, wander, is_modulated);
    follow_detail(floor, background, bins, foot, scratch);
}
