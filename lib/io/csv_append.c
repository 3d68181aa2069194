/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "io/csv_append.h"

#include "base/error.h"
#include "io/file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* How much of each end of the file is looked at, at least. */
#define LOOK_BYTES 65536
#define HEAD_FIELDS 6

/* As rtl_power, hackrf_sweep or we begin a line: a date, a time and two frequencies. */
static bool is_log_line(const char *line)
{
    int length = 0;
    (void)sscanf(line,
                 "%*4[0-9]-%*2[0-9]-%*2[0-9] , %*2[0-9]:%*[0-9:.] , %*[-0-9.] , %*[-0-9.] ,%n",
                 &length);
    return length > 0;
}

static bool is_heading(const char *line)
{
    return strchr("#\r\n", *line) || strncasecmp(line, "date,time,", 10) == 0 ||
           strncasecmp(line, "date, time,", 11) == 0;
}

/* Whether it holds a line of a log, or nothing but what people put above one. */
static bool starts_as_log(const char *text)
{
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    bool only_headings = *text != '\0';
    for (const char *line = text; *line; line += *line == '\n') {
        if (is_log_line(line))
            return true;
        only_headings = only_headings && is_heading(line);
        line += strcspn(line, "\n");
    }
    return only_headings;
}

/* Whether a line with no line end is ours, and lacks some of its levels. */
static bool is_cut(const char *line)
{
    static const char stamp[] = "0000-00-00, 00:00:00, ";
    const size_t length = strlen(line);
    for (size_t i = 0; i < length && stamp[i]; i++)
        if (stamp[i] == '0' ? !isdigit((unsigned char)line[i]) : line[i] != stamp[i])
            return false;
    if (strspn(line, "0123456789-:,. ") < length)
        return false;

    /* %f would follow the locale's decimal comma. */
    long long low_hz = 0;
    long long high_hz = 0;
    long long whole_hz = 0;
    char decimals[16] = "";
    if (sscanf(line, "%*[^,],%*[^,], %18lld, %18lld, %18lld.%15[0-9]", &low_hz, &high_hz, &whole_hz,
               decimals) < 4)
        return true;
    /* Others round the step, so this is the most that it can be. */
    const double step_hz = (double)whole_hz + ((double)strtoll(decimals, NULL, 10) + 0.5) /
                                                  pow(10, (double)strlen(decimals));
    double levels = 1 - HEAD_FIELDS;
    for (const char *next = line; *next; next++)
        levels += *next == ',';
    return (levels + 0.5) * step_hz < (double)(high_hz - low_hz) || line[length - 3] != '.';
}

static gpufft_status prepare(int descriptor, const char *path, off_t size, char *text, size_t room)
{
    if (pread(descriptor, text, room, 0) != (ssize_t)room)
        return gpufft_file_error("read", path, errno);
    const bool is_log = starts_as_log(text);

    const off_t offset = size - (off_t)room;
    if (pread(descriptor, text, room, offset) != (ssize_t)room)
        return gpufft_file_error("read", path, errno);
    size_t kept = room;
    while (kept > 0 && text[kept - 1] != '\n')
        kept--;
    if (!is_log || (kept == 0 && offset > 0))
        return FAIL(GPUFFT_ERROR_FILE,
                    "cannot append to %s: it does not end as a log in rtl_power's format, with "
                    "commas between its fields and dates such as 2025-01-31",
                    path);

    /* After a power cut, a file may end in zero bytes where its last lines never reached the disk.
     */
    const size_t length = strlen(text + kept);
    size_t end = room;
    while (end > kept + length && text[end - 1] == '\0')
        end--;
    const bool cut = end == kept + length && is_cut(text + kept);
    end = cut ? kept : end;
    if ((end < room && ftruncate(descriptor, offset + (off_t)end) != 0) ||
        (!cut && write(descriptor, "\n", 1) != 1))
        return gpufft_file_error("repair", path, errno);
    return GPUFFT_OK;
}

gpufft_status gpufft_csv_prepare_append(int descriptor, const char *path, size_t line_bytes)
{
    const off_t size = lseek(descriptor, 0, SEEK_END);
    if (size <= 0)
        return GPUFFT_OK;
    const size_t room =
        (size_t)size < line_bytes + LOOK_BYTES ? (size_t)size : line_bytes + LOOK_BYTES;
    char *text = NULL;
    CALLOC(text, room + 1);
    const gpufft_status status = prepare(descriptor, path, size, text, room);
    free(text);
    return status;
}
