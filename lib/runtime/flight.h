/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_FLIGHT_H
#define GPUFFT_RUNTIME_FLIGHT_H

#include <gpufft/flight.h>

#include "runtime/device.h"

/**
 * The calling thread's flight, if it is on this device and can take `queues` more. Else NULL. No
 * thread can destroy it until gpufft_flight_leave().
 */
gpufft_flight *gpufft_flight_enter(const gpufft_device *device, size_t queues);

/** Accepts NULL. */
void gpufft_flight_leave(gpufft_flight *flight);

/** Makes the work now on a queue part of the flight. */
gpufft_status gpufft_flight_add(gpufft_flight *flight, gpufft_queue queue);

#endif
