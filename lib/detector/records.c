/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/records.h"

#include "base/error.h"
#include "monitor/row_input.h"

#include <math.h>
#include <string.h>

#define FIELD(owner, member, kind)                                                                 \
    .name = #member, .type = GPUFFT_FIELD_##kind, .offset = offsetof(owner, member)

const char *gpufft_event_kind_word(uint64_t value)
{
    static const char *const words[] = {[GPUFFT_EVENT_BURST] = "burst",
                                        [GPUFFT_EVENT_STEADY] = "steady",
                                        [GPUFFT_EVENT_NOISE] = "noise",
                                        [GPUFFT_EVENT_SPUR] = "spur"};
    return value < COUNT_OF(words) ? words[value] : "";
}

/* A new row here needs a column of its name in the store: see UPGRADES in _store/schema.py. */
static const gpufft_field event_fields[] = {
    {FIELD(gpufft_event, freq_lower_hz, REAL)},
    {FIELD(gpufft_event, freq_upper_hz, REAL)},
    {FIELD(gpufft_event, peak_freq_hz, REAL)},
    {FIELD(gpufft_event, level, LEVEL)},
    {FIELD(gpufft_event, snr_db, REAL)},
    {FIELD(gpufft_event, occupied_bandwidth_hz, REAL)},
    {FIELD(gpufft_event, power, POWER)},
    {FIELD(gpufft_event, unfinished, FLAG)},
    {FIELD(gpufft_event, center_hz, REAL)},
    {FIELD(gpufft_event, kind, WORD), .word = gpufft_event_kind_word},
    {FIELD(gpufft_event, overloaded, FLAG)},
};

static const gpufft_field reading_fields[] = {
    {FIELD(gpufft_channel_reading, index, SIZE)},
    {FIELD(gpufft_channel_reading, center_hz, REAL)},
    {FIELD(gpufft_channel_reading, width_hz, REAL)},
    {FIELD(gpufft_channel_reading, power, POWER)},
    {FIELD(gpufft_channel_reading, occupancy, REAL)},
};

static const gpufft_field peak_fields[] = {
    {FIELD(gpufft_peak, freq_hz, REAL)},
    {FIELD(gpufft_peak, level, LEVEL)},
    {FIELD(gpufft_peak, snr_db, REAL)},
};

static const char *unit_word(uint64_t value)
{
    return gpufft_unit_name((gpufft_unit)value);
}

static const gpufft_field row_fields[] = {
    {FIELD(gpufft_row, sample_start, COUNT)},
    {FIELD(gpufft_row, sample_count, COUNT)},
    {FIELD(gpufft_row, sample_step, COUNT)},
    {FIELD(gpufft_row, frames, COUNT)},
    {FIELD(gpufft_row, independent_frames, REAL)},
    {FIELD(gpufft_row, center_freq_hz, REAL)},
    {FIELD(gpufft_row, sample_rate_hz, REAL)},
    {FIELD(gpufft_row, first_bin_hz, REAL)},
    {FIELD(gpufft_row, bin_hz, REAL)},
    {FIELD(gpufft_row, rbw_hz, REAL)},
    {FIELD(gpufft_row, fft_size, SIZE)},
    {FIELD(gpufft_row, one_sided, FLAG)},
    {FIELD(gpufft_row, after_break, FLAG)},
    {FIELD(gpufft_row, unit, WORD), .word = unit_word},
};

enum { TIME, DURATION, SAMPLE_START, SAMPLE_COUNT, HEAD_CELLS };

static const gpufft_field head_fields[HEAD_CELLS] = {
    [TIME] = {.name = "time"},
    [DURATION] = {.name = "duration_s"},
    [SAMPLE_START] = {.name = "sample_start", .type = GPUFFT_FIELD_COUNT},
    [SAMPLE_COUNT] = {.name = "sample_count", .type = GPUFFT_FIELD_COUNT},
};

const gpufft_table gpufft_event_fields = {event_fields, COUNT_OF(event_fields)};
const gpufft_table gpufft_reading_fields = {reading_fields, COUNT_OF(reading_fields)};
const gpufft_table gpufft_peak_fields = {peak_fields, COUNT_OF(peak_fields)};
const gpufft_table gpufft_row_fields = {row_fields, COUNT_OF(row_fields)};
const gpufft_table gpufft_record_head = {head_fields, HEAD_CELLS};

gpufft_cell gpufft_field_get(const gpufft_field *field, const void *item)
{
    const void *place = (const char *)item + field->offset;
    switch (field->type) {
    case GPUFFT_FIELD_COUNT:
        return (gpufft_cell){.whole = *(const uint64_t *)place};
    case GPUFFT_FIELD_SIZE:
        return (gpufft_cell){.whole = *(const size_t *)place};
    case GPUFFT_FIELD_FLAG:
        return (gpufft_cell){.whole = *(const bool *)place};
    case GPUFFT_FIELD_WORD:
        return (gpufft_cell){.whole = *(const unsigned *)place};
    default:
        return (gpufft_cell){.real = *(const double *)place};
    }
}

void gpufft_field_set(const gpufft_field *field, void *item, gpufft_cell value)
{
    void *place = (char *)item + field->offset;
    if (gpufft_field_is_real(field))
        *(double *)place = value.real;
    else if (field->type == GPUFFT_FIELD_COUNT)
        *(uint64_t *)place = value.whole;
    else if (field->type == GPUFFT_FIELD_SIZE)
        *(size_t *)place = value.whole;
    else if (field->type == GPUFFT_FIELD_FLAG)
        *(bool *)place = value.whole;
    else
        *(unsigned *)place = (unsigned)value.whole;
}

gpufft_status gpufft_field_parse(const gpufft_field *field, const char *word, gpufft_cell *value)
{
    for (value->whole = 0; *field->word(value->whole); value->whole++)
        if (strcmp(field->word(value->whole), word) == 0)
            return GPUFFT_OK;
    return FAIL(GPUFFT_ERROR_ARGUMENT, "%s cannot be \"%.64s\"", field->name, word);
}

double gpufft_time_seconds(gpufft_time time)
{
    return (double)time.seconds + time.fraction;
}

double gpufft_span_seconds(const gpufft_span *span)
{
    const double seconds = (double)span->sample_count / span->sample_rate_hz;
    return isfinite(seconds) && seconds > 0 ? seconds : 0;
}

bool gpufft_span_clip(gpufft_span *span, uint64_t first, uint64_t end)
{
    first = first > span->sample_start ? first : span->sample_start;
    end = end < span->sample_start + span->sample_count ? end
                                                        : span->sample_start + span->sample_count;
    if (first >= end)
        return false;
    const double skipped_s = (double)(first - span->sample_start) / span->sample_rate_hz;
    span->time = gpufft_time_add(span->time, skipped_s);
    span->sample_start = first;
    span->sample_count = end - first;
    return true;
}

void gpufft_record_pack(gpufft_cell *record, const gpufft_table *table, const gpufft_span *span,
                        const void *item)
{
    record[TIME].real = span->time_known ? gpufft_time_seconds(span->time) : NAN;
    record[DURATION].real = gpufft_span_seconds(span);
    record[SAMPLE_START].whole = span->sample_start;
    record[SAMPLE_COUNT].whole = span->sample_count;
    for (size_t i = 0; i < table->count; i++)
        record[HEAD_CELLS + i] = gpufft_field_get(&table->fields[i], item);
}

void gpufft_record_for_store(gpufft_cell *record, const gpufft_table *table, gpufft_unit unit,
                             double rbw_hz)
{
    if (isnan(record[TIME].real))
        record[TIME].real = gpufft_time_seconds(gpufft_time_now());
    for (size_t i = 0; i < table->count; i++) {
        const gpufft_field_type type = table->fields[i].type;
        if (type != GPUFFT_FIELD_LEVEL && type != GPUFFT_FIELD_POWER)
            continue;
        double *level = &record[HEAD_CELLS + i].real;
        if (!gpufft_unit_is_db(unit) && !isnan(*level))
            *level = gpufft_to_level(*level, GPUFFT_UNIT_DBFS);
        if (type == GPUFFT_FIELD_LEVEL && gpufft_unit_is_density(unit))
            *level += 10 * log10(rbw_hz);
    }
}

void gpufft_mean_floor_add(gpufft_mean_floor *mean, const gpufft_report *report)
{
    const double level = report->noise_floor, samples = (double)report->span.sample_count;
    mean->energy += samples * (gpufft_unit_is_db(report->span.unit) ? pow(10, level / 10) : level);
    mean->samples += samples;
    mean->level = gpufft_to_level(mean->energy / mean->samples, report->span.unit);
}
