/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs what a GPU's threads run, the last one first, since none may count on another. */

#define GPUFFT_GPU_FORM
#include "parts.h"

#define RUN(name, thread_columns, cpu_columns)                                                     \
    static void run_##name(const gpufft_launch *launch)                                            \
    {                                                                                              \
        const name##_params p = launch->params.name;                                               \
        const name##_buffers b = launch->buffers.name;                                             \
        const uint32_t columns = launch->grid.columns;                                             \
        const uint32_t line_threads = gpufft_line_threads(columns, thread_columns);                \
        for (uint32_t thread = launch->grid.lines * line_threads; thread-- > 0;)                   \
            name##_thread(&p, &b, columns, line_threads, thread);                                  \
    }
GPUFFT_BODIES(RUN)

#define ENTRY(name, thread_columns, cpu_columns) [name##_id] = run_##name,

void lazy_run_threads(const gpufft_launch *launch)
{
    static void (*const runs[])(const gpufft_launch *) = { GPUFFT_BODIES(ENTRY) };
    runs[launch->kernel](launch);
}
