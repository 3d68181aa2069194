/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_REQUESTS_H
#define GPUFFT_MONITOR_REQUESTS_H

/* Retunes: at once, at a time, or at a sample that is still to come. */

#include "monitor/stalls.h"

/** Obeys the requests that are due, and cuts the feed at the next. */
gpufft_status gpufft_requests_obey(gpufft_monitor *monitor, gpufft_feed *feed);

void gpufft_requests_make_due(gpufft_monitor *monitor);

/** The tuning once the stream has reached the requests that wait for no time. */
gpufft_timeline gpufft_requests_outcome(const gpufft_monitor *monitor);

#endif
