/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_ANNOTATION_FILE_H
#define GPUFFT_IO_ANNOTATION_FILE_H

/*
 * A SigMF metadata file that is whole whenever the process dies, at a cost that does not grow.
 *
 * SigMF wants annotations in the order of their starts, so a long event goes in before others, and
 * no write in place does that in one step. Instead a spare copy is brought up to date, from the
 * first line that differs, and the two files trade names.
 *
 * A file is a head, the annotations and a tail. The head holds the captures, which grow too, so
 * spaces keep room after it. When that is used up, the file is written anew with half as much more.
 *
 * The live copy stays open, so if it loses its name, the next change puts all of it back there.
 */

#include <gpufft/status.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct {
    uint64_t sample_start;
    size_t members_at; /* In the change's `members`: JSON on one line, each after a comma. */
} annotation;

typedef struct {
    const char *opening;   /* Begins the head. Each line after it has its comma in column 2. */
    const char *settled;   /* Added to the head for good. */
    const char *unsettled; /* Ends the head, until the next change. */
    annotation *annotations;
    size_t count;
    const char *members;
    const char *tail;
} annotation_change;

typedef struct {
    FILE *stream;
    off_t settled_bytes;
    off_t head_bytes;
    off_t room_bytes; /* The head with its spaces. */
    off_t size_bytes;
} annotation_copy;

typedef struct {
    char *path;
    char *spare_path;
    bool replacing; /* What has the path is there to be replaced. */
    annotation_copy live;
    annotation_copy spare;
    /* These two count from the first annotation. */
    off_t end;    /* Of the live file's annotations. */
    off_t shared; /* The files are alike up to here, where a line starts. */
    char *line;
    size_t line_capacity;
} annotation_file;

/**
 * `file` starts zeroed. Close it even after a failure. For a file that has contents, `first` is
 * only tried out, and there is no live copy until the next change.
 */
gpufft_status gpufft_annotation_file_open(annotation_file *file, const char *path, bool overwrite,
                                          const annotation_change *first);
void gpufft_annotation_file_close(annotation_file *file);

/**
 * Sorts the change's annotations. On failure the file is as it was. If another program has emptied
 * or rewritten the live copy, a new file begins.
 */
gpufft_status gpufft_annotation_file_change(annotation_file *file, const annotation_change *change);

void gpufft_annotation_file_remove_spare(annotation_file *file);

#endif
