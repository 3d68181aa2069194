/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cpu/resample_lanes.h"

bool gpufft_cpu_resample(const gpufft_launch *launch)
{
    const gpufft_resample_params *p = &launch->params.gpufft_resample;
    if (p->past_count || p->keep_count || p->width * GPUFFT_SAMPLE_PARTS(p->kind) % 8 != 0 ||
        p->first.whole / p->phases < p->width - p->taps)
        return false;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        gpufft_cpu_resample_by_avx2(launch);
        return true;
    }
#endif
    resample_in_lanes(launch);
    return true;
}
