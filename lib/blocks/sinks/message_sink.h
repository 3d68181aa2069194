/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_MESSAGE_SINK_H
#define GPUFFT_BLOCKS_SINKS_MESSAGE_SINK_H

/* What the blocks that write messages to a disk share. */

#include <gnuradio/gpufft/block.h>

#include <future>
#include <map>
#include <thread>

namespace gr::gpufft
{

/**
 * Takes messages in the sender's thread. A queue would lose those that it sends as it stops, when
 * this block's own thread may be gone.
 */
class message_sink : virtual public block
{
public:
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        const auto found = d_takers.find(port);
        found == d_takers.end() ? enqueue(port, message) : found->second(message);
    }

protected:
    void add_port(const char *name, const std::function<void(const pmt::pmt_t &)> &take)
    {
        message_port_register_in(pmt::intern(name));
        set_msg_handler(pmt::intern(name), d_takers[pmt::intern(name)] = take);
    }

    void enqueue(const pmt::pmt_t &port, const pmt::pmt_t &message)
    {
        gr::block::post(port, message);
    }

    /** From stop(), for what was put in a queue all the same. */
    void take_queued()
    {
        for (const auto &[port, take] : d_takers)
            while (const pmt::pmt_t message = delete_head_nowait(port))
                take(message);
    }

private:
    std::map<pmt::pmt_t, std::function<void(const pmt::pmt_t &)>> d_takers;
};

/** A thread that writes what has gathered. Stop it before it is destroyed. */
class write_timer
{
public:
    static constexpr std::chrono::milliseconds interval{250};

    /** `write` says when to call it again. */
    void start(const std::function<std::chrono::milliseconds()> &write)
    {
        d_stop = {};
        d_thread = std::thread([write, stopped = d_stop.get_future()] {
            for (auto wait = interval; stopped.wait_for(wait) == std::future_status::timeout;)
                wait = write();
        });
    }

    void stop()
    {
        if (!d_thread.joinable())
            return;
        d_stop.set_value();
        d_thread.join();
    }

private:
    std::promise<void> d_stop;
    std::thread d_thread;
};

} // namespace gr::gpufft

#endif
