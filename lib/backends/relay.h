/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_RELAY_H
#define GPUFFT_BACKENDS_RELAY_H

/*
 * CUDA's driver takes one call at a time. A thread that finds it busy sleeps, and each such
 * handover costs several times the call, so a dozen blocks spend their time queueing for it.
 *
 * The relay lets such a thread leave its call in a list and go on. Whoever is in the driver makes
 * the listed calls, in order, before it returns. Every other entry first waits for those that it
 * depends on, so the table keeps its meaning. Only a failure comes late: nobody knows who rests on
 * a listed call, so its failure is that of every later one, until no queue is left.
 */

#include "backends/backend.h"

/** Puts the relay before a table's entries, and gives it `defer`. A process has one relay. */
void gpufft_relay_wrap(gpufft_backend *table);

#endif
