/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/file.h"

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gpufft_status gpufft_file_error(const char *action, const char *path, int cause)
{
    char reason[128] = "";
    (void)strerror_r(cause, reason, sizeof reason);
    return FAIL(GPUFFT_ERROR_FILE, "cannot %s %s: %s", action, path, reason);
}

static bool is_open_as(const char *path, int descriptor)
{
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

int gpufft_inherited_descriptor(const char *path)
{
    int named = -1;
    if (sscanf(path, "/dev/fd/%9d", &named) == 1 || sscanf(path, "/proc/self/fd/%9d", &named) == 1)
        return is_open_as(path, named) ? named : -1;
    if (is_open_as(path, STDOUT_FILENO))
        return STDOUT_FILENO;
    return is_open_as(path, STDERR_FILENO) ? STDERR_FILENO : -1;
}
