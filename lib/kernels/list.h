/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_LIST_H
#define GPUFFT_KERNELS_LIST_H

#include "kernels/arrange.h"
#include "kernels/condense.h"
#include "kernels/contest.h"
#include "kernels/deal.h"
#include "kernels/derotate.h"
#include "kernels/fir.h"
#include "kernels/gather.h"
#include "kernels/histogram.h"
#include "kernels/join.h"
#include "kernels/map.h"
#include "kernels/median.h"
#include "kernels/mix.h"
#include "kernels/overlap.h"
#include "kernels/pick.h"
#include "kernels/pool.h"
#include "kernels/recast.h"
#include "kernels/resample.h"
#include "kernels/save.h"
#include "kernels/screen.h"
#include "kernels/sift.h"
#include "kernels/slice.h"
#include "kernels/slide.h"
#include "kernels/smooth.h"
#include "kernels/spectrogram.h"
#include "kernels/spoil.h"
#include "kernels/spread.h"
#include "kernels/sum.h"
#include "kernels/tally.h"
#include "kernels/taper.h"
#include "kernels/transpose.h"
#include "kernels/unpack.h"
#include "kernels/wave.h"
#include "kernels/welch.h"

/**
 * Each kernel that has a body, with the most columns in a strip on a GPU and on the CPU. A body
 * that uses `own` can take no more than GPUFFT_STRIP.
 */
#define GPUFFT_BODIES(X)                                                                           \
    X(gpufft_arrange, 4, GPUFFT_STRIP)                                                             \
    X(gpufft_condense, 1, GPUFFT_STRIP)                                                            \
    X(gpufft_contest, 1, GPUFFT_STRIP)                                                             \
    X(gpufft_deal, 4, SIZE_MAX)                                                                    \
    X(gpufft_derotate, 4, SIZE_MAX)                                                                \
    X(gpufft_fir, 1, GPUFFT_STRIP)                                                                 \
    X(gpufft_gather, 4, GPUFFT_STRIP)                                                              \
    X(gpufft_histogram, 1, GPUFFT_STRIP)                                                           \
    X(gpufft_join, 1, GPUFFT_STRIP)                                                                \
    X(gpufft_map, 4, SIZE_MAX)                                                                     \
    X(gpufft_median, 1, SIZE_MAX)                                                                  \
    X(gpufft_mix, 4, SIZE_MAX)                                                                     \
    X(gpufft_overlap, 4, SIZE_MAX)                                                                 \
    X(gpufft_pick, 4, SIZE_MAX)                                                                    \
    X(gpufft_pool, 1, GPUFFT_STRIP)                                                                \
    X(gpufft_recast, 4, SIZE_MAX)                                                                  \
    X(gpufft_resample, 1, SIZE_MAX)                                                                \
    X(gpufft_save, 4, SIZE_MAX)                                                                    \
    X(gpufft_screen, 1, GPUFFT_STRIP)                                                              \
    X(gpufft_sift, 4, GPUFFT_STRIP)                                                                \
    X(gpufft_slice, 1, GPUFFT_STRIP)                                                               \
    X(gpufft_slide, 1, GPUFFT_STRIP)                                                               \
    X(gpufft_smooth, 1, GPUFFT_STRIP)                                                              \
    X(gpufft_spectrogram, 1, SIZE_MAX)                                                             \
    X(gpufft_spoil, 4, SIZE_MAX)                                                                   \
    X(gpufft_spread, 4, SIZE_MAX)                                                                  \
    X(gpufft_sum, 1, GPUFFT_STRIP)                                                                 \
    X(gpufft_tally, 1, GPUFFT_STRIP)                                                               \
    X(gpufft_taper, 1, GPUFFT_STRIP)                                                               \
    X(gpufft_transpose, 4, SIZE_MAX)                                                               \
    X(gpufft_unpack, 4, SIZE_MAX)                                                                  \
    X(gpufft_wave, 4, SIZE_MAX)

#define GPUFFT_KERNELS(X)                                                                          \
    GPUFFT_BODIES(X)                                                                               \
    X(gpufft_welch, 1, GPUFFT_STRIP)

#ifdef GPUFFT_GPU_FORM
/** The threads of a line. In a short one, several columns each would scatter their loads. */
HOST uint32_t gpufft_line_threads(uint32_t columns, uint32_t thread_columns)
{
    return columns < 8 * thread_columns ? columns : (columns - 1) / thread_columns + 1;
}

/** Defines NAME_thread(), which is all that one thread does. Each strip's count is a constant. */
#define GPUFFT_THREAD(kernel, thread_columns, cpu_columns)                                         \
    DEVICE void kernel##_thread(const kernel##_params *p, const kernel##_buffers *b,               \
                                uint32_t columns, uint32_t line_threads, uint32_t thread)          \
    {                                                                                              \
        const uint32_t line = thread < line_threads ? 0 : thread / line_threads;                   \
        gpufft_strip strip = {line, thread - line * line_threads, line_threads, thread_columns,    \
                              0};                                                                  \
        if ((thread_columns) == 1 || strip.first + (strip.count - 1) * strip.step < columns)       \
            kernel##_at(p, b, strip);                                                              \
        else                                                                                       \
            for (strip.count = 1; strip.first < columns; strip.first += strip.step)                \
                kernel##_at(p, b, strip);                                                          \
    }
GPUFFT_BODIES(GPUFFT_THREAD)
#endif

#endif
