/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_SUPPORT_MADE_ROWS_H
#define GPUFFT_TESTS_SUPPORT_MADE_ROWS_H

#include <gpufft/row.h>

#define ROW_RATE_HZ 1e6

/** Row `index` of a monitor with no window and no overlap, in linear power, from time 0. */
static inline gpufft_row made_row(size_t bins, uint64_t frames, uint64_t index)
{
    const uint64_t samples = bins * frames;
    return (gpufft_row){
        .sample_start = index * samples,
        .sample_count = samples,
        .sample_step = samples,
        .frames = frames,
        .independent_frames = (double)frames,
        .sample_rate_hz = ROW_RATE_HZ,
        .first_bin_hz = -ROW_RATE_HZ / 2,
        .bin_hz = ROW_RATE_HZ / (double)bins,
        .rbw_hz = ROW_RATE_HZ / (double)bins,
        .time = gpufft_time_add((gpufft_time){0, 0}, (double)(index * samples) / ROW_RATE_HZ),
        .fft_size = bins,
        .unit = GPUFFT_UNIT_POWER,
        .time_known = true,
        .after_break = index == 0};
}

#endif
