/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_ANNOTATION_LOG_H
#define GPUFFT_ANNOTATION_LOG_H

#include <gpufft/detector.h>
#include <gpufft/stream.h>

/** The entry of core:extensions that declares the annotations' gpufft: fields. */
#define GPUFFT_SIGMF_EXTENSION "{\"name\": \"gpufft\", \"version\": \"1.0.0\", \"optional\": true}"

/**
 * Writes events as annotations in a SigMF metadata file, in the order of their starts.
 *
 * The file is valid whenever the process dies, and the cost of a flush does not grow with it. For
 * that, a hidden copy lies beside it between flushes. A log serves one thread at a time.
 *
 * A file that is renamed or removed is written again, whole, by the next flush that has news. What
 * another program has put at the path is kept as PATH.1, up to PATH.9.
 */
typedef struct gpufft_annotation_log gpufft_annotation_log;

typedef struct {
    const char *path;        /**< Of a regular file. */
    bool overwrite;          /**< Otherwise a file that exists is an error. */
    gpufft_format format;    /**< Of the samples. It gives core:datatype. */
    const char *description; /**< UTF-8, for core:description. May be NULL. */
    /**
     * NULL, or what a recording says of itself: the JSON of the document's members other than
     * "annotations", without the outer braces. It is written unchecked, in place of the "global"
     * and the "captures" that the log would make, so it should list GPUFFT_SIGMF_EXTENSION.
     */
    const char *metadata;
} gpufft_annotation_log_config;

/**
 * Makes the file. One that is to be overwritten stays as it is until the first flush, unless it is
 * empty. On failure `*log` is NULL, and a file that was there is as it was.
 */
GPUFFT_API gpufft_status gpufft_annotation_log_create(gpufft_annotation_log **log,
                                                      const gpufft_annotation_log_config *config);

/** Writes nothing more: flush first. Accepts NULL. */
GPUFFT_API void gpufft_annotation_log_destroy(gpufft_annotation_log *log);

/**
 * Takes an event, and flushes first if 16384 annotations are waiting. If that fails, events are
 * refused until a flush succeeds.
 *
 * A number that is not finite is left out, and so is the time unless span.time_known. `unit` names
 * the level's unit, as gpufft_unit_name() does, or is NULL.
 */
GPUFFT_API gpufft_status gpufft_annotation_log_add(gpufft_annotation_log *log,
                                                   const gpufft_event *event, const char *unit);

/**
 * Takes an annotation that was made elsewhere. `members` is the JSON of its members other than
 * core:sample_start, on one line and without the outer braces. It is written unchecked.
 */
GPUFFT_API gpufft_status gpufft_annotation_log_add_json(gpufft_annotation_log *log,
                                                        uint64_t sample_start, const char *members);

/**
 * Says how the stream is tuned from `sample_start` on. Each new centre starts a capture.
 * A log that is never told this starts a capture at the first event with a new centre.
 */
GPUFFT_API gpufft_status gpufft_annotation_log_retune(gpufft_annotation_log *log,
                                                      uint64_t sample_start, double center_freq_hz,
                                                      double sample_rate_hz);

/** Whether a flush would overwrite the file that was there with one that has no annotation. */
GPUFFT_API bool gpufft_annotation_log_would_erase(const gpufft_annotation_log *log);

/** Writes what is waiting, and waits for the disk. On failure the file is as it was, and they wait
 * on. */
GPUFFT_API gpufft_status gpufft_annotation_log_flush(gpufft_annotation_log *log);

/** Removes the hidden copy, so the next flush copies the whole file. Accepts NULL. */
GPUFFT_API void gpufft_annotation_log_tidy(gpufft_annotation_log *log);

#endif
