/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BENCH_LOOPBACK_H
#define GPUFFT_BENCH_LOOPBACK_H

/* A digitiser on the loopback interface, and the least that a program can do with its packets. */

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace bench
{

/** A UDP socket, with a thread that counts the samples that pass through it. */
class loopback_end
{
public:
    loopback_end(const loopback_end &) = delete;
    loopback_end &operator=(const loopback_end &) = delete;

    /** Throws if the thread has failed. */
    uint64_t samples() const;
    void stop();

protected:
    loopback_end();
    ~loopback_end();

    const int d_socket;
    std::thread d_thread;
    std::atomic<bool> d_stops{false};
    std::atomic<int> d_fault{0};
    std::atomic<uint64_t> d_samples{0};
};

/** Sends DIFI packets of 16 bits, which fit an MTU of 9000, to a port of 127.0.0.1. */
class difi_sender : public loopback_end
{
public:
    static constexpr size_t packet_samples = 2232;
    static constexpr uint64_t stated_rate_hz = 500'000'000;

    /**
     * It repeats `payloads`, which fill whole packets. With `joined`, the packets reach the socket
     * seven at a time, as from a network card that joins them.
     */
    difi_sender(uint16_t port, std::string payloads, bool joined, double samples_per_s);
    ~difi_sender() { stop(); }

    /** 0 is as fast as it can. */
    void set_pace(double samples_per_s) { d_pace = samples_per_s; }

private:
    void run();
    void send_context(uint64_t packet);
    void send_batch(uint64_t first_packet);

    const std::string d_payloads;
    const bool d_joined;
    std::atomic<double> d_pace;
};

/** Receives those packets into one small buffer, and does not look at them. */
class bare_receiver : public loopback_end
{
public:
    explicit bare_receiver(int buffer_bytes);
    ~bare_receiver() { stop(); }

    uint16_t port() const { return d_port; }

private:
    void run();

    uint16_t d_port = 0;
};

} // namespace bench

#endif
