/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_RECEIVER_H
#define GPUFFT_FINDER_RECEIVER_H

/* Learns the model of the receiver from a window. */

#include "finder/model.h"

/** Close it after a failure too. */
gpufft_status gpufft_receiver_open(receiver *self, size_t length, size_t plane_count);
void gpufft_receiver_close(receiver *self);

/**
 * Learns from planes that have been filled. `before` is the floor of an earlier window, which keeps
 * a signal that has come since then from passing for the floor. `floor_width` is as for a detector.
 */
gpufft_status gpufft_receiver_learn(receiver *self, planes *from, const floor_shape *before,
                                    double floor_width);

/** What a column of short frames takes in of `size` levels that are `group` times as fine. */
float gpufft_taken_in(const float *levels, size_t size, size_t group, size_t column);

#endif
