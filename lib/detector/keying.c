/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/keying.h"

#include "base/arithmetic.h"
#include "monitor/row_input.h"

enum {
    SHORT_PAUSES = 2,
    TRIAL_PULSES = 8,
    SHORT_PAUSE_ROWS = 2,
    LEAST_BINS = 128,
    LOBE_BINS = 8,
    LOBE_STEP = 2
};

/* Its cells within about 7 dB of the peak are a carrier's, or at most the band over `share`. */
static bool is_narrow(const track *signal, int32_t bins, int32_t share)
{
    const int32_t width = band_width(signal->outline.edges[LOBE_STEP]);
    return bins >= LEAST_BINS && signal->outline.peak > 0 &&
           (width <= LOBE_BINS || width <= bins / share);
}

bool gpufft_is_pulse(const track *signal, int32_t bins)
{
    return signal->seen_row - signal->keying.risen_row < KEYING_ROWS &&
           is_narrow(signal, bins, 3) && signal->outline.peak > CLEARLY * signal->outline.start;
}

/** Notes a pulse that ended before `end_row`, and its pause until `next_row`. */
static void note_pulse(keying *state, uint64_t end_row, uint64_t next_row)
{
    const int32_t pulse = (int32_t)min_size(end_row - state->risen_row, KEYING_ROWS);
    const int32_t pause = (int32_t)(next_row - end_row);
    const band pulses = {pulse, pulse}, pauses = {pause, pause};
    state->pulse_rows = state->has_pulses ? band_join(state->pulse_rows, pulses) : pulses;
    state->pause_rows = state->has_pulses ? band_join(state->pause_rows, pauses) : pauses;
    state->has_pulses = true;
    state->short_pauses += pause <= SHORT_PAUSE_ROWS;
    /* Rows alone make a length vary by one. Data vary it more, and slots do not. */
    state->varied_pulses += band_width(state->pulse_rows) > 2 || band_width(state->pause_rows) > 2;
    state->risen_row = next_row;
    state->dip = state->top = 0;
    state->empty_rows = 0;
}

bool gpufft_keying_is_open(const keying *state)
{
    return !state->keyed && state->varied_pulses <= TRIAL_PULSES;
}

bool gpufft_keying_follow(track *signal, track *before, const cells *levels)
{
    const uint64_t pause = signal->first_row - before->seen_row - 1;
    if (before->dropped || pause > KEYING_ROWS ||
        band_distance(signal->core, before->outline.edges[LOBE_STEP]) > levels->gap ||
        signal->level > before->outline.peak * 10 || !gpufft_is_pulse(before, levels->bins))
        return false;
    before->keying.followed = true;
    keying *state = &signal->keying;
    *state = before->keying;
    state->followed = false;
    note_pulse(state, before->seen_row + 1, signal->first_row);
    return true;
}

bool gpufft_keying_note(track *signal, float total, uint64_t row_number, const cells *levels)
{
    keying *state = &signal->keying;
    /* A signal that is like noise has dips of its own, the deeper the less it is averaged. */
    const float depth = lower(1 / CLEARLY, 16 * levels->fade);
    state->empty_rows += total == 0;
    total = higher(total, levels->hold[signal->outline.peak_bin]);
    if (state->dip == 0 && total < state->top * depth) {
        state->dip = total;
    } else if (state->dip > 0 && total * depth > state->dip / 2) {
        note_pulse(state, row_number - min_size(state->empty_rows, row_number - state->risen_row),
                   row_number);
    }
    state->dip = lower(state->dip, total);
    state->top = higher(state->top, total);
    if (row_number - state->risen_row >= KEYING_ROWS && state->dip == 0 && !state->keyed)
        *state = (keying){.train = state->train, .risen_row = state->risen_row, .top = state->top};
    /* If no pause is long, there may be shorter ones that do not show at all. */
    const bool unsure =
        state->short_pauses >= SHORT_PAUSES ||
        (state->pause_rows.hi <= 2 * SHORT_PAUSE_ROWS && state->varied_pulses >= SHORT_PAUSES);
    if (!gpufft_keying_is_open(state) || !unsure || state->varied_pulses == 0)
        return false;
    return state->keyed = is_narrow(signal, levels->bins, 16);
}
