/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_ROUTE_H
#define GPUFFT_RUNTIME_ROUTE_H

#include "runtime/upload.h"

/** How the bytes behind a caller's pointer travel. At least one of `host` and `device` is set. */
typedef struct {
    char *host;   /* To be reached across the bus. */
    char *device; /* To be worked on in place: the caller's memory, or a ring's mirror. */
    bool staged;  /* `host` is not pinned. */
    char *mirror; /* The mirror that holds `device`. It is mapped once, so offsets wrap in it. */
    size_t mirror_bytes;
    gpufft_shared_queues *queues; /* Set with `mirror`. */
    gpufft_upload *unfilled;      /* Set if the bytes have yet to arrive in that mirror. */
} gpufft_route;

/** Looks among the open rings first, and then asks the back end. */
gpufft_status gpufft_route_find(gpufft_route *route, gpufft_device *device, const void *memory,
                                size_t bytes);

/** Lets a kernel write an output of `bytes` across the bus, if it is pinned and the device can. */
gpufft_status gpufft_route_write_pinned(gpufft_route *route, gpufft_device *device, size_t bytes);

/** Finds `offset` in a route's device memory, and cuts *bytes down to what lies there unbroken. */
char *gpufft_route_piece(const gpufft_route *route, size_t offset, size_t *bytes);

#endif
