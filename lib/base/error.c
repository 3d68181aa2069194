/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[GPUFFT_ERROR_BYTES];

void gpufft_set_error(const char *format, ...)
{
    /* The arguments may quote the error that this one replaces. */
    char message[GPUFFT_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *gpufft_last_error(void)
{
    return last_error;
}

const char *gpufft_status_message(gpufft_status status)
{
    switch (status) {
    case GPUFFT_OK:
        return "success";
    case GPUFFT_ERROR_ARGUMENT:
        return "bad argument";
    case GPUFFT_ERROR_NO_DEVICE:
        return "no such device";
    case GPUFFT_ERROR_MEMORY:
        return "out of memory";
    case GPUFFT_ERROR_DEVICE:
        return "device fault";
    case GPUFFT_ERROR_FILE:
        return "file error";
    }
    return "unknown status";
}

const char *gpufft_version(void)
{
    return GPUFFT_VERSION;
}

gpufft_status gpufft_choose(const char *argument, const char *name, const char *const *names,
                            size_t count, size_t *index)
{
    for (*index = 0; name && *index < count; ++*index)
        if (strcmp(name, names[*index]) == 0)
            return GPUFFT_OK;
    gpufft_set_error("%s must be one of %s", argument, names[0]);
    for (size_t i = 1; i < count; i++)
        gpufft_set_error("%s, %s", last_error, names[i]);
    return FAIL(GPUFFT_ERROR_ARGUMENT, "%s, not \"%.64s\"", last_error, name ? name : "");
}

gpufft_status gpufft_require_finite(const char *argument, const float *values, size_t count)
{
    REQUIRE(values || count == 0, "%s must not be NULL", argument);
    for (size_t i = 0; i < count; i++)
        REQUIRE(isfinite(values[i]), "%s must hold finite values, not %g", argument, values[i]);
    return GPUFFT_OK;
}
