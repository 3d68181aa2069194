/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_PLANNER_H
#define GPUFFT_BACKENDS_CPU_PLANNER_H

/* FFTW's planner, which belongs to the whole process: its lock, its settings and its wisdom. */

#include <gpufft/transform.h>

/** Plans are destroyed between these two. */
void gpufft_planner_lock(void);
void gpufft_planner_unlock(void);

/** Plans are made between these two, which also take and give the lock. */
void gpufft_planner_begin(gpufft_precision precision);
/** Only if a plan `may_be_new` is the wisdom saved, as to look for news takes longer than to plan.
 */
void gpufft_planner_end(gpufft_precision precision, bool may_be_new);

#endif
