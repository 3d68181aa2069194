/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "check.h"
#include "made_rows.h"

enum { BINS = 256, MOST_OUTPUT = 8192, TUNINGS = 12 };
#define LOW_HZ 100e6
#define HIGH_HZ 103e6
#define BIN_HZ (ROW_RATE_HZ / BINS)
#define POISON 1e6F

typedef struct {
    gpufft_stitcher *stitcher;
    uint64_t rows;
    double dead_s; /* Before each row. */
    size_t sweeps;
    float levels[MOST_OUTPUT];
    gpufft_row row;
} rig;

static rig make_rig(size_t output_bins, gpufft_trace trace)
{
    rig made = {0};
    OK(gpufft_stitcher_create(
        &made.stitcher, &(gpufft_stitcher_config){BINS, LOW_HZ, HIGH_HZ, 0, output_bins, trace}));
    return made;
}

/* Noise, with a carrier that only its nearest bin shows. The spike and the edges are poisoned. */
static void feed(rig *to, double center_hz, float noise_power, uint64_t frames, double carrier_hz)
{
    gpufft_row row = made_row(BINS, 8, to->rows);
    row.frames = frames;
    row.time = gpufft_time_add(row.time, to->dead_s * (double)to->rows++);
    row.center_freq_hz = center_hz;
    row.first_bin_hz += center_hz;
    row.after_break = true;
    float levels[BINS];
    for (int bin = 0; bin < BINS; bin++) {
        const int away = abs(bin - BINS / 2);
        const double off_hz = fabs(row.first_bin_hz + bin * BIN_HZ - carrier_hz);
        levels[bin] = away <= 3 || away > 96 ? POISON : off_hz <= BIN_HZ / 2 ? 100 : noise_power;
    }
    size_t produced = 0;
    OK(gpufft_stitcher_process(to->stitcher, levels, &row, to->levels, &to->row, &produced));
    to->sweeps += produced;
}

static void finish(rig *with)
{
    size_t produced = 0;
    OK(gpufft_stitcher_flush(with->stitcher, with->levels, &with->row, &produced));
    with->sweeps += produced;
}

static double tuning_hz(size_t index)
{
    return LOW_HZ - 100e3 + 290e3 * (double)index;
}

static double uniform(unsigned *seed)
{
    return next_random(seed) / 0x1p24;
}

static void test_a_carrier_keeps_its_level_and_place_and_nothing_else_shows(void)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        const size_t sizes[] = {768, 1 + next_random(&seed) % 768,
                                next_random(&seed) % MOST_OUTPUT};
        rig on = make_rig(sizes[trial % 3], GPUFFT_TRACE_MEAN);
        double centers_hz[TUNINGS];
        for (size_t i = 0; i < TUNINGS; i++)
            centers_hz[i] = tuning_hz(i) + 20e3 * uniform(&seed);
        /* Mostly on the seams: between two tunings, and at the ends of a spike. */
        const size_t near = 1 + next_random(&seed) % 9;
        const double places_hz[] = {(centers_hz[near] + centers_hz[near + 1]) / 2,
                                    centers_hz[near] - ROW_RATE_HZ / 64, centers_hz[near],
                                    centers_hz[near] + ROW_RATE_HZ / 64,
                                    centers_hz[near] + 290e3 * uniform(&seed)};
        const double carrier_hz = places_hz[trial % 5] + 2 * BIN_HZ * (uniform(&seed) - 0.5);
        const size_t first = next_random(&seed), stride = trial % 2 ? 1 : 7;
        for (size_t i = 0; i < TUNINGS; i++)
            feed(&on, centers_hz[(first + i * stride) % TUNINGS], 1, 8, carrier_hz);
        CHECK(on.sweeps == 0);
        finish(&on);

        const gpufft_stitcher_info info = gpufft_stitcher_read_info(on.stitcher);
        size_t shown = 0;
        for (size_t bin = 0; bin < info.bins; bin++) {
            const double off_hz =
                fabs(on.row.first_bin_hz + (double)bin * on.row.bin_hz - carrier_hz);
            CHECK(on.levels[bin] == 1 ||
                  (on.levels[bin] == 100 && off_hz <= BIN_HZ + info.bin_hz / 2));
            shown += on.levels[bin] == 100;
        }
        CHECK(on.sweeps == 1 && shown >= 1 && info.unseen_bins == 0);
        gpufft_stitcher_destroy(on.stitcher);
    }
}

static void test_a_spike_that_no_tuning_sees_past_is_bridged_and_a_gap_is_counted(void)
{
    rig on = make_rig(300, GPUFFT_TRACE_MEAN);
    for (int i = 0; i < 3; i++)
        feed(&on, LOW_HZ + 375e3 + 750e3 * i, 1, 8, 0);
    finish(&on);
    for (size_t bin = 0; bin < 300; bin++)
        CHECK(bin == 225 || on.levels[bin] == (bin < 225 ? 1 : 0));
    CHECK(gpufft_stitcher_read_info(on.stitcher).unseen_bins == 74);
    gpufft_stitcher_destroy(on.stitcher);
}

static void test_the_rows_of_a_tuning_merge_as_their_trace_does(void)
{
    const float expected[] = {4, 10, 2, 4};
    for (gpufft_trace trace = 0; trace < GPUFFT_MAX_TRACES; trace++) {
        rig on = make_rig(0, trace);
        for (size_t i = 0; i < TUNINGS; i++) {
            feed(&on, tuning_hz(i), 2, 6 + 6 * (i != 5), 0);
            feed(&on, tuning_hz(i), 10, 2 + 2 * (i != 5), 0);
        }
        finish(&on);
        CHECK(on.row.frames == 8);
        for (size_t bin = 0; bin < BINS; bin++)
            CHECK(fabsf(on.levels[bin] - expected[trace]) < 1e-5);
        gpufft_stitcher_destroy(on.stitcher);
    }
}

static void test_rows_count_the_sweeps_time_and_a_broken_sweep_is_dropped(void)
{
    rig on = make_rig(0, GPUFFT_TRACE_MEAN);
    on.dead_s = 0.01;
    const uint64_t visit = 8 * BINS + 10000;
    const size_t lengths[] = {TUNINGS, TUNINGS, 5, TUNINGS, TUNINGS, 3};
    const uint64_t starts[] = {0, TUNINGS, 0, 2 * TUNINGS + 5, 3 * TUNINGS + 5};
    for (size_t sweep = 0; sweep < 6; sweep++) {
        const size_t before = on.sweeps;
        /* The tuner lands a little differently each time. */
        for (size_t i = 0; i < lengths[sweep]; i++)
            feed(&on, tuning_hz(i) + 100.0 * (double)sweep, 1, 8, 0);
        CHECK(on.sweeps == before + (sweep != 0 && sweep != 3));
        if (on.sweeps == before)
            continue;
        CHECK(on.row.sample_start == starts[sweep - 1] * visit);
        CHECK(on.row.sample_step == TUNINGS * visit &&
              on.row.sample_count == TUNINGS * visit - 10000);
        CHECK(fabs(gpufft_time_between((gpufft_time){0}, on.row.time) * ROW_RATE_HZ -
                   (double)on.row.sample_start) < 0.01);
        CHECK(on.row.after_break == (sweep == 1 || sweep == 4));
    }
    finish(&on);
    const gpufft_stitcher_info info = gpufft_stitcher_read_info(on.stitcher);
    CHECK(on.sweeps == 4 && info.sweeps == 4 && info.dropped_sweeps == 2);
    gpufft_stitcher_destroy(on.stitcher);
}

int main(void)
{
    test_a_carrier_keeps_its_level_and_place_and_nothing_else_shows();
    test_a_spike_that_no_tuning_sees_past_is_bridged_and_a_gap_is_counted();
    test_the_rows_of_a_tuning_merge_as_their_trace_does();
    test_rows_count_the_sweeps_time_and_a_broken_sweep_is_dropped();
    return 0;
}
