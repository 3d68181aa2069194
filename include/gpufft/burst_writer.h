/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BURST_WRITER_H
#define GPUFFT_BURST_WRITER_H

#include <gpufft/extractor.h>

/**
 * Writes each burst into a folder as a SigMF recording of cf32_le, named by its time, its centre
 * and its rate. It never replaces or deletes a file that is there.
 *
 * Each file gets its name when it is whole, and the metadata last, so a process that dies leaves no
 * part of a recording under a recording's name. A folder that is renamed or removed is made again.
 * A writer serves one thread at a time.
 */
typedef struct gpufft_burst_writer gpufft_burst_writer;

typedef struct {
    const char *folder; /**< It is made if it is missing, but not its parents. */
    /**
     * The most that the folder's SigMF files may take, earlier ones too, each counted in whole
     * blocks of 4096 bytes. 0 means no cap.
     */
    uint64_t max_bytes;
    const char *description; /**< UTF-8, for core:description. May be NULL. */
} gpufft_burst_writer_config;

/** Makes the object. On failure `*writer` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_burst_writer_create(gpufft_burst_writer **writer,
                                                    const gpufft_burst_writer_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_burst_writer_destroy(gpufft_burst_writer *writer);

/**
 * Writes a burst's `samples`, with its event as an annotation. The event and `unit` are as for
 * gpufft_annotation_log_add().
 *
 * `*name` is then the recording's, without its extension, until the next call. It is NULL if the
 * burst did not fit under the cap. The folder is then measured again, at most once a second, so
 * writing goes on when recordings have been moved away.
 *
 * A write that fails leaves no file, and may be tried again.
 */
GPUFFT_API gpufft_status gpufft_burst_writer_write(gpufft_burst_writer *writer,
                                                   const gpufft_event *event, const char *unit,
                                                   const gpufft_burst *burst, const float *samples,
                                                   const char **name);

#endif
