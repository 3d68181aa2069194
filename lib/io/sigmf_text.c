/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/sigmf_text.h"

#include "base/error.h"
#include "internal/records.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static gpufft_status require_memory(bool success)
{
    return success ? GPUFFT_OK : FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
}

gpufft_status gpufft_text_open(sigmf_text *text)
{
    text->stream = open_memstream(&text->data, &text->size);
    text->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return require_memory(text->stream && text->plain);
}

void gpufft_text_close(sigmf_text *text)
{
    if (text->stream)
        (void)fclose(text->stream);
    if (text->plain)
        freelocale(text->plain);
    free(text->data);
}

void gpufft_text_clear(sigmf_text *text)
{
    (void)fseeko(text->stream, 0, SEEK_SET);
}

gpufft_status gpufft_text_finish(sigmf_text *text)
{
    (void)putc('\0', text->stream);
    return require_memory(fseeko(text->stream, -1, SEEK_CUR) == 0 && fflush(text->stream) == 0 &&
                          !ferror(text->stream));
}

void gpufft_text_put(sigmf_text *text, const char *format, ...)
{
    const locale_t usual = uselocale(text->plain);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(text->stream, format, arguments);
    va_end(arguments);
    (void)uselocale(usual);
}

void gpufft_text_put_number(sigmf_text *text, const char *name, double value)
{
    if (!isfinite(value))
        return;
    /* 15 digits keep 0.1 short, and 17 give any double back. */
    char brief[32];
    (void)snprintf(brief, sizeof brief, "%.15g", value);
    gpufft_text_put(text, ", \"%s\": %.*g", name, strtod(brief, NULL) == value ? 15 : 17, value);
}

static void put_escaped(sigmf_text *text, const char *string)
{
    for (; *string; string++) {
        if (*string == '"' || *string == '\\' || (unsigned char)*string < ' ')
            gpufft_text_put(text, "\\u%04x", *string);
        else
            (void)putc(*string, text->stream);
    }
}

static void put_string(sigmf_text *text, const char *name, const char *string)
{
    gpufft_text_put(text, ", \"%s\": \"", name);
    put_escaped(text, string);
    gpufft_text_put(text, "\"");
}

void gpufft_text_put_datetime(sigmf_text *text, const char *name, gpufft_time time)
{
    const time_t seconds = (time_t)time.seconds;
    struct tm utc;
    char whole[48];
    if (gmtime_r(&seconds, &utc) && strftime(whole, sizeof whole, "%Y-%m-%dT%H:%M:%S", &utc))
        gpufft_text_put(text, ", \"%s\": \"%s.%09ldZ\"", name, whole,
                        lround(fmin(fmax(time.fraction * 1e9, 0), 999999999)));
}

/* A flag that is not set is left out. */
static void put_field(sigmf_text *text, const gpufft_field *field, const gpufft_event *event)
{
    const gpufft_cell value = gpufft_field_get(field, event);
    char name[64] = "gpufft:";
    strncat(name, field->name, sizeof name - sizeof "gpufft:");
    if (gpufft_field_is_real(field))
        gpufft_text_put_number(text, name, value.real);
    else if (field->type == GPUFFT_FIELD_WORD)
        put_string(text, name, field->word(value.whole));
    else if (field->type != GPUFFT_FIELD_FLAG)
        gpufft_text_put(text, ", \"%s\": %" PRIu64, name, value.whole);
    else if (value.whole)
        gpufft_text_put(text, ", \"%s\": true", name);
}

void gpufft_text_put_event(sigmf_text *text, const gpufft_event *event, const char *unit)
{
    gpufft_text_put(text, ", \"core:sample_count\": %" PRIu64, event->span.sample_count);
    /* SigMF takes both edges or neither. */
    if (isfinite(event->freq_lower_hz) && isfinite(event->freq_upper_hz)) {
        gpufft_text_put_number(text, "core:freq_lower_edge", event->freq_lower_hz);
        gpufft_text_put_number(text, "core:freq_upper_edge", event->freq_upper_hz);
    }
    put_string(text, "core:label",
               gpufft_event_is_signal(event->kind) ? "burst" : gpufft_event_kind_word(event->kind));
    /* Viewers show the comment, and not the extension's fields. */
    if (unit && isfinite(event->level) && isfinite(event->snr_db)) {
        gpufft_text_put(text, ", \"core:comment\": \"%.4g ", event->level);
        put_escaped(text, unit);
        gpufft_text_put(text, ", SNR %.1f dB\"", event->snr_db);
    }
    put_string(text, "core:generator", "gpufft " GPUFFT_VERSION);
    gpufft_event rest = *event;
    rest.freq_lower_hz = rest.freq_upper_hz = NAN;
    if (!(event->occupied_bandwidth_hz > 0))
        rest.occupied_bandwidth_hz = rest.power = rest.center_hz = NAN;
    for (size_t i = 0; i < gpufft_event_fields.count; i++)
        put_field(text, &gpufft_event_fields.fields[i], &rest);
    if (unit)
        put_string(text, "gpufft:unit", unit);
    if (event->span.time_known)
        gpufft_text_put_datetime(text, "gpufft:datetime", event->span.time);
}

void gpufft_text_put_global(sigmf_text *text, const gpufft_annotation_log_config *config)
{
    static const char *const datatypes[] = {
        [GPUFFT_FORMAT_CF32] = "cf32_le", [GPUFFT_FORMAT_CS16] = "ci16_le",
        [GPUFFT_FORMAT_CS8] = "ci8",      [GPUFFT_FORMAT_CU8] = "cu8",
        [GPUFFT_FORMAT_F32] = "rf32_le",  [GPUFFT_FORMAT_S16] = "ri16_le"};
    put_string(text, "core:datatype", datatypes[config->format]);
    put_string(text, "core:recorder", "gr-gpufft " GPUFFT_VERSION);
    gpufft_text_put(text, ", \"core:extensions\": [%s]", GPUFFT_SIGMF_EXTENSION);
    if (config->description && *config->description)
        put_string(text, "core:description", config->description);
}
