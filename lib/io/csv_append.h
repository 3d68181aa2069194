/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_CSV_APPEND_H
#define GPUFFT_IO_CSV_APPEND_H

#include <gpufft/status.h>

#include <stddef.h>

/**
 * Refuses a file that is no log, and otherwise makes it end in a whole line. All that is ever
 * removed is what a crash left of one of our lines, which has at most `line_bytes`.
 */
gpufft_status gpufft_csv_prepare_append(int descriptor, const char *path, size_t line_bytes);

#endif
