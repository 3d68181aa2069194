/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_FILE_H
#define GPUFFT_IO_FILE_H

/* What every reader and log does with its path. */

#include <gpufft/status.h>

#include <stdbool.h>

/** Fails with "cannot ACTION PATH", and the reason for the errno `cause`. */
gpufft_status gpufft_file_error(const char *action, const char *path, int cause);

/**
 * The open descriptor that a path such as /dev/stdout stands for, or -1. Opening such a path anew
 * would empty the file that a shell had opened to append to.
 */
int gpufft_inherited_descriptor(const char *path);

/** Whether `path` still names what is open as `descriptor`. */
bool gpufft_is_open_as(const char *path, int descriptor);

/** A copy to free, which does not depend on the working directory. Links stay in it. */
gpufft_status gpufft_absolute_path(char **absolute, const char *path);

/** Makes again the folders above an absolute path, which someone has removed or renamed. */
void gpufft_make_parents(char *path);

#endif
