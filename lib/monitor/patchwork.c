/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/patchwork.h"

#include "internal/levels.h"

#include <math.h>

/* Half the width of a radio's spike at DC: a share of the rate, or else the window's main lobe. */
#define SPIKE_SHARE (1.0 / 64)
#define SPIKE_RBWS 2

typedef struct {
    const gpufft_stitcher_config *config;
    const sweep_tuning *tunings;
    size_t count;
    float *power;
    gpufft_axis axis;          /* Of `power`. */
    double spike_hz, reach_hz; /* A tuning is good between these distances from its centre. */
} canvas;

typedef struct {
    double low_hz, high_hz;
} stretch;

static double center_of(const canvas *on, size_t index)
{
    return on->tunings[index].row.center_freq_hz;
}

static size_t nearest_bin(const canvas *on, const gpufft_row *row, double hz)
{
    const double bin = round((hz - row->first_bin_hz) / row->bin_hz);
    return (size_t)fmin(fmax(bin, 0), (double)on->config->bins - 1);
}

/* Takes the nearest bin to each of its frequencies, so a carrier on a seam keeps its highest. */
static void paint(const canvas *on, size_t index, stretch part, const float *in_place_of)
{
    const sweep_tuning *from = &on->tunings[index];
    if (part.low_hz >= part.high_hz)
        return;
    const size_t first = nearest_bin(on, &from->row, part.low_hz);
    gpufft_axis bins =
        gpufft_axis_of(&from->row, nearest_bin(on, &from->row, part.high_hz) + 1 - first);
    bins.low_hz += (double)first * bins.bin_hz;
    if (in_place_of)
        bins = (gpufft_axis){bins.low_hz, (double)bins.bins * bins.bin_hz, 1};
    gpufft_regrid(on->power, on->axis, in_place_of ? in_place_of : from->power + first, bins,
                  on->config->trace == GPUFFT_TRACE_MIN);
}

static bool is_good_for(const canvas *on, size_t index, stretch part)
{
    const double below = center_of(on, index) - part.high_hz;
    const double above = part.low_hz - center_of(on, index);
    const double nearest = fmax(below, above), furthest = -fmin(below, above);
    return nearest >= on->spike_hz && furthest <= on->reach_hz + on->tunings->row.bin_hz / 2;
}

/* The nearest, since a radio's filter may be narrower than the stitcher was told. */
static bool find_other(const canvas *on, size_t index, stretch part, size_t *other)
{
    const double center_hz = center_of(on, index);
    for (size_t below = index, above = index;;) {
        const double down_hz = below > 0 ? center_hz - center_of(on, below - 1) : INFINITY;
        const double up_hz =
            above + 1 < on->count ? center_of(on, above + 1) - center_hz : INFINITY;
        if (fmin(down_hz, up_hz) >= on->reach_hz + on->spike_hz)
            return false;
        *other = down_hz <= up_hz ? --below : ++above;
        if (is_good_for(on, *other, part))
            return true;
    }
}

/* Where no other tuning sees it, the lower of the levels on either side makes up no signal. */
static void paint_spike(const canvas *on, size_t index, stretch part)
{
    const double center_hz = center_of(on, index);
    size_t other = 0;
    if (find_other(on, index, part, &other)) {
        paint(on, other, part, NULL);
        return;
    }
    const sweep_tuning *own = &on->tunings[index];
    const float bridge = fminf(own->power[nearest_bin(on, &own->row, center_hz - on->spike_hz)],
                               own->power[nearest_bin(on, &own->row, center_hz + on->spike_hz)]);
    /* Of the bins at its ends, the outer belongs to the stretch beside it. */
    const double inner_hz = on->spike_hz - own->row.bin_hz;
    paint(on, index,
          (stretch){fmax(part.low_hz, center_hz - inner_hz),
                    fmin(part.high_hz, center_hz + inner_hz)},
          &bridge);
}

void gpufft_patchwork(const gpufft_stitcher_config *config, const sweep_tuning *tunings,
                      size_t count, float *power)
{
    const gpufft_row *axis = &tunings->row;
    const double bin_hz = (config->high_hz - config->low_hz) / (double)config->output_bins;
    const canvas on = {.config = config,
                       .tunings = tunings,
                       .count = count,
                       .power = power,
                       .axis = {config->low_hz, bin_hz, config->output_bins},
                       .spike_hz = fmax(SPIKE_SHARE * axis->sample_rate_hz,
                                        SPIKE_RBWS * axis->rbw_hz + axis->bin_hz),
                       .reach_hz = config->usable * axis->sample_rate_hz / 2};
    for (size_t bin = 0; bin < config->output_bins; bin++)
        power[bin] = NAN;
    for (size_t index = 0; index < count; index++) {
        const double center_hz = center_of(&on, index);
        double low_hz = center_hz - on.reach_hz, high_hz = center_hz + on.reach_hz;
        if (index > 0)
            low_hz = fmax(low_hz, (center_of(&on, index - 1) + center_hz) / 2);
        if (index + 1 < count)
            high_hz = fmin(high_hz, (center_of(&on, index + 1) + center_hz) / 2);
        const double below_hz = fmax(low_hz, center_hz - on.spike_hz);
        const double above_hz = fmin(high_hz, center_hz + on.spike_hz);
        paint(&on, index, (stretch){low_hz, below_hz}, NULL);
        paint_spike(&on, index, (stretch){below_hz, center_hz});
        paint_spike(&on, index, (stretch){center_hz, above_hz});
        paint(&on, index, (stretch){above_hz, high_hz}, NULL);
    }
}
