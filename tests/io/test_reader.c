/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The reader against a plain model, with any extents, rooms, jumps and threads. */

#include "check.h"

#include <unistd.h>

enum { FILE_BYTES = 6 << 20, RING_BYTES = 9 << 20, EXTENTS = 40 };

typedef struct {
    gpufft_reader *reader;
    char *joined;
    size_t item_bytes, items;
} model;

static model make_model(int descriptor, const char *contents, unsigned *seed, size_t item_bytes,
                        bool repeat, size_t threads)
{
    gpufft_extent extents[EXTENTS];
    model made = {.joined = malloc(FILE_BYTES), .item_bytes = item_bytes};
    CHECK(made.joined);
    size_t bytes = 0;
    for (size_t i = 0; i < EXTENTS; i++) {
        const size_t size = i % 7 ? next_random(seed) % (FILE_BYTES / EXTENTS) : 0;
        extents[i] = (gpufft_extent){next_random(seed) % (FILE_BYTES - size), size};
        memcpy(made.joined + bytes, contents + extents[i].offset_bytes, size);
        bytes += size;
    }
    made.items = bytes / item_bytes;
    OK(gpufft_reader_create(&made.reader,
                            &(gpufft_reader_config){descriptor, "file", item_bytes, extents,
                                                    EXTENTS, repeat, threads}));
    return made;
}

static void check_items(const model *m, const char *items, uint64_t first, size_t count)
{
    for (size_t done = 0; done < count;) {
        const size_t at = (first + done) % m->items;
        const size_t run = count - done < m->items - at ? count - done : m->items - at;
        CHECK(memcmp(items + done * m->item_bytes, m->joined + at * m->item_bytes,
                     run * m->item_bytes) == 0);
        done += run;
    }
}

static void play(const model *m, bool repeat, unsigned *seed)
{
    gpufft_room room = {malloc(RING_BYTES), RING_BYTES / m->item_bytes, 0, 0};
    CHECK(room.ring && m->items > 1);
    uint64_t next = 0;
    for (int call = 0; call < 40; call++) {
        room.count = call % 3 ? room.ring_items : next_random(seed) % room.ring_items;
        gpufft_delivery got;
        OK(gpufft_reader_read(m->reader, next, next_random(seed) % room.ring_items, &room, &got));
        CHECK(got.items <= room.count && room.first + got.items <= room.ring_items);
        check_items(m, (char *)room.ring + room.first * m->item_bytes, next, got.items);
        next += got.items;
        CHECK(got.ended == (!repeat && next == m->items));
        room.first = (room.first + got.items) % room.ring_items;
        if (got.ended || call % 9 == 4)
            next = next_random(seed) % m->items;
        /* This jump keeps its place in the ring. */
        if (repeat && call % 11 == 2)
            next += room.ring_items;
        if (call % 13 == 6)
            room.first = next_random(seed) % room.ring_items;
    }
    /* A sanitizer sees any write after this. */
    gpufft_reader_rest(m->reader);
    OK(gpufft_reader_read_at(m->reader, 1, m->items - 1, room.ring));
    check_items(m, room.ring, 1, m->items - 1);
    CHECK(gpufft_reader_read_at(m->reader, 1, m->items, room.ring) == GPUFFT_ERROR_ARGUMENT);
    free(room.ring);
}

int main(void)
{
    char *contents = (char *)noise(FILE_BYTES / sizeof(float), 1);
    FILE *file = tmpfile();
    CHECK(file && write(fileno(file), contents, FILE_BYTES) == FILE_BYTES);
    const size_t item_bytes[] = {1, 6, 100003};
    for (unsigned round = 0, seed = 2; round < 6; round++) {
        const model m =
            make_model(fileno(file), contents, &seed, item_bytes[round % 3], round % 2, round);
        play(&m, round % 2, &seed);
        gpufft_reader_destroy(m.reader);
        free(m.joined);
    }
    CHECK(fclose(file) == 0);
    free(contents);
    return 0;
}
