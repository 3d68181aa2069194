/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs any kernel's body, line by line and strip by strip. */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/vectorized.h"

/*
 * Hides what the compiler would make a wrong use of. It would step running offsets for every case
 * of a body on each strip, and turn a copy of a bounded count into string instructions, which are
 * slow.
 */
static inline size_t opaque(size_t index)
{
    __asm__("" : "+r"(index));
    return index;
}

/* The copies are known not to change when a buffer is written. */
#define BODY(kernel, thread_columns, cpu_columns)                                                  \
    VECTORIZED static void kernel##_body(const gpufft_launch *launch)                              \
    {                                                                                              \
        const kernel##_params p = launch->params.kernel;                                           \
        const kernel##_buffers b = launch->buffers.kernel;                                         \
        const size_t lines = launch->grid.lines, columns = launch->grid.columns;                   \
        for (size_t line = 0, first = 0; line < lines; line += first == 0) {                       \
            const size_t count = opaque(gpufft_least(cpu_columns, columns - first));               \
            kernel##_at(&p, &b, (gpufft_strip){opaque(line), first, 1, count, 0});                 \
            first = opaque(first + count < columns ? first + count : 0);                           \
        }                                                                                          \
    }
GPUFFT_BODIES(BODY)

#define ENTRY(kernel, thread_columns, cpu_columns) [kernel##_id] = kernel##_body,

void gpufft_cpu_run_body(const gpufft_launch *launch)
{
    static void (*const bodies[])(const gpufft_launch *) = { GPUFFT_BODIES(ENTRY) };
    bodies[launch->kernel](launch);
}
