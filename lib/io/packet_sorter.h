/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_PACKET_SORTER_H
#define GPUFFT_IO_PACKET_SORTER_H

/*
 * Puts one stream's packets in order. The next packet passes straight through. Any other is copied
 * and waits, until those before it have come or it has waited long enough.
 */

#include "io/packet_order.h"
#include "io/vita49.h"

#include <gpufft/packets.h>

/** A packet's samples, with all that is needed to write them. */
typedef struct {
    gpufft_place place; /**< First, so that the two have one address. */
    const uint8_t *payload;
    size_t payload_bytes;
    gpufft_vita49_context context; /**< What held when it came. */
} gpufft_parcel;

/** Zeroed for a new stream. */
typedef struct {
    gpufft_packet_order order;
    double stated_hz; /**< A rate that the user gave, or 0. */

    /* These are about packets as they come. */
    uint64_t highest_number;
    unsigned highest_count;
    bool count_moves;
    struct {
        uint64_t number;
        gpufft_fingerprint print;
    } recent[GPUFFT_VITA49_COUNTS];
    gpufft_time last_stamp, stuck_stamp;
    gpufft_fingerprint last_print;
    bool has_stamp, has_stuck_stamp;

    size_t count, bytes;
    size_t early;     /**< So many of the first are known to be early. */
    size_t overtaken; /**< How often the first has been. */
    bool hurries;     /**< What is missing was dropped on this machine. */
    gpufft_parcel *given;
    gpufft_place *waiting[GPUFFT_REMEMBERED_PACKETS]; /**< Parcels, as they came. */
} gpufft_packet_sorter;

/**
 * True if it is the next one, which the caller then gives to the order. Otherwise the caller must
 * call gpufft_packet_sorter_next() until that is NULL. It completes the parcel's place.
 */
bool gpufft_packet_sorter_add(gpufft_packet_sorter *sorter, gpufft_parcel *parcel, bool after_drop);

/**
 * A waiting parcel whose turn has come by `now`, or NULL. It is valid until the next call. With no
 * `now` time does not count, and `ends` says that no more will come. Those that are left out are
 * added to `counts`.
 */
const gpufft_parcel *gpufft_packet_sorter_next(gpufft_packet_sorter *sorter, const gpufft_time *now,
                                               bool ends, gpufft_packet_counts *counts,
                                               bool *starts);

/** Frees what it holds, and is then as new. */
void gpufft_packet_sorter_clear(gpufft_packet_sorter *sorter);

#endif
