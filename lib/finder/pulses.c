/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/pulses.h"

#include "detector/background.h"

enum { LEAST_PULSES = 8, JUDGED_GAPS = 48 };

/* A modulated signal may drop out for this many reciprocal widths, which is a few symbols. */
#define DROPOUT 12.0

static double gap_after(const pulse *each)
{
    return each[1].time.lo - each->time.hi;
}

static double own_pause(const pulse *each)
{
    const bool modulated = each->pause == 0 && !is_plain(width_of(each->time), each->width);
    return modulated ? lesser(DROPOUT / each->full_width, width_of(each->time) / 4) : each->pause;
}

double gpufft_pulse_reach(const pulse *last)
{
    const double length = width_of(last->time);
    return last->pause == 0 && is_plain(length, last->width) ? LONGEST_PAUSE * length
                                                             : own_pause(last);
}

static void absorb_next(pulse *self, const pulse *next)
{
    if (width_of(next->time) > width_of(self->time)) {
        self->width = next->width;
        self->full_width = next->full_width;
    }
    self->time = hull_of(self->time, next->time);
    self->pause = greater(self->pause, next->pause);
    self->shortest = greater(self->shortest, next->shortest);
    self->parts += next->parts;
}

static size_t bridge_gaps(pulse *pulses, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        pulses[kept++] = pulses[i];
        for (; kept > 1; kept--) {
            pulse *last = &pulses[kept - 2];
            if (gap_after(last) > greater(own_pause(last), own_pause(last + 1)))
                break;
            absorb_next(last, last + 1);
        }
    }
    return kept;
}

/** What 15% and 85% of the values lie under. */
static extent usual_range(const float *values, size_t count)
{
    const size_t outer = count * 15 / 100;
    return (extent){gpufft_ranked(values, count, outer),
                    gpufft_ranked(values, count, count - 1 - outer)};
}

/** Whether most gaps have one of a few lengths, as a clock gives them and chance does not. */
static bool are_clocked(float *gaps, size_t count, double slack)
{
    count = count < JUDGED_GAPS ? count : JUDGED_GAPS;
    size_t left = count;
    for (int length = 0; length < 3; length++) {
        size_t most = 0;
        extent best = {0, 0};
        for (size_t i = 0; i < left; i++) {
            const extent near = {gaps[i], 1.2 * gaps[i] + slack};
            size_t within = 0;
            for (size_t j = 0; j < left; j++)
                within += gaps[j] >= near.lo && gaps[j] <= near.hi;
            best = within > most ? near : best;
            most = within > most ? within : most;
        }
        for (size_t i = left; i-- > 0;)
            if (gaps[i] >= best.lo && gaps[i] <= best.hi)
                gaps[i] = gaps[--left];
    }
    return 4 * left < count;
}

/** The longest pause within packets, or 0 unless these are plain pulses whose timing holds data. */
static double pause_of_train(pulse *pulses, size_t count, double slack, float *scratch)
{
    size_t plain = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = (float)width_of(pulses[i].time);
        plain += is_plain(scratch[i], pulses[i].width);
    }
    if (count < LEAST_PULSES || 3 * plain < count)
        return 0;
    const extent lengths = usual_range(scratch, count);
    for (size_t i = 0; i + 1 < count; i++)
        scratch[i] = (float)greater(gap_after(&pulses[i]), 0);
    const extent gaps = usual_range(scratch, count - 1);
    if ((lengths.hi <= 1.4 * lengths.lo + slack && gaps.hi <= 1.4 * gaps.lo + slack) ||
        !are_clocked(scratch, count - 1, slack))
        return 0;
    for (size_t i = 0; i < count; i++)
        pulses[i].shortest = lengths.lo;
    return 4 * gaps.hi;
}

size_t gpufft_join_pulses(pulse *pulses, size_t count, double slack, double usual_pause,
                          float *scratch)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count &&
               gap_after(&pulses[end - 1]) <=
                   greater(gpufft_pulse_reach(&pulses[end - 1]), gpufft_pulse_reach(&pulses[end])))
            end++;
        /* A packet among them has already shown the emitter's timing, from more pulses. */
        double pause = 0;
        for (size_t i = first; i < end; i++)
            pause = pulses[i].pause > 0 && (pause == 0 || pulses[i].pause < pause) ? pulses[i].pause
                                                                                   : pause;
        pause = pause > 0 ? pause : pause_of_train(pulses + first, end - first, slack, scratch);
        for (size_t i = first; i < end; i++)
            pulses[i].pause = pause > 0 ? pause : usual_pause;
    }
    return bridge_gaps(pulses, count);
}
