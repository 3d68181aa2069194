/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_READER_H
#define GPUFFT_READER_H

#include <gpufft/device.h>

/**
 * Reads a file's items straight into a ring, on as many threads as keep up with the ring's user.
 * It also reads a pipe or a device, on the caller's thread. One thread at a time uses it.
 */
typedef struct gpufft_reader gpufft_reader;

/** A run of bytes in a file. */
typedef struct {
    uint64_t offset_bytes;
    uint64_t size_bytes;
} gpufft_extent;

typedef struct {
    int descriptor;   /**< Duplicated. A regular file's position is neither used nor moved. */
    const char *name; /**< For messages. Copied. */
    size_t item_bytes;
    /** Where a regular file holds its items, joined. Copied. None means all of it. */
    const gpufft_extent *extents;
    size_t extent_count;
    bool repeat; /**< A regular file's first item then follows its last. */
    /** The most that it uses. Readers with 0 share three for every four cores, up to 12. */
    size_t threads;
} gpufft_reader_config;

/** The free part of a ring, which may go on from the ring's end to its start. Counts are items. */
typedef struct {
    void *ring;
    size_t ring_items;
    size_t first;
    size_t count;
} gpufft_room;

typedef struct {
    size_t items;       /**< Ready, from the room's first on. They never pass the ring's end. */
    bool ended;         /**< No more will come. */
    size_t spare_bytes; /**< Of an item that a pipe's end cut short. */
} gpufft_delivery;

/** Makes the object. On failure `*reader` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_reader_create(gpufft_reader **reader,
                                              const gpufft_reader_config *config);

/** Does as gpufft_reader_rest(), and frees the object. Accepts NULL. */
GPUFFT_API void gpufft_reader_destroy(gpufft_reader *reader);

/**
 * Delivers up to `most` items, from number `first` on. A pipe has no numbers, and gives what has
 * come. It sleeps until a useful part of the room is filled, but for at most 50 ms, so it may
 * deliver none. The items before a failure are delivered before it is reported.
 *
 * It goes on filling the room after it returns, so all of that must stay free until it has been
 * delivered or the reader rests. What was read ahead is used if the next call goes on from this
 * one, in the file and in the ring, and is dropped if not.
 */
GPUFFT_API gpufft_status gpufft_reader_read(gpufft_reader *reader, uint64_t first, size_t most,
                                            const gpufft_room *room, gpufft_delivery *delivery);

/** Drops what was read ahead and ends its threads. No room is written until the next read. */
GPUFFT_API void gpufft_reader_rest(gpufft_reader *reader);

/** Reads exactly these items of a regular file, here and now. Any thread may, at any time. */
GPUFFT_API gpufft_status gpufft_reader_read_at(const gpufft_reader *reader, uint64_t first,
                                               size_t count, void *items);

#endif
