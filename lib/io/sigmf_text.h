/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_SIGMF_TEXT_H
#define GPUFFT_IO_SIGMF_TEXT_H

/* SigMF's JSON, gathered in memory. Each member is written after a comma. */

#include <gpufft/annotation_log.h>

#include <locale.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *data;
    size_t size;
    locale_t plain; /* The program's own may have a decimal comma. */
} sigmf_text;

/** `text` starts zeroed, and must not move. Close it even after a failure. */
gpufft_status gpufft_text_open(sigmf_text *text);
void gpufft_text_close(sigmf_text *text);
void gpufft_text_clear(sigmf_text *text);

/** Makes `data` a string of all that was put. This is where a lack of memory is reported. */
gpufft_status gpufft_text_finish(sigmf_text *text);

void gpufft_text_put(sigmf_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/** Puts nothing unless `value` is finite. */
void gpufft_text_put_number(sigmf_text *text, const char *name, double value);

void gpufft_text_put_datetime(sigmf_text *text, const char *name, gpufft_time time);

/** An annotation's members, but for core:sample_start. */
void gpufft_text_put_event(sigmf_text *text, const gpufft_event *event, const char *unit);

/** The members of "global" that never change. */
void gpufft_text_put_global(sigmf_text *text, const gpufft_annotation_log_config *config);

#endif
