/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_FILE_H
#define GPUFFT_IO_FILE_H

/* What every reader and log does with its path. */

#include <gpufft/status.h>

/** Fails with "cannot ACTION PATH", and the reason for the errno `cause`. */
gpufft_status gpufft_file_error(const char *action, const char *path, int cause);

/**
 * The open descriptor that a path such as /dev/stdout stands for, or -1. Opening such a path anew
 * would empty the file that a shell had opened to append to.
 */
int gpufft_inherited_descriptor(const char *path);

#endif
