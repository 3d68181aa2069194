/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_SETTINGS_H
#define GPUFFT_DETECTOR_SETTINGS_H

#include <gpufft/detector.h>

/** Checks `given`, and makes a copy with defaults in place of 0 and with arrays of its own. */
gpufft_status gpufft_settings_copy(gpufft_detector_config *copy,
                                   const gpufft_detector_config *given);

/** Accepts one that is all zeros. */
void gpufft_settings_free(gpufft_detector_config *copy);

#endif
