/* SPDX-License-Identifier: GPL-3.0-or-later */
/* On x86-64, this file alone is compiled for AVX2 and FMA. */

#include "backends/cpu/resample_lanes.h"

void gpufft_cpu_resample_by_avx2(const gpufft_launch *launch)
{
    resample_in_lanes(launch);
}
