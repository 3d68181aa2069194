/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/reader.h>
#include <gpufft/selector.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/file.h"
#include "io/read_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/** An extent, by where it starts among the joined bytes. */
typedef struct {
    uint64_t start, offset;
} run;

struct gpufft_reader {
    int descriptor;
    char *name;
    size_t item_bytes;

    /* A regular file has these. One more run marks the end. */
    run *runs;
    size_t run_count;
    uint64_t items;
    bool repeat;
    gpufft_read_ahead *ahead;

    /* A pipe has the first bytes of its next item. */
    char *held;
    size_t held_bytes;
};

static const run *run_at(const gpufft_reader *reader, uint64_t position)
{
    size_t low = 0, high = reader->run_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(reader->runs[middle].start <= position ? &low : &high) = middle;
    }
    return &reader->runs[low];
}

/** A gpufft_fill, whose cause is an errno, or 0 for a file that ends early. */
static size_t fill(const void *context, char *to, uint64_t position, size_t bytes, int *cause)
{
    const gpufft_reader *reader = context;
    const uint64_t period = reader->items * reader->item_bytes;
    /* The room may reach past the last item, which is never delivered. */
    const size_t unique =
        min_size(bytes, reader->repeat ? period : period - min_size(period, position));
    size_t done = 0;
    while (done < unique) {
        const uint64_t at = (position + done) % period;
        const run *within = run_at(reader, at);
        const ssize_t got = pread(reader->descriptor, to + done,
                                  min_size(unique - done, min_size(within[1].start, period) - at),
                                  (off_t)(within->offset + at - within->start));
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            *cause = got == 0 ? 0 : errno;
            return done;
        }
    }
    for (; reader->repeat && done < bytes; done *= 2)
        memcpy(to + done, to, min_size(done, bytes - done));
    return bytes;
}

static gpufft_status failure(const gpufft_reader *reader, int cause)
{
    return cause
               ? gpufft_file_error("read", reader->name, cause)
               : FAIL(GPUFFT_ERROR_FILE, "%s became shorter while it was being read", reader->name);
}

static gpufft_status open_regular(gpufft_reader *reader, const gpufft_reader_config *config,
                                  uint64_t file_bytes)
{
    const gpufft_extent *extents =
        config->extent_count ? config->extents : &(gpufft_extent){0, file_bytes};
    REQUIRE(extents, "extents must not be NULL");
    reader->run_count = max_size(config->extent_count, 1);
    CALLOC(reader->runs, reader->run_count + 1);
    for (size_t i = 0; i < reader->run_count; i++) {
        const uint64_t offset = extents[i].offset_bytes, start = reader->runs[i].start;
        REQUIRE(offset <= INT64_MAX && extents[i].size_bytes <= INT64_MAX - max_size(offset, start),
                "extents must lie within 2^63 bytes");
        reader->runs[i].offset = offset;
        reader->runs[i + 1].start = start + extents[i].size_bytes;
    }
    reader->items = reader->runs[reader->run_count].start / reader->item_bytes;
    reader->repeat = config->repeat && reader->items > 0;
    (void)posix_fadvise(reader->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return gpufft_read_ahead_create(&reader->ahead, fill, reader, reader->item_bytes,
                                    config->threads);
}

static gpufft_status init(gpufft_reader *reader, const gpufft_reader_config *config)
{
    reader->descriptor = -1;
    reader->item_bytes = config->item_bytes;
    REQUIRE(config->item_bytes >= 1 && config->item_bytes <= GPUFFT_MAX_ITEM_BYTES,
            "an item must have from 1 to %zu bytes, not %zu", GPUFFT_MAX_ITEM_BYTES,
            config->item_bytes);
    REQUIRE(config->threads <= GPUFFT_MAX_THREADS, "nthreads must be at most %d, not %zu",
            GPUFFT_MAX_THREADS, config->threads);
    reader->name = strdup(config->name ? config->name : "the input");
    if (!reader->name)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    struct stat status;
    reader->descriptor = fcntl(config->descriptor, F_DUPFD_CLOEXEC, 0);
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return failure(reader, errno);
    if (S_ISDIR(status.st_mode))
        return failure(reader, EISDIR);
    if (S_ISREG(status.st_mode))
        return open_regular(reader, config, (uint64_t)status.st_size);
    CALLOC(reader->held, reader->item_bytes);
    return GPUFFT_OK;
}

gpufft_status gpufft_reader_create(gpufft_reader **reader, const gpufft_reader_config *config)
{
    CREATE_ON_HOST(reader, init, gpufft_reader_destroy, config);
}

void gpufft_reader_destroy(gpufft_reader *reader)
{
    if (!reader)
        return;
    gpufft_read_ahead_destroy(reader->ahead);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->held);
    free(reader->runs);
    free(reader->name);
    free(reader);
}

void gpufft_reader_rest(gpufft_reader *reader)
{
    if (reader && reader->ahead)
        gpufft_read_ahead_rest(reader->ahead);
}

/* An unfinished item is held here, since the next call may bring another room. */
static gpufft_status read_pipe(gpufft_reader *reader, char *to, size_t most,
                               gpufft_delivery *delivery)
{
    const size_t item_bytes = reader->item_bytes;
    const struct iovec parts[] = {
        {reader->held + reader->held_bytes, item_bytes - reader->held_bytes},
        {to + item_bytes, (most - 1) * item_bytes}};
    const int ready = poll(&(struct pollfd){reader->descriptor, POLLIN, 0}, 1, GPUFFT_READ_WAIT_MS);
    const ssize_t got = ready > 0 ? readv(reader->descriptor, parts, 2) : -1;
    if (got < 0)
        return ready == 0 || errno == EINTR || errno == EAGAIN ? GPUFFT_OK : failure(reader, errno);
    const size_t bytes = reader->held_bytes + (size_t)got;
    *delivery = (gpufft_delivery){bytes / item_bytes, got == 0, got == 0 ? bytes : 0};
    reader->held_bytes = got == 0 ? 0 : bytes % item_bytes;
    if (delivery->items > 0) {
        memcpy(to, reader->held, item_bytes);
        memcpy(reader->held, to + delivery->items * item_bytes, reader->held_bytes);
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_reader_read(gpufft_reader *reader, uint64_t first, size_t most,
                                 const gpufft_room *room, gpufft_delivery *delivery)
{
    REQUIRE(reader && room && delivery, "reader, room and delivery must not be NULL");
    *delivery = (gpufft_delivery){0};
    REQUIRE(room->ring && room->first < room->ring_items && room->count <= room->ring_items &&
                room->ring_items <= SIZE_MAX / 4 / reader->item_bytes,
            "room must lie within its ring");
    most = min_size(most, min_size(room->count, room->ring_items - room->first));
    if (!reader->ahead)
        return most ? read_pipe(reader, (char *)room->ring + room->first * reader->item_bytes, most,
                                delivery)
                    : GPUFFT_OK;

    const uint64_t end = reader->repeat ? INT64_MAX / reader->item_bytes : reader->items;
    most = min_size(most, end - min_size(end, first));
    int cause = 0;
    if (most && !gpufft_read_ahead_take(reader->ahead, first, most, room, &delivery->items, &cause))
        return failure(reader, cause);
    delivery->ended = first + delivery->items >= end;
    return GPUFFT_OK;
}

gpufft_status gpufft_reader_read_at(const gpufft_reader *reader, uint64_t first, size_t count,
                                    void *items)
{
    REQUIRE(reader && (items || count == 0), "reader and items must not be NULL");
    REQUIRE(reader->ahead, "only a regular file can be read by position");
    REQUIRE(first <= reader->items && count <= reader->items - first,
            "the items must lie within the file");
    const size_t bytes = count * reader->item_bytes;
    int cause = 0;
    return bytes == 0 || fill(reader, items, first * reader->item_bytes, bytes, &cause) == bytes
               ? GPUFFT_OK
               : failure(reader, cause);
}
