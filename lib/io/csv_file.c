/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/csv_file.h"

#include "base/error.h"
#include "io/csv_append.h"
#include "io/file.h"
#include "monitor/row_input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HEAD_BYTES 192
#define LEVEL_BYTES (sizeof ", -300.00" - 1)
#define LAST_STAMP_S 253402300799 /* The end of the year 9999. */
#define MAX_HZ 4e18
#define MAX_WAITING_BYTES ((size_t)1 << 26)

static size_t line_bytes(const csv_file *file)
{
    return HEAD_BYTES + file->bins * LEVEL_BYTES;
}

gpufft_status gpufft_csv_file_open(csv_file *file, const gpufft_csv_log_config *config)
{
    *file = (csv_file){.descriptor = -1, .bins = config->bins};
    file->capacity = line_bytes(file) + 1;
    CALLOC(file->text, file->capacity);
    TRY(gpufft_absolute_path(&file->path, config->path));

    const int inherited = gpufft_inherited_descriptor(file->path);
    if (inherited >= 0 && (config->overwrite || config->append)) {
        file->descriptor = fcntl(inherited, F_DUPFD_CLOEXEC, 0);
        return file->descriptor < 0 ? gpufft_file_error("open", file->path, errno) : GPUFFT_OK;
    }
    const int fresh = O_WRONLY | (config->overwrite ? 0 : O_EXCL);
    file->descriptor =
        open(file->path, O_CREAT | O_APPEND | O_CLOEXEC | (config->append ? O_RDWR : fresh), 0666);
    if (file->descriptor < 0 && errno == EEXIST)
        return FAIL(GPUFFT_ERROR_FILE, "%s exists: set overwrite or append, or give another path",
                    file->path);
    if (file->descriptor < 0)
        return gpufft_file_error("open", file->path, errno);
    struct stat status;
    file->is_named = fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    file->replacing = config->overwrite;
    return config->append
               ? gpufft_csv_prepare_append(file->descriptor, file->path, line_bytes(file))
               : GPUFFT_OK;
}

void gpufft_csv_file_close(csv_file *file)
{
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    free(file->path);
    free(file->text);
    free(file->failure);
}

/* Numbers are written from integers, as %f would follow the locale's decimal comma. */
static char *put_level(char *text, double db)
{
    const int hundredths = (int)lrint(fabs(db) * 100);
    *text++ = ',';
    *text++ = ' ';
    if (db < 0 && hundredths)
        *text++ = '-';
    for (int place = 10000; place; place /= 10) {
        if (place <= 100 || hundredths >= place)
            *text++ = (char)('0' + hundredths / place % 10);
        if (place == 100)
            *text++ = '.';
    }
    return text;
}

static gpufft_status put_head(const csv_file *file, const csv_line *line, char **end)
{
    const gpufft_row *axis = line->axis;
    const double first_hz = axis->first_bin_hz + axis->bin_hz * (double)line->first_bin;
    const double end_hz = axis->first_bin_hz + axis->bin_hz * (double)line->end_bin;
    const int64_t bins = (int64_t)(line->end_bin - line->first_bin);
    /* A line that was trimmed must not be rounded into its neighbour. */
    const bool whole = bins == (int64_t)file->bins;
    const double span_hz =
        fmax(whole ? round(axis->bin_hz * (double)bins) : round(end_hz) - round(first_hz), 1);
    REQUIRE(line->stamp_s <= LAST_STAMP_S, "a row's time must be before the year 10000");
    REQUIRE(fabs(first_hz) < MAX_HZ && span_hz < MAX_HZ, "a row's frequencies must be under %g Hz",
            MAX_HZ);
    const time_t stamp = (time_t)line->stamp_s;
    struct tm utc = {0};
    (void)gmtime_r(&stamp, &utc);
    char *text = *end + strftime(*end, HEAD_BYTES, "%Y-%m-%d, %H:%M:%S", &utc);

    /* Readers count the levels as (high - low) / step. So the step comes from the integer edges,
     * and is printed whole: 26 places end any quotient by a power of two that bins can be. */
    const int64_t low_hz = llround(first_hz);
    const int64_t span = (int64_t)span_hz;
    text += snprintf(text, HEAD_BYTES / 2, ", %" PRId64 ", %" PRId64 ", %" PRId64 ".", low_hz,
                     low_hz + span, span / bins);
    int64_t rest = span % bins;
    for (int place = 0; place < 2 || (rest && place < 26); place++) {
        *text++ = (char)('0' + rest * 10 / bins);
        rest = rest * 10 % bins;
    }
    *end = text + snprintf(text, HEAD_BYTES / 8, ", %" PRIu64, line->samples);
    return GPUFFT_OK;
}

/* A log that was renamed or removed goes on under its name, after any log that is there now. */
static gpufft_status follow_name(csv_file *file)
{
    if (!file->is_named || gpufft_is_open_as(file->path, file->descriptor))
        return GPUFFT_OK;
    gpufft_make_parents(file->path);
    const int descriptor = open(file->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return gpufft_file_error("open", file->path, errno);
    const gpufft_status status =
        gpufft_csv_prepare_append(descriptor, file->path, line_bytes(file));
    (void)close(status == GPUFFT_OK ? file->descriptor : descriptor);
    TRY(status);
    file->descriptor = descriptor;
    file->replacing = false;
    return GPUFFT_OK;
}

/* Takes back the part of a line that was written, if the file lets it. Gives what stays there. */
static size_t keep_whole_lines(const csv_file *file, size_t written)
{
    size_t whole = written;
    while (whole > 0 && file->text[whole - 1] != '\n')
        whole--;
    const off_t end = lseek(file->descriptor, 0, SEEK_END) - (off_t)(written - whole);
    if (whole == written || end < 0 || ftruncate(file->descriptor, end) != 0)
        return written;
    /* An inherited descriptor may not append by itself. */
    (void)lseek(file->descriptor, end, SEEK_SET);
    return whole;
}

/* Unbuffered, so that a line outlives the process as soon as it is made. */
static gpufft_status write_text(csv_file *file)
{
    TRY(follow_name(file));
    /* EINVAL is for a pipe or a device, which has nothing to replace. */
    if (file->replacing && ftruncate(file->descriptor, 0) != 0 && errno != EINVAL)
        return gpufft_file_error("replace", file->path, errno);
    file->replacing = false;

    size_t done = 0;
    int cause = 0;
    while (done < file->text_bytes && !cause) {
        const ssize_t bytes = write(file->descriptor, file->text + done, file->text_bytes - done);
        done += bytes > 0 ? (size_t)bytes : 0;
        cause = bytes < 0 && errno != EINTR ? errno : 0;
    }
    done = cause ? keep_whole_lines(file, done) : done;
    file->text_bytes -= done;
    if (done)
        memmove(file->text, file->text + done, file->text_bytes);
    return cause ? gpufft_file_error("write", file->path, cause) : GPUFFT_OK;
}

static void note_failure(csv_file *file)
{
    free(file->failure);
    file->failure = strdup(gpufft_last_error());
}

static void try_to_write(csv_file *file)
{
    if (file->text_bytes && write_text(file) != GPUFFT_OK)
        note_failure(file);
}

static bool make_room(csv_file *file)
{
    if (file->text_bytes + line_bytes(file) < file->capacity)
        return true;
    char *text = realloc(file->text, 2 * file->capacity);
    if (!text)
        return false;
    file->text = text;
    file->capacity *= 2;
    return true;
}

void gpufft_csv_file_write(csv_file *file, const csv_line *line)
{
    try_to_write(file);
    if (file->text_bytes >= MAX_WAITING_BYTES || !make_room(file)) {
        file->lost_lines++;
        return;
    }
    const bool behind = file->text_bytes > 0;
    char *end = file->text + file->text_bytes;
    file->refused = put_head(file, line, &end) != GPUFFT_OK;
    if (file->refused) {
        note_failure(file);
        file->lost_lines++;
        return;
    }
    for (size_t k = line->first_bin; k < line->end_bin; k++)
        end = put_level(end, gpufft_to_level(line->power[k] * line->scale, GPUFFT_UNIT_DBFS));
    *end++ = '\n';
    file->text_bytes = (size_t)(end - file->text);
    if (!behind)
        try_to_write(file);
}

static const char *failure_of(const csv_file *file)
{
    return file->failure ? file->failure : "out of host memory";
}

gpufft_status gpufft_csv_file_check(const csv_file *file)
{
    return file->text_bytes || file->refused ? FAIL(GPUFFT_ERROR_FILE, "%s", failure_of(file))
                                             : GPUFFT_OK;
}

gpufft_status gpufft_csv_file_flush(csv_file *file)
{
    try_to_write(file);
    TRY(gpufft_csv_file_check(file));
    if (!file->lost_lines)
        return GPUFFT_OK;
    return FAIL(GPUFFT_ERROR_FILE, "%" PRIu64 " line(s) were lost: %s", file->lost_lines,
                failure_of(file));
}
