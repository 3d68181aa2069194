/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_EVENT_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_EVENT_BASE_H

/*
 * A block that stores a stream, and answers events about it with large messages.
 *
 * It keeps in step with the detector on one side and with its listeners on the other, and it ends
 * only after its senders have, and its listeners have taken everything.
 *
 * This relies on two behaviours of GNU Radio:
 * - It calls a sink whose ring is done for as long as an item is left there, and does not end it
 *   when a sender of messages ends. So the last item stored stays in the ring.
 * - A message, or notify_blk(), makes it ask a waiting block's forecast again.
 */

#include "blocks/scheduler/device_base.h"
#include "blocks/scheduler/event_senders.h"

namespace gr::gpufft
{

class event_base : public device_base, private row_follower
{
public:
    bool stop() override;
    void post(pmt::pmt_t port, pmt::pmt_t message) override;
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &available, gr_vector_const_void_star &inputs,
                     gr_vector_void_star &outputs) override;

protected:
    event_base(const device_options &options, int nthreads, const char *input_port,
               const char *output_port);

    /* The block's own thread calls these. Only lose() may be called from another too. */

    /** Before all that follows, after each start: the number that events give to item 0. */
    virtual void number_from(uint64_t first_sample) = 0;
    virtual void store(const void *items, uint64_t offset, size_t count) = 0;
    virtual void take_row(const gpufft_row &row) = 0;
    virtual void take_event(const pmt::pmt_t &event) = 0;
    virtual void end_stream() = 0;
    virtual bool has_events() const = 0;

    /** Publishes the next answer, or loses its event. False if none can be given yet. */
    virtual bool answer_next() = 0;
    virtual void lose(const char *why) = 0;
    virtual void lose_all(const char *why) = 0;

    /** False if a listener that has stopped taking messages had no room for it. */
    bool publish(const pmt::pmt_t &message, size_t bytes);

    using row_follower::reach_samples;

    bool has_rows() const { return d_senders.have_rows(); }

    /** The most items that are stored in one go, or ahead of what the detector has judged. */
    size_t d_stride = 1;

private:
    cadence current_cadence() const override;
    void begin_stream(bool fresh) override;
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override;
    void follow(const gpufft_row &row) override;

    void settle_numbers();
    void receive(const pmt::pmt_t &event);
    bool is_full(const listener &reader) const;
    bool answer(bool ended, bool waits);
    size_t unstored() const;
    int store_more(size_t count);
    void answer_the_rest();

    const pmt::pmt_t d_input_port;
    event_senders d_senders;
    std::vector<listener> d_listeners;
    std::deque<size_t> d_published_bytes; /**< Of the latest messages, the newest first. */

    size_t d_held = 0; /**< Items still in the ring that have been stored: 0 or 1. */
    bool d_numbered = false, d_ended = false;
    size_t d_stale = 0; /**< The next events that may count their samples in another way. */
    std::atomic<bool> d_stopped = false, d_has_news = false, d_awaits_rows = false;

    std::mutex d_rows_mutex;
    std::vector<gpufft_row> d_rows;
};

} // namespace gr::gpufft

#endif
