/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_DOWNCONVERTER_H
#define GPUFFT_INTERNAL_DOWNCONVERTER_H

/* For a setter, which must answer before its frequencies are set. Any thread may call these. */

#include <gpufft/downconverter.h>

GPUFFT_API gpufft_status gpufft_downconverter_check(const gpufft_downconverter *self,
                                                    const double *frequencies_hz, size_t count);
GPUFFT_API bool gpufft_downconverter_mutes(const gpufft_downconverter *self, double frequency_hz);

#endif
