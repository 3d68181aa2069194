/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/stream.h>

#include "base/error.h"

static const char *const names[] = {"cf32", "cs16", "cs8", "cu8", "f32", "s16"};
static const size_t bytes[] = {8, 4, 2, 2, 4, 2};

gpufft_status gpufft_format_parse(const char *name, gpufft_format *format)
{
    size_t index = 0;
    TRY(gpufft_choose("format", name, names, COUNT_OF(names), &index));
    *format = (gpufft_format)index;
    return GPUFFT_OK;
}

const char *gpufft_format_name(gpufft_format format)
{
    return (size_t)format < COUNT_OF(names) ? names[format] : "";
}

size_t gpufft_format_bytes(gpufft_format format)
{
    return (size_t)format < COUNT_OF(bytes) ? bytes[format] : 0;
}

bool gpufft_format_is_real(gpufft_format format)
{
    return format == GPUFFT_FORMAT_F32 || format == GPUFFT_FORMAT_S16;
}
