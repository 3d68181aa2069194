/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One thread writes. Linux lets only one at a time into a file on ext4, XFS or tmpfs, so more would
 * only spin on its lock, and writing through a mapping is several times slower on a disk.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fallocate. */

#include <gpufft/selector.h>
#include <gpufft/writer.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { HELD_BYTES = 4096, LONG_WRITE_BYTES = 1 << 20, WAIT_MS = 50 };

typedef struct {
    int descriptor; /* Or -1. */
    char *path;
    bool is_regular, is_on_ext4;
} open_file;

struct gpufft_writer {
    gpufft_lock lock;
    gpufft_writer_config config;
    open_file file;
    atomic_size_t odd_bytes; /* What the file has of an item that is not yet whole there. */
    size_t held_bytes;
    char held[HELD_BYTES];
    char fault[GPUFFT_ERROR_BYTES];
};

static gpufft_status init(gpufft_writer *writer, const gpufft_writer_config *config)
{
    writer->lock = GPUFFT_LOCK_INITIALIZER;
    writer->config = *config;
    writer->file.descriptor = -1;
    REQUIRE(config->item_bytes >= 1 && config->item_bytes <= GPUFFT_MAX_ITEM_BYTES,
            "an item must have from 1 to %zu bytes, not %zu", GPUFFT_MAX_ITEM_BYTES,
            config->item_bytes);
    return GPUFFT_OK;
}

gpufft_status gpufft_writer_create(gpufft_writer **writer, const gpufft_writer_config *config)
{
    CREATE_ON_HOST(writer, init, gpufft_writer_destroy, config);
}

static gpufft_status status_of(const gpufft_writer *writer)
{
    return *writer->fault ? FAIL(GPUFFT_ERROR_FILE, "%s", writer->fault) : GPUFFT_OK;
}

static void fail(gpufft_writer *writer, int cause)
{
    const open_file *file = &writer->file;
    if (*writer->fault)
        return;
    (void)gpufft_file_error("write", file->path, cause);
    (void)snprintf(writer->fault, sizeof writer->fault, "%s", gpufft_last_error());
    const off_t end = lseek(file->descriptor, 0, SEEK_CUR);
    /* This also frees the blocks that were reserved. What others have appended must stay. */
    if (file->is_regular && lseek(file->descriptor, 0, SEEK_END) == end &&
        ftruncate(file->descriptor, end - (off_t)writer->odd_bytes) == 0)
        writer->odd_bytes = 0;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A long write is a fifth faster on ext4 if its blocks exist. The write reports a lack of them. */
static void reserve(const gpufft_writer *writer, size_t bytes)
{
    const int descriptor = writer->file.descriptor;
    if (writer->file.is_on_ext4 && bytes >= LONG_WRITE_BYTES)
        (void)fallocate(descriptor, FALLOC_FL_KEEP_SIZE,
                        lseek(descriptor, 0, writer->config.append ? SEEK_END : SEEK_CUR),
                        (off_t)bytes);
}

/** Writes what is held, and then as many of `bytes` as it returns. Only a pipe takes fewer. */
static size_t put(gpufft_writer *writer, const char *from, size_t bytes)
{
    const int descriptor = writer->file.descriptor;
    const size_t held = writer->held_bytes;
    const int64_t until_ms = now_ms() + WAIT_MS;
    reserve(writer, held + bytes);
    size_t done = 0;
    while (done < held + bytes && !*writer->fault) {
        const size_t of_held = min_size(done, held), of_new = done - of_held;
        const struct iovec parts[] = {{writer->held + of_held, held - of_held},
                                      {(char *)from + of_new, bytes - of_new}};
        const ssize_t written = writev(descriptor, parts, 2);
        if (written > 0) {
            done += (size_t)written;
            writer->odd_bytes = (writer->odd_bytes + (size_t)written) % writer->config.item_bytes;
        } else if (written < 0 && errno == EAGAIN && !writer->file.is_regular) {
            const int64_t left_ms = until_ms - now_ms();
            if (left_ms <= 0)
                break;
            (void)poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, (int)left_ms);
        } else if (written == 0 || errno != EINTR) {
            fail(writer, written == 0 ? ENOSPC : errno);
        }
    }
    writer->held_bytes = 0;
    return done - min_size(done, held);
}

static gpufft_status write_items(gpufft_writer *writer, const char *items, size_t count,
                                 bool at_once, size_t *taken)
{
    REQUIRE(taken && (items || count == 0), "items and taken must not be NULL");
    *taken = 0;
    const size_t item_bytes = writer->config.item_bytes, begun = writer->odd_bytes;
    REQUIRE(count <= SIZE_MAX / 2 / item_bytes, "the items must fit in memory");
    const size_t bytes = count * item_bytes;
    if (*writer->fault || count == 0)
        return status_of(writer);
    if (writer->file.descriptor < 0) {
        *taken = count;
    } else if (!at_once && writer->file.is_regular && writer->held_bytes + bytes < HELD_BYTES) {
        memcpy(writer->held + writer->held_bytes, items, bytes);
        writer->held_bytes += bytes;
        *taken = count;
    } else {
        *taken = (begun + put(writer, items + begun, bytes - begun)) / item_bytes;
    }
    return status_of(writer);
}

gpufft_status gpufft_writer_write(gpufft_writer *writer, const void *items, size_t count,
                                  bool at_once, size_t *taken)
{
    RETURN_LOCKED(writer, write_items(writer, items, count, at_once, taken));
}

bool gpufft_writer_is_within_item(const gpufft_writer *writer)
{
    return writer && writer->odd_bytes > 0;
}

static gpufft_status flush(gpufft_writer *writer)
{
    if (writer->file.is_regular) {
        put(writer, "", 0);
        const int copy = fcntl(writer->file.descriptor, F_DUPFD_CLOEXEC, 0);
        if (copy >= 0 && close(copy) != 0 && errno != EINTR)
            fail(writer, errno);
    }
    return status_of(writer);
}

gpufft_status gpufft_writer_flush(gpufft_writer *writer)
{
    RETURN_LOCKED(writer, flush(writer));
}

static void let_go(const open_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
}

/* The new file may be the old one, so it is emptied only when nothing more goes to that. */
static gpufft_status exchange(gpufft_writer *writer, open_file *file)
{
    (void)flush(writer);
    struct stat status;
    if (file->is_regular && !writer->config.append &&
        (fstat(file->descriptor, &status) != 0 ||
         (status.st_size > 0 && ftruncate(file->descriptor, 0) != 0)))
        return gpufft_file_error("empty", file->path, errno);
    const open_file old = writer->file;
    writer->file = *file;
    writer->odd_bytes = 0;
    *file = old;
    return GPUFFT_OK;
}

/** Leaves in `file` whichever of the two is not in use. */
static gpufft_status open_instead(gpufft_writer *writer, const char *path, open_file *file)
{
    if (path) {
        file->path = strdup(path);
        if (!file->path)
            return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
        const int append = writer->config.append ? O_APPEND : 0;
        file->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | append, 0664);
        struct stat status;
        if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
            return gpufft_file_error("open", path, errno);
        file->is_regular = S_ISREG(status.st_mode);
        struct statfs system;
        file->is_on_ext4 = file->is_regular && fstatfs(file->descriptor, &system) == 0 &&
                           system.f_type == EXT4_SUPER_MAGIC;
        if (!file->is_regular)
            (void)fcntl(file->descriptor, F_SETFL, O_NONBLOCK | append);
    }
    RETURN_LOCKED(writer, exchange(writer, file));
}

gpufft_status gpufft_writer_open(gpufft_writer *writer, const char *path)
{
    REQUIRE(writer, "writer must not be NULL");
    open_file file = {.descriptor = -1};
    const gpufft_status status = open_instead(writer, path, &file);
    let_go(&file);
    return status;
}

void gpufft_writer_destroy(gpufft_writer *writer)
{
    if (!writer)
        return;
    put(writer, "", 0);
    let_go(&writer->file);
    free(writer);
}
