/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_DEVICE_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_DEVICE_BASE_H

#include "blocks/scheduler/intake.h"
#include "blocks/scheduler/ring_block.h"

#include <gpufft/flight.h>
#include <gpufft/stream.h>

#include <deque>
#include <functional>

namespace gr::gpufft
{

/** Turns the scheduler's calls into large calls of a C object, on all of its inputs in step. */
class device_base : public ring_block
{
public:
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &ninput_items,
                     gr_vector_const_void_star &input_items,
                     gr_vector_void_star &output_items) override;

protected:
    device_base(const device_options &options, int nthreads);

    virtual gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                                    gr_vector_void_star &outputs, size_t room) = 0;

    /** The offsets of what process() is given, which is past the calls still in flight. */
    uint64_t input_offset() { return nitems_read(0) + d_in_flight.consumed; }
    uint64_t output_offset() { return nitems_written(0) + d_in_flight.produced; }

    /** For a block that still has output when its input ends. */
    virtual bool holds_output() const { return false; }
    virtual size_t flush(gr_vector_void_star &outputs, size_t room) { return 0; }

    /** For a block whose cadence's multiple can change while it runs. */
    virtual size_t least_items() const { return plan.stream.multiple; }

    /** For a block that ends before its input does. */
    virtual bool has_finished() const { return false; }

    /**
     * From process(), for a block whose tags are TPP_CUSTOM: passes on those of the `count` items
     * that it consumed, as `restate` leaves them.
     */
    void forward_tags(size_t count, const std::function<void(std::vector<tag_t> &)> &restate);

private:
    using flight_handle = handle<gpufft_flight, gpufft_flight_destroy>;

    struct call {
        gpufft_flight *flight;
        gpufft_progress done;
    };

    bool all_ended() const;
    size_t capacity(const cadence &stream) const;
    bool stay_awake(bool wanted) const;
    gpufft_flight *next_flight(const cadence &stream, bool has_backlog);
    size_t room_past_flights(size_t offered) const;
    size_t call_items(const cadence &stream, size_t available, size_t room) const;
    size_t await_uploads(const cadence &stream, size_t count, size_t available);
    bool gather(const cadence &stream, paced_reader &input, size_t available);
    bool awaits_a_branch(const gr_vector_int &available);
    gpufft_progress start_call(gpufft_flight *flight, const gr_vector_const_void_star &inputs,
                               size_t count, const gr_vector_void_star &outputs, size_t room);
    gpufft_progress advance(const cadence &stream, const gr_vector_const_void_star &inputs,
                            size_t available, const gr_vector_void_star &outputs, size_t room);

    intake d_intake;
    std::vector<flight_handle> d_flights; /**< Used in turn. */
    size_t d_next_flight = 0;
    std::deque<call> d_calls; /**< In flight, oldest first. */
    gpufft_progress
        d_in_flight{}; /**< Their sum: not yet consumed or produced, for the scheduler. */
    /** It takes no more input, though a ring that another reader has ended is still written. */
    bool d_flushing = false;
    bool d_awaited_branch = false;
    gr_vector_const_void_star d_inputs;
    gr_vector_void_star d_outputs;
    std::vector<tag_t> d_forwarded;
};

} // namespace gr::gpufft

#endif
