/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_DEVICE_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_DEVICE_BASE_H

#include "blocks/scheduler/intake.h"
#include "blocks/support.h"

#include <gpufft/flight.h>
#include <gpufft/ring.h>
#include <gpufft/stream.h>

#include <atomic>
#include <utility>

namespace gr::gpufft
{

/** A signature for gr::block's constructor, until set_item_bytes() gives the true one. */
inline io_signature::sptr any_item(int ports = 1)
{
    return io_signature::make(1, ports, 1);
}

gpufft_window to_window(const window_spec &window);
gpufft_format to_format(const std::string &format);

/** What the blocks that compute on a device share: rings, pinning, mirrors, batching and faults. */
class device_base : virtual public device_block, public fallible_block
{
public:
    std::string device() const override;
    uint64_t bytes_uploaded() const override;
    uint64_t bytes_downloaded() const override;

    bool check_topology(int ninputs, int noutputs) override;
    bool start() override;
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &ninput_items,
                     gr_vector_const_void_star &input_items,
                     gr_vector_void_star &output_items) override;

protected:
    /** A block's stream, in input items. */
    struct cadence {
        uint64_t items_per_output = 1;
        size_t frame_items = 1;   /**< From one transform to the next. */
        size_t multiple = 1;      /**< Calls take a multiple of this, until the stream ends. */
        bool pads_frames = false; /**< Part of a frame costs as much as a whole one. */
        size_t gpu_ring_bytes = size_t{48} << 20;
        bool writes_mirror = true;
        bool lingers = true; /**< Whether its C object can leave a call in flight. */
    };

    device_base(const device_options &options, int nthreads);

    gpufft_device *c_device() const { return d_device.get(); }
    void set_item_bytes(size_t input_bytes, size_t output_bytes, int outputs = 1);
    void warn_of_bluestein(const char *argument, size_t size);

    virtual cadence current_cadence() const { return {}; }

    /** `fresh` is false after unlock(), where the same stream goes on. */
    virtual void begin_stream(bool fresh) {}

    virtual gpufft_progress process(const void *input, size_t count, gr_vector_void_star &outputs,
                                    size_t room) = 0;

    /** The offsets of what process() is given, which is past the call still in flight. */
    uint64_t input_offset() { return nitems_read(0) + d_in_flight.consumed; }
    uint64_t output_offset() { return nitems_written(0) + d_in_flight.produced; }

    /** For a block that still has output when its input ends. */
    virtual bool holds_output() const { return false; }
    virtual size_t flush(gr_vector_void_star &outputs) { return 0; }

    std::atomic<size_t> d_threads;

private:
    using ring_handle = handle<gpufft_ring, gpufft_ring_close>;
    using flight_handle = handle<gpufft_flight, gpufft_flight_destroy>;

    bool batches() const;
    bool shares_device_with(const block_sptr &neighbour) const;
    size_t ring_bytes(const cadence &stream) const;
    gpufft_ring *open_ring(const buffer_sptr &buffer);
    void open_output(const buffer_sptr &buffer, bool may_mirror);
    void pin(gpufft_ring *ring);
    bool readers_are_done() const;
    size_t call_items(const cadence &stream, size_t available, size_t room) const;
    gpufft_progress advance(const cadence &stream, const void *input, size_t available,
                            gr_vector_void_star &outputs, size_t room);

    size_t d_asked_ring_bytes;
    intake d_intake;
    handle<gpufft_device, gpufft_device_close> d_device;
    std::vector<std::pair<buffer_sptr, ring_handle>> d_rings;
    flight_handle d_last_flight, d_next_flight, d_lone_flight;
    gpufft_progress d_in_flight{}; /**< Not yet consumed or produced, for the scheduler. */
    gr_vector_void_star d_outputs;
    std::weak_ptr<block_detail> d_last_detail;
    bool d_writer_batches = false;
    bool d_told_of_staging = false;
};

} // namespace gr::gpufft

#endif
