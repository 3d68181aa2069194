/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_STALLS_H
#define GPUFFT_MONITOR_STALLS_H

/*
 * Whether a pause lost samples shows only after it, but the break belongs before the first sample
 * that followed. So the samples of a trial (see pace.h) are consumed, and kept until its verdict.
 */

#include "monitor/feed.h"

/** As gpufft_feed_run(). */
gpufft_status gpufft_stalls_run(gpufft_monitor *monitor, gpufft_feed *feed, gpufft_outlet *outlet);

/** At the stream's end: sends on what is kept, as far as the outlet has room. */
gpufft_status gpufft_stalls_flush(gpufft_monitor *monitor, gpufft_outlet *outlet);

/** A break after the samples consumed, kept ones too. */
gpufft_status gpufft_stalls_retune(gpufft_monitor *monitor, const gpufft_retune *retune);

/** The stream's samples so far, kept ones too. */
uint64_t gpufft_stalls_consumed(const gpufft_monitor *monitor);

/** Forgets the stream, and frees what is kept. */
void gpufft_stalls_reset(gpufft_monitor *monitor);

#endif
