/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SIMULATOR_LINK_H
#define GPUFFT_SIMULATOR_LINK_H

#include "habits.h"

#include <cmath>
#include <deque>

double now_s();

/** The way from the converter to the host: says which samples a read gets, and which are lost. */
class sample_link
{
public:
    explicit sample_link(const habits &given);

    void set_rate(double hz);
    size_t mtu() const;

    /** False if the stream before just goes on. */
    bool start();
    double running_s() const { return now_s() - d_began_s; }

    uint64_t taken_by(double time_s) const;
    /** The samples that have reached the host. */
    uint64_t arrived() const;
    /** The number of the sample that is read next. */
    uint64_t next() const { return d_next; }

    /** How many may be read now, or SoapySDR's code for an overflow. */
    int look();
    void advance(uint64_t samples);
    void flush();
    /** A read has given up. */
    void time_out();

private:
    uint64_t fetch();

    const uint64_t d_own_block, d_queue, d_datagram, d_mtu;
    const double d_latency_s, d_link_hz;
    const bool d_silent, d_keeps, d_impatient;
    double d_overflow_s;

    double d_rate_hz = 0, d_began_s = INFINITY;
    uint64_t d_block = 1, d_next = 0;

    /* A silent radio's own queue, by the blocks' numbers, and when the first will have crossed. */
    std::deque<uint64_t> d_queued;
    uint64_t d_offered = 0;
    double d_crossed_s = INFINITY;
};

#endif
