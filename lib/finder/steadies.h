/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_STEADIES_H
#define GPUFFT_FINDER_STEADIES_H

#include "finder/inquiry.h"

/**
 * Finds what stands over the floor all through a window, and makes it part of the base, over which
 * bursts are then sought. `waiting` is scratch.
 */
gpufft_status gpufft_find_steady(scene *window, inquiries *waiting, double sigmas);

/** A faint line that bursts hide at times is found in pieces. The quiet levels show that it lasts.
 */
void gpufft_mend_faint_lines(scene *window);

#endif
