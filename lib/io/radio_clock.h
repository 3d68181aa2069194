/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_RADIO_CLOCK_H
#define GPUFFT_IO_RADIO_CLOCK_H

/** The host's crystal. Setting the date neither steps nor slews it. */
double gpufft_steady_s(void);

/** How often this thread has gone to sleep. Being put aside for another thread does not count. */
long gpufft_thread_sleeps(void);

#endif
