/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FLIGHT_H
#define GPUFFT_FLIGHT_H

/**
 * @file
 * For streaming frameworks. A process call fills the GPU's pipeline and drains it again, which
 * idles the bus for about a tenth of a millisecond. With two flights in turn, the next call is
 * queued before the last one is waited for, and the bus never rests.
 */

#include <gpufft/device.h>

/** Work that calls have left running. One thread at a time uses it. */
typedef struct gpufft_flight gpufft_flight;

/** A flight that `sleeps` is waited for without spinning, which frees a core but wakes later. */
GPUFFT_API gpufft_status gpufft_flight_create(gpufft_flight **flight, gpufft_device *device,
                                              bool sleeps);

/** Waits for its work. Calls on a thread that still has it boarded then wait. Accepts NULL. */
GPUFFT_API void gpufft_flight_destroy(gpufft_flight *flight);

/**
 * Until it is called again with NULL, this thread's process and run calls on the flight's device
 * may return early. Their progress is final, but their input must stay as it is, and their output
 * is not ready, until the flight has been waited for. A call that reads and writes only the mirrors
 * of rings (ring.h) leaves nothing to wait for: later calls on those rings keep their order behind
 * it.
 */
GPUFFT_API void gpufft_flight_board(gpufft_flight *flight);

/** Returns when its work is done. After a failure, that output must not be used. */
GPUFFT_API gpufft_status gpufft_flight_wait(gpufft_flight *flight);

#endif
