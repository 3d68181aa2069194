/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_DEAL_H
#define GPUFFT_RUNTIME_DEAL_H

/* Deals a job's vectors out to its ports, each of which has its own route. */

#include "runtime/work.h"

typedef struct {
    gpufft_route *routes; /* The owner frees them. */
    size_t count, item_bytes, word_bytes;
    size_t staged; /* And so many are only ordinary memory. */
} gpufft_ports;

/** Finds the routes of `items` to each of a job's ports. */
gpufft_status gpufft_ports_find(gpufft_ports *ports, gpufft_device *device, const gpufft_job *job,
                                size_t items);

/** Sends `items` vectors from device memory to the ports, as their items from `first` on. */
gpufft_status gpufft_ports_deal(const gpufft_ports *ports, gpufft_slot *slot, const char *vectors,
                                size_t first, size_t items);

#endif
