/* SPDX-License-Identifier: GPL-3.0-or-later */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for renameat2. */
#include "io/annotation_file.h"

#include "base/error.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One annotation a line. Its comma comes first, so that adding a line changes none before it. */
#define OPENING "\n  \"annotations\": [\n"
#define LINE_START "  , {\"core:sample_start\": "
#define COMMA_COLUMN 2
#define MOST_SET_ASIDE 9

static gpufft_status require(const annotation_file *file, bool success)
{
    return success ? GPUFFT_OK : gpufft_file_error("write", file->path, errno);
}

static gpufft_status cut_short(const annotation_file *file)
{
    return FAIL(GPUFFT_ERROR_FILE, "%s was cut short by another program", file->path);
}

static bool is_at(const char *path, const annotation_copy *copy)
{
    return copy->stream && gpufft_is_open_as(path, fileno(copy->stream));
}

static bool is_changed(const annotation_copy *copy)
{
    struct stat status;
    return fstat(fileno(copy->stream), &status) == 0 && status.st_size != copy->size_bytes;
}

static bool seek_line(const annotation_copy *copy, off_t offset)
{
    return fseeko(copy->stream, copy->room_bytes + (off_t)strlen(OPENING) + offset, SEEK_SET) == 0;
}

/* Reads the rest of a line from the live file, and moves `offset` past it. */
static gpufft_status read_line(annotation_file *file, off_t *offset)
{
    const ssize_t length = getline(&file->line, &file->line_capacity, file->live.stream);
    if (length <= 0 || file->line[length - 1] != '\n')
        return cut_short(file);
    *offset += length;
    return GPUFFT_OK;
}

static gpufft_status read_annotation(annotation_file *file, off_t *offset, uint64_t *sample_start)
{
    TRY(read_line(file, offset));
    if (strlen(file->line) <= strlen(LINE_START))
        return FAIL(GPUFFT_ERROR_FILE, "%s was changed by another program", file->path);
    *sample_start = strtoull(file->line + strlen(LINE_START), NULL, 10);
    return GPUFFT_OK;
}

/* Finds a line, no later than `shared`, before which no annotation starts after `sample_start`. */
static gpufft_status find_line(annotation_file *file, uint64_t sample_start, off_t *found)
{
    for (off_t back = 4096; back < file->shared; back *= 2) {
        *found = file->shared - back;
        TRY(require(file, seek_line(&file->live, *found)));
        TRY(read_line(file, found));
        if (*found >= file->shared)
            continue;
        off_t next = *found;
        uint64_t start = 0;
        TRY(read_annotation(file, &next, &start));
        if (start <= sample_start)
            return GPUFFT_OK;
    }
    *found = 0;
    return GPUFFT_OK;
}

static void put_spaces(FILE *stream, off_t count)
{
    for (; count > 0; count--)
        (void)putc(' ', stream);
}

void gpufft_annotation_file_remove_spare(annotation_file *file)
{
    if (file->spare.stream) {
        (void)unlink(file->spare_path);
        (void)fclose(file->spare.stream);
    }
    file->spare = (annotation_copy){0};
}

static gpufft_status make_spare(annotation_file *file, off_t room_bytes)
{
    gpufft_annotation_file_remove_spare(file);
    if (unlink(file->spare_path) != 0)
        gpufft_make_parents(file->spare_path);
    FILE *stream = fopen(file->spare_path, "w+xe");
    TRY(require(file, stream != NULL));
    file->spare = (annotation_copy){.stream = stream, .room_bytes = room_bytes};
    file->shared = 0;
    /* Not every file system has permissions. */
    struct stat status;
    if (stat(file->path, &status) == 0)
        (void)fchmod(fileno(stream), status.st_mode & 07777);
    put_spaces(stream, room_bytes);
    (void)fputs(OPENING, stream);
    return GPUFFT_OK;
}

/* The first line of a list has no comma. */
static void put_lines(FILE *stream, const char *lines, bool first)
{
    const off_t blank = first && *lines ? COMMA_COLUMN + 1 : 0;
    put_spaces(stream, blank);
    (void)fputs(lines + blank, stream);
}

static gpufft_status write_head(annotation_file *file, const annotation_change *change)
{
    const annotation_copy *live = &file->live;
    annotation_copy *spare = &file->spare;
    const off_t opening_bytes = (off_t)strlen(change->opening);
    const off_t before_bytes = live->stream ? live->settled_bytes : opening_bytes;
    const off_t settled_bytes = before_bytes + (off_t)strlen(change->settled);
    const off_t head_bytes = settled_bytes + (off_t)strlen(change->unsettled);
    off_t room_bytes = live->room_bytes;
    if (head_bytes > room_bytes)
        room_bytes = head_bytes + (live->stream ? head_bytes / 2 : 0);
    if (spare->room_bytes != room_bytes || !is_at(file->spare_path, spare) || is_changed(spare))
        TRY(make_spare(file, room_bytes));

    TRY(require(file, fseeko(spare->stream, spare->settled_bytes, SEEK_SET) == 0));
    if (live->stream)
        TRY(require(file, fseeko(live->stream, spare->settled_bytes, SEEK_SET) == 0));
    else
        (void)fputs(change->opening, spare->stream);
    for (off_t at = spare->settled_bytes; at < live->settled_bytes; at++) {
        const int byte = getc(live->stream);
        if (byte == EOF)
            return cut_short(file);
        (void)putc(byte, spare->stream);
    }
    put_lines(spare->stream, change->settled, before_bytes == opening_bytes);
    put_lines(spare->stream, change->unsettled, settled_bytes == opening_bytes);
    put_spaces(spare->stream, spare->head_bytes - head_bytes);
    spare->settled_bytes = settled_bytes;
    spare->head_bytes = head_bytes;
    return GPUFFT_OK;
}

/* Merges the new annotations with the live file's, and gives where they end. */
static gpufft_status write_annotations(annotation_file *file, const annotation_change *change,
                                       off_t *end)
{
    const annotation *added = change->annotations;
    FILE *out = file->spare.stream;
    off_t read = 0;
    TRY(find_line(file, change->count ? added->sample_start : UINT64_MAX, &read));
    TRY(require(file,
                seek_line(&file->spare, read) && (!file->end || seek_line(&file->live, read))));
    *end = read;
    file->shared = file->end;
    for (size_t next = 0;;) {
        const off_t before = read;
        uint64_t start = UINT64_MAX;
        if (read < file->end)
            TRY(read_annotation(file, &read, &start));
        for (; next < change->count && added[next].sample_start < start; next++) {
            if (next == 0)
                file->shared = *end;
            *end += fprintf(out, "  %c%s%" PRIu64 "%s}\n", *end ? ',' : ' ',
                            &LINE_START[COMMA_COLUMN + 1], added[next].sample_start,
                            change->members + added[next].members_at);
        }
        if (read == before)
            return GPUFFT_OK;
        file->line[COMMA_COLUMN] = *end ? ',' : ' ';
        (void)fputs(file->line, out);
        *end += read - before;
    }
}

/* What another program has put at the path is kept, as PATH.1 or the next name that is free. */
static gpufft_status set_aside(const annotation_file *file)
{
    struct stat status;
    if (lstat(file->path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return GPUFFT_OK;
    for (int number = 1; number <= MOST_SET_ASIDE; number++) {
        char aside[PATH_MAX + 16];
        (void)snprintf(aside, sizeof aside, "%s.%d", file->path, number);
        if (lstat(aside, &status) != 0)
            return require(file, rename(file->path, aside) == 0 || errno == ENOENT);
    }
    return FAIL(GPUFFT_ERROR_FILE, "%s keeps being replaced by another program", file->path);
}

static gpufft_status trade_names(annotation_file *file)
{
    annotation_copy former = file->live;
    const bool in_place = is_at(file->path, &former);
    if (!in_place && !file->replacing)
        TRY(set_aside(file));
    if (!in_place ||
        renameat2(AT_FDCWD, file->spare_path, AT_FDCWD, file->path, RENAME_EXCHANGE) != 0) {
        /* Network file systems cannot trade names, and there each change copies the whole file. */
        TRY(require(file, rename(file->spare_path, file->path) == 0));
        if (former.stream)
            (void)fclose(former.stream);
        former = (annotation_copy){0};
    }
    file->live = file->spare;
    file->spare = former;
    file->replacing = false;
    return GPUFFT_OK;
}

static gpufft_status write_spare(annotation_file *file, const annotation_change *change, off_t *end)
{
    TRY(write_head(file, change));
    TRY(write_annotations(file, change, end));
    FILE *out = file->spare.stream;
    (void)fprintf(out, "  ]%s\n}\n", change->tail);
    file->spare.size_bytes = ftello(out);
    /* Without the sync, a power cut could leave the name on a file that was never written. */
    return require(file, fflush(out) == 0 && !ferror(out) &&
                             ftruncate(fileno(out), file->spare.size_bytes) == 0 &&
                             fdatasync(fileno(out)) == 0);
}

/* Fails as the change would, and leaves the file alone. */
static gpufft_status rehearse(annotation_file *file, const annotation_change *change)
{
    off_t end = 0;
    const gpufft_status status = write_spare(file, change, &end);
    gpufft_annotation_file_remove_spare(file);
    return status;
}

static gpufft_status apply(annotation_file *file, const annotation_change *change)
{
    off_t end = 0;
    TRY(write_spare(file, change, &end));
    TRY(trade_names(file));
    file->end = end;
    return GPUFFT_OK;
}

/* Those that start together stay in the order in which they came. */
static int by_start(const void *first, const void *second)
{
    const annotation *a = first;
    const annotation *b = second;
    if (a->sample_start != b->sample_start)
        return a->sample_start < b->sample_start ? -1 : 1;
    return (a->members_at > b->members_at) - (a->members_at < b->members_at);
}

gpufft_status gpufft_annotation_file_change(annotation_file *file, const annotation_change *change)
{
    if (change->count)
        qsort(change->annotations, change->count, sizeof(annotation), by_start);
    if (file->live.stream && is_changed(&file->live)) {
        gpufft_annotation_file_remove_spare(file);
        (void)fclose(file->live.stream);
        file->live = (annotation_copy){0};
        file->end = 0;
    }
    const gpufft_status status = apply(file, change);
    if (status != GPUFFT_OK)
        gpufft_annotation_file_remove_spare(file);
    return status;
}

/* Names are traded behind any link, and whatever the working directory becomes. */
static gpufft_status find_paths(annotation_file *file, const char *path)
{
    file->path = realpath(path, NULL);
    if (!file->path)
        return gpufft_file_error("write", path, errno);
    const char *name = strrchr(file->path, '/') + 1;
    const size_t size = strlen(file->path) + sizeof "..spare";
    CALLOC(file->spare_path, size);
    (void)snprintf(file->spare_path, size, "%.*s.%s.spare", (int)(name - file->path), file->path,
                   name);
    return GPUFFT_OK;
}

gpufft_status gpufft_annotation_file_open(annotation_file *file, const char *path, bool overwrite,
                                          const annotation_change *first)
{
    struct stat old;
    const bool existed = stat(path, &old) == 0;
    const int descriptor =
        open(path, O_RDWR | O_CREAT | O_CLOEXEC | (overwrite ? 0 : O_EXCL), 0666);
    if (descriptor < 0 && errno == EEXIST)
        return FAIL(GPUFFT_ERROR_FILE, "%s exists: set overwrite, or give another path", path);
    if (descriptor < 0)
        return gpufft_file_error("write", path, errno);
    (void)close(descriptor);
    REQUIRE(!existed || (S_ISREG(old.st_mode) && gpufft_inherited_descriptor(path) < 0),
            "path must be a regular file that is no output of the process, and %s is not", path);

    file->replacing = true;
    gpufft_status status = find_paths(file, path);
    if (status == GPUFFT_OK)
        status = existed && old.st_size > 0 ? rehearse(file, first)
                                            : gpufft_annotation_file_change(file, first);
    if (status != GPUFFT_OK && !existed)
        (void)unlink(file->path ? file->path : path);
    return status;
}

void gpufft_annotation_file_close(annotation_file *file)
{
    gpufft_annotation_file_remove_spare(file);
    if (file->live.stream)
        (void)fclose(file->live.stream);
    free(file->line);
    free(file->spare_path);
    free(file->path);
}
