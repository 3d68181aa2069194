/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_ENCODING_H
#define GPUFFT_DSP_ENCODING_H

#include "runtime/launch.h"

const gpufft_encoding *gpufft_format_encoding(gpufft_format format);

double gpufft_encoding_full_scale(const gpufft_encoding *encoding);

gpufft_status gpufft_encoding_check(const gpufft_encoding *encoding);

/** Queues the unpacking of `count` samples, from the chunk's first input. */
gpufft_status gpufft_encoding_unpack(const gpufft_encoding *encoding, const gpufft_chunk *chunk,
                                     float *samples, size_t count);

#endif
