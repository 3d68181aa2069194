/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_STRIDED_H
#define GPUFFT_DSP_STRIDED_H

/* Lays the series of a strided array end to end, on several threads. */

#include "base/workers.h"
#include "internal/periodogram.h"

size_t gpufft_strided_series(const gpufft_strided *array);

/** Each series becomes `samples` long, with zeros after its own. `sample_bytes` is 4, 8 or 16. */
void gpufft_strided_pack(const gpufft_strided *array, void *packed, size_t samples,
                         size_t sample_bytes, gpufft_workers *workers, size_t lanes);

#endif
