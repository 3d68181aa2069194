/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_RECORDS_H
#define GPUFFT_INTERNAL_RECORDS_H

/*
 * The fields of the structs that leave C, by name. Messages, tags, annotations, NumPy's types and
 * the store's columns all follow from these tables.
 */

#include <gpufft/detector.h>

#ifdef __cplusplus
#define GPUFFT_DATA GPUFFT_API
#else
#define GPUFFT_DATA GPUFFT_API extern
#endif

typedef enum {
    GPUFFT_FIELD_REAL = 0, /**< A double, as the next two are. */
    GPUFFT_FIELD_LEVEL,    /**< In the span's unit. */
    GPUFFT_FIELD_POWER,    /**< The same, but never per Hz. */
    GPUFFT_FIELD_COUNT,    /**< A uint64_t. */
    GPUFFT_FIELD_SIZE,     /**< A size_t. */
    GPUFFT_FIELD_FLAG,     /**< A bool. */
    GPUFFT_FIELD_WORD      /**< An enum. */
} gpufft_field_type;

typedef struct {
    const char *name;
    gpufft_field_type type;
    size_t offset;
    const char *(*word)(uint64_t value); /**< Names a word's values from 0 up, and then gives "". */
} gpufft_field;

typedef struct {
    const gpufft_field *fields;
    size_t count;
} gpufft_table;

#ifdef __cplusplus
inline const gpufft_field *begin(const gpufft_table &table)
{
    return table.fields;
}

inline const gpufft_field *end(const gpufft_table &table)
{
    return table.fields + table.count;
}
#endif

/** Of gpufft_event without its span, gpufft_channel_reading and gpufft_peak. */
GPUFFT_DATA const gpufft_table gpufft_event_fields, gpufft_reading_fields, gpufft_peak_fields;

/** As a field's `word`. */
GPUFFT_API const char *gpufft_event_kind_word(uint64_t value);

/** Whether somebody transmitted it. What is not of that kind is not worth a recording. */
static inline bool gpufft_event_is_signal(gpufft_event_kind kind)
{
    return kind == GPUFFT_EVENT_BURST || kind == GPUFFT_EVENT_STEADY;
}

/** Of gpufft_row, without its times. */
GPUFFT_DATA const gpufft_table gpufft_row_fields;

/** A field's value. */
typedef union {
    double real;
    uint64_t whole;
} gpufft_cell;

static inline bool gpufft_field_is_real(const gpufft_field *field)
{
    return field->type <= GPUFFT_FIELD_POWER;
}

GPUFFT_API gpufft_cell gpufft_field_get(const gpufft_field *field, const void *item);
GPUFFT_API void gpufft_field_set(const gpufft_field *field, void *item, gpufft_cell value);
GPUFFT_API gpufft_status gpufft_field_parse(const gpufft_field *field, const char *word,
                                            gpufft_cell *value);

/** A *record* is a cell for each of these, which tell of the span, and one for each field. */
GPUFFT_DATA const gpufft_table gpufft_record_head;

/** Its time counts from 1970, and is NaN unless the span's is known. */
GPUFFT_API void gpufft_record_pack(gpufft_cell *record, const gpufft_table *table,
                                   const gpufft_span *span, const void *item);

/** Makes it as a store keeps it: in dBFS, and with the present time if it had none. */
GPUFFT_API void gpufft_record_for_store(gpufft_cell *record, const gpufft_table *table,
                                        gpufft_unit unit, double rbw_hz);

/** Over reports, weighed by their samples. */
typedef struct {
    double level; /**< In their unit. */
    double energy, samples;
} gpufft_mean_floor;

GPUFFT_API void gpufft_mean_floor_add(gpufft_mean_floor *mean, const gpufft_report *report);

/** Since 1970. */
GPUFFT_API double gpufft_time_seconds(gpufft_time time);

/** 0 if its rate is not known. */
GPUFFT_API double gpufft_span_seconds(const gpufft_span *span);

/** Cuts it to the samples from `first` up to `end`. False if it has none of them. */
GPUFFT_API bool gpufft_span_clip(gpufft_span *span, uint64_t first, uint64_t end);

#endif
