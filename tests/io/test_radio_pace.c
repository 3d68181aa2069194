/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Radios and hosts in made-up time, so that hours take moments and no real load disturbs them. */

#include "check.h"

#include "base/error.h"
#include "io/radio_hold.h"

#define RATE_HZ 2.4e6
#define POLL_S 0.001

typedef struct {
    size_t block, piece;
    double link_hz;   /* 0 is as fast as can be. */
    bool waits;       /* Or else it is polled. */
    double ppm;       /* How fast the radio's crystal is. */
    double jitter_s;  /* Each block sets out up to this late. */
    double stall_s;   /* Now and then, the link or the reader stops for up to this long. */
    size_t lose_each; /* One block in so many is lost, with no word. */
} habits;

typedef struct {
    size_t gaps, starved, lost_blocks;
    double counted_s;
    double too_young_s; /* The most by which a sample was older than the pace said it could be. */
    double too_old_s;   /* The same the other way, at the end. */
} outcome;

static double uniform(unsigned *seed)
{
    return (double)next_random(seed) / (1 << 24);
}

/* About once in five seconds. */
static double stall(const habits *radio, unsigned *seed)
{
    const bool stalls = uniform(seed) < (double)radio->block / RATE_HZ / 5;
    return stalls ? radio->stall_s * uniform(seed) : 0;
}

static void read_piece(const habits *radio, radio_pace *pace, double came_s, double *now_s,
                       outcome *seen)
{
    pace_read read = {.asked_s = *now_s, .samples = radio->piece};
    if (came_s > *now_s) {
        read.slept = radio->waits;
        *now_s = came_s + (radio->waits ? 0 : POLL_S / 2);
        if (!radio->waits) {
            gpufft_radio_pace_note_empty(pace, fmax(read.asked_s, came_s - POLL_S / 2));
            read.asked_s = *now_s;
        }
    }
    read.came_s = *now_s += 1e-6;
    const pace_verdict verdict = gpufft_radio_pace_note_read(pace, &read);
    seen->gaps += verdict == PACE_GAP;
    seen->starved += verdict == PACE_STARVED;
    if (verdict == PACE_GAP)
        seen->counted_s += pace->gap_s;
    if (verdict == PACE_STARVED)
        seen->counted_s += gpufft_radio_pace_give_up(pace, pace->lag_s);
}

static outcome receive(habits radio, double length_s, unsigned seed)
{
    radio.piece = radio.piece ? radio.piece : radio.block;
    const double block_s = (double)radio.block / RATE_HZ / (1 + 1e-6 * radio.ppm);
    radio_pace pace = {.rate_hz = RATE_HZ};
    outcome seen = {0};
    double now_s = 1000, link_s = now_s;
    const double began_s = now_s;
    gpufft_radio_pace_start(&pace, began_s);
    for (size_t block = 1; now_s < began_s + length_s; block++) {
        const double whole_s = began_s + (double)block * block_s;
        if (radio.lose_each && block % radio.lose_each == 0) {
            seen.lost_blocks++;
            continue;
        }
        link_s = fmax(link_s, whole_s + radio.jitter_s * uniform(&seed) + stall(&radio, &seed));
        now_s += stall(&radio, &seed);
        for (size_t sent = 0; sent < radio.block; sent += radio.piece) {
            link_s += radio.link_hz ? (double)radio.piece / radio.link_hz : 0;
            read_piece(&radio, &pace, link_s, &now_s, &seen);
        }
        seen.too_old_s = whole_s - gpufft_radio_pace_earliest_s(&pace, pace.position_s);
        seen.too_young_s = fmax(seen.too_young_s, -seen.too_old_s);
    }
    return seen;
}

static const habits radios[] = {{.block = 131072},
                                {.block = 16384},
                                {.block = 65536, .waits = true, .link_hz = 2 * RATE_HZ},
                                {.block = 131072, .piece = 4096, .link_hz = 3 * RATE_HZ}};

static void test_hours_with_a_bad_crystal_and_stalls_count_no_loss(void)
{
    for (size_t i = 0; i < COUNT_OF(radios); i++)
        for (int ppm = -150; ppm <= 150; ppm += 300) {
            habits radio = radios[i];
            radio.ppm = ppm;
            radio.jitter_s = 0.002;
            radio.stall_s = 1.5;
            const outcome seen = receive(radio, 3 * 3600, 1);
            CHECK(seen.gaps == 0 && seen.starved == 0);
            /* A sweep lets no stale sample through, and is no slower than at first. */
            CHECK(seen.too_young_s < 0.003 && seen.too_old_s < 0.005);
        }
}

static void test_an_unsteady_link_counts_no_loss(void)
{
    for (size_t i = 0; i < COUNT_OF(radios); i++)
        for (unsigned seed = 1; seed <= 8; seed++) {
            habits radio = radios[i];
            radio.jitter_s = 0.005 * seed;
            const outcome seen = receive(radio, 600, seed);
            CHECK(seen.gaps == 0 && seen.starved == 0);
        }
}

static void test_each_lost_block_is_one_gap_of_its_length(void)
{
    for (size_t i = 0; i < COUNT_OF(radios); i++) {
        habits radio = radios[i];
        const double block_s = (double)radio.block / RATE_HZ;
        radio.ppm = 50;
        radio.jitter_s = 0.001;
        radio.lose_each = (size_t)(10 / block_s);
        const outcome seen = receive(radio, 605, 2);
        CHECK(seen.lost_blocks == 60 && seen.gaps == 60 && seen.starved == 0);
        CHECK(fabs(seen.counted_s / (60 * block_s) - 1) < 0.1 && seen.too_young_s < 0.003);
    }
}

static void test_a_steady_loss_is_counted_in_full(void)
{
    for (size_t i = 0; i < COUNT_OF(radios); i++)
        for (size_t each = 2; each <= 64; each *= 2) {
            habits radio = radios[i];
            radio.lose_each = each;
            const outcome seen = receive(radio, 200, 3);
            CHECK(fabs(seen.counted_s * (double)each / 200 - 1) < 0.1 && seen.too_young_s < 0.003);
        }
}

/* The hold does not look at `taken`, so that carries the block's number. */
static void hand_over(radio_hold *hold, size_t number, double block_s)
{
    const double came_s = 1000 + (double)number * block_s;
    gpufft_radio_pace_note_empty(hold->pace, came_s - POLL_S);
    const pace_verdict verdict =
        gpufft_radio_pace_note_read(hold->pace, &(pace_read){came_s, came_s, 16384, false});
    *hold->latest = (radio_block){.samples = (const char *)(hold->latest + 1),
                                  .count = 16384,
                                  .lag_s = hold->pace->lag_s,
                                  .awaited = true,
                                  .taken = number};
    OK(gpufft_radio_hold_add(hold, verdict));
}

static void test_two_gaps_within_one_verdict_are_both_breaks_and_cost_no_block(void)
{
    const double block_s = 16384 / RATE_HZ;
    radio_pace pace = {.rate_hz = RATE_HZ};
    radio_hold hold = {.pace = &pace, .sample_bytes = 1};
    OK(gpufft_radio_hold_reserve(&hold, 16384));
    gpufft_radio_pace_start(&pace, 1000);
    size_t blocks = 0, last = 0;
    double lost_s = 0;
    for (size_t number = 1; number <= 300; number++) {
        if (number != 100 && number != 120)
            hand_over(&hold, number, block_s);
        for (radio_block *block = NULL; (block = gpufft_radio_hold_ready(&hold)); blocks++) {
            CHECK(block->taken == last + 1 || block->doubtful || block->overflowed);
            CHECK((last >= 99 && last < 121) || !(block->doubtful || block->overflowed));
            last = block->taken;
            lost_s += block->lost_s;
            block->count = 0;
        }
    }
    CHECK(blocks == 298 && fabs(lost_s / block_s - 2) < 0.1);
    gpufft_radio_hold_clear(&hold);
    free(hold.latest);
}

int main(void)
{
    test_two_gaps_within_one_verdict_are_both_breaks_and_cost_no_block();
    test_hours_with_a_bad_crystal_and_stalls_count_no_loss();
    test_an_unsteady_link_counts_no_loss();
    test_each_lost_block_is_one_gap_of_its_length();
    test_a_steady_loss_is_counted_in_full();
    return 0;
}
