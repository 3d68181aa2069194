/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "link.h"

#include <SoapySDR/Errors.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

double now_s()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

sample_link::sample_link(const habits &given)
    : d_own_block(given.count("block", 131072)), d_queue(given.count("queue", 15)),
      d_datagram(given.count("datagram", 0)), d_mtu(given.count("mtu", 0)),
      d_latency_s(given.number("latency_s", 0.001)), d_link_hz(given.number("link_hz", 1e15)),
      d_silent(given.has("silent")), d_keeps(given.has("keeps")),
      d_impatient(given.has("impatient")), d_overflow_s(given.number("overflow_s", INFINITY))
{
    if (d_queue < 1 || d_link_hz <= 0)
        throw std::invalid_argument("queue and link_hz must be above 0");
}

void sample_link::set_rate(double hz)
{
    d_rate_hz = hz;
    d_block = std::max<uint64_t>(d_own_block, 1);
    while (d_own_block == 0 && static_cast<double>(d_block) < std::min(hz, 1e9) / 60)
        d_block *= 2;
}

size_t sample_link::mtu() const
{
    if (d_mtu)
        return d_mtu;
    return d_datagram ? d_datagram : d_block;
}

bool sample_link::start()
{
    if (d_keeps && std::isfinite(d_began_s))
        return false;
    d_began_s = now_s();
    d_next = d_offered = 0;
    d_queued.clear();
    d_crossed_s = INFINITY;
    return true;
}

uint64_t sample_link::taken_by(double time_s) const
{
    return static_cast<uint64_t>(std::max(time_s - d_began_s, 0.0) * d_rate_hz);
}

uint64_t sample_link::arrived() const
{
    const uint64_t taken = taken_by(now_s() - d_latency_s), whole = taken / d_block * d_block;
    if (d_datagram == 0 || whole == 0)
        return whole;
    /* The last whole block may still be crossing. */
    const double sent = static_cast<double>(taken - whole) * d_link_hz / d_rate_hz;
    if (sent >= static_cast<double>(d_block))
        return whole;
    return whole - d_block + static_cast<uint64_t>(sent) / d_datagram * d_datagram;
}

/* The radio drops a block for which it has no room, and sends one when it is asked. */
uint64_t sample_link::fetch()
{
    for (const uint64_t whole = taken_by(now_s() - d_latency_s) / d_block; d_offered < whole;
         d_offered++)
        if (d_queued.size() < d_queue)
            d_queued.push_back(d_offered);
    if (std::isinf(d_crossed_s) && !d_queued.empty()) {
        d_next = d_queued.front() * d_block;
        d_crossed_s = now_s() + static_cast<double>(d_block) / d_link_hz;
    }
    return now_s() >= d_crossed_s ? d_next + d_block - d_next % d_block : 0;
}

int sample_link::look()
{
    if (static_cast<double>(d_next) >= d_overflow_s * d_rate_hz && d_next % d_block == 0 &&
        d_queued.empty()) {
        d_overflow_s = INFINITY;
        d_next += 3 * d_block;
        d_offered += 3;
        if (!d_silent)
            return SOAPY_SDR_OVERFLOW;
    }
    const uint64_t end = d_silent ? fetch() : arrived();
    if (end <= d_next)
        return 0;
    if (end - d_next > d_queue * d_block) {
        d_next = end / d_block * d_block;
        return SOAPY_SDR_OVERFLOW;
    }
    return static_cast<int>(
        std::min({end - d_next, d_block - d_next % d_block, d_datagram ? d_datagram : d_block}));
}

void sample_link::advance(uint64_t samples)
{
    d_next += samples;
    if (!d_queued.empty() && d_next % d_block == 0) {
        d_queued.pop_front();
        d_crossed_s = INFINITY;
    }
}

void sample_link::flush()
{
    if (!d_silent)
        d_next = std::max(d_next, arrived());
}

void sample_link::time_out()
{
    if (d_impatient && !d_silent && d_next % d_block == 0)
        d_next += d_block / 2;
}
