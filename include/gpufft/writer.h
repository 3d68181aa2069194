/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_WRITER_H
#define GPUFFT_WRITER_H

#include <gpufft/status.h>

#include <stdbool.h>
#include <stddef.h>

/**
 * Writes items to a file, a pipe or a device, straight from the caller's memory. A failed write
 * leaves a regular file with whole items, and every later write or flush fails in the same words.
 * Every call but destroy is safe from any thread.
 */
typedef struct gpufft_writer gpufft_writer;

typedef struct {
    size_t item_bytes;
    bool append; /**< Else each file that it opens is emptied. */
} gpufft_writer_config;

/** Makes the object, with no file. On failure `*writer` is NULL and gpufft_last_error() says why.
 */
GPUFFT_API gpufft_status gpufft_writer_create(gpufft_writer **writer,
                                              const gpufft_writer_config *config);

/** Closes its file, and frees the object. Accepts NULL. */
GPUFFT_API void gpufft_writer_destroy(gpufft_writer *writer);

/**
 * Closes its file and goes on with this one, or with none if `path` is NULL. It fails only if the
 * new one cannot be opened, and then keeps the old. A named pipe makes it wait for a reader.
 */
GPUFFT_API gpufft_status gpufft_writer_open(gpufft_writer *writer, const char *path);

/**
 * Takes up to `count` items, and drops them if it has no file. Unless `at_once`, it may hold less
 * than a page back from a regular file. It waits for a full pipe for about 50 ms, so it may take
 * none. Those that it has not taken must be offered again.
 */
GPUFFT_API gpufft_status gpufft_writer_write(gpufft_writer *writer, const void *items, size_t count,
                                             bool at_once, size_t *taken);

/** Whether a pipe has had only a part of the next item. */
GPUFFT_API bool gpufft_writer_is_within_item(const gpufft_writer *writer);

/** Writes what it holds back, and reports what a file system tells only when a file is closed. */
GPUFFT_API gpufft_status gpufft_writer_flush(gpufft_writer *writer);

#endif
