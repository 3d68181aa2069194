/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_RING_BLOCK_H
#define GPUFFT_BLOCKS_SCHEDULER_RING_BLOCK_H

#include "blocks/scheduler/neighbours.h"
#include "blocks/scheduler/paced_reader.h"
#include "blocks/support.h"

#include <gpufft/ring.h>

#include <atomic>
#include <utility>

namespace gr::gpufft
{

/** A signature for gr::block's constructor, until set_item_bytes() gives the true one. */
inline io_signature::sptr any_item(int ports = 1)
{
    return io_signature::make(1, ports, 1);
}

/** A block with a device: it sizes, paces, pins and mirrors its rings. Sources derive from it. */
class ring_block : virtual public device_block, public fallible_block, public planned
{
public:
    std::string device() const override;
    uint64_t bytes_uploaded() const override;
    uint64_t bytes_downloaded() const override;

    bool check_topology(int ninputs, int noutputs) override;
    bool start() override;
    bool stop() override;

protected:
    /** The ports of one side. The last of `item_bytes` stands for any further ones. */
    struct ports {
        int least = 0, most = 0;
        std::vector<size_t> item_bytes;
    };

    /** An input while the block runs. */
    struct inlet {
        origin from;
        paced_reader *reader = nullptr; /**< NULL if the ring is of a custom kind. */
        gpufft_ring *shared = nullptr;  /**< Set if its upload is shared. */
        bool mirrored = false;          /**< Its writer works on this block's GPU. */
        const char *lent = nullptr;     /**< As in its writer's plan. */
    };

    ring_block(const device_options &options, int nthreads);

    gpufft_device *c_device() const { return d_device.get(); }

    /** Once current_cadence() can answer. */
    void set_ports(const ports &inputs, const ports &outputs);
    void set_item_bytes(size_t input_bytes, size_t output_bytes, int outputs = 1);

    virtual cadence current_cadence() const { return {}; }

    /** `fresh` is false after unlock(), where the same stream goes on. */
    virtual void begin_stream(bool fresh) {}

    /** For a block that is slow on small calls: lets its rings hold this many input items. */
    void allow_batch(size_t items);

    /** After consuming, for a block that reads through a view. */
    void wake_origins();

    std::atomic<size_t> d_threads;

    /* These hold from begin_stream() until stop(). */
    std::vector<inlet> d_inlets;
    bool d_is_view = false, d_uses_gpu = false;
    bool d_in_chain = false; /**< It reads and writes only mirrors. */
    bool d_writers_batch = false;

private:
    using ring_handle = handle<gpufft_ring, gpufft_ring_close>;

    /** What a ring needs of the C layer. That may take long, so it is done apart. */
    struct ring_needs {
        buffer_sptr ring;
        bool pin = false, share = false, mirror = false, host_readers = true;
        size_t mirror_parts = 1;
    };

    size_t ring_bytes(const cadence &stream) const;
    std::vector<paced_reader *> pace(const buffer_sptr &ring);
    std::vector<ring_needs> assess_rings();
    gpufft_ring *set_up(const ring_needs &needs);

    size_t d_asked_ring_bytes;
    double d_horizon_s;
    handle<gpufft_device, gpufft_device_close> d_device;
    std::vector<std::pair<buffer_sptr, ring_handle>> d_rings;
    std::vector<paced_reader *> d_output_readers;
    std::weak_ptr<block_detail> d_last_detail;
    bool d_told_of_staging = false;
};

} // namespace gr::gpufft

#endif
