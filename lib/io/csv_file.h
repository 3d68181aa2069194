/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_CSV_FILE_H
#define GPUFFT_IO_CSV_FILE_H

/* The text of an rtl_power log, and the file that it goes to. */

#include <gpufft/csv_log.h>

typedef struct {
    char *path;
    int descriptor;
    bool is_named;  /* A regular file that was opened by its path, which it may lose. */
    bool replacing; /* The file still holds what the first line will replace. */
    size_t bins;

    char *text; /* The lines that wait, with room for one more. */
    size_t text_bytes, capacity;
    char *failure; /* Why writing last failed, or NULL. */
    uint64_t lost_lines;
    bool refused; /* The last line could not be put in this format. */
} csv_file;

/** Close it even after a failure. */
gpufft_status gpufft_csv_file_open(csv_file *file, const gpufft_csv_log_config *config);
void gpufft_csv_file_close(csv_file *file);

/** Some of a row's bins. Their levels are `scale` times the linear `power`. */
typedef struct {
    uint64_t stamp_s;
    const gpufft_row *axis;
    uint64_t samples;
    const double *power;
    double scale;
    size_t first_bin;
    size_t end_bin;
} csv_line;

/** Writes a whole line, or else keeps it for the next call. One that cannot be kept is lost. */
void gpufft_csv_file_write(csv_file *file, const csv_line *line);

/** Fails if lines are waiting, or if the last was lost. */
gpufft_status gpufft_csv_file_check(const csv_file *file);

/** Writes what waits. Fails if that fails, or if any line has been lost. */
gpufft_status gpufft_csv_file_flush(csv_file *file);

#endif
