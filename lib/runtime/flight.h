/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_FLIGHT_H
#define GPUFFT_RUNTIME_FLIGHT_H

#include <gpufft/flight.h>

#include "runtime/device.h"

/** The calling thread's flight, if it is on this device and can take `queues` more. Else NULL. */
gpufft_flight *gpufft_flight_with_room(const gpufft_device *device, size_t queues);

/** Makes the work now on a queue part of the flight. */
gpufft_status gpufft_flight_add(gpufft_flight *flight, gpufft_queue queue);

#endif
