/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/model.h"

static size_t step_at(const receiver *self, double time)
{
    return (size_t)bounded(time / (double)self->noise.step_samples, 0,
                           (double)self->noise.count - 1);
}

extent gpufft_gain_within(const receiver *self, extent time)
{
    extent gain = {self->steps ? INFINITY : 1, 1};
    for (size_t i = step_at(self, time.lo); self->steps && i <= step_at(self, time.hi); i++)
        gain = hull_of(gain, (extent){self->least_gain[i], self->most_gain[i]});
    return gain;
}

double gpufft_mean_gain(const receiver *self, extent time)
{
    if (!self->steps)
        return 1;
    const size_t first = step_at(self, time.lo), last = step_at(self, time.hi);
    double sum = 0;
    for (size_t i = first; i <= last; i++)
        sum += self->most_gain[i];
    return sum / (double)(last - first + 1);
}

bool gpufft_silent_within(const receiver *self, extent time)
{
    bool silent = false;
    for (size_t i = step_at(self, time.lo); i <= step_at(self, time.hi); i++)
        silent |= self->noise.is_silent[i];
    return silent;
}

uint32_t gpufft_clipped_within(const receiver *self, extent time)
{
    if (!self->is_clipped)
        return 0;
    return self->clipped_before[(size_t)ceil(time.hi / GPUFFT_TALLY_RUN)] -
           self->clipped_before[(size_t)(time.lo / GPUFFT_TALLY_RUN)];
}
