/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs any kernel's body, line by line and strip by strip. */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/vectorized.h"

/* Else the compiler keeps a running offset for every case of a body, and steps them all each line.
 */
static inline size_t opaque(size_t line)
{
    __asm__("" : "+r"(line));
    return line;
}

/* The copies are known not to change when a buffer is written. */
#define BODY(kernel, thread_columns)                                                               \
    VECTORIZED static void kernel##_body(const gpufft_launch *launch)                              \
    {                                                                                              \
        const kernel##_params p = launch->params.kernel;                                           \
        const kernel##_buffers b = launch->buffers.kernel;                                         \
        const size_t lines = launch->grid.lines, columns = launch->grid.columns;                   \
        for (size_t line = 0; line < lines; line++)                                                \
            for (size_t first = 0; first < columns; first += GPUFFT_STRIP) {                       \
                const size_t count = gpufft_least(GPUFFT_STRIP, columns - first);                  \
                kernel##_at(&p, &b, (gpufft_strip){opaque(line), first, 1, count, 0});             \
            }                                                                                      \
    }
GPUFFT_BODIES(BODY)

#define ENTRY(kernel, thread_columns) [kernel##_id] = kernel##_body,

void gpufft_cpu_run_body(const gpufft_launch *launch)
{
    static void (*const bodies[])(const gpufft_launch *) = { GPUFFT_BODIES(ENTRY) };
    bodies[launch->kernel](launch);
}
