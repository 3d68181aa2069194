/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_ENCODING_H
#define GPUFFT_DSP_ENCODING_H

#include "backends/kernels.h"

gpufft_status gpufft_encoding_check(const gpufft_encoding *encoding);

/** The kernel's arguments for `count` samples. */
gpufft_unpacking gpufft_encoding_unpacking(const gpufft_encoding *encoding, const void *stored,
                                           float *samples, size_t count);

#endif
