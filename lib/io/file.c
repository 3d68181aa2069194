/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/file.h"

#include "base/error.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gpufft_status gpufft_file_error(const char *action, const char *path, int cause)
{
    char reason[128] = "";
    (void)strerror_r(cause, reason, sizeof reason);
    return FAIL(GPUFFT_ERROR_FILE, "cannot %s %s: %s", action, path, reason);
}

bool gpufft_is_open_as(const char *path, int descriptor)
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
        return gpufft_is_open_as(path, named) ? named : -1;
    if (gpufft_is_open_as(path, STDOUT_FILENO))
        return STDOUT_FILENO;
    return gpufft_is_open_as(path, STDERR_FILENO) ? STDERR_FILENO : -1;
}

gpufft_status gpufft_absolute_path(char **absolute, const char *path)
{
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof here))
        return gpufft_file_error("find", path, errno);
    const size_t size = strlen(here) + strlen(path) + sizeof "/";
    CALLOC(*absolute, size);
    (void)snprintf(*absolute, size, "%s%s%s", here, strlen(here) > 1 ? "/" : "", path);
    return GPUFFT_OK;
}

void gpufft_make_parents(char *path)
{
    for (char *end = path; (end = strchr(end + 1, '/'));) {
        *end = '\0';
        (void)mkdir(path, 0777);
        *end = '/';
    }
}
